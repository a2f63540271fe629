"""What each library function computes, over the reals. Importing a module enters its rules."""

from symcheck.tracing.rules import (  # noqa: F401
    arithmetic,
    cholesky,
    creation,
    einops,
    indexing,
    layers,
    linear_algebra,
    losses,
    python,
    reductions,
    shapes,
    statistics,
    transforms,
)
