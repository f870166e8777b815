"""A sample's IR spectrum as a source of evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from molsleuth.chem.forms import Form
from molsleuth.chem.graph import Graphs
from molsleuth.evidence import Evidence, TechniqueName
from molsleuth.models.folder import Models
from molsleuth.models.ir_grid import CENTRES_CM, FLOOR, MEDIA, as_absorbance, media_of, on_grid
from molsleuth.models.network import Network
from molsleuth.models.predictors import Predictors
from molsleuth.processing.blanks import require_bands
from molsleuth.techniques.infrared.screen import IrScreen, coarse_copies
from molsleuth.techniques.infrared.similarity import BandSimilarity, CurveSimilarity, unit
from molsleuth.techniques.match import Match, Penalties, References

_TAKEN_OTHERWISE, _MOST_GAIN = 0.1, 2.0
"""Set by judgement: how many references were taken in another way than the sample, and the most
that a close one gains in score."""


class Curves(NamedTuple):
    roots: np.ndarray
    """As `Predictors.ir_spectra` gives them."""
    is_measured: np.ndarray
    """bool [molecules, MEDIA]: where a reference spectrum stands in for the prediction."""

    @classmethod
    def predicted(cls, roots: np.ndarray) -> "Curves":
        return cls(roots, np.zeros(roots.shape[:2], bool))

    @classmethod
    def join(cls, parts: Sequence["Curves"]) -> "Curves":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, molecules: np.ndarray) -> "Curves":
        return Curves(self.roots[molecules], self.is_measured[molecules])

    def with_references(self, references: References) -> "Curves":
        """The latest of a phase stands for that phase only, since a prediction is nearer to the
        spectrum than a measurement in another phase is."""
        roots, is_measured = self.roots.copy(), self.is_measured.copy()
        for number, samples in references.items():
            for ir in (sample.ir for sample in samples if sample.ir):
                curve = on_grid(np.array(ir.wavenumber), np.array(ir.absorbance))
                known = np.isfinite(curve)
                for medium in media_of(ir.phase):
                    # Outside the measured range the prediction stays, on the reference's scale.
                    scale = curve[known].mean() / roots[number, medium, known].mean()
                    roots[number, medium] = np.where(known, curve, scale * roots[number, medium])
                    is_measured[number, medium] = True
        return Curves(roots, is_measured)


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


class IrMatch(Match):
    name = "ir"
    PARTS: ClassVar = {
        "ir": {"whitened": 6.0, "plain": 2.0, "reference": 1.0},
        "ir_gas": {"whitened": 6.0, "plain": 2.0, "reference": 1.0},
        "ir_bands": {"band_misfit": 0.5},
    }
    FEATURES = ("given", "log_peaks", "misfit", "plain_misfit")

    def __init__(self, evidence: Evidence, models: Models) -> None:
        super().__init__(evidence, models)
        self.similarity = (
            CurveSimilarity(evidence.ir, models.folder)
            if evidence.ir
            else BandSimilarity(evidence.ir_bands, evidence.ir_bands_phase)
        )
        if evidence.ir:
            require_bands(evidence.ir.wavenumber, evidence.ir.absorbance)
        self.part = part = self.similarity.part
        self.weights = {part: models.weights.vector(f"rank {part}", self.PARTS[part])}

    def predict(self, graphs: Graphs, predictors: Predictors) -> Curves:
        return Curves.predicted(predictors.ir_spectra(graphs))

    def measured(self, predicted: Curves, samples: Sequence[Evidence]) -> list[Curves]:
        return [predicted.with_references({0: samples})] * any(sample.ir for sample in samples)

    def penalties(self, spectra: Curves, graphs: Graphs | None, quick: bool = False) -> Penalties:
        misfits, media = self.similarity.misfits(spectra.roots)
        if not self.evidence.ir:
            return {self.part: misfits}
        surprise, is_measured = np.zeros(len(media)), spectra.is_measured[range(len(media)), media]
        if is_measured.any():
            surprise = is_measured * self._surprise(misfits)
        return {self.part: np.column_stack([misfits, surprise])}

    def _surprise(self, misfits: np.ndarray) -> np.ndarray:
        """How much less likely these misfits are of a true reference than of a true prediction."""
        names = ("always", "whitened", "plain")
        offset, *slopes = self.models.weights.vector(f"reference {self.part}", names)
        ratio = np.exp(np.minimum(offset + misfits @ slopes, _MOST_GAIN))
        return -np.log(_TAKEN_OTHERWISE + (1 - _TAKEN_OTHERWISE) * ratio)

    def features(self, part: str, penalties: np.ndarray) -> dict[str, float]:
        if self.evidence.ir:
            return {"given": 1.0, "misfit": penalties[0], "plain_misfit": penalties[1]}
        bands = len(self.evidence.ir_bands)
        return {"given": 1.0, "log_peaks": np.log(bands), "misfit": penalties[0] / bands}

    def explain(
        self, spectra: Curves, graph: Graphs, form: Form | None
    ) -> dict[TechniqueName, IrFit]:
        similarity, (medium,) = self.similarity, self.similarity.misfits(spectra.roots)[1]
        root, is_measured = spectra.roots[0, medium], bool(spectra.is_measured[0, medium])
        curve, correlation, bands_found, measured = as_absorbance(root), None, None, None
        if isinstance(similarity, BandSimilarity):
            bands_found = int((curve @ similarity.shapes > curve.mean()).sum())
        else:
            usable, measured = similarity.usable, similarity.measured**2 - FLOOR
            correlation = round(float(unit(root[usable]) @ unit(similarity.measured[usable])), 3)
        figures = MEDIA[medium], correlation, bands_found
        return {"ir": IrFit(*figures, CENTRES_CM, curve, measured, is_measured)}

    @staticmethod
    def indexing_network(predictors: Predictors) -> Network:
        """The index only picks finalists, and the small network does that as well."""
        return predictors.draft.ir

    @staticmethod
    def index(graphs: Graphs, references: References, predictors: Predictors) -> list[np.ndarray]:
        curves = Curves.predicted(predictors.draft.ir_spectra(graphs))
        return [coarse_copies(*curves.with_references(references))]

    @cached_property
    def _screen(self) -> IrScreen:
        return IrScreen(self.similarity)

    def screen(self, arrays: list[np.ndarray], memo: dict) -> np.ndarray:
        return self._screen.costs(arrays[0])
