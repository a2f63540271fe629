"""Generated source, as an object that runs it."""

import sys
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from types import CodeType, ModuleType
from typing import Any

from symcheck.errors import InputError
from symcheck.kernels.extras import require_library
from symcheck.kernels.numpy_backend.source import AUDIT_HEADING


@lru_cache(maxsize=1)
def _compiled(audit: str) -> CodeType:
    """It is most of the source, and the same in every kernel."""
    return compile(audit, "<audit>", "exec")


def _with_audit(source: str) -> ModuleType:
    module = ModuleType("kernel")
    own, _, audit = source.rpartition(AUDIT_HEADING)
    exec(compile(own, "<kernel>", "exec"), vars(module))
    exec(_compiled(audit), vars(module))
    return module


def _importable(source: str, library: str) -> ModuleType:
    """torch.compile looks up the module of each function that it follows."""
    require_library(library)
    name = f"symcheck_kernel_{sha256(source.encode()).hexdigest()[:24]}"
    if name not in sys.modules:
        module = ModuleType(name)
        exec(compile(source, "<kernel>", "exec"), vars(module))
        sys.modules[name] = module
    return sys.modules[name]


class Kernel:
    """Runs `source`, and nothing else."""

    def __init__(self, code: str, args: Sequence[str], backend: str = "numpy") -> None:
        self.source, self.args, self.backend = code, tuple(args), backend
        module = _with_audit(code) if backend == "numpy" else _importable(code, backend)
        self._value, self._with_grad = module.value, getattr(module, "value_and_grad", None)

    def __call__(self, /, *arrays: Any, **named: Any) -> Any:
        """The value of the line."""
        return self._value(*arrays, **named)

    def value_and_grad(self, /, *arrays: Any, **named: Any) -> Any:
        """The value and the gradient, as `scipy.optimize.minimize(..., jac=True)` takes them."""
        if self._with_grad is None:
            raise InputError("this kernel has no gradient: make it with wrt=")
        return self._with_grad(*arrays, **named)

    def grad(self, /, *arrays: Any, **named: Any) -> Any:
        """The gradient alone."""
        return self.value_and_grad(*arrays, **named)[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self.source, self.args, self.backend)

    def __repr__(self) -> str:
        return f"<kernel of {', '.join(self.args) or 'no argument'}>"
