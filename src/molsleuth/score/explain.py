"""Why a candidate scored as it did: which peak went to which atoms, and what is left over."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from molsleuth.chem.graph import Graphs
from molsleuth.evidence import TechniqueName
from molsleuth.models import sites as site
from molsleuth.models.inputs import Molecules
from molsleuth.models.ir_grid import CENTRES_CM, FLOOR, MEDIA
from molsleuth.score import matching as m
from molsleuth.score.infrared import BandMatch, SpectrumMatch, unit
from molsleuth.score.measured import MEASURED
from molsleuth.score.nmr import NmrMatch
from molsleuth.score.scorer import Predicted, Scorer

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
    """ppm: one shift, or for HSQC those of 13C and 1H."""
    atoms: tuple[int, ...] = ()
    """Equivalent atoms, numbered as in the candidate's SMILES; for a proton, its bearer."""
    predicted: tuple[float, ...] | None = None
    deviation: float | None = None
    """The distance in expected errors, after the reference offset."""
    hydrogens: int | None = None
    """On each of `atoms`."""
    exchangeable: bool = False
    from_reference: bool = False
    """Whether `predicted` is in fact a shift of the library's measured spectrum."""


@dataclass(frozen=True)
class NmrFit:
    technique: TechniqueName
    assignments: tuple[Assignment, ...]
    offset_ppm: tuple[float, ...]
    """The reference offset that was allowed for, measured less predicted, for each axis."""
    error_ppm: tuple[float, ...] | None
    """The mean absolute error after that offset, OH and NH apart; None if no peak was assigned."""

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
class IrFit:
    """Curves are absorbance up to 1, on `wavenumber`; `measured` is NaN where there is none."""

    medium: str
    correlation: float | None
    """None for a band list."""
    bands_found: int | None
    """Of a band list, those at which the predicted spectrum absorbs more than on average."""
    wavenumber: np.ndarray = field(repr=False, compare=False)
    predicted: np.ndarray = field(repr=False, compare=False)
    measured: np.ndarray | None = field(repr=False, compare=False)
    from_reference: bool = False
    """Whether `predicted` is in fact the library's measured spectrum."""

    def to_json(self) -> dict[str, object]:
        return {
            "medium": self.medium,
            "correlation": self.correlation,
            "bands_found": self.bands_found,
            "from_reference": self.from_reference,
        }


Fits = dict[TechniqueName, NmrFit | IrFit]


def explain(scorer: Scorer, graphs: Graphs, predicted: Predicted) -> list[Fits]:
    fits: list[Fits] = [{} for _ in range(graphs.size)]
    if predicted.sites and graphs.size:
        first = Molecules(graphs).symmetry[0]
        for i, (start, end) in enumerate(zip(graphs.starts, graphs.starts[1:], strict=False)):
            rows = predicted.sites.take(np.array([i])).rows
            equivalent = defaultdict(list)
            for atom, leader in enumerate((first[start:end] - start).tolist()):
                equivalent[leader].append(atom)
            atoms = [tuple(equivalent[leader]) for leader in rows[:, site.ATOM].tolist()]
            for match in scorer.nmr:
                fits[i][match.technique] = _nmr_fit(match, rows, atoms)
    if scorer.ir and predicted.ir is not None:
        for i, medium in enumerate(scorer.ir.best_media(predicted.ir)):
            fit = _ir_fit(scorer.ir, predicted.ir[i, medium], MEDIA[medium])
            measured = predicted.ir_is_measured is not None and predicted.ir_is_measured[i, medium]
            fits[i]["ir"] = replace(fit, from_reference=bool(measured))
    return fits


def as_absorbance(root: np.ndarray) -> np.ndarray:
    """Undo the square root of a predicted spectrum, and scale it from 0 to 1."""
    # Training fixes neither the zero nor the scale of the root; both are set as in measured ones.
    floor = np.sqrt(FLOOR)
    root = floor + (1 - floor) * (root - root.min()) / max(np.ptp(root), 1e-9)
    return (root.astype(float) ** 2 - FLOOR).clip(0) / (1 - FLOOR)


def _ir_fit(match: SpectrumMatch | BandMatch, root: np.ndarray, medium: str) -> IrFit:
    curve = as_absorbance(root)
    if isinstance(match, BandMatch):
        found = int((curve @ match.shapes > curve.mean()).sum())
        return IrFit(medium, None, found, CENTRES_CM, curve, None)
    correlation = float(unit(root[match.usable]) @ unit(match.measured[match.usable]))
    return IrFit(medium, round(correlation, 3), None, CENTRES_CM, curve, match.measured**2 - FLOOR)


def _nmr_fit(match: NmrMatch, rows: np.ndarray, atoms: list[tuple[int, ...]]) -> NmrFit:
    technique, weights = match.technique, match.pairing_weights
    signals = m.list_signals(rows, match.peaks.mode, match.peaks.size)
    peaks, (_, signal_of, peak_of, offsets) = match.pairing(signals, weights)
    axes = {"c13": [m.C], "h1": [m.H], "hsqc": [m.C, m.H]}[technique]
    is_measured = (rows[:, [site.C_ERROR, site.H_ERROR]] == MEASURED)[:, axes].any(1).tolist()

    def rounded(table: np.ndarray) -> list[tuple[float, ...]]:
        columns = (table[:, axis].astype(float).round(2 + axis).tolist() for axis in axes)
        return list(zip(*columns, strict=True))

    measured, predicted = rounded(peaks), rounded(signals)
    numbers, allowed = (
        match.peaks.origins.tolist(),
        peaks[:, m.ALLOWED_HYDROGENS].astype(int).tolist(),
    )
    owners, kinds = signals[:, [m.SITE, m.HYDROGENS]].astype(int).T.tolist()
    hydrogens, is_carbon = rows[:, [site.HYDROGENS, site.IS_CARBON]].T.tolist()

    def describe(i: int, j: int) -> Assignment:
        if j < 0:
            return Assignment(technique, "stray", numbers[i], measured[i])
        own, deviation = owners[j], None
        status: Status = "missing"
        if i >= 0:
            deviation = round(sum(m.squared_errors(peaks, i, signals, j, offsets)) ** 0.5, 1)
            status = "fits" if deviation <= MISFIT_AT and allowed[i] >> kinds[j] & 1 else "misfit"
        number, shifts = (numbers[i], measured[i]) if i >= 0 else (None, None)
        bearer = hydrogens[own], not is_carbon[own], is_measured[own]
        return Assignment(
            technique, status, number, shifts, atoms[own], predicted[j], deviation, *bearer
        )

    pairs = [(i, j) for j, i in enumerate(peak_of.tolist())]
    pairs += [(i, j) for i, j in enumerate(signal_of.tolist()) if peaks[i, m.REQUIRED]]
    pairs = list(dict.fromkeys(pairs[::-1]))[::-1]  # Most are listed from both sides.
    # Protons are paired one by one, so the same peak and atoms may come up several times.
    distinct = {(a.peak, a.atoms): a for a in (describe(i, j) for i, j in pairs)}.values()
    seen_peaks = {a.peak for a in distinct if a.atoms}
    seen_atoms = {a.atoms for a in distinct if a.measured}
    kept = [
        a
        for a in distinct
        if not (a.status == "stray" and a.peak in seen_peaks)
        and not (a.status == "missing" and a.atoms in seen_atoms)
    ]
    # OH and NH move with concentration and solvent, and would swamp the mean.
    firm = np.array([(i, j) for i, j in pairs if min(i, j) >= 0 and is_carbon[owners[j]]], int)
    misses = peaks[firm.flat[::2], :2] - offsets[:2] - signals[firm.flat[1::2], :2]
    return NmrFit(
        technique,
        tuple(sorted(kept, key=lambda a: a.measured or a.predicted or (), reverse=True)),
        rounded(np.array([offsets]))[0],
        rounded(np.abs(misses).mean(0, keepdims=True))[0] if len(misses) else None,
    )
