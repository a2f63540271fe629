"""The statements that turn a caller's arguments into arrays of the right shapes."""

from collections.abc import Iterator, Sequence

from sympy import Basic

from symcheck.kernels.lowering.signature import Argument, Measurement, Signature
from symcheck.kernels.writing.expressions import as_tuple
from symcheck.kernels.writing.names import Names
from symcheck.language.tree import free_symbols

ABOUT = "The arguments as arrays, and the sizes that they show."


def statements(layout: Signature, wrt: Sequence[Basic], names: Names) -> Iterator[str]:
    """Optimisers pass a matrix of parameters as one vector, so the data is measured first."""
    everything = list(layout.arguments.values())
    parameters = [each for each in everything if each.symbol in wrt and len(each.axes) == 2]
    data = [each for each in everything if each not in parameters]
    for argument in data:
        yield _conversion(argument, names)
    in_sizes = set().union(*(free_symbols(size) for each in everything for size in each.axes))
    for name in (names.of(each.symbol) for each in data if each.symbol in in_sizes):
        yield f"require({name} % 1 == 0, '{name} must be a whole number')"

    pending, known = list(layout.measurements), set(layout.arguments)
    while pending and pending[0].argument in data:
        known.add(pending[0].size)
        yield from _measuring(pending.pop(0), names)
    for argument in parameters:
        sizes = [
            names.size(size) if free_symbols(size) <= known else "-1" for size in argument.axes
        ]
        yield _conversion(
            argument, names, "" if sizes == ["-1"] * 2 else f", flat={as_tuple(sizes)}"
        )
    for measurement in pending:
        yield from _measuring(measurement, names)

    for argument in everything:
        if argument.axes:
            name, wanted = names.of(argument.symbol), as_tuple(map(names.size, argument.axes))
            yield f"require_shape({name!r}, {name}, {wanted}, {shape(argument, names)!r})"


def shape(argument: Argument, names: Names) -> str:
    """As it is shown to people."""
    return as_tuple(names.size(size, code=False) for size in argument.axes)


def _conversion(argument: Argument, names: Names, options: str = "") -> str:
    name = names.of(argument.symbol)
    if units := [at for at, size in enumerate(argument.shape, -len(argument.shape)) if size == 1]:
        options += f", units={tuple(units)}"
    return f"{name} = as_array({name!r}, {name}, axes={len(argument.axes)}{options})"


def _measuring(found: Measurement, names: Names) -> Iterator[str]:
    name, size = names.of(found.argument.symbol), names.of(found.size)
    length = f"{name}.shape[{found.axis - len(found.argument.axes)}]"
    if found.offset:
        length = f"{length} + {names.size(-found.offset)}".replace("+ -", "- ")
    if found.step != 1:
        length = f"int(({length}) // ({names.size(found.step)}))"
    yield f"{size} = {length}"
    if found.size.is_positive:
        yield f"require({size} > 0, '{name} is too short: {size} must be positive')"
