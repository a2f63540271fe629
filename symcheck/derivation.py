"""A derivation as its author writes it: a first line, then steps."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from types import FrameType, FunctionType
from typing import Any

import executing
from sympy import Basic
from sympy.logic.boolalg import BooleanAtom

from symcheck.claim import Relation
from symcheck.errors import InputError, Location, Unsupported
from symcheck.language.admit import admit
from symcheck.language.tree import free_symbols
from symcheck.language.written import as_written, reread
from symcheck.report import Report, Verdict


@dataclass(frozen=True)
class Line:
    """An admitted expression, or the reason why there is none."""

    value: Basic | None
    location: Location
    obstacle: str = ""


@dataclass(frozen=True)
class Step:
    relation: Relation
    line: Line
    why: str = ""
    variables: tuple[Basic, ...] = ()
    given: bool = False
    expected: Verdict | None = None
    correction: Line | Derivation | None = None


@dataclass(frozen=True)
class Given:
    name: str
    statement: Line


def given(name: str, statement: Any) -> Given:
    """A cited theorem for `using=`. It is taken on trust, and a proof that needs it says so."""
    return Given(name, _line(statement, _caller()))


_recorders: list[list[Derivation]] = []


@contextmanager
def recording() -> Iterator[list[Derivation]]:
    """Collect every Derivation made meanwhile, whether or not it is given a variable."""
    made: list[Derivation] = []
    _recorders.append(made)
    try:
        yield made
    finally:
        _recorders.pop()


class Derivation:
    """A chain of lines, each related to the one above.

    `assume` lists what holds throughout, `using` earlier derivations and `given` theorems, and
    `goal` the statement that the chain should reach. A line may be a `lambda:`, which keeps it
    exactly as written and allows wᵀx + b and `gradient == 0`.

    Every step takes `why=` (prose), `given=True` (taken on trust), and `erratum="refuted"` with
    `corrected=` (a line or a Derivation) for a known mistake.

    >>> from sympy import symbols
    >>> a, b = symbols("a b", real=True)
    >>> square = Derivation("Square").start((a + b) ** 2).eq(a**2 + 2 * a * b + b**2)
    >>> print(square.check().steps[0].verdict)
    proved
    """

    def __init__(
        self,
        name: str,
        assume: Any = (),
        using: Iterable[Derivation | Given] | Derivation | Given = (),
        goal: Any = None,
    ) -> None:
        frame = _caller()
        self.name = str(name)
        self.location = Location(frame.f_code.co_filename, frame.f_lineno)
        self.assumptions = tuple(_line(fact, frame) for fact in _listed(assume))
        self.using = _listed(using)
        self.goal = None if goal is None else _line(goal, frame)
        self.first: Line | None = None
        self.steps: tuple[Step, ...] = ()
        if not all(isinstance(source, Derivation | Given) for source in self.using):
            raise InputError("using= takes derivations and given(...) theorems", self.location)
        for made in _recorders:
            made.append(self)

    def start(self, line: Any) -> Derivation:
        """Set the first line."""
        first = _line(line, _caller(), "start")
        if self.first is not None:
            raise InputError(f'"{self.name}" already has a first line', first.location)
        self.first = first
        return self

    def eq(self, line: Any, why: str = "", **marks: Any) -> Derivation:
        """= line"""
        return self._step(Relation.EQ, line, why, **marks)

    def le(self, line: Any, why: str = "", **marks: Any) -> Derivation:
        """≤ line"""
        return self._step(Relation.LE, line, why, **marks)

    def lt(self, line: Any, why: str = "", **marks: Any) -> Derivation:
        """< line"""
        return self._step(Relation.LT, line, why, **marks)

    def ge(self, line: Any, why: str = "", **marks: Any) -> Derivation:
        """≥ line"""
        return self._step(Relation.GE, line, why, **marks)

    def gt(self, line: Any, why: str = "", **marks: Any) -> Derivation:
        """> line"""
        return self._step(Relation.GT, line, why, **marks)

    def implies(self, line: Any, why: str = "", **marks: Any) -> Derivation:
        """⇒ statement"""
        return self._step(Relation.IMPLIES, line, why, **marks)

    def iff(self, line: Any, why: str = "", **marks: Any) -> Derivation:
        """⇔ statement"""
        return self._step(Relation.IFF, line, why, **marks)

    def propto(self, line: Any, wrt: Any, why: str = "", **marks: Any) -> Derivation:
        """∝ line: equal up to a nonzero factor that is free of the symbols `wrt`."""
        return self._step(Relation.PROPORTIONAL, line, why, _listed(wrt), **marks)

    def eq_up_to_constant(self, line: Any, wrt: Any, why: str = "", **marks: Any) -> Derivation:
        """= line + a term that is free of the symbols `wrt`."""
        return self._step(Relation.UP_TO_CONSTANT, line, why, _listed(wrt), **marks)

    def check(self) -> Report:
        """Prove or refute each step."""
        from symcheck.checking.chain import check_chain

        return check_chain(self)

    def _repr_html_(self) -> str:
        return self.check()._repr_html_()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        from symcheck.printing import notebook

        return notebook.bundle(self.check)

    def _step(
        self,
        relation: Relation,
        line: Any,
        why: str,
        variables: tuple = (),
        *,
        given: bool = False,
        erratum: str | None = None,
        corrected: Any = None,
    ) -> Derivation:
        frame = _caller()
        step = Step(relation, _line(line, frame, relation.value), str(why), variables, bool(given))
        if self.first is None:
            raise InputError(f'"{self.name}" needs .start(...) first', step.line.location)
        if relation in (Relation.PROPORTIONAL, Relation.UP_TO_CONSTANT):
            self._check_variables(step)
        if erratum not in (None, Verdict.REFUTED, Verdict.CONDITIONAL):
            raise InputError('an erratum is "refuted" or "conditional"', step.line.location)
        if corrected is not None and not isinstance(corrected, Derivation):
            corrected = _line(corrected, frame)
        expected = Verdict(erratum) if erratum else None
        self.steps += (replace(step, expected=expected, correction=corrected),)
        return self

    def _check_variables(self, step: Step) -> None:
        assert self.first is not None
        lines = (self.first, *(own.line for own in self.steps), step.line)
        if not step.variables or not all(isinstance(v, Basic) for v in step.variables):
            raise InputError("wrt= takes a symbol, or a list of them", step.line.location)
        if all(line.value is not None for line in lines):
            present = frozenset().union(*(free_symbols(line.value) for line in lines))
            if all(present.isdisjoint(free_symbols(v)) for v in step.variables):
                cause = "no line has a symbol of wrt= (symbols with other flags are other symbols)"
                raise InputError(cause, step.line.location)


def _listed(items: Any) -> tuple:
    single = isinstance(items, Basic | str) or not isinstance(items, Iterable)
    return (items,) if single else tuple(items)


def _caller() -> FrameType:
    """The nearest frame outside this module."""
    frame = inspect.currentframe()
    while frame and frame.f_back and frame.f_globals is globals():
        frame = frame.f_back
    assert frame is not None
    return frame


def _line(value: Any, frame: FrameType, method: str = "") -> Line:
    source = _argument(frame, method) if method else None
    start = source.body if isinstance(source, ast.Lambda) else source
    location = Location(frame.f_code.co_filename, start.lineno if start else frame.f_lineno)
    try:
        if isinstance(value, FunctionType):
            value = as_written(value)
        elif isinstance(source, _COMPOUND) and not isinstance(value, bool | BooleanAtom):
            written = reread(source, {**frame.f_globals, **frame.f_locals})
            value = value if written is None else written
        return Line(admit(value), location)
    except Unsupported as obstacle:
        return Line(None, location, str(obstacle))
    except InputError as error:
        raise type(error)(error.cause, location) from None


_COMPOUND = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Attribute)


def _argument(frame: FrameType, method: str) -> ast.expr | None:
    """The source of the line in the call `.method(line)` that the frame is making."""
    call = executing.Source.executing(frame).node
    if isinstance(call, ast.Call) and getattr(call.func, "attr", None) == method and call.args:
        return call.args[0]
    return None
