"""The array libraries that a kernel can be written for."""

from collections.abc import Sequence
from typing import Protocol

from symcheck.errors import Unsupported
from symcheck.kernels.autodiff_backend.source import AutodiffBackend
from symcheck.kernels.extras import known_backend
from symcheck.kernels.lowering.formula import Formula, Lowered
from symcheck.kernels.numpy_backend.source import NumPyBackend
from symcheck.kernels.writing.names import Names


class Backend(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def global_names(self) -> frozenset[str]:
        """Those that a module has before any kernel is in it."""

    def functions(self, lowered: Lowered, value: str, with_grad: str, taken: Names) -> list[str]:
        """The two functions of these names, and what they call, which `taken` gives names to."""

    def module(self, summary: list[str], definitions: Sequence[str]) -> str: ...


def backend_named(name: str) -> Backend:
    return NumPyBackend() if known_backend(name) == "numpy" else AutodiffBackend(name)


def functions(
    backend: Backend, formula: Formula, value: str, with_grad: str, taken: Names
) -> list[str]:
    try:
        return backend.functions(Lowered(formula), value, with_grad, taken)
    except RecursionError:
        raise Unsupported("a line that is nested too deep for a kernel") from None
