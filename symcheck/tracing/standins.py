"""Stand-ins for arrays and numbers. Whatever would give Python a definite value is refused."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from math import isfinite
from typing import Any, NoReturn

import numpy as np
import sympy
from sympy import Basic, Expr, S

from symcheck.errors import ShapeError
from symcheck.evaluator import evaluate
from symcheck.language.admit import operand
from symcheck.language.arrays import Indicator
from symcheck.language.nodes import ONE
from symcheck.language.recovery.digits import Rounded
from symcheck.language.shapes import same_size, shown
from symcheck.language.tree import evaluated, free_symbols, raw, tidied, walk
from symcheck.numeric.libraries import Library, as_numpy
from symcheck.tensors.tensor import Sizes, Tensor, new_indices, same_sizes, summed
from symcheck.tracing import entries
from symcheck.tracing.entries import ZERO, Operation
from symcheck.tracing.libraries import is_array
from symcheck.tracing.state import ACTIVE, Kind, Stop, current, is_ours, refuse

MOST_LISTED = 64  # entries of a constant array that are not all alike


def table(sizes: Sequence[Expr], entry: Operation) -> Tensor:
    indices = new_indices(len(sizes))
    body = entry(*(ZERO if size == 1 else index for index, size in zip(indices, sizes)))
    return Tensor(tuple(sizes), indices, body)


@dataclass
class View:
    """How an array shares memory with another. With no `write`, it may or may not."""

    parent: StandIn
    seen: Tensor | None  # the parent's value when this one was last read from it
    read: Callable[[], Tensor] | None = None
    write: Callable[[Tensor], None] | None = None


def _sent_to(name: str, reflected: bool = False) -> Callable[..., Any]:
    def method(*args: Any) -> Any:
        from symcheck.tracing.rules.table import operate

        return operate(name, *(args[::-1] if reflected else args))

    return method


def _both(name: str) -> tuple[Callable[..., Any], ...]:
    def in_place(array: StandIn, other: Any) -> Any:
        result = _sent_to(name)(array, other)
        if array.is_boxed and not array.is_mutable and current().library is Library.NUMPY:
            array.assign(result)._tensor, result.is_boxed = None, True
        return array.assign(result) if array.is_mutable else result

    return _sent_to(name), _sent_to(name, reflected=True), in_place


class StandIn:
    """An array whose entries are formulas, or a Python number if `is_number`.

    Its own attributes have names that no library's arrays have.
    """

    __array_ufunc__ = None  # NumPy leaves its operators to us

    def __init__(self, value: Any, kind: Kind = Kind.REAL, is_number: bool = False) -> None:
        self._tensor: Tensor | None = value if type(value) is Tensor else Tensor((), (), value)
        self.sizes: Sizes = self._tensor.shape
        self.kind, self.is_number, self.is_locked = kind, is_number, False
        self.is_boxed = False  # with no axes it may still be an array, which `+=` changes
        self.shared: View | None = None
        self.selection: Tensor | None = None  # it is x[selection], with every entry still in place
        self.quantifies: tuple[StandIn, bool] | None = None  # it is all(x), or else any(x)
        operand(self.tensor.body)  # refuses a line that has grown too large

    @property
    def tensor(self) -> Tensor:
        if (view := self.shared) and view.parent.tensor is not view.seen:
            self._tensor, view.seen = view.read and view.read(), view.parent.tensor
        if self._tensor is None:
            refuse("an array after a change to another, which may or may not share its memory")
        return self._tensor

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def is_mutable(self) -> bool:
        """NumPy's reductions give scalars, which are not."""
        library = current().library
        return not self.is_number and (
            library is Library.TORCH or library is Library.NUMPY and self.rank > 0
        )

    def lock(self) -> StandIn:
        """For an array that shares memory in a way that no `View` describes."""
        self.is_locked = True
        return self

    def assign(self, new: StandIn) -> StandIn:
        """In place, and so in all that shares its memory."""
        owner: StandIn | None = self
        while owner is not None:
            if owner.is_locked:
                refuse("a change to an array that may be part of one outside its reach")
            owner = owner.shared.parent if owner.shared else None
        if new.kind > self.kind:
            refuse("storing real numbers in an array of integers, which drops their fractions")
        if new.selection is not self.selection:
            refuse("storing entries that a mask has picked in another array")
        value, view = stretched(new.tensor, self.sizes), self.shared
        if view and view.write:
            view.write(value)
            view.seen = view.parent.tensor
        elif view:
            self.shared = None
            while view:
                owner = view.parent
                view, owner.shared, owner._tensor = owner.shared, None, None
        self._tensor, self.quantifies = value, None
        return self

    def constant(self, what: str) -> Any:
        """Its one value, if that is the same for all inputs."""
        if any(size != 1 for size in self.sizes) or self.selection is not None:
            refuse(f"{what} a whole array")
        body = self.tensor.body
        if symbols := free_symbols(body):
            on = "a size" if symbols <= current().sizes else "a value"
            refuse(f"{what} {on}, {_short(body)}: the result would hold for some inputs only")
        entries.require_finite(body)
        value = body if body.is_Rational else evaluate(body, {})
        return (bool, int, float)[self.kind](value)

    __add__, __radd__, __iadd__ = _both("add")
    __sub__, __rsub__, __isub__ = _both("subtract")
    __mul__, __rmul__, __imul__ = _both("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _both("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _both("floor_divide")
    __mod__, __rmod__, __imod__ = _both("remainder")
    __pow__, __rpow__, __ipow__ = _both("power")
    __matmul__, __rmatmul__, __imatmul__ = _both("matmul")
    __and__, __rand__, __iand__ = _both("bitwise_and")
    __or__, __ror__, __ior__ = _both("bitwise_or")
    __xor__, __rxor__, __ixor__ = _both("bitwise_xor")
    __neg__, __pos__, __abs__ = map(_sent_to, ("negative", "positive", "abs"))
    __lt__, __le__, __gt__ = map(_sent_to, ("less", "less_equal", "greater"))
    __ge__, __eq__, __ne__ = map(_sent_to, ("greater_equal", "equal", "not_equal"))
    __invert__, __getitem__, __setitem__ = map(_sent_to, ("invert", "getitem", "setitem"))

    def __getattr__(self, name: str) -> Any:
        from symcheck.tracing.rules.table import member

        if name.startswith("__") or ACTIVE.get() is None:
            raise AttributeError(name)
        return member(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if not is_ours(sys._getframe(1)):
            refuse(f"setting .{name}")
        object.__setattr__(self, name, value)

    def _has_no_rule(self, *args: Any) -> NoReturn:
        refuse("this operator, which symcheck has no rule for")

    __round__ = __trunc__ = __divmod__ = __rdivmod__ = _has_no_rule
    __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = _has_no_rule

    def __bool__(self) -> bool:
        return bool(self.constant("a branch on"))

    def __index__(self) -> int:
        return int(self.constant("a Python integer made from"))

    def __float__(self) -> float:
        return float(self.constant("a Python float made from"))

    def __len__(self) -> int:
        if not self.rank:
            raise TypeError("a scalar has no length")
        return int(size_of(lift(self).sizes[0]))

    def __iter__(self) -> Iterator[Any]:
        if not self.rank:
            raise TypeError("a scalar has no items")
        if not lift(self).sizes[0].is_Integer:
            refuse(f"a Python loop over the size {self.sizes[0]}; use array operations")
        return (self[place] for place in range(self.sizes[0]))

    def __hash__(self) -> int:
        return hash(self.constant("a look-up by")) if not self.rank else id(self)

    def __array__(self, *args: Any, **options: Any) -> NoReturn:
        refuse("a real array that is made from, or indexed by, one that is being traced")

    def __repr__(self) -> str:
        if (run := ACTIVE.get()) and not run.is_printing:
            refuse("text that is made from a size or a value")
        return "<traced>"

    def __format__(self, specification: str) -> str:
        return repr(self)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` asks for this before it says no, in whatever code it is called."""
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__") == "abc":
            frame = frame.f_back
        if not is_ours(frame) and (run := ACTIVE.get()) and not run.is_printing:
            refuse("a test of the type of a size or a value")
        return StandIn


@dataclass(frozen=True)
class Range:
    """range(n) of a symbolic size, which is good as a subscript but not for a loop."""

    places: StandIn

    def __iter__(self) -> Iterator[Any]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)

    def __eq__(self, other: object) -> NoReturn:
        refuse("a comparison of a range of symbolic size")


def _short(entry: Expr) -> str:
    text = shown(entries.truth(entry) if isinstance(entry, Indicator) else entry)
    return text if len(text) <= 60 else f"{text[:59]}…"


def size_of(size: Expr) -> Any:
    """As code sees it."""
    return int(size) if size.is_Integer else StandIn(size, Kind.INT, is_number=True)


def as_size(value: Any) -> Expr:
    """A whole number that depends on sizes alone."""
    array = lift(value)
    body = array.tensor.body
    if array.rank or array.kind is Kind.REAL:
        refuse("a size that is no integer")
    if not free_symbols(body):
        return S(int(array))
    if not entries.is_simple(body) or any(s.is_Dummy for s in free_symbols(body)):
        refuse(f"a size that depends on a value, {_short(body)}")
    return evaluated(body)


def lift(value: Any, selected: bool = False) -> StandIn:
    """Any number, array or nested list. Few operations can take what a mask has `selected`."""
    if type(value) is StandIn:
        if value.selection is not None and not selected:
            refuse("this use of the entries that a mask picks, whose number depends on values")
        return value
    if isinstance(value, Range):
        return value.places
    if is_array(value):
        return _constant(as_numpy(value)).lock()
    if isinstance(value, int | float):
        kind = Kind(isinstance(value, float) + (not isinstance(value, bool)))
        return StandIn(entries.number(value), kind, is_number=True)
    if not isinstance(value, list | tuple | range) or not 0 < len(value) <= MOST_LISTED:
        refuse(f"this {type(value).__name__} as an array")
    return stacked(list(map(lift, value)))


def exactly(result: Any, compute: Callable[..., Any], *args: Any) -> Any:
    """A float that Python has computed from numbers, which remembers the real number it rounds."""
    numbers = (*args, result)
    if type(result) is not float or not all(
        isinstance(x, int | float) and isfinite(x) for x in numbers
    ):
        return result
    exact = Rounded(result)
    exact.written = operand(evaluated(compute(*map(lift, args)).tensor.body))
    return exact


def _constant(values: Any) -> StandIn:
    kind = {"b": Kind.BOOL, "i": Kind.INT, "u": Kind.INT, "f": Kind.REAL}.get(values.dtype.kind)
    if kind is None or not values.size:
        refuse(f"an array of {values.size} values of type {values.dtype}")
    if values.size == 1 or np.all(values == values.flat[0]):
        entry = entries.number(values.flat[0])
        return StandIn(table(tuple(map(S, values.shape)), lambda *at: entry), kind)
    if values.size > MOST_LISTED:
        refuse(f"a constant array of shape {values.shape}; make it an argument, and pass a symbol")
    return stacked(list(map(_constant, values)))


def stacked(parts: Sequence[StandIn]) -> StandIn:
    if not all(same_sizes(part.sizes, parts[0].sizes) for part in parts):
        raise ShapeError(f"cannot stack the shapes {[part.sizes for part in parts]}")

    def entry(first: Expr, *at: Expr) -> Expr:
        value = parts[-1].tensor.entry(*at)
        for place in reversed(range(len(parts) - 1)):
            here = entries.statement(sympy.Eq, first, S(place))
            value = entries.choose(here, parts[place].tensor.entry(*at), value)
        return value

    return StandIn(table((S(len(parts)), *parts[0].sizes), entry), max(p.kind for p in parts))


def stretched(tensor: Tensor, sizes: Sizes) -> Tensor:
    if not same_sizes(common_sizes(tensor.shape, sizes), sizes):
        raise ShapeError(f"cannot broadcast the shape {tensor.shape} to {sizes}")
    return table(sizes, lambda *at: entry_at(tensor, at))


def entry_at(tensor: Tensor, at: Sequence[Expr]) -> Expr:
    """At the last of these subscripts, as broadcasting takes them."""
    own = at[len(at) - tensor.rank :]
    return tensor.entry(*(ZERO if size == 1 else i for i, size in zip(own, tensor.shape)))


def common_sizes(*shapes: Sizes) -> Sizes:
    def joined(a: Sizes, b: Sizes) -> Sizes:
        pairs = list(zip((ONE,) * (len(b) - len(a)) + a, (ONE,) * (len(a) - len(b)) + b))
        if not all(ONE in pair or same_size(*pair) for pair in pairs):
            raise ShapeError(f"the shapes {a} and {b} do not broadcast at all sizes")
        return tuple(m if n == 1 else n for m, n in pairs)

    return reduce(joined, shapes, ())


def entrywise(operation: Operation, *values: Any, kind: Kind | None = None) -> StandIn:
    """With broadcasting. By default the result has the widest kind among the values."""
    arrays = [lift(value, selected=True) for value in values]
    selection = next((a.selection for a in arrays if a.selection is not None), None)
    if selection is not None and not all(is_selected_by(a, selection) for a in arrays if a.rank):
        refuse("entries that a mask picks, together with those of another array")
    kind = max(array.kind for array in arrays) if kind is None else kind

    def entry(*at: Expr) -> Expr:
        value = operation(*(entry_at(array.tensor, at) for array in arrays))
        return tidied(value) if kind is Kind.INT else value

    tensor = table(common_sizes(*(array.sizes for array in arrays)), entry)
    result = StandIn(tensor, kind, all(array.is_number for array in arrays))
    result.selection = selection
    return result


def is_selected_by(array: StandIn, mask: Tensor) -> bool:
    own = array.selection
    if own is None or not same_sizes(own.shape, mask.shape):
        return False
    return bool(own.entry(*mask.indices) == mask.body)


def sharing(value: Any, parent: Any) -> StandIn:
    """A new array that may or may not be a view of another, as after a reshape."""
    source = lift(parent)
    result = StandIn(value, source.kind)
    if source.is_mutable and not isinstance(parent, list | tuple):
        result.shared = View(source, source.tensor)
    return result


def require(holds: Any) -> None:
    """From here on the line is defined only where every entry of this holds."""
    tensor = lift(holds).tensor
    condition = entries.truth(tensor.body)
    if condition is S.false:
        refuse("code that fails at these shapes")
    if condition is not S.true:
        _require(entries.guarded(ZERO, condition), tensor)


def require_defined(array: StandIn) -> None:
    """For an operation that raises where it has no value."""
    tensor = array.tensor
    if (zero := entries.keeping(ZERO, entries.finite_part(tensor.body))) is not ZERO:
        _require(zero, tensor)


def _require(zero: Expr, tensor: Tensor) -> None:
    used = {i: n for i, n in zip(tensor.indices, tensor.shape) if i in free_symbols(zero)}
    current().requirements.append(summed(zero, list(used), list(used.values())))


def require_whole(array: StandIn) -> None:
    require(entrywise(lambda t: Indicator(raw(sympy.Contains, t, S.Integers)), array))


def of_kind(value: Any, kind: Kind, role: str) -> StandIn:
    """A `vector` has no type, so its use decides: the run starts again with labels, or a mask."""
    array, run = lift(value, selected=True), current()
    if array.kind <= kind:
        return array
    sources: set[Basic] = {part for part in walk(array.tensor.body) if part in run.kinds}
    open_sources = [symbol for symbol in sources if run.kinds[symbol] > kind]
    if len(open_sources) != 1:
        refuse(f"{('truth values', 'integers', 'real numbers')[array.kind]} as {role}")
    run.kinds[open_sources[0]], run.is_misread = kind, True
    raise Stop
