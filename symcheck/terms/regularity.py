"""What it takes for a normal form to stay defined, continuous or smooth as one variable moves.

Parts that do not mention the variable are taken to be defined already.
"""

from enum import IntEnum

from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term


class Level(IntEnum):
    DEFINED = 0
    CONTINUOUS = 1
    SMOOTH = 2


_ENTIRE = ("add", "mul", "exp", "sin", "cos", "atan", "erf", "apply")
_BREAKS_AT_ZERO = {"abs": Level.SMOOTH, "sign": Level.CONTINUOUS, "delta": Level.CONTINUOUS}


def regular(term: Term, variable: Term, level: Level) -> Term:
    """A formula that is enough for it."""
    if variable not in term.free or term.op in t.VARIABLES:
        return f.TRUE
    if term.op in ("sum", "prod"):
        if level and any(variable in k.free for k in term.args[1:]):
            return f.FALSE
        sizes = (f.signed(k.args[0], f.NONNEGATIVE) for k in term.args[1:] if variable in k.free)
        body = f.for_all(regular(term.args[0], variable, level), *term.args[1:])
        return f.both(*sizes, body)
    parts = term.args[1:] if term.op in ("element", "entry") else term.args
    if any(part.op == "matrix" or variable in part.free for part in set(term.args) - set(parts)):
        return f.FALSE
    return f.both(*(regular(part, variable, level) for part in parts), _own(term, level))


def _own(term: Term, level: Level) -> Term:
    x = term.args[0]
    if term.op in _ENTIRE:
        return f.TRUE
    if term.op in _BREAKS_AT_ZERO:
        return f.signed(x, f.NONZERO) if level >= _BREAKS_AT_ZERO[term.op] else f.TRUE
    match term.op:
        case "pow" if isinstance(term.number, int) or x.op in ("abs", "exp"):
            return f.signed(x, f.NONZERO) if term.number < 0 else f.TRUE
        case "log":
            return f.signed(x, f.NONZERO)
        case "gamma" | "polygamma":
            return f.signed(x, f.POSITIVE)
        case "erfinv":
            return f.less(t.power(x, 2), t.ONE)
        case "parity" if not level:
            return f.integer(x)
        case "power" if not level:
            return f.both(f.integer(term.args[1]), f.signed(term.args[1], f.NONNEGATIVE))
        case "element" if not level:
            return f.both(*map(f.integer, term.args[1:]))
    return f.FALSE
