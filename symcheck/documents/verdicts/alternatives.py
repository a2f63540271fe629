"""What an author may take for granted without saying it, each as an assumption and its clause."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import combinations

import sympy
from sympy import Basic, Expr, IndexedBase, MatrixSymbol, Q, S

from symcheck.documents.parsing.spelling import latex_of
from symcheck.documents.parsing.syntax import letter_of, stem_of
from symcheck.documents.verdicts.setting import Posed, Setting
from symcheck.language import build
from symcheck.language.nodes import Independent, is_random
from symcheck.language.shapes import same_size
from symcheck.language.tree import free_symbols, raw, walk

Tacit = tuple[tuple[Basic, ...], str]

# A property is in doubt for these letters if their shape is guessed, or near these words.
_MATRICES = {
    "symmetric": (
        "",
        r"symmetric|covarian|precision|hessian|gram|kernel|definite|correlat|对称|协方差",
    ),
    "idempotent": ("P H R M C", r"idempot|project|hat matrix|cent(?:e?r)ing|residual-forming|投影"),
    "orthogonal": (
        "U V Q R P",
        r"ortho|rotation|svd|singular value|eigen|unitary|permutation|正交",
    ),
    "diagonal": ("D Lambda W S Sigma", r"diagonal|eigen|singular value|对角"),
}
_WEIGHTS = r"probabilit|weight|sum to|frequenc|simplex|distribut|one-hot|normali[sz]|概率|权重"
_CENTRED = r"cent(?:e?r)(?:ed|ing)|zero[- ]mean|mean zero|contrast|standardi[sz]|中心化|残差"
_LABELS = (
    r"binary|bernoulli|indicator|label|one-hot|class|logistic|svm|margin|perceptron|boolean"
    r"|spin|dummy|分类|标签"
)
_SHARES = ("p", "q", "w", "pi", "alpha")
_DENIED = re.compile(r"\b(?:not(?: necessarily| assumed| be)* |non-?|a(?=symm))\w+")
_UNIT = r"unit|normali[sz]|orthonormal|eigenvector|单位"
_DISCRETE = (sympy.floor, sympy.ceiling, sympy.factorial, sympy.binomial, sympy.sin, sympy.cos)


def tacit_assumptions(setting: Setting, posed: Posed) -> Iterator[Tacit]:
    vocabulary = setting.vocabulary
    keys = {latex_of(stem_of(key)): key for key in sorted(posed.meaning.keys)}
    parts = [part for line in (posed.claim.before, posed.claim.after) for part in walk(line)]
    loose: list[Expr] = []
    for symbol in sorted(posed.symbols, key=str):
        key = keys.get(symbol.name, "")
        said = [vocabulary.said(key), vocabulary.said(stem_of(key))]
        if any("free" in each.flags for each in said):
            continue
        entry = _any_entry(symbol, parts)
        stated = any(each.is_ranged for each in said)
        if entry is not None and not stated and not entry.is_integer:
            loose.append(entry)
        text = _DENIED.sub("", setting.page.words_about(stem_of(key), setting.block))
        if isinstance(symbol, MatrixSymbol) and symbol.shape[1] != 1:
            # Nobody who takes A to be symmetric goes on to write Aᵀ.
            turned = build.transpose(symbol) in walk(posed.claim.after)
            found = _of_matrix(
                symbol, letter_of(key), any(each.sizes or each.properties for each in said), text
            )
            yield from (t for t in found if not turned or "orthogonal" in t[1] or "assume" in t[1])
        elif entry is not None and (entry != symbol or not entry.is_integer):
            found = _of_entries(symbol, entry, letter_of(key), parts, text)
            barred = f"{stem_of(key)} bar" in vocabulary.keys
            yield from (tacit for tacit in found if not (barred and tacit[1].endswith("= 0")))
    names = ", ".join(_written(entry) for entry in loose)
    positive = tuple(build.relation(sympy.Gt, entry, S.Zero) for entry in loose)
    if loose:
        yield positive, f"{names} positive"
        small = tuple(build.relation(sympy.Lt, entry, S.One) for entry in loose)
        yield positive + small, "; ".join(f"assume 0 < {_written(entry)} < 1" for entry in loose)
    signed = any(isinstance(part, sympy.Pow) and part.base.is_negative for part in parts)
    if loose and (signed or any(isinstance(part, _DISCRETE) for part in parts)):
        whole = tuple(raw(sympy.Contains, entry, S.Naturals) for entry in loose)
        yield whole, f"{names} positive integer"
    yield from _of_parts([entry for entry in loose if isinstance(entry, sympy.Symbol)], posed)
    indices = sorted((s for s in posed.symbols if s.name in vocabulary.indices), key=str)
    for a, b in combinations(indices[:3], 2):
        yield (build.relation(sympy.Eq, a, b),), f"assume {a} = {b}"
        yield (build.relation(sympy.Ne, a, b),), rf"assume {a} \ne {b}"
    drawn = sorted(filter(is_random, posed.symbols), key=str)
    if len(drawn) > 1 or drawn and isinstance(drawn[0], IndexedBase):
        yield (Independent(*drawn),), ", ".join(symbol.name for symbol in drawn) + " independent"
    squares = [s for s in posed.symbols if isinstance(s, MatrixSymbol) and same_size(*s.shape)]
    squares = [s for s in squares if build.transpose(s) not in walk(posed.claim.after)]
    if (
        len(
            squares := [
                s for s in squares if not vocabulary.said(stem_of(keys.get(s.name, ""))).sizes
            ]
        )
        > 1
    ):
        names = ", ".join(sorted(square.name for square in squares))
        yield tuple(map(Q.symmetric, squares)), f"{names} symmetric"


def _of_parts(loose: list[Expr], posed: Posed) -> Iterator[Tacit]:
    """p + q = 1, π₀ + π₁ = 1 and n = n₁ + n₂."""
    scalars = {symbol.name: symbol for symbol in posed.symbols if isinstance(symbol, sympy.Symbol)}
    groups: dict[str, list[Expr]] = defaultdict(list)
    for title in sorted(scalars):
        letter, _, script = title.partition("_")
        groups[letter] += [scalars[title]] * bool(script)
    pairs = (("p", "q"), (r"\alpha", r"\beta"))
    sums = [
        ([scalars[t] for t in pair], S.One) for pair in pairs if {*pair} <= {s.name for s in loose}
    ]
    for letter, members in groups.items():
        if len(members) > 1 and letter in scalars:
            sums.append((members, scalars[letter]))
        elif len(members) > 1 and letter.lstrip("\\") in _SHARES:
            sums.append((members, S.One))
    for members, whole in sums:
        clause = f"assume {' + '.join(member.name for member in members)} = {whole}"
        yield (build.relation(sympy.Eq, reduce(build.plus, members), whole),), clause


def _any_entry(symbol: Basic, parts: list[Basic]) -> Expr | None:
    i, j = sympy.symbols("i j", integer=True)
    if isinstance(symbol, MatrixSymbol):
        return build.element(symbol, i, S.Zero) if symbol.shape[1] == 1 else None
    if isinstance(symbol, IndexedBase):
        uses = (part for part in parts if isinstance(part, sympy.Indexed) and part.base == symbol)
        return symbol[(i, j, i + j)[: len(next(uses).indices)]]
    return symbol


def _written(entry: Expr) -> str:
    return entry.name if isinstance(entry, sympy.Symbol) else f"{entry.args[0].name}_i"


def _of_matrix(matrix: MatrixSymbol, letter: str, declared: bool, text: str) -> Iterator[Tacit]:
    def is_in_doubt(flag: str) -> bool:
        letters, words = _MATRICES[flag]
        usual = not letters or letter in letters.split()
        return usual and not declared or bool(re.search(words, text))

    title, square = matrix.name, same_size(*matrix.shape)
    if square and is_in_doubt("symmetric"):
        yield (Q.symmetric(matrix),), f"{title} symmetric"
    if square and is_in_doubt("diagonal"):
        yield (Q.diagonal(matrix),), f"{title} diagonal"
    if square and is_in_doubt("idempotent"):
        twice = build.relation(sympy.Eq, build.times(matrix, matrix), matrix)
        yield (Q.symmetric(matrix), twice), f"{title} symmetric idempotent"
    if is_in_doubt("orthogonal"):
        gram = build.times(build.transpose(matrix), matrix)
        columns = build.relation(sympy.Eq, gram, sympy.Identity(matrix.shape[1]))
        if square:
            yield (Q.orthogonal(matrix),), f"{title} orthogonal"
        else:
            yield (columns,), rf"assume {title}^\top {title} = I"


def _of_entries(
    symbol: Basic, entry: Expr, letter: str, parts: list[Basic], text: str
) -> Iterator[Tacit]:
    title = _written(entry)
    if (
        letter == "y"
        and entry != symbol
        or re.search(_LABELS, text)
        and letter in ["y", "t", "z", "x", "Y", "X", "Z", "s", "b", "delta", "I"]
    ):
        for values, listed in (((0, 1), "0, 1"), ((-1, 1), "-1, 1")):
            member = raw(sympy.Contains, entry, sympy.FiniteSet(*values))
            yield (member,), rf"assume {title} \in \{{{listed}\}}"
    if isinstance(symbol, MatrixSymbol) and re.search(_UNIT, text):
        length = build.times(build.transpose(symbol), symbol)
        yield (build.relation(sympy.Eq, length, S.One),), rf"assume \|{symbol.name}\|^2 = 1"
    if isinstance(entry, sympy.Indexed) and len(entry.indices) == 2:
        mirrored = build.relation(sympy.Eq, entry, symbol[entry.indices[::-1]])
        yield (mirrored,), f"assume {symbol.name}_{{ij}} = {symbol.name}_{{ji}}"
    if (total := _total(symbol, entry, parts)) is None:
        return
    for whole in parts:
        names = (symbol.name, "n", "N") if isinstance(symbol, IndexedBase) else ()
        if type(whole) is sympy.Symbol and whole.name in names and whole not in free_symbols(total):
            yield (build.relation(sympy.Eq, total, whole),), rf"assume \sum_i {title} = {whole}"
    if re.search(_WEIGHTS, text) or letter in (*_SHARES, "y", "t", "r", "gamma", "lambda"):
        yield (build.relation(sympy.Eq, total, S.One),), rf"assume \sum_i {title} = 1"
    if re.search(_CENTRED, text) or letter in ("e", "r", "epsilon") and "residual" in text:
        yield (build.relation(sympy.Eq, total, S.Zero),), rf"assume \sum_i {title} = 0"


def _total(symbol: Basic, entry: Expr, parts: list[Basic]) -> Expr | None:
    if isinstance(symbol, MatrixSymbol):
        return build.summation(entry, entry.args[1], S.Zero, symbol.shape[0] - 1)
    for part in parts:
        if isinstance(symbol, IndexedBase) and isinstance(part, sympy.Sum | sympy.Product):
            index, lower, upper = part.args[1]
            if symbol[index] in walk(part.args[0]):
                return build.summation(symbol[index], index, lower, upper)
    return None
