"""The one assignment as people read it: which peak went to which atoms, and what is left over."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from molsleuth.chem.graph import Graphs
from molsleuth.evidence import Evidence, TechniqueName
from molsleuth.models import sites as site
from molsleuth.techniques import TECHNIQUES
from molsleuth.techniques.nmr import signals as s
from molsleuth.techniques.nmr.correlations import Correlated
from molsleuth.techniques.nmr.observed import Observed
from molsleuth.techniques.nmr.pairing import Pairing, links_of
from molsleuth.techniques.nmr.references import MEASURED

MISFIT_AT = 3.5
"""A peak further than this many expected errors from its atom's prediction is a misfit."""
Status = Literal["fits", "misfit", "stray", "missing"]


@dataclass(frozen=True)
class Assignment:
    """A peak with its atoms, a peak with none ("stray"), or atoms with no peak ("missing")."""

    technique: TechniqueName
    status: Status
    peak: int | None
    """The peak's place in the evidence's list."""
    measured: tuple[float, ...] | None
    """ppm, on each of the technique's axes."""
    atoms: tuple[int, ...] = ()
    """Equivalent atoms, numbered as in the candidate's structure; for a proton, its bearer."""
    predicted: tuple[float, ...] | None = None
    deviation: float | None = None
    """The distance in expected errors, after the reference offset."""
    hydrogens: int | None = None
    """On each of `atoms`."""
    exchangeable: bool = False
    from_reference: bool = False
    """Whether `predicted` is in fact a shift of the library's measured spectrum."""
    partners: tuple[int, ...] = ()
    """Of a correlation, whose `atoms` are at its first shift: for each, the nearest atom that bears
    the proton at its second. An HMBC arrow runs from the partner to the atom."""
    bonds: int | None = None
    """Between the two nuclei of a correlation. One that is a "misfit" has too many."""


@dataclass(frozen=True)
class NmrFit:
    technique: TechniqueName
    assignments: tuple[Assignment, ...]
    offset_ppm: tuple[float, ...]
    """The reference offset that was allowed for, measured less predicted, for each axis."""
    error_ppm: tuple[float, ...] | None
    """The mean absolute error after that offset, OH and NH apart; None if no peak was assigned."""

    @classmethod
    def of(
        cls, technique: TechniqueName, found: Iterable[Assignment], offsets: Iterable[float]
    ) -> "NmrFit":
        """Protons are paired one by one, so a peak or some atoms may come up several times."""
        distinct = {(a.peak, a.atoms): a for a in found}.values()
        explained = {a.peak for a in distinct if a.atoms}
        seen = {a.atoms for a in distinct if a.measured}
        kept = [
            a
            for a in distinct
            if not (a.status == "stray" and a.peak in explained)
            and not (a.status == "missing" and a.atoms in seen)
        ]
        offsets = _rounded(technique, offsets)
        # OH and NH move with concentration and solvent, and would swamp the mean.
        firm = [a for a in kept if a.measured and a.predicted and not a.exchangeable]
        misses = np.subtract([a.measured for a in firm], [a.predicted for a in firm])  # type: ignore[arg-type]
        error = _rounded(technique, np.abs(misses - offsets).mean(0)) if firm else None
        kept.sort(key=lambda a: a.measured or a.predicted or (), reverse=True)
        return cls(technique, tuple(kept), offsets, error)

    def count(self, status: str) -> int:
        """Of missing signals, OH and NH are not counted: they are often not seen."""
        return sum(
            a.status == status and not (a.exchangeable and status == "missing")
            for a in self.assignments
        )

    @property
    def from_reference(self) -> bool:
        """Whether the match is with the library's measured spectrum."""
        return any(assignment.from_reference for assignment in self.assignments)

    def to_json(self) -> dict[str, object]:
        counts = {status: self.count(status) for status in ("fits", "misfit", "stray", "missing")}
        shifts = {"error_ppm": self.error_ppm, "offset_ppm": self.offset_ppm}
        return {**shifts, **counts, "from_reference": self.from_reference}


@dataclass(frozen=True)
class Assigned:
    """One candidate's assignment. Each technique's `fit_of` makes its table from this."""

    evidence: Evidence
    observed: Observed
    carbons: Pairing
    protons: Pairing
    sites: np.ndarray
    graph: Graphs
    leaders: np.ndarray
    numbers: Sequence[int]
    """Each atom's, as the user counts."""
    correlated: Correlated | None = None

    @cached_property
    def _sites(self) -> list[tuple[tuple[int, ...], list[int]]]:
        """Each one's atoms, and its row."""
        equivalent = defaultdict(list)
        for number, leader in sorted(zip(self.numbers, self.leaders.tolist(), strict=True)):
            equivalent[leader].append(number)
        return [(tuple(equivalent[row[site.ATOM]]), row) for row in self.sites.tolist()]

    @cached_property
    def carbon_rows(self) -> np.ndarray:
        """For each of the graph's atoms, its observed carbon, or -1."""
        rows = np.full(len(self.leaders), -1)
        rows[self.sites[self.carbons.signals[:, s.SITE].astype(int), site.ATOM]] = (
            self.carbons.row_of
        )
        return rows[self.leaders]

    @staticmethod
    def links(pairing: Pairing) -> Iterator[tuple[int, int, list[float]]]:
        """A row, a signal's number and that signal, for all that belong together."""
        signals = pairing.signals.tolist()
        return ((i, j, signals[j]) for i, j in links_of(pairing).tolist())

    def describe(
        self,
        technique: TechniqueName,
        signal: list[float],
        predicted: Iterable[float],
        peak: int | None = None,
        deviation: float = 0.0,
        is_allowed: bool = True,
    ) -> Assignment:
        """A signal with its peak, or as missing."""
        atoms, row = self._sites[int(signal[s.SITE])]
        errors = {"13C": row[site.C_ERROR], "1H": row[site.H_ERROR]}
        status: Status = "fits" if deviation <= MISFIT_AT and is_allowed else "misfit"
        return Assignment(
            technique,
            "missing" if peak is None else status,
            peak,
            None if peak is None else self._position(technique, peak),
            atoms,
            _rounded(technique, predicted),
            None if peak is None else round(deviation, 1),
            row[site.HYDROGENS],
            exchangeable=not row[site.IS_CARBON],
            from_reference=any(errors[a.nucleus] == MEASURED for a in TECHNIQUES[technique].axes),
        )

    def stray(self, technique: TechniqueName, peak: int) -> Assignment:
        return Assignment(technique, "stray", peak, self._position(technique, peak))

    def _position(self, technique: TechniqueName, peak: int) -> tuple[float, ...]:
        position = TECHNIQUES[technique].position_of(getattr(self.evidence, technique)[peak])
        return _rounded(technique, position)


def _rounded(technique: TechniqueName, shifts: Iterable[float]) -> tuple[float, ...]:
    axes = TECHNIQUES[technique].axes
    return tuple(round(float(x), axis.decimals + 1) for x, axis in zip(shifts, axes, strict=True))
