"""Generated source, as an object that runs it."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from types import CodeType
from typing import Any

from symcheck.errors import InputError
from symcheck.kernels.numpy_backend import source


@lru_cache(maxsize=1)
def _compiled(audit: str) -> CodeType:
    """It is most of the source, and the same in every kernel."""
    return compile(audit, "<audit>", "exec")


class Kernel:
    """Runs `source`, and nothing else."""

    def __init__(self, code: str, args: Sequence[str]) -> None:
        self.source = code
        self.args = tuple(args)
        self._own, _, audit = code.rpartition(source.AUDIT_HEADING)
        self._audit = _compiled(audit)

    @cached_property
    def _module(self) -> dict[str, Any]:
        namespace: dict[str, Any] = {"__name__": "kernel"}
        exec(compile(self._own, "<kernel>", "exec"), namespace)
        exec(self._audit, namespace)
        return namespace

    def __call__(self, /, *arrays: Any, **named: Any) -> Any:
        """The value of the line."""
        return self._module["value"](*arrays, **named)

    def value_and_grad(self, /, *arrays: Any, **named: Any) -> tuple[Any, Any]:
        """The value and the gradient, as `scipy.optimize.minimize(..., jac=True)` takes them."""
        if "value_and_grad" not in self._module:
            raise InputError("this kernel has no gradient: make it with wrt=")
        return self._module["value_and_grad"](*arrays, **named)

    def grad(self, /, *arrays: Any, **named: Any) -> Any:
        """The gradient alone."""
        return self.value_and_grad(*arrays, **named)[1]

    def __reduce__(self) -> tuple:
        return Kernel, (self.source, self.args)

    def __repr__(self) -> str:
        return f"<kernel of {', '.join(self.args) or 'no argument'}>"
