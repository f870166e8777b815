"""What every reader returns."""

from dataclasses import dataclass, field, fields
from typing import Any

from molsleuth.evidence import Evidence, TechniqueName
from molsleuth.processing.spectra import Plane, Trace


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

    def to_json(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(StoredSpectrum)}


@dataclass(frozen=True)
class PickedSpectrum(StoredSpectrum):
    """An NMR spectrum whose peaks were picked here, kept so that it can be drawn."""

    data: Trace | Plane = field(kw_only=True, compare=False, repr=False)
    label: str = ""
    """Such as "DEPT-135", where that of the technique says too little."""
    is_dept: bool = False

    @property
    def list_field(self) -> str:
        """The list of the evidence that holds its peaks."""
        return "dept" if self.is_dept else self.technique


@dataclass(frozen=True)
class Contents:
    """One file or text, understood."""

    evidence: Evidence
    spectra: tuple[StoredSpectrum, ...]
