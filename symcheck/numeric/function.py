"""Checks a user's function against a formula that is evaluated without rounding error."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sympy import Basic, IndexedBase

from symcheck.errors import InputError, Unsupported
from symcheck.kernels.extras import require_library
from symcheck.kernels.lowering.signature import signature
from symcheck.language.shapes import shape_of
from symcheck.language.tree import free_symbols
from symcheck.numeric.libraries import Library, accepting, as_callable, likely_libraries
from symcheck.numeric.outcome import Agreement, Outcome
from symcheck.numeric.parameters import precision, real_array
from symcheck.numeric.reference import Reference
from symcheck.numeric.slips import factor_slip
from symcheck.numeric.trials import Batch, Inputs, Trial

ORDINARY, EXTREME = 0.6, 0.4  # the share of its type's digits that a result must get right


@dataclass(frozen=True, repr=False)
class FunctionCheck(Outcome):
    summary: str
    inputs: Mapping[str, Any] = field(default_factory=dict)  # on which it differs, in order
    returned: Any = None  # or the exception that it raised
    expected: Any = None
    slip: str = ""

    def __str__(self) -> str:
        lines = [f"{name} = {_shown(value)}" for name, value in self.inputs.items()]
        if self.expected is not None:
            verb = "raises" if isinstance(self.returned, Exception) else "gives"
            lines.append(f"the function {verb} {_shown(self.returned)}")
            lines.append(f"the formula is {_shown(self.expected)}")
        lines += [f"likely slip: {self.slip}"] if self.slip else []
        return "\n  ".join([f"{self.verdict}: {self.summary}", *lines])


def _shown(value: Any) -> str:
    if not isinstance(value, np.ndarray | np.generic):
        return repr(value)
    return f"[{', '.join(map(_shown, np.asarray(value)))}]" if value.ndim else f"{value:.12g}"


def check_function(
    function: Callable[..., Any],
    formula: Any,
    args: Sequence[Basic] | None = None,
    *,
    assume: Any = (),
    sizes: Mapping[Basic, int] | None = None,
    extreme: bool = True,
    dtype: Any = None,
    backend: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
) -> FunctionCheck:
    """Whether a function computes a formula, or the last line of a proved `Derivation`.

    It is called on inputs that satisfy the assumptions, with the symbols of `args` in order, or
    else those that its parameters are named after. A column vector comes as a 1-D array.
    The arrays are those of `backend`, or else of whichever library the function runs on.

    >>> from sympy import Symbol, exp, log
    >>> softplus = log(1 + exp(Symbol("z", real=True)))
    >>> print(check_function(lambda z: np.logaddexp(0, z), softplus).verdict)
    agrees
    >>> check_function(lambda z: np.log(1 + np.exp(z)), softplus).summary
    'the function is right on ordinary inputs, but not for huge inputs'
    """
    if not callable(function) or isinstance(function, Basic):
        raise InputError(f"the function comes first, and a {type(function).__name__} is not one")
    if str(dtype).startswith("torch."):
        dtype = str(dtype).removeprefix("torch.").replace("bfloat", "float")
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise InputError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
    function = as_callable(function)
    libraries = (
        likely_libraries(function) if backend is None else [Library(require_library(backend))]
    )
    try:
        reference = Reference.of(formula, assume)
        bases = (s for s in free_symbols(reference.formula) if isinstance(s, IndexedBase))
        # The user's code, like a kernel, must be able to tell where each array starts.
        signature([reference.formula], [base for base in bases if base.shape])
    except Unsupported as obstacle:
        return FunctionCheck(Agreement.INCONCLUSIVE, f"cannot evaluate {obstacle}")
    inputs = Inputs(reference, reference.arguments(function, args), sizes, np.dtype(dtype))
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # an overflow shows in the result
        comparison = _Comparison(function, inputs, rtol, atol, libraries[0])
        if libraries != [Library.NUMPY]:
            comparison = comparison.adapted(libraries, may_be_single=dtype is None)
        with comparison.library.doubles() if comparison.inputs.dtype == float else nullcontext():
            return comparison.run(extreme)


@dataclass(frozen=True)
class _Comparison:
    function: Callable[..., Any]
    inputs: Inputs
    rtol: float | None
    atol: float | None
    library: Library

    def adapted(self, libraries: Sequence[Library], may_be_single: bool) -> "_Comparison":
        """To the arrays that the function takes. One with float32 weights refuses float64."""
        if not (trials := self.inputs.ordinary().trials):
            return self
        single = replace(self, inputs=replace(self.inputs, dtype=np.dtype(np.float32)))
        others = [library for library in libraries if library is not Library.NUMPY]
        for each, choices in [(self, libraries), *[(single, others)] * may_be_single]:
            if library := accepting(choices, partial(each._called, trials[0])):
                return replace(each, library=library)
        return self

    def _called(self, trial: Trial, library: Library) -> Any:
        """An integer that stands alone may be a size, and stays a number."""
        given = self._arguments(trial)
        return self.function(*(x if isinstance(x, np.integer) else library.array(x) for x in given))

    def run(self, extreme: bool) -> FunctionCheck:
        ordinary = self.inputs.ordinary()
        if not ordinary.trials:
            summary = "found no input that meets the assumptions and gives the formula a value"
            return FunctionCheck(Agreement.INCONCLUSIVE, summary)
        if trial := self._failure(ordinary, ordinary):
            slip = self._slip([one for one in ordinary.trials if one.expected.any()] or [trial])
            return self._differs("the function is not the formula", trial, slip)
        others = 0
        for batch in self.inputs.extreme(ordinary) if extreme else ():
            others += len(batch.trials)
            if trial := self._failure(batch, ordinary):
                summary = f"the function is right on ordinary inputs, but not for {batch.kind}"
                return self._differs(summary, trial, _instability(self._result(trial)))
        summary = f"the function is the formula on {len(ordinary.trials)} ordinary inputs"
        return FunctionCheck(Agreement.AGREES, summary + f" and {others} extreme ones" * extreme)

    def _arguments(self, trial: Trial) -> list[Any]:
        """New arrays for each call, so that the function cannot spoil any."""
        found = []
        for symbol in self.inputs.arguments:
            kind = int if symbol.assumptions0.get("integer") else self.inputs.dtype
            array = np.array(trial.sample.values[symbol], dtype=kind)
            is_column = shape_of(symbol)[1:] == (1,)
            found.append(array.ravel() if is_column else array[()])
        return found

    def _result(self, trial: Trial) -> NDArray[np.floating] | Exception:
        try:
            return real_array(self._called(trial, self.library), "the result")
        except Exception as error:
            return error

    def _failure(self, batch: Batch, ordinary: Batch) -> Trial | None:
        """The smallest input on which the function is wrong."""
        typical = max(_size(trial.expected) for trial in (*batch.trials, *ordinary.trials))
        trials = sorted(batch.trials, key=lambda t: sum(map(np.size, t.sample.values.values())))
        typical, share = max(typical, batch.magnitude), ORDINARY if batch is ordinary else EXTREME
        return next((trial for trial in trials if not self._fits(trial, typical, share)), None)

    def _fits(self, trial: Trial, typical: float, share: float) -> bool:
        result = self._result(trial)
        if (
            isinstance(result, Exception)
            or result.squeeze().shape != trial.expected.squeeze().shape
        ):
            return False
        eps = max(precision(result), float(np.finfo(self.inputs.dtype).eps))
        error = _size(result.squeeze() - trial.expected.squeeze())
        allowed = (eps**share if self.rtol is None else self.rtol) * _size(trial.expected)
        allowed += 256 * eps * typical if self.atol is None else self.atol
        if error <= allowed or trial.is_exact:
            return error <= allowed
        return error <= allowed + self.inputs.sensitivity(trial, eps)

    def _differs(self, summary: str, trial: Trial, slip: str) -> FunctionCheck:
        names = (symbol.name for symbol in self.inputs.arguments)
        inputs, expected = dict(zip(names, self._arguments(trial))), trial.expected.squeeze()
        return FunctionCheck(
            Agreement.DIFFERS, summary, inputs, self._result(trial), expected, slip
        )

    def _slip(self, trials: Sequence[Trial]) -> str:
        pairs = []
        for trial in trials:
            if isinstance(result := self._result(trial), Exception):
                return ""
            pairs.append((result.squeeze(), trial.expected.squeeze()))
        if all(_matches(result.T, expected) for result, expected in pairs):
            return "the result is transposed"
        for result, expected in pairs:
            if result.shape != expected.shape:
                return f"the result has shape {result.shape}, not {expected.shape}"
        factors = np.array([np.vdot(want, want) / np.vdot(got, want) for got, want in pairs])
        if all(_matches(factor * got, want) for factor, (got, want) in zip(factors, pairs)):
            return _named_factor(factors, trials)
        return ""


def _named_factor(factors: NDArray[np.floating], trials: Sequence[Trial]) -> str:
    if _matches(np.full_like(factors, factors[0]), factors):
        return factor_slip("the result", float(factors[0]), 0.0)
    for symbol in sorted((s for s in trials[0].sample.values if s.is_Symbol), key=str):
        name, values = symbol.name, np.array([trial.sample.values[symbol] for trial in trials])
        for wording, size in ((name, values), (f"{name}/({name} − 1)", values / (values - 1))):
            for verb, power in (("multiplied", 1), ("divided", -1)):
                if _matches(size, factors**power):
                    return f"a factor: the result should be {verb} by {wording}"
    return ""


def _size(values: NDArray[np.floating]) -> float:
    return float(np.max(np.abs(values)))


def _matches(found: NDArray[np.floating], expected: NDArray[np.floating]) -> bool:
    return found.shape == expected.shape and _size(found - expected) <= 1e-5 * _size(expected)


def _instability(result: NDArray[np.floating] | Exception) -> str:
    if isinstance(result, Exception):
        return ""
    if np.isfinite(result).all():
        return "cancellation, clipping or an added epsilon"
    return "an intermediate value overflows or underflows; symcheck.kernel writes stable code"
