"""The line that a function computes."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import sympy

from symcheck.errors import InputError, Location
from symcheck.language import build
from symcheck.language.admit import admit, operand
from symcheck.language.settings import standard_settings
from symcheck.language.traced import Computed, Origin
from symcheck.numeric.libraries import Library, as_callable
from symcheck.tensors.tensor import Tensor
from symcheck.tracing import libraries, squeezing
from symcheck.tracing.arguments import as_argument, leaves, mapped
from symcheck.tracing.execution import Execution, execute
from symcheck.tracing.replay import Replay
from symcheck.tracing.state import Untraceable

_TWO_READINGS = 'NumPy and PyTorch give it different results; pass library="torch" or "numpy"'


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
    if isinstance(function, sympy.Basic | sympy.MatrixBase) and not symbols:
        return build.trace(operand(function))  # `from symcheck import *` hides SymPy's own
    if not callable(function) or isinstance(function, sympy.Basic):
        raise InputError("trace() takes a Python function, and the symbols to call it with")
    with standard_settings():
        try:
            found = _in_its_library(as_callable(function), mapped(as_argument, symbols), library)
        except Untraceable as error:
            raise _placed(error, function) from None
        return _lines(found, any(isinstance(each, Tensor) for each in leaves(symbols)))


def _in_its_library(function: Any, arguments: tuple[Any, ...], chosen: str | None) -> Execution:
    """The run that is trusted. Code is that of a library if it calls it, or runs on no other."""
    is_known = chosen or libraries.declared(function)
    failed: list[tuple[Execution, Untraceable]] = []
    for library in libraries.candidates(function, chosen):
        found = execute(function, arguments, library)
        is_named = found.run.names_its_library
        if not (is_named or is_known) and library is Library.NUMPY and _rules_out_numpy(function):
            continue
        if not found.run.refusal and not (cause := _doubt(found)):
            if is_named or is_known:
                return found
            for earlier, error in failed:
                if _results(replace(Replay.of(found), library=earlier.run.library)):
                    raise error
            if _has_another_reading(Replay.of(found)):
                raise Untraceable(f"cannot trace {_name(function)}: {_TWO_READINGS}")
            return found
        error = found.run.refusal or Untraceable(f"cannot trace {_name(function)}: {cause}")
        if is_named and library is not Library.NUMPY:  # whose functions take the others' arrays
            raise error
        failed.append((found, error))
    raise max(failed, key=lambda each: (not each[0].run.is_misread, each[0].run.operations))[1]


def _rules_out_numpy(function: Any) -> bool:
    imported = libraries.imported(function)
    return bool(imported) and Library.NUMPY not in imported


def _name(function: Any) -> str:
    source = libraries.source_of(function)
    name: str = getattr(source, "__name__", type(source).__name__)
    return "the function" if name == "<lambda>" else name


def _placed(error: Untraceable, function: Any) -> Untraceable:
    """At the function's first line, if it is about no other."""
    code = getattr(libraries.source_of(function), "__code__", None)
    if error.location or code is None:
        return error
    return Untraceable(error.cause, Location(code.co_filename, code.co_firstlineno))


def _doubt(found: Execution) -> str:
    return Replay.of(found).failure() or squeezing.doubt(found)


def _results(replay: Replay) -> dict[int, list[Any]]:
    """At some points, by their number; none if the function is no code of that library."""
    results, points = {}, (p for sizes in replay.size_choices()[:2] for p in replay.points(sizes))
    for number, point in enumerate(points):
        with suppress(Exception):
            results[number] = replay.results(point)
    return results


def _has_another_reading(replay: Replay) -> bool:
    """Code that only calls methods names no library, and x.var() is not the same in all."""
    rival = Library.NUMPY if replay.library is Library.TORCH else Library.TORCH
    if not sys.modules.get(rival) or rival not in (libraries.imported(replay.function) or {rival}):
        return False
    theirs = _results(replace(replay, library=rival))
    ours = _results(replay) if theirs else {}
    pairs = (pair for k in ours.keys() & theirs.keys() for pair in zip(theirs[k], ours[k]))
    return any(replay.difference(a, b) for a, b in pairs if np.isfinite(b).all())


def _lines(found: Execution, as_tensors: bool) -> Any:
    replay, places = Replay.of(found), {id(t): k for k, t in enumerate(leaves(found.result))}

    def line(tensor: Tensor) -> Any:
        origin = Origin(_name(found.function), replay, places[id(tensor)])
        marked = replace(tensor, body=Computed(tensor.body, origin, found.zero))
        return marked if marked.rank > (0 if as_tensors else 2) else admit(marked)

    return mapped(line, found.result)
