"""The line that a function computes."""

import inspect
import traceback
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from io import StringIO
from itertools import combinations
from typing import Any

import sympy
from sympy import Basic, Expr, IndexedBase, MatrixSymbol, S

from symcheck.checking.step import proves
from symcheck.claim import Claim, Relation
from symcheck.errors import InputError, Location, Unsupported
from symcheck.language import build
from symcheck.language.admit import admit, operand
from symcheck.language.nodes import ONE, is_random
from symcheck.language.shapes import shape_of
from symcheck.language.tree import free_symbols
from symcheck.settings import standard_settings
from symcheck.tensors.tensor import Tensor, as_tensor
from symcheck.tracing import entries
from symcheck.tracing.libraries import Library, libraries_among
from symcheck.tracing.origin import Computed, Origin
from symcheck.tracing.replay import Argument, Replay, leaves
from symcheck.tracing.routing import route
from symcheck.tracing.rules import cholesky
from symcheck.tracing.rules.transforms import mapped
from symcheck.tracing.standins import StandIn, lift, require, require_whole, table
from symcheck.tracing.state import ACTIVE, Kind, Run, Stop, Untraceable, located, refuse

_MOST_SQUEEZED = 4


def trace(function: Callable[..., Any], *symbols: Any, library: str | None = None) -> Any:
    """The line that a NumPy, PyTorch or JAX function computes from these symbols, at every size.

    A `vector` arrives as a 1-D array. What is no symbol, such as `axis=1`, is passed as it is.
    Lists, tuples and dicts keep their arrangement, going in and coming out.

    >>> from symcheck import Derivation, grad, matrix, norm, vector
    >>> n, d = sympy.symbols("n d", integer=True, positive=True)
    >>> X, y, w = matrix("X", n, d), vector("y", n), vector("w", d)
    >>> backward = trace(lambda w, X, y: 2 * X.T @ (X @ w - y) / len(y), w, X, y)
    >>> print(Derivation("b").start(grad(norm(X * w - y) ** 2 / n, w)).eq(backward).check().verdict)
    proved
    """
    if not callable(function) or isinstance(function, Basic):
        raise InputError("trace() takes a function and its arguments; a matrix's trace is Trace(M)")
    with standard_settings():
        subject = _Subject(function, mapped(_argument, symbols))
        failures: list[tuple[int, Untraceable]] = []
        for candidate in subject.libraries(library):
            found = subject.traced(candidate)
            if (error := found.run.refusal or subject.distrust(found, library)) is None:
                return subject.lines(found, any(isinstance(s, Tensor) for s in leaves(symbols)))
            if found.run.names_its_library and candidate is not Library.NUMPY:
                raise error
            if found.run.refusal is None and found.run.names_its_library:
                raise error
            failures.append((-1 if found.run.is_misread else found.run.operations, error))
        raise max(failures, key=lambda failure: failure[0])[1]


def _argument(value: Any) -> Any:
    if isinstance(value, IndexedBase):
        if value.shape is None:
            raise InputError(f"{value} has no shape; write tensor({value.name!r}, n, …)")
        tensor = table(value.shape, lambda *at: value[at])
    elif isinstance(value, Tensor | Basic | sympy.MatrixBase):
        if not isinstance(value, Tensor) and shape_of(matrix := operand(value)) == (1, 1):
            tensor = table([ONE], lambda i: build.element(matrix, i, i))
        else:
            tensor = as_tensor(value)
    else:
        return value
    body = tensor.body
    if any(map(is_random, free_symbols(body))):
        raise InputError("trace() takes no random symbols")
    is_whole = (body.base if isinstance(body, sympy.Indexed) else body).is_integer
    is_mask = isinstance(body, entries.Indicator)
    return Argument(tensor, Kind.BOOL if is_mask else Kind.INT if is_whole else Kind.REAL)


def _array_symbol(argument: Argument) -> Basic | None:
    """If the argument is just that, and its entries may be anything."""
    owner = argument.value.body.args[0] if argument.value.body.args else None
    is_open = isinstance(owner, MatrixSymbol | IndexedBase) and argument.kind is Kind.REAL
    return owner if is_open else None


@dataclass(frozen=True)
class _Found:
    run: Run
    result: Any  # tensors, arranged as the function returns them


@dataclass(frozen=True)
class _Subject:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    @property
    def symbolic(self) -> list[Argument]:
        return [each for each in leaves(self.arguments) if isinstance(each, Argument)]

    @property
    def sizes(self) -> tuple[Basic, ...]:
        arrays = (
            s
            for each in self.symbolic
            for s in each.symbols
            if isinstance(s, MatrixSymbol | IndexedBase)
        )
        shapes = (*(each.value.shape for each in self.symbolic), *(s.shape or () for s in arrays))
        return tuple(
            sorted({s for shape in shapes for n in shape for s in free_symbols(S(n))}, key=str)
        )

    @property
    def inner(self) -> Any:
        """The Python function behind wrappers, if there is one."""
        function: Any = self.function
        while isinstance(function, partial):
            function = function.func
        if getattr(function, "__name__", "") == "apply":
            function = getattr(function, "__self__", function)
        function = inspect.unwrap(getattr(function, "forward", function))
        return getattr(function, "__func__", function)

    @property
    def name(self) -> str:
        name = getattr(self.inner, "__name__", type(self.inner).__name__)
        return "the function" if name == "<lambda>" else name

    def refusal(self, cause: str) -> Untraceable:
        code = getattr(self.inner, "__code__", None)
        place = code and Location(code.co_filename, code.co_firstlineno)
        return Untraceable(f"cannot trace {self.name}: {cause}", place)

    @property
    def annotated(self) -> set[Library]:
        """Its arguments' types say which library it means, or those of its wrapper and owner."""
        names = getattr(self.inner, "__globals__", {})
        hints = getattr(self.inner, "__annotations__", {}).values()
        types = [names.get(h.partition(".")[0]) if isinstance(h, str) else h for h in hints]
        return libraries_among([*types, *type(self.function).__mro__, self.inner])

    @property
    def imported(self) -> set[Library]:
        return libraries_among(getattr(self.inner, "__globals__", {}).values())

    def libraries(self, chosen: str | None) -> Iterator[Library]:
        """The likeliest first. One that the function imports as it runs is then loaded too."""
        if chosen is not None:
            if chosen not in tuple(Library):
                raise InputError(f'the library is "numpy", "torch" or "jax", not "{chosen}"')
            try:
                Library(chosen).module  # noqa: B018
            except ImportError:
                raise InputError(f"{chosen} is missing: pip install 'symcheck[{chosen}]'") from None
            yield Library(chosen)
            return
        annotated, imported = self.annotated, self.imported
        for each in sorted(Library, key=lambda each: (each not in annotated, each not in imported)):
            if each.is_loaded:
                yield each

    def traced(self, library: Library) -> _Found:
        kinds = {s: Kind.REAL for s in map(_array_symbol, self.symbolic) if s is not None}
        while True:
            before = dict(kinds)
            found = self._run(Run(library, kinds, frozenset(self.sizes)))
            if kinds == before:
                return found

    def _run(self, run: Run, ones: tuple[Basic, ...] = ()) -> _Found:
        result, token = None, ACTIVE.set(run)
        try:
            with suppress(Stop), run.library.in_double_precision(), redirect_stdout(StringIO()):
                stand_ins = mapped(partial(_stand_in, run=run, ones=ones), self.arguments)
                result = mapped(_output, route(self.function)(*stand_ins))
                for zero in run.requirements:
                    entries.require_finite(zero)
                run.requirements = list(map(cholesky.eliminated, run.requirements))
                if not leaves(result):
                    refuse("a function that returns nothing")
        except Exception as error:
            frames = reversed(list(traceback.walk_tb(error.__traceback__)))
            run.is_printing = True
            cause = (
                f"{type(error).__name__}: {error}" if not isinstance(error, Unsupported) else error
            )
            run.refusal = run.refusal or located(f"past {cause}", frames)
        finally:
            ACTIVE.reset(token)
            for owner, state in run.objects.values():
                vars(owner).clear()
                vars(owner).update(state)
        if run.refusal and run.refusal.location is None:
            run.refusal = Untraceable(run.refusal.cause, self.refusal("").location)
        return _Found(run, result)

    def replay(self, found: _Found) -> Replay:
        def typed(each: Any) -> Any:
            symbol = _array_symbol(each) if isinstance(each, Argument) else None
            return each if symbol is None else replace(each, kind=found.run.kinds[symbol])

        run, zero = found.run, _zero(found.run)
        outputs = (replace(t, body=entries.plus(t.body, zero)) for t in leaves(found.result))
        arguments = mapped(typed, self.arguments)
        return Replay(
            self.function,
            run.library,
            arguments,
            run.kinds,
            self.sizes,
            tuple(outputs),
            bool(run.squeezed),
        )

    def distrust(self, found: _Found, chosen: str | None) -> Untraceable | None:
        replay = self.replay(found)
        cause = replay.failure() or self._at_size_one(found)
        is_open = not (chosen or found.run.names_its_library or self.annotated)
        if not cause and is_open and self._means_something_else(replay):
            cause = 'it runs on NumPy and on PyTorch, with different results; pass library="torch" or "numpy"'
            found.run.names_its_library = True
        return self.refusal(cause) if cause else None

    def _means_something_else(self, replay: Replay) -> bool:
        """Code that only calls methods names no library, and x.var() is not the same in all."""
        rival = Library.NUMPY if replay.library is Library.TORCH else Library.TORCH
        if not rival.is_loaded or self.imported and rival not in self.imported:
            return False
        for sizes in replay.size_choices()[:2]:
            for point in list(replay.points(sizes))[:3]:
                with suppress(Exception):
                    pairs = zip(
                        replace(replay, library=rival).results(point), replay.results(point)
                    )
                    if any(
                        replay.difference(a, b) for a, b in pairs if abs(b).max() < float("inf")
                    ):
                        return True
        return False

    def _at_size_one(self, found: _Found) -> str:
        """Where `squeeze` drops more axes, the code must be proved to compute the same."""
        run, squeezed = found.run, sorted(found.run.squeezed, key=str)
        if len(squeezed) > _MOST_SQUEEZED:
            return "squeeze may drop too many axes; name the axis"
        for ones in (
            c for count in range(len(squeezed)) for c in combinations(squeezed, count + 1)
        ):
            special = self._run(Run(run.library, dict(run.kinds), run.sizes), ones)
            facts = tuple(sympy.Eq(size, 1, evaluate=False) for size in ones)
            pairs = [
                self.replay(each).outputs for each in (found, special) if each.result is not None
            ]
            is_same = not special.run.refusal and special.run.squeezed <= run.squeezed
            if not (
                is_same
                and len(pairs[0]) == len(pairs[1])
                and all(_agree(a, b, ones, facts) for a, b in zip(*pairs))
            ):
                at = " = ".join(map(str, ones))
                return f"at {at} = 1 squeeze drops another axis, which may change the result; name the axis"
        return ""

    def lines(self, found: _Found, as_tensors: bool) -> Any:
        replay, zero, tensors = self.replay(found), _zero(found.run), leaves(found.result)

        def line(tensor: Tensor) -> Any:
            origin = Origin(
                self.name, replay, next(k for k, t in enumerate(tensors) if t is tensor)
            )
            marked = replace(tensor, body=Computed(tensor.body, origin, zero))
            return marked if marked.rank > 2 or as_tensors and marked.rank else admit(marked)

        return mapped(line, found.result)


def _zero(run: Run) -> Expr:
    return reduce(entries.plus, dict.fromkeys(run.requirements), S.Zero)


def _stand_in(argument: Any, run: Run, ones: tuple[Basic, ...]) -> Any:
    if not isinstance(argument, Argument):
        return argument
    value, pinned = argument.value, dict.fromkeys(ones, ONE)
    if not value.rank and value.body in pinned:
        return 1
    tensor = table([size.subs(pinned) for size in value.shape], value.entry)
    kind = run.kinds.get(_array_symbol(argument), argument.kind)
    if kind is Kind.INT and argument.kind is Kind.REAL:
        require_whole(StandIn(tensor))
    if kind is Kind.BOOL and argument.kind is Kind.REAL:
        require((StandIn(tensor) == 0) | (StandIn(tensor) == 1))
    return StandIn(tensor, kind, is_number=not tensor.rank)


def _output(value: Any) -> Tensor:
    tensor = lift(value).tensor
    entries.require_finite(tensor.body)
    return replace(tensor, body=cholesky.eliminated(tensor.body))


def _agree(
    general: Tensor, special: Tensor, ones: tuple[Basic, ...], facts: tuple[Basic, ...]
) -> bool:
    sizes = [size.subs(dict.fromkeys(ones, ONE)) for size in general.shape]
    if [n for n in sizes if n != 1] != [n for n in special.shape if n != 1]:
        return False
    there = table(sizes, general.entry)
    places = iter(index for index, size in zip(there.indices, sizes) if size != 1)
    after = special.entry(*(S.Zero if size == 1 else next(places) for size in special.shape))
    ranges = (
        sympy.And(i >= 0, i < n, evaluate=False) for i, n in zip(there.indices, sizes) if n != 1
    )
    return proves(
        Claim(admit(there.body), Relation.EQ, admit(after), tuple(map(admit, (*facts, *ranges))))
    )
