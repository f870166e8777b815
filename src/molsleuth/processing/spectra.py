"""NMR spectra as every format hands them over for peak picking."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from molsleuth.errors import InputError, damaged

Floats = NDArray[np.float64]
Complex = NDArray[np.complex128]

CARBON_PER_PROTON_MHZ = 0.25145020
_NOT_ONE_BOND = {
    "HMBC": r"hmbc|hsqmbc|h2bc|cigar|accord|impeach|coloc|adeq|^inv.*lr",
    "HSQC-TOCSY or -NOESY": r"h[sm]qc(di|.*(ml|gpno|gpro|to[cx]|noe|roe|cosy))|^invi.*ml",
}


class UnusableExperiment(InputError):
    """A sound experiment of a kind that is not used: skipped if there are others."""


@dataclass(frozen=True)
class Experiment:
    pulse_program: str = ""
    solvent: str = ""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Trace:
    """A phased 1D spectrum on an even axis, or a list of its lines."""

    ppm: Floats
    intensity: Floats
    nucleus: str
    mhz: float
    """The frequency of the observed nucleus."""
    experiment: Experiment = Experiment()
    is_line_list: bool = False

    def __post_init__(self) -> None:
        check_nucleus(self.nucleus)
        if not 1 < self.mhz < 3000:
            raise damaged("its spectrometer frequency is impossible")
        if not self.is_line_list:
            _check_axis(self.ppm)
        if not (np.abs(self.intensity) < 1e100).all() or not np.isfinite(self.ppm).all():
            raise damaged("some of its values are not numbers")


@dataclass(frozen=True)
class Plane:
    """A one-bond 1H-13C correlation spectrum."""

    c_ppm: Floats
    h_ppm: Floats
    intensity: Floats
    """[13C, 1H]"""
    mhz: float
    """The 1H frequency."""
    experiment: Experiment = Experiment()

    def __post_init__(self) -> None:
        _check_axis(self.c_ppm)
        _check_axis(self.h_ppm)
        if not 1 < self.mhz < 3000:
            raise damaged("its spectrometer frequency is impossible")
        if not (np.abs(self.intensity) < 1e100).all():
            raise damaged("some of its values are not numbers")


def nucleus_named(text: str) -> str:
    """One spelling for ^1H, H1 and Proton, and likewise for 13C. Other names pass through."""
    name = re.sub(r"[^A-Z0-9]", "", text.upper())
    if name in ("1H", "H1", "H", "PROTON"):
        return "1H"
    return "13C" if name in ("13C", "C13", "C", "CARBON", "CARBON13") else name[:20]


def check_nucleus(nucleus: str) -> None:
    if nucleus not in ("1H", "13C"):
        kind = f"a {nucleus} spectrum" if nucleus else "a spectrum that names no nucleus"
        raise UnusableExperiment(f"this is {kind}; give a 1H, 13C or HSQC spectrum")


def check_one_bond(nuclei: tuple[str, str], pulse_program: str) -> None:
    """Refuse a 2D experiment whose cross peaks do not join a proton to its own carbon."""
    kinds = [kind for kind, name in _NOT_ONE_BOND.items() if re.search(name, pulse_program.lower())]
    if nuclei == ("1H", "1H"):
        kinds = ["COSY or another 1H-1H spectrum"]
    elif set(nuclei) != {"1H", "13C"}:
        kinds = [f"a 2D spectrum of {' and '.join(name or 'an unnamed axis' for name in nuclei)}"]
    if kinds:
        raise UnusableExperiment(f"this is {kinds[0]}, not HSQC; give the 1H-13C HSQC or HMQC")


def raw_data(how: str) -> UnusableExperiment:
    return UnusableExperiment(f"this is raw NMR data (a FID), not a spectrum; {how}")


def _check_axis(ppm: Floats) -> None:
    if len(ppm) < 16 or not (0.05 < np.ptp(ppm) < 5000 and np.abs(ppm).max() < 5000):
        raise damaged("its ppm axis is impossible")
