"""The array libraries that are optional extras."""

from importlib import import_module

from symcheck.errors import InputError

BACKENDS = ("numpy", "torch", "jax")


def known_backend(name: str) -> str:
    if name not in BACKENDS:
        raise InputError(f'backend must be "numpy", "torch" or "jax", not {name!r}')
    return name


def require_library(name: str) -> str:
    """Imports it, or says what to install."""
    try:
        import_module(known_backend(name))
    except ImportError as error:
        advice = f"""backend="{name}" needs {name}: pip install 'symcheck[{name}]'"""
        raise ModuleNotFoundError(advice, name=name) from error
    return name
