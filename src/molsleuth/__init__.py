"""Identify a molecule from its NMR and IR spectra."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from molsleuth.files import place_compiled_code

if TYPE_CHECKING:
    from molsleuth.api import elucidate, identify, verify
    from molsleuth.errors import InputError
    from molsleuth.evidence import Evidence
    from molsleuth.library.build import build_library
    from molsleuth.workflows.predict import predict
    from molsleuth.workflows.read import read
    from molsleuth.workflows.record import record_spectra

__all__ = [
    "Evidence",
    "InputError",
    "build_library",
    "elucidate",
    "identify",
    "predict",
    "read",
    "record_spectra",
    "verify",
]
_HOMES = {
    "Evidence": "evidence",
    "InputError": "errors",
    "build_library": "library.build",
    "predict": "workflows.predict",
    "read": "workflows.read",
    "record_spectra": "workflows.record",
}

place_compiled_code()


def __getattr__(name: str) -> Any:
    """Import on first use, so that `molsleuth --help` does not wait for RDKit and Numba."""
    if name not in __all__:
        raise AttributeError(f"module 'molsleuth' has no attribute {name!r}")
    return getattr(import_module(f"molsleuth.{_HOMES.get(name, 'api')}"), name)
