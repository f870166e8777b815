"""What every reader returns."""

from dataclasses import dataclass

from molsleuth.evidence import Evidence, TechniqueName


@dataclass(frozen=True)
class StoredSpectrum:
    """A spectrum or peak list as the file holds it, before cropping, picking or clean-up."""

    technique: TechniqueName
    points: int | None = None
    """Points of a continuous 1D spectrum."""
    x_min: float | None = None
    x_max: float | None = None
    """Ends of a 1D axis, or the lowest and highest peak of a 1D list, in cm-1 or ppm."""
    peaks: int | None = None
    """Rows of a peak list."""


@dataclass(frozen=True)
class Contents:
    """One file or text, understood."""

    evidence: Evidence
    spectra: tuple[StoredSpectrum, ...]
