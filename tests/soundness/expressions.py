"""A grammar of random expressions, and the filling of a template's holes from it.

In a template, `$a` is a hole. Its letter gives its kind (see `HOLES`), and a digit tells two of one
kind apart. `$f(i + 1)` is a hole with an argument. `{x|y}` is a choice; all the choices of one
length fall the same way.
"""

import re
from random import Random

from symcheck.language.registry import FUNCTIONS

_OF_SEVERAL = ("Max", "Min", "polygamma", "binomial", "beta")
_UNARY = [function.__name__ for function in FUNCTIONS if function.__name__ not in _OF_SEVERAL]

# kind: (leaves, forms). In a form, ~kind stands for a smaller expression; @ and # are arguments.
_GRAMMAR = {
    "real": (
        "x, x, x, x, y, y, y, z, t, p, q, u, v, c, k, n, r, ~number, ~number, ~rare",
        "~real + ~real, ~real - ~real, ~real * ~real, ~real + ~real, ~real * ~real, -~real, "
        "~real / ~real, ~real ** 2, ~real ** ~power, ~unary(~real), ~common(~real), "
        "~common(~real), ~special, ~positive",
    ),
    "special": (
        "sqrt(x), Abs(x), 1 / x, log(x), sign(y)",
        "~real ** ~real, ~real ** ~integer, Max(~real,~real), Min(~real,~real), "
        "polygamma(~order,~real), binomial(~real,~integer), binomial(~integer,~integer), "
        "beta(~real,~real), factorial(~integer), KroneckerDelta(~integer,~integer), f(~real), "
        "Piecewise((~real,~test),(~real,True)), Piecewise((~real,~test),(~real,~test)), "
        "(-1) ** ~integer, Heaviside(~real,1), 0 ** ~real, sqrt(~real ** 2)",
    ),
    "rare": ("pi, E, EulerGamma, 0.5, 0.1, a[1], a[n], w[0], m, 0", ""),
    "number": ("1, 1, 2, 2, 3, -1, -2, S(1) / 2, S(-3) / 2, 0, 4", ""),
    "constant": ("1, 2, 2, 3, S(1) / 2, S(3) / 2, 5", ""),
    "count": ("2, 2, 3, 4", ""),
    "order": ("0, 0, 1, 2", ""),
    "power": ("2, 3, -1, -2, 0, S(1) / 2, S(1) / 3, S(3) / 2, S(-1) / 2, S(2) / 3, 2.0", ""),
    "unary": (", ".join(_UNARY), ""),
    "common": ("exp, log, sqrt, Abs, sign, exp, log, sqrt, Abs, tanh, floor", ""),
    "comparison": ("<, <=, >, >=, >, >=, ==, !=", ""),
    "positive": (
        "p, p, q, q, n, ~constant",
        "~positive + ~nonnegative, ~positive * ~positive, ~positive / ~positive, exp(~plain), "
        "sqrt(~positive), ~positive ** ~power, 1 + ~plain ** 2, cosh(~plain)",
    ),
    "nonnegative": ("u, u, r, p, x ** 2, Abs(y)", "~plain ** 2, Abs(~real), ~positive * u"),
    "plain": (
        "x, x, y, y, z, p, ~number",
        "~plain + ~plain, ~plain - ~plain, ~plain * ~plain, ~constant * ~plain",
    ),
    "parameter": ("y, y, z, p, q, u, v, c, n, ~number, ~number", ""),
    "integer": (
        "k, k, m, n, n, r, 0, 1, 2, -1",
        "~integer + ~integer, ~integer - ~integer, 2 * ~integer, ~integer + 1, k * m",
    ),
    "natural": ("n, n, n, d, r, r, n + 1, n - 1, 2, 3, 0, 2 * n, n + d", ""),
    "end": ("0, 0, 1, 1, 2, -1, n, n, n - 1, n + 1, r, k, m, d, 2 * n", ""),
    "test": (
        "x > 0, x >= 0, x < y, x == 0, x != 0, y <= 1, k >= 1, k == m, n > 1",
        "~real ~comparison ~real, ~plain ~comparison ~number, ~integer ~comparison ~integer, "
        "~real ~comparison 0, ~plain ~comparison ~plain, And(~test,~test), Or(~test,~test), "
        "Not(~test)",
    ),
    "fact": (
        "~test, ~test, Contains(x,FiniteSet(0,1)), Contains(y,FiniteSet(-1,1)), x == y, "
        "Contains(x,Interval(0,1)), Contains(x,S.Integers), x * y == 1, x ** 2 == y, x < 0, y > 0",
        "~test, ~test, ~plain == ~plain, ~real > 0, ~real != 0",
    ),
    "range_fact": (
        "a[i] > 0, a[i] >= 0, b[i] != 0, a[i] <= b[i], Contains(a[i],FiniteSet(0,1)), k >= 1, "
        "k <= n, k >= 0, k < n, m >= k, n >= 2, d <= n, Sum(a[i],(i,1,n)) == 0, a[1] > 0, "
        "Sum(w[i],(i,1,n)) == 1, a[i + 1] > a[i], a[2 * i] == 0, a[i] == b[i], a[n] == 0, "
        "Sum(a[i] ** 2,(i,1,r)) == 0, Product(a[i],(i,1,n)) > 0, a[i] * b[i] == 0, "
        "n == 1, n == 2, n == d, r == 0, r == n - 1, n <= 3, k == n, Sum(a[i],(i,1,r)) > 0, "
        "a[i + 1] == a[i] + x, x * a[i] > 0, a[i,j] == a[j,i], a[i] == x",
        "",
    ),
    "matrix_fact": (
        "~property(A), ~property(A), ~property(B), ~property(~square), Q.invertible(X.T * X), "
        "Q.fullrank(X), X.T * X == J, A * B == I, A * A == A, A.T == -A, A * B == B * A, "
        "A * e == 0, A * e == x * e, dot(e,e) == 1, dot(e,g) == 0, e != 0, A * B == 0, e[i] > 0, "
        "Determinant(A) > 0, Trace(A) == 0, X * o == e, A[i,j] >= 0, A * A == I, n >= 2, "
        "~square == ~square, ~vector == ~vector, Determinant(A) == 0, n == 1, n == 2, n == d, "
        "d == 1, A == e * g.T, A == x * I, A * X == 0, x * A == B, A[i,i] == 1, e[i] == x",
        "",
    ),
    "random_fact": (
        "independent(U,V), independent(U,V,W), independent(Z), expectation(U) == 0, U > 0, "
        "variance(U) == 1, Contains(U,FiniteSet(0,1)), U <= V, covariance(U,V) == 0, U * V == 0, "
        "expectation(Z[i]) == x, variance(Z[i]) == p, expectation(R) == 0, expectation(U) > 0, "
        "U == x, Or(U > 1,U < -1), U + V == 1, independent(U,W)",
        "",
    ),
    "property": (
        "Q.invertible, Q.symmetric, Q.orthogonal, Q.diagonal, Q.positive_definite, "
        "positive_semidefinite",
        "",
    ),
    "term": (
        "a[@], a[@], a[@], b[@], b[@], w[@], @, x, ~number, a[@ + 1]",
        "~term + ~term, ~term - ~term, ~term * ~term, ~term * ~term, ~term ** 2, ~term / ~term, "
        "~common(~term), ~odd_term",
    ),
    "odd_term": (
        "1 / @, 1 / (@ + 1), log(@), x ** @, (-1) ** @, KroneckerDelta(@,k), a[n - @], a[2 * @], "
        "KroneckerDelta(@,1), factorial(@), 1 / (n - @), sqrt(@ - 1), binomial(n,@), a[@ - 1], "
        "Piecewise((a[@],@ < k),(0,True)), Sum(b[l],(l,1,@)), Sum(b[l],(l,@,n)), 2 ** @, "
        "Product(b[l],(l,1,@)), Max(a[@],0), 1 / a[@], Heaviside(@ - 1)",
        "",
    ),
    "weight": ("w[@], w[@], w[@], p, exp(a[@])", "~weight * ~weight, ~weight + a[@] ** 2"),
    "pair": (
        "a[@] * b[#], a[@] * a[#], a[@,#], a[#,@], a[@] - b[#], KroneckerDelta(@,#) * a[#]",
        "~pair + ~pair, ~pair * ~term, ~pair ** 2, ~common(~pair), ~pair / (@ - #), a[@ - #], "
        "~pair * KroneckerDelta(@ + 1,#), ~pair * #",
    ),
    "total": (
        "Sum(a[i],(i,1,n)), Sum(a[i],(i,1,r)), Product(a[i],(i,1,n)), Sum(w[i],(i,1,r))",
        "Sum(~term,(i,~end,~end)), Sum(~term,(i,1,n)), Sum(~term,(i,0,~natural)), "
        "Product(~term,(i,~end,~end)), Product(~term,(i,1,~natural)), "
        "Sum(Sum(~pair,(j,1,n)),(i,1,n)), Sum(Sum(~pair,(j,~end,i)),(i,1,n)), "
        "Sum(Sum(~pair,(j,i,~end)),(i,~end,n)), Product(Sum(~pair,(j,1,i)),(i,1,n)), "
        "~total * ~total, ~total - ~total, ~common(~total)",
    ),
    "curve": (
        "@, @, @, @, @ * y, @ + ~number, @ ** 2",
        "~curve + ~curve, ~curve * ~curve, ~curve / ~curve, ~curve ** ~power, ~unary(~curve), "
        "~common(~curve), ~parameter * ~curve, ~parameter - ~curve, f(~curve), ~curve ** ~curve, "
        "~curve ** ~parameter, Max(~curve,~parameter), Piecewise((~curve,@ > 0),(~curve,True))",
    ),
    "elementary": (
        "@, @, @ ** 2, exp(-@), exp(@), log(@), 1 / @, sqrt(@), 1 + @, 1 - @, ~parameter, "
        "exp(-@ ** 2), @ ** ~parameter, exp(~parameter * @), 1 / (1 + @ ** 2), Abs(@), sin(@)",
        "~elementary + ~elementary, ~elementary - ~elementary, ~elementary * ~elementary, "
        "~elementary * ~elementary, ~elementary / ~elementary, ~common(~elementary), "
        "~elementary ** ~power, ~unary(~elementary)",
    ),
    "square": (
        "A, A, A, B, B, C, A.T, I",
        "~square + ~square, ~square - ~square, ~square * ~square, ~square * ~square, ~square.T, "
        "~square.I, ~factor * ~square, ~vector * ~vector.T, ~wide * ~wide.T, diag(~vector), "
        "~odd_square",
    ),
    "odd_square": (
        "A ** 2, A ** -2, A ** 0, hadamard(A,B), OneMatrix(n,n), ZeroMatrix(n,n), exp(A), "
        "X * D * Y.T, diag(diag(A)), A ** r, X * (X.T * X).I * X.T",
        "",
    ),
    "wide": ("X, X, Y", "~square * ~wide, ~wide * D, ~wide + ~wide, ~vector * o.T"),
    "vector": (
        "e, e, e, g, g, h",
        "~square * ~vector, ~square * ~vector, ~vector + ~vector, ~vector - ~vector, ~wide * o, "
        "~factor * ~vector, hadamard(~vector,~vector), ~common(~vector), diag(~square), "
        "softmax(~vector), OneMatrix(n,1), one_hot(0,n), A[0]",
    ),
    "factor": ("x, x, p, u, 2, -1, c, dot(e,g), Trace(A)", ""),
    "form": (
        "Trace(A), Determinant(A), dot(e,g), dot(e,A * e), norm(e), A[0,0]",
        "Trace(~square), Trace(~square * ~square), Determinant(~square), dot(~vector,~vector), "
        "dot(e,~square * e), norm(~vector) ** 2, norm(~vector), norm(~vector,1), ~square[0,n - 1], "
        "~square[k,k], ~vector[0], logsumexp(~vector), ~form * ~form, ~form - ~form, "
        "~common(~form), Sum(~square[i,0] * ~vector[i],(i,0,n - 1)), norm(~square) ** 2, "
        "Sum(~square[i,i],(i,~end,n - 1)), Determinant(X.T * ~wide)",
    ),
    "random": (
        "U, U, U, V, V, W, x, Z[1], Z[k]",
        "~random + ~random, ~random - ~random, ~random * ~random, ~plain * ~random, ~random ** 2, "
        "~common(~random), expectation(~random), Sum(Z[i],(i,1,n)), dot(e,R), 1 / ~random",
    ),
    "moment": (
        "expectation(U), variance(U), covariance(U,V), expectation(U * V)",
        "expectation(~random), expectation(~random * ~random), variance(~random), "
        "covariance(~random,~random), ~moment - ~moment, ~moment * ~moment",
    ),
}
_FORMS = {
    kind: tuple(options.split(", ") if options else [] for options in both)
    for kind, both in _GRAMMAR.items()
}
_BARE = ("unary", "common", "comparison", "property")

HOLES = {
    **dict.fromkeys("abc", "real"),
    **dict.fromkeys("pq", "positive"),
    **dict.fromkeys("xyz", "plain"),
    **dict.fromkeys("fg", "term"),
    **dict.fromkeys("ABC", "square"),
    **dict.fromkeys("FG", "curve"),
    **dict.fromkeys("UV", "random"),
    **{"u": "nonnegative", "k": "integer", "n": "natural", "e": "end", "r": "number"},
    **{"s": "constant", "m": "count", "t": "test", "w": "weight", "h": "pair", "v": "vector"},
    **{"d": "parameter", "o": "power", "X": "wide", "E": "elementary", "S": "total"},
    **{"M": "form", "N": "moment", "R": "comparison", "H": "unary", "P": "property", "T": "fact"},
}
_WIDER = {"positive": ("nonnegative", "real"), "nonnegative": ("real",), "weight": ("term",)}
_WIDER |= {"natural": ("integer",), "integer": ("plain",), "constant": ("number", "parameter")}

_HOLE = re.compile(r"\$([A-Za-z]\d?)(?:\(((?:[^()]|\([^()]*\))*)\))?")
_CHOICE = re.compile(r"\{([^{}]*)\}")


def expression(kind: str, depth: int, random: Random) -> str:
    leaves, forms = _FORMS[kind]
    form = random.choice(forms if forms and depth > 0 else leaves)

    def part(found: re.Match) -> str:
        return expression(found[1], depth - random.choice((1, 1, 2)), random)

    source = re.sub(r"~(\w+)", part, form)
    return source if kind in _BARE or source.isidentifier() else f"({source})"


def filled(
    template: str, random: Random, depths: tuple[int, ...] = (0, 1), careless: bool = False
) -> str:
    """If careless, a hole may get a value that its kind does not allow, such as 0 for `$p`.

    >>> filled("{x|x} + $m - $m", Random(0), depths=(0,))
    'x + S(3) - S(3)'
    """
    values: dict[str, str] = {}
    way = random.randrange(2520)

    def choose(found: re.Match) -> str:
        options = found[1].split("|")
        return options[way % len(options)]

    def fill(found: re.Match) -> str:
        name, arguments = found.groups()
        kind = HOLES[name[0]]
        if name not in values:
            wider = _WIDER.get(kind, ()) if careless else ()
            values[name] = expression(random.choice((kind, *wider)), random.choice(depths), random)
        given = _HOLE.sub(fill, arguments or "i")
        if kind in _BARE:
            return values[name] + (f"({given})" if arguments else "")
        first, second = given.split(",") if kind == "pair" else (given, "j")
        return values[name].replace("@", f"({first})").replace("#", f"({second})")

    # Python must not work out 1/3 or 2**-1 by itself.
    text = _HOLE.sub(fill, _CHOICE.sub(choose, template))
    return re.sub(r"(?<![\w\]])\((-?\d+)\)", r"S(\1)", text)
