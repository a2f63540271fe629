"""Turns an exception into one message: where, what, and what to try."""

import os
import re
import traceback
from dataclasses import replace
from pathlib import Path

import symcheck
from symcheck.errors import InputError, Location
from symcheck.running.outcome import Problem, Status
from symcheck.running.watchdog import Limits, Overdue

_TRUE_SCALAR = "use dot(u, v), norm(v) or scalar(...), or write the line as `lambda: ...`"
_SHAPED = "use grad(f, w) for a Derivative and total(...) for a Sum, which carry a shape"
_AS_UTF8 = "save the file as UTF-8"

# Matched against "function that raised: exception's type: its message".
_ADVICE = {
    r"Mix of Matrix and Scalar": (
        "SymPy cannot add a matrix and a scalar, and takes a 1×1 product for a matrix: "
        f"{_TRUE_SCALAR}; {_SHAPED}"
    ),
    r"Invalid comparison of non-real|is not comparable": (
        f"SymPy cannot compare a matrix, even a 1×1 one: {_TRUE_SCALAR}"
    ),
    r"^__(rtruediv|abs|rpow)__: NotImplementedError": (
        f"SymPy needs a scalar here, and takes a 1×1 product for a matrix: {_TRUE_SCALAR}"
    ),
    r"'\w*(Derivative|Sum)' object has no attribute '(T|I|shape)'"
    r"|noncommutative scalars in MatMul|^_eval_derivative: NotImplementedError": (
        f"SymPy takes a Derivative or a Sum for a scalar: {_SHAPED}"
    ),
    r"addressing the matrix with a single index|single index is only supported": (
        "a MatrixSymbol takes two subscripts: declare it with vector(...) or matrix(...), "
        "or use row(X, i)"
    ),
    r"^as_int: ValueError": "eye, zeros and ones need a number: use Identity or OneMatrix",
    r"Can't calculate derivative wrt": (
        "SymPy differentiates by a symbol only: name the quantity with define(...) and use grad"
    ),
    r"'(Dummy|Symbol)' object has no attribute 'shape'": (
        "SymPy cannot substitute a matrix here: use at(...) for a gradient at a point"
    ),
    r"'Mat\w+' object has no attribute '(tolist|dot|norm)'": (
        "SymPy does this for explicit matrices only: use symcheck's diag, dot and norm"
    ),
    r"no attribute 'positive_semidefinite'": "use symcheck's positive_semidefinite(A)",
    r"source code string cannot contain null bytes": _AS_UTF8,
    r"'Derivation' object has no attribute": (
        "a step is .eq, .le, .lt, .ge, .gt, .implies, .iff, .propto or .eq_up_to_constant"
    ),
    r"Derivation._step\(\) got an unexpected": "a step takes why=, given=, erratum= and corrected=",
    r"cannot determine truth value": (
        "Python cannot decide a symbolic condition: use Piecewise, Max, Min, And or Or"
    ),
    r"Cannot convert expression to float|ufunc does not support": (
        "math and NumPy take numbers only: import exp, log and sqrt from sympy"
    ),
    r"unsupported operand type\(s\) for \^|expecting bool or Boolean": "a power is written **",
    r"'Symbol' object is not subscriptable": "declare it with IndexedBase(...) or vector(...)",
    r"'Symbol' object is not callable": "a product needs its *, and a function is Function(...)",
    r"'Symbol' object cannot be interpreted as an integer": (
        "a loop cannot run to a symbolic size: use total(term, (i, 1, n))"
    ),
}


def explain(error: BaseException, path: Path, limits: Limits) -> Problem:
    """An exception from running the user's file, or from reading it."""
    location = _users_line(error, path)
    match error:
        case InputError():
            return Problem(error.location or location, error.cause)
        case Overdue():
            return Problem(location, limits.file_overdue)
        case MemoryError():
            return Problem(location, f"the file {limits.out_of_memory}")
        case SyntaxError() if error.filename and os.path.isfile(error.filename):
            where = Location(_as_named(error.filename, path), error.lineno or 0)
            advice = f"; {_AS_UTF8}" * ("'utf-8' codec" in error.msg)
            return Problem(where, f"syntax error: {error.msg}{advice}")
        case SystemExit():
            return Problem(location, f"the file stopped with sys.exit({error.code!r})")
        case OSError() if error.filename == str(path):
            return Problem(location, str(error.strerror).lower())
    return Problem(location, _advised(error))


def explain_failed_check(error: BaseException, where: Location, limits: Limits) -> Problem:
    """An exception from symcheck's own code. Unless it blames the input, the fault is ours."""
    if isinstance(error, InputError | Overdue | MemoryError | OSError):
        problem = explain(error, Path(where.file), limits)
        return problem if problem.location.line else replace(problem, location=where)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    origin = f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}"
    message = f"a fault of symcheck, not of your input; please report it: {_plain(error)}"
    return Problem(where, f"{message} ({origin})", Status.FAULT)


def _plain(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}".removesuffix(": ")


def _advised(error: BaseException) -> str:
    plain = _plain(error)
    if isinstance(error, NameError) and error.name in dir(symcheck):
        return f"{plain}; add `from symcheck import {error.name}`"
    raised = f"{traceback.extract_tb(error.__traceback__)[-1].name}: {plain}"
    found = (advice for pattern, advice in _ADVICE.items() if re.search(pattern, raised))
    return next((f"{advice} ({plain})" for advice in found), plain)


def _users_line(error: BaseException, path: Path) -> Location:
    """The innermost line of the traceback in the file itself, or in a file beside it."""
    folder = os.path.dirname(os.path.abspath(path))
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        beside = os.path.dirname(os.path.abspath(frame.filename)) == folder
        if beside and os.path.isfile(frame.filename):
            return Location(_as_named(frame.filename, path), frame.lineno or 0)
    return Location(str(path))


def _as_named(file: str, path: Path) -> str:
    """An imported file's name in the form that the user gave for the file that imports it."""
    return file if path.is_absolute() or not os.path.isabs(file) else os.path.relpath(file)
