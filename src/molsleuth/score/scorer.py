"""The one scorer: every candidate, whoever proposed it, is judged here."""

from typing import NamedTuple

import numpy as np

from molsleuth.chem.graph import Graphs
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.models.predictors import Predictors
from molsleuth.models.sites import Sites
from molsleuth.score.infrared import BandMatch, SpectrumMatch
from molsleuth.score.matching import PASSES
from molsleuth.score.measured import Measured, with_measured_ir, with_measured_nmr
from molsleuth.score.nmr import NmrMatch
from molsleuth.score.peaks import peak_lists

Tallies = dict[str, np.ndarray]
"""For each match by name, [candidates, its terms]."""


class Predicted(NamedTuple):
    """Candidates' spectra, of the kinds that the evidence has."""

    sites: Sites | None
    ir: np.ndarray | None
    ir_is_measured: np.ndarray | None = None
    """bool [candidates, MEDIA]: where a reference spectrum stands in for the prediction."""

    @property
    def size(self) -> int:
        return len(self.sites.starts) - 1 if self.sites else 0 if self.ir is None else len(self.ir)

    def take(self, chosen: np.ndarray) -> "Predicted":
        sites = self.sites and self.sites.take(chosen)
        curves = (None if a is None else a[chosen] for a in (self.ir, self.ir_is_measured))
        return Predicted(sites, *curves)


class Scorer:
    def __init__(self, evidence: Evidence, predictors: Predictors) -> None:
        self.evidence, self.predictors = evidence, predictors
        self.nmr = [NmrMatch(peaks, evidence.c13_incomplete) for peaks in peak_lists(evidence)]
        self.ir: SpectrumMatch | BandMatch | None = None
        if evidence.ir:
            self.ir = SpectrumMatch(evidence.ir)
        elif evidence.ir_bands:
            self.ir = BandMatch(evidence.ir_bands, evidence.ir_bands_phase)
        self.matches = [*self.nmr, *([self.ir] if self.ir else [])]
        if not self.matches:
            raise InputError("there are no peaks; give a 13C, 1H or HSQC list, or an IR spectrum")

    def predict(self, graphs: Graphs, measured: Measured | None = None) -> Predicted:
        """What was `measured` of a molecule takes the place of its prediction."""
        sites, ir, _ = predicted = self._predict(graphs, self.predictors)
        if not measured:
            return predicted
        sites = sites and self.best_samples(*with_measured_nmr(sites, measured))
        return Predicted(sites, *((None,) if ir is None else with_measured_ir(ir, measured)))

    def best_samples(self, sites: Sites, owners: np.ndarray) -> Sites:
        """Each molecule's sample that fits best, from what `with_measured_nmr` returns."""
        return (
            sites.take(self.best_versions(Predicted(sites, None), owners)) if len(owners) else sites
        )

    def best_versions(self, predicted: Predicted, owners: np.ndarray) -> np.ndarray:
        """Each molecule's best version, where the last candidates are further ones of `owners`."""
        further = np.arange(predicted.size - len(owners), predicted.size)
        rivals, best = np.append(np.unique(owners), further), np.arange(further[0])
        scores = self.scores(self.tallies(predicted.take(rivals)))
        scored = dict(zip(rivals.tolist(), scores, strict=True))
        for owner, version in zip(owners.tolist(), further.tolist(), strict=True):
            if scored[version] > scored[best[owner]]:
                best[owner] = version
        return best

    def draft(self, graphs: Graphs) -> Predicted:
        """As `predict`, several times faster and less exact."""
        return self._predict(graphs, self.predictors.draft)

    def _predict(self, graphs: Graphs, predictors: Predictors) -> Predicted:
        sites = predictors.sites(graphs) if self.nmr else None
        return Predicted(sites, predictors.ir_spectra(graphs) if self.ir else None)

    def tallies(self, predicted: Predicted, passes: int = PASSES) -> Tallies:
        """Match the kinds of spectrum that were predicted."""
        tallies = {}
        if predicted.sites:
            tallies = {match.name: match.tallies(predicted.sites, passes) for match in self.nmr}
        if self.ir and predicted.ir is not None:
            tallies[self.ir.name] = self.ir.tallies(predicted.ir, predicted.ir_is_measured)
        return tallies

    def scores(self, tallies: Tallies) -> np.ndarray:
        """Log-likelihoods, up to a constant: the techniques add up."""
        return -np.sum([tallies[m.name] @ m.weights for m in self.matches if m.name in tallies], 0)

    def quality(self, tallies: Tallies, candidate: int) -> dict[str, float]:
        return {
            f"{match.name} {name}": float(value)
            for match in self.matches
            for name, value in match.quality(tallies[match.name][candidate]).items()
        }
