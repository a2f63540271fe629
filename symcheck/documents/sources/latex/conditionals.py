"""Takes the branch that TeX takes. Where the source does not say which, both are read."""

import operator
import re
from collections.abc import Callable

from symcheck.documents.sources.latex.expansion import ANY_CONDITIONAL, Command, Expander
from symcheck.documents.sources.latex.meanings import NO_VALUE, TRUE, Macro, same
from symcheck.documents.sources.latex.stream import Stream, Tokens, Unclosed, said, spelling
from symcheck.documents.sources.tokens import Token

Outcome = bool | None
Test = Callable[[Expander], Outcome]

_ORDERS = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
_SWITCHES: dict[object, bool] = {r"\iftrue": True, r"\iffalse": False}


def _number(tex: Expander) -> int | None:
    digits = tex.expanded_token().text
    while (token := tex.stream.peek()) and token.text.isdecimal() and not token.spaced:
        digits += tex.stream.token().text
    return int(digits) if re.fullmatch(r"-?\d{1,18}", digits) else None


def _ifnum(tex: Expander) -> Outcome:
    if (first := _number(tex)) is None:
        return None
    order, second = _ORDERS.get(tex.stream.token().text), _number(tex)
    return bool(order(first, second)) if order and second is not None else None


def _ifx(tex: Expander) -> Outcome:
    names = [tex.stream.token().text, tex.stream.token().text]
    if any("undefined" in name.lower() for name in names):
        return not any(name[0] != "\\" or tex.meanings.is_defined(name) for name in names)
    return same(*(tex.meanings.of(r"\@empty" if name == r"\empty" else name) for name in names))


def _if(tex: Expander) -> Outcome:
    first, second = tex.expanded_token().text, tex.expanded_token().text
    unknown = any(len(text) > 2 and text != r"\relax" for text in (first, second))
    return None if unknown and r"\relax" not in (first, second) else first == second


def _is_named(tex: Expander, name: Tokens) -> bool:
    return tex.meanings.is_defined("\\" + spelling(tex.expanded(name)))


# These end at \fi.
_TESTS: dict[str, Test] = {
    r"\iftrue": lambda _: True,
    r"\iffalse": lambda _: False,
    r"\ifmmode": lambda tex: tex.in_maths,
    r"\ifdefined": lambda tex: tex.meanings.is_defined(tex.stream.token().text),
    r"\ifcsname": lambda tex: _is_named(tex, tex.stream.until(r"\endcsname")),
    r"\ifodd": lambda tex: None if (number := _number(tex)) is None else number % 2 == 1,
    r"\ifnum": _ifnum,
    r"\ifx": _ifx,
    r"\if": _if,
}


def _opens(tex: Expander, name: object) -> bool:
    r"""Whether a \fi belongs to the command. The tests of packages take braces instead."""
    if not isinstance(name, str) or not name.startswith(r"\if") or name == r"\iff":
        return False
    if name in _TESTS or name == r"\ifcase" or name in tex.meanings.own:
        return True
    return name not in tex.commands and not tex.stream.sees("{")


def _skip(tex: Expander, *stops: str) -> str:
    r"""Up to one of the stops or the \fi, past any conditionals in between."""
    depth = 0
    while True:
        tex.stream.words()
        if not (token := tex.stream.take()):
            break
        name = tex.meanings.of(token.text)
        if not depth and name in (*stops, r"\fi"):
            return str(name)
        depth += _opens(tex, name) - (name == r"\fi")
    raise Unclosed(r"a conditional that lacks its \fi")


def _branch(tex: Expander, use: Token, outcome: Outcome) -> Token | None:
    if outcome is not False or _skip(tex, r"\else") == r"\else":
        tex.branches.append(outcome is not None)
    return use if outcome is None and tex.in_maths else None  # which leaves the formula unread


def _conditional(tex: Expander, use: Token) -> Token | None:
    if not _opens(tex, use.text):
        return use
    return _branch(tex, use, _TESTS[use.text](tex) if use.text in _TESTS else None)


def _unless(tex: Expander, use: Token) -> Token | None:
    test = _TESTS.get(str(tex.meanings.of(tex.stream.token().text)))
    return _branch(tex, use, _negated(test(tex) if test else None))


def _ifcase(tex: Expander, use: Token) -> Token | None:
    if (case := _number(tex)) is None:
        return _branch(tex, use, None)
    stop = r"\or"
    while case and stop == r"\or":
        case, stop = case - 1, _skip(tex, r"\or", r"\else")
    tex.branches += [True] * (stop != r"\fi")
    return None


def _else(tex: Expander, use: Token) -> Token | None:
    if not tex.branches:
        return use
    if tex.branches[-1]:
        _skip(tex)
        tex.branches.pop()
    return None


def _fi(tex: Expander, use: Token) -> Token | None:
    if not tex.branches:
        return use
    tex.branches.pop()
    return None


def _newif(tex: Expander, use: Token) -> None:
    switch = tex.stream.token()
    tex.define(switch.text, r"\iffalse")
    for value in ("true", "false"):
        body = (*said(r"\let", use), switch, *said(rf"\if{value}", use))
        tex.define(f"\\{switch.text[3:]}{value}", Macro(body))


def _negated(outcome: Outcome) -> Outcome:
    return None if outcome is None else not outcome


def _switch(tex: Expander) -> Outcome:
    return _SWITCHES.get(tex.meanings.of(r"\if" + tex.expanded_name()))


def _ifthen(tex: Expander) -> Outcome:
    r"""A test of \ifthenelse: \and and \or are taken from left to right."""
    stream = Stream.of(tex.stream.argument())
    outcome = _ifthen_atom(tex, stream)
    while joint := stream.take():
        pair, deciding = (outcome, _ifthen_atom(tex, stream)), joint.text.lower() == r"\or"
        if joint.text.lower() not in (r"\and", r"\or"):
            return None
        outcome = deciding if deciding in pair else None if None in pair else not deciding
    return outcome


def _ifthen_atom(tex: Expander, stream: Stream) -> Outcome:
    def value() -> str:
        return spelling(tex.expanded(stream.argument()))

    negated = False
    while stream.takes(r"\not") or stream.takes(r"\NOT"):
        negated = not negated
    outcome: Outcome = None
    if stream.takes(r"\boolean"):
        outcome = _SWITCHES.get(tex.meanings.of(r"\if" + value()))
    elif stream.takes(r"\equal"):
        outcome = value() == value()
    elif stream.takes(r"\isempty"):
        outcome = not stream.argument()
    elif stream.takes(r"\isundefined"):
        outcome = not tex.meanings.is_defined(stream.name())
    else:
        rest, stream.pending = stream.pending[::-1], []
        numbers = r"(-?\d{1,18}) ?([<=>]) ?(-?\d{1,18})"
        if found := re.fullmatch(numbers, spelling(tex.expanded(rest))):
            outcome = _ORDERS[found[2]](int(found[1]), int(found[3]))
    return _negated(outcome) if negated else outcome


def choice(test: Test, branches: str = "TF") -> Command:
    """A command that takes its branches as arguments."""

    def choose(tex: Expander, use: Token) -> Token | None:
        outcome = test(tex)
        taken = {branch: tex.stream.argument() for branch in branches}
        yes, no = taken.get("T", ()), taken.get("F", ())
        if outcome is not None:
            tex.push(yes if outcome else no)
            return None
        tex.push([*yes, *said(r"\else", use), *no, *said(r"\fi", use)])
        return _branch(tex, use, None)

    return choose


def _next_character(tex: Expander, use: Token) -> None:
    is_star = use.text == r"\@ifstar"
    wanted = "*" if is_star else tex.stream.token().text.replace(r"\bgroup", "{")
    yes, no = tex.stream.argument(), tex.stream.argument()
    tex.push(yes if (tex.stream.takes if is_star else tex.stream.sees)(wanted) else no)


_XPARSE: dict[str, Test] = {
    "Boolean": lambda tex: tex.stream.name() == TRUE[0].text,
    "NoValue": lambda tex: tex.stream.name() == NO_VALUE[0].text,
    "Value": lambda tex: tex.stream.name() != NO_VALUE[0].text,
    "Blank": lambda tex: not tex.stream.argument(),
}
COMMANDS: dict[str, Command] = {
    ANY_CONDITIONAL: _conditional,
    r"\unless": _unless,
    r"\ifcase": _ifcase,
    r"\else": _else,
    r"\or": _else,
    r"\fi": _fi,
    r"\newif": _newif,
    r"\ifthenelse": choice(_ifthen),
    r"\ifbool": choice(_switch),
    r"\ifstrequal": choice(lambda tex: tex.stream.name() == tex.stream.name()),
    r"\ifdef": choice(lambda tex: tex.meanings.is_defined(tex.stream.name())),
    r"\ifcsdef": choice(lambda tex: _is_named(tex, tex.stream.argument())),
    r"\@ifpackageloaded": choice(lambda tex: tex.stream.name() in tex.packages),
    r"\@ifclassloaded": choice(lambda tex: tex.stream.name() in tex.packages),
    r"\@ifstar": _next_character,
    r"\@ifnextchar": _next_character,
    **{
        rf"\If{kind}{branches}": choice(test, branches)
        for kind, test in _XPARSE.items()
        for branches in ("TF", "T", "F")
    },
}
