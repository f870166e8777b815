"""NMR spectra as every format hands them over for peak picking."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from molsleuth.errors import InputError, damaged
from molsleuth.evidence import TechniqueName

Floats = NDArray[np.float64]
Complex = NDArray[np.complex128]

CARBON_PER_PROTON_MHZ = 0.25145020
_SPELT_OUT = {
    **dict.fromkeys(("H", "PROTON"), "1H"),
    **dict.fromkeys(("C", "CARBON", "CARBON13"), "13C"),
    "FLUORINE19": "19F",
    "PHOSPHORUS31": "31P",
}
# What the names of pulse programs mean. The first match counts, and None is of no use.
_HETERONUCLEAR: dict[str, TechniqueName | None] = {
    r"h2bc|adeq|lr.?hsqmbc|h[sm]qc.?(di|.*(ml|gpno|gpro|to[cx]|noe|roe|cosy))|^invi.*ml": None,
    r"hmbc|hsqmbc|cigar|accord|impeach|coloc|^inv.*lr": "hmbc",
    r"h[sm]qc|hetcor|^hxco|^inv[4bi]": "hsqc",
}
_HOMONUCLEAR: dict[str, TechniqueName | None] = {
    r"tocsy|mlev|dipsi|j.?res|2dj|cosy.*lr|lr.?cosy|dosy|^led|^d?ste|^t[12]|cpmg": None,
    r"[nr]oesy": "noesy",
    r"cosy": "cosy",
}


class UnusableExperiment(InputError):
    """A sound experiment of a kind that is not used: skipped if there are others."""


@dataclass(frozen=True)
class Experiment:
    pulse_program: str = ""
    solvent: str = ""
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """For a message."""
        return self.pulse_program.partition(" ")[0][:30] or "the experiment"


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
        if not is_finite(self.intensity) or not np.isfinite(self.ppm).all():
            raise damaged("some of its values are not numbers")


@dataclass(frozen=True)
class Plane:
    """A 2D spectrum with 1H along F2, whichever nucleus was observed."""

    f1_ppm: Floats
    f2_ppm: Floats
    intensity: Floats
    """[F1, F2]"""
    mhz: float
    """The 1H frequency."""
    experiment: Experiment = Experiment()
    f1_nucleus: str = "13C"

    @classmethod
    def of(
        cls,
        intensity: Floats,
        rows: tuple[Floats, str, float],
        columns: tuple[Floats, str, float],
        experiment: Experiment,
    ) -> Self:
        """From a plane as it is stored. An axis is its shifts, its nucleus and its frequency."""
        if columns[1] != "1H":
            intensity, rows, columns = intensity.T, columns, rows
        return cls(rows[0], columns[0], intensity, columns[2], experiment, rows[1])

    def thinned(self, most: int) -> Self:
        """With at most this many points along each axis, of which each is the extreme of a run."""
        values: Any = (self.intensity / (np.abs(self.intensity).max() or 1)).astype(np.float32)
        axes = []
        for axis, ppm in enumerate((self.f1_ppm, self.f2_ppm)):
            run = -(-len(ppm) // most)
            starts = np.arange(0, len(ppm), run)
            low, high = (f.reduceat(values, starts, axis) for f in (np.minimum, np.maximum))
            values = np.where(high > -low, high, low)
            axes.append(ppm[starts] + (run - 1) / 2 * (ppm[1] - ppm[0]))
        return replace(self, f1_ppm=axes[0], f2_ppm=axes[1], intensity=values)

    @property
    def kind(self) -> TechniqueName | None:
        return correlation_kind((self.f1_nucleus, "1H"), self.experiment.pulse_program)

    def __post_init__(self) -> None:
        _check_axis(self.f1_ppm)
        _check_axis(self.f2_ppm)
        if not 1 < self.mhz < 3000:
            raise damaged("its spectrometer frequency is impossible")
        if not is_finite(self.intensity):
            raise damaged("some of its values are not numbers")


def nucleus_named(text: str) -> str:
    """One spelling for ^1H, H1 and Proton, and likewise for other nuclei."""
    name = re.sub(r"[^A-Z0-9]", "", text.upper())
    if match := re.fullmatch(r"(\d{1,3})([A-Z]{1,2})|([A-Z]{1,2})(\d{1,3})", name):
        return (match[1] or match[4]) + (match[2] or match[3]).title()
    return _SPELT_OUT.get(name, name[:20])


def nucleus_at(mhz: float, proton_mhz: float) -> str:
    """The nucleus that resonates at this frequency, or "" if it is not a usual one."""
    ratios = {"1H": 1, "13C": CARBON_PER_PROTON_MHZ, "19F": 0.94094, "31P": 0.40481, "15N": 0.10137}
    near = (name for name, ratio in ratios.items() if abs(mhz - ratio * proton_mhz) < 0.002 * mhz)
    return next(near, "")


def check_nucleus(nucleus: str) -> None:
    if nucleus not in ("1H", "13C"):
        kind = f"a {nucleus} spectrum" if nucleus else "a spectrum that names no nucleus"
        raise UnusableExperiment(f"this is {kind}; give a 1H or 13C spectrum")


def correlation_kind(nuclei: tuple[str, str], pulse_program: str) -> TechniqueName | None:
    """What a 2D experiment is, or None if its name does not say. One of no use is refused."""
    wanted = "give an HSQC, HMBC, COSY or NOESY"
    if "1H" not in nuclei or not set(nuclei) <= {"1H", "13C"}:
        named = " and ".join(name or "an unnamed axis" for name in nuclei)
        raise UnusableExperiment(f"this is a 2D spectrum of {named}; {wanted}")
    for pattern, kind in (_HETERONUCLEAR if "13C" in nuclei else _HOMONUCLEAR).items():
        if re.search(pattern, pulse_program.lower()):
            if kind is None:
                raise UnusableExperiment(f"a {pulse_program[:30]} experiment is not used; {wanted}")
            return kind
    return None


def is_finite(values: Floats | Complex) -> bool:
    """Whether they are numbers, and small enough to square."""
    return float(np.abs(values).max(initial=0)) < 1e100


def _check_axis(ppm: Floats) -> None:
    if len(ppm) < 16 or not (0.05 < np.ptp(ppm) < 5000 and np.abs(ppm).max() < 5000):
        raise damaged("its ppm axis is impossible")
