"""Immutable terms in index notation.

Every term denotes a real number, except `matrix`, words and their letters, and formulas.
A matrix product is a sum: (AB)ᵢⱼ is sum(entry(A, i, k)·entry(B, k, j), k).

variables   var; index(size), an integer in [0, size), or any integer if it has no size;
            point(lower, upper), a real in that open interval; outcome, of the random symbols
data        element(base, *subscripts), entry(word, i, j), random(var, outcome), apply(*arguments)
arithmetic  num, add, mul, pow (by a rational), and the functions of `differentiate.DERIVATIVES`
binders     sum, prod, series (an endless sum), mean, integral, limit (as its point goes to +∞),
            matrix(entry, i, j), and the formulas all, eventually and attained.
            The body comes first.
products    omitting(prod, i), a product without its factor at i
letters     letter(var, rows, columns), inverse(matrix), transposed(letter), matrix
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from hashlib import blake2b
from zlib import crc32

from symcheck.errors import Unsupported

Number = int | Fraction

VARIABLES = frozenset({"var", "index", "point", "outcome"})
BINDERS = frozenset(
    {
        "sum",
        "prod",
        "series",
        "mean",
        "integral",
        "limit",
        "matrix",
        "all",
        "eventually",
        "attained",
    }
)
_UNORDERED = frozenset({"add", "mul", "entry"})
_NOTHING: frozenset[Term] = frozenset()
_MAX_BITS = 14_000
_MAX_REMEMBERED = 60_000
_made: dict[tuple[str, tuple[Term, ...], Hashable], Term] = {}


class Term(int):
    """A term is its own 128-bit digest, so comparing and hashing cost as little as for an int.

    Above the digest stands an outline that ignores the names of indices. Terms therefore sort
    alike whatever their indices are called, and alike in every run.
    """

    op: str
    args: tuple[Term, ...]
    data: Hashable
    free: frozenset[Term]
    height: int  # of nested binders
    weight: int  # nodes

    def __new__(cls, op: str, args: tuple[Term, ...] = (), data: Hashable = None) -> Term:
        if (made := _made.get((op, args, data))) is not None:
            return made
        if isinstance(data, int | Fraction) and _bits(data) > _MAX_BITS:
            raise Unsupported(f"a number of more than {_MAX_BITS} bits")
        head = f"{op} {data}".encode()
        digest = blake2b(head + b"".join([arg.to_bytes(21) for arg in args]), digest_size=16)
        outlines = [arg >> 128 for arg in args]
        if op in _UNORDERED:
            outlines.sort()
        outline = hash((0 if op == "index" else crc32(head), *outlines)) & 0xFFFFFFFFFF
        term = int.__new__(cls, outline << 128 | int.from_bytes(digest.digest()))
        term.op, term.args, term.data = op, args, data
        free, height, weight = _NOTHING, 0, 1
        for arg in args:
            if not arg.free <= free:
                free = free | arg.free if free else arg.free
            height, weight = max(height, arg.height), weight + arg.weight
        if op in BINDERS:
            free, height = free.difference(args[1:]), height + 1
        term.free = free | {term} if op in VARIABLES else free
        term.height, term.weight = height, weight
        if len(_made) > _MAX_REMEMBERED:
            _made.clear()
        _made[op, args, data] = term
        return term

    def __repr__(self) -> str:
        if not self.args or self.op in VARIABLES:
            return str(self.op if self.data is None else self.data)
        label = self.op if self.data is None else f"{self.op}[{self.data}]"
        return f"{label}({', '.join(map(repr, self.args))})"

    @property
    def number(self) -> Number:
        """The value of a `num`, or the exponent of a `pow`."""
        assert isinstance(self.data, int | Fraction)
        return self.data


def _bits(value: Number) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def exact(value: Number) -> Number:
    return value.numerator if value.denominator == 1 else value


def num(value: Number) -> Term:
    return Term("num", (), exact(value))


ZERO, ONE, MINUS_ONE = num(0), num(1), num(-1)
PI, EULER = Term("pi"), Term("euler")
INFINITY, MINUS_INFINITY = Term("infinity", (), 1), Term("infinity", (), -1)
UNDEFINED, ONES = Term("undefined"), Term("ones")

# The outcome at which a line is read, and the one that `mean` binds. A fact about the second
# holds in every outcome.
NOW, INSIDE = (Term("outcome", (), name) for name in ("now", "inside"))


def add(*terms: Term) -> Term:
    kept = sorted(term for term in terms if term != ZERO)
    return Term("add", tuple(kept)) if len(kept) > 1 else kept[0] if kept else ZERO


def mul(*factors: Term) -> Term:
    if ZERO in factors:
        return ZERO
    kept = sorted(factor for factor in factors if factor != ONE)
    return Term("mul", tuple(kept)) if len(kept) > 1 else kept[0] if kept else ONE


def power(base: Term, exponent: Number) -> Term:
    if exponent in (0, 1):
        return base if exponent else ONE
    return Term("pow", (base,), exact(exponent))


def neg(term: Term) -> Term:
    return num(-term.number) if term.op == "num" else mul(MINUS_ONE, term)


def sub(a: Term, b: Term) -> Term:
    return ZERO if a == b else add(a, neg(b))


def div(a: Term, b: Term) -> Term:
    return mul(a, power(b, -1))


def call(op: str, *args: Term) -> Term:
    return Term(op, args)


def index(name: Hashable, size: Term) -> Term:
    return Term("index", (size,), name)


def total(body: Term, *indices: Term) -> Term:
    return body if body == ZERO or not indices else Term("sum", (body, *indices))


def ones(size: Term) -> Term:
    """The column of ones as a letter, which makes the sum of a row a matrix product."""
    return call("letter", ONES, size, ONE)


def entry(letter: Term, row: Term, column: Term) -> Term:
    return call("entry", call("word", letter), row, column)


def matrix(entry_at: Callable[[Term, Term], Term], rows: Term, columns: Term) -> Term:
    """The matrix with these entries, which must not mention another matrix's own indices."""
    i, j = index("row", rows), index("column", columns)
    return call("matrix", entry_at(ZERO if rows == ONE else i, ZERO if columns == ONE else j), i, j)


def entry_of(table: Term, row: Term, column: Term) -> Term:
    body, i, j = table.args
    return substitute(body, {i: row, j: column})


def dimensions(letter: Term) -> tuple[Term, Term]:
    match letter.op:
        case "letter":
            return letter.args[1], letter.args[2]
        case "matrix":
            return letter.args[1].args[0], letter.args[2].args[0]
    rows, columns = dimensions(letter.args[0])
    return columns, rows


def word_entry(word: tuple[Term, ...], i: Term, j: Term) -> Term:
    return call("entry", call("word", *word), i, j) if word else call("delta", sub(i, j))


def spelled_out(atom: Term, junction: int = 0) -> Term:
    """An entry or trace as a sum over one of the dimensions that its word passes through."""
    word = atom.args[0].args
    k = fresh_index(dimensions(word[junction])[1], atom)
    if atom.op == "trace":
        return total(word_entry(word[junction + 1 :] + word[: junction + 1], k, k), k)
    left, right = word[: junction + 1], word[junction + 1 :]
    return total(mul(word_entry(left, atom.args[1], k), word_entry(right, k, atom.args[2])), k)


def is_product(atom: Term) -> bool:
    """Whether an atom hides a sum that `spelled_out` can show."""
    return atom.op == "trace" or (atom.op == "entry" and len(atom.args[0].args) > 1)


def fresh_index(size: Term, *around: Term) -> Term:
    """An index that none of these terms mentions: it is named after their digests."""
    return index(f"k{Term('name', around) % 2**128:x}", size)


def rebuilt(term: Term, args: Iterable[Term]) -> Term:
    args = tuple(args)
    if args == term.args:
        return term
    if term.op == "letter" and args[0].op == "matrix":
        return args[0]  # the symbol has been given a value
    if term.op in ("add", "mul"):
        return add(*args) if term.op == "add" else mul(*args)
    return Term(term.op, args, term.data)


def substitute(term: Term, values: Mapping[Term, Term]) -> Term:
    """Replace free variables, all at once, renaming bound ones that would capture."""
    pairs = tuple(pair for pair in values.items() if pair[0] != pair[1] and pair[0] in term.free)
    return _substituted(term, pairs) if pairs else term


@lru_cache(maxsize=1 << 13)
def _substituted(term: Term, pairs: tuple[tuple[Term, Term], ...]) -> Term:
    values, done = dict(pairs), dict(pairs)

    def visit(part: Term) -> Term:
        if part.free.isdisjoint(values):
            return part
        if part not in done:
            done[part] = under(part) if part.op in BINDERS else rebuilt(part, map(visit, part.args))
        return done[part]

    def under(binder: Term) -> Term:
        taken = set().union(*(visit(variable).free for variable in binder.free))
        inner = {old: new for old, new in values.items() if old in binder.free}
        for old in binder.args[1:]:
            new = rebuilt(old, map(visit, old.args))
            if new in taken and binder.op == "mean":  # the prover knows one bound outcome
                raise Unsupported("a random value put inside a mean")
            while new in taken:
                new = Term(new.op, new.args, f"{new.data}'")
            taken.add(new)
            inner[old] = new
        bound = (inner[old] for old in binder.args[1:])
        return Term(binder.op, (substitute(binder.args[0], inner), *bound), binder.data)

    return visit(term)


def replace(term: Term, values: Mapping[Term, Term]) -> Term:
    """Replace whole subterms by equal ones. Neither may mention a variable bound in the term."""
    done = dict(values)

    def visit(part: Term) -> Term:
        if part not in done:
            done[part] = part if part.op in VARIABLES else rebuilt(part, map(visit, part.args))
        return done[part]

    return visit(term)


@lru_cache(maxsize=1 << 11)
def subterms(term: Term) -> tuple[Term, ...]:
    """Each distinct subterm once, children first."""
    seen: dict[Term, None] = {}

    def visit(part: Term) -> None:
        if part.op not in VARIABLES:
            for arg in part.args:
                if arg not in seen:
                    visit(arg)
        seen[part] = None

    visit(term)
    return tuple(seen)


def mentions(term: Term, *ops: str) -> bool:
    return any(part.op in ops for part in subterms(term))
