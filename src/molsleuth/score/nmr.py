"""One NMR peak list as a source of evidence."""

import numpy as np

from molsleuth.models.sites import Sites
from molsleuth.score import fitted
from molsleuth.score import matching as m
from molsleuth.score.peaks import PeakList

MODE_NAMES = ("c13", "hsqc", "h1", "h1_unintegrated")
# Lists are either careful or hurried, and a solvent moves many shifts at once. So faults come
# together, and these terms let each further one cost less than the first.
TERMS = (*m.TERMS, "log_strays", "log_missing", "log_faint", "log_misfit")


class NmrMatch:
    terms = TERMS

    def __init__(self, peaks: PeakList, faint_carbons_unseen: bool = False) -> None:
        self.peaks, self.technique, self.name = peaks, peaks.technique, MODE_NAMES[peaks.mode]
        self.pairing_weights = fitted.weights(f"pair {self.name}", m.TERMS)
        self.weights = fitted.weights(f"rank {self.name}", TERMS)
        if peaks.exchanges or (faint_carbons_unseen and peaks.mode == m.CARBONS):
            self.pairing_weights[m.MISSING_FAINT] *= 0.2
            self.weights[[m.MISSING_FAINT, TERMS.index("log_faint")]] *= 0.2

    def tallies(self, sites: Sites, passes: int = m.PASSES) -> np.ndarray:
        """[candidates, terms], with HSQC signs the way up that suits each candidate."""
        options = np.array(
            [
                m.tally_all(version, self.peaks.mode, *sites, self.pairing_weights, passes)
                for version in self.peaks.versions
            ]
        )
        tally = options[(options @ self.pairing_weights).argmin(0), np.arange(options.shape[1])]
        misfit = tally[:, m.C_MISFIT] + tally[:, m.H_MISFIT] + tally[:, m.FAR_MISFIT]
        size = self.peaks.size
        extra = tally[:, m.STRAY], tally[:, m.MISSING], tally[:, m.MISSING_FAINT], misfit / size
        return np.column_stack([tally, np.log1p(extra).T * (1, 1, 1, size)])

    def pairing(self, signals: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, tuple]:
        """The version of the peaks that suits one molecule best, and its `match`."""
        options = ((one, m.match(one, signals, weights, m.PASSES)) for one in self.peaks.versions)
        return min(options, key=lambda option: option[1][0] @ weights)

    def quality(self, tally: np.ndarray) -> dict[str, float]:
        """How good one candidate's match is in itself, whatever its rivals do."""
        size = self.peaks.size
        unmatched = tally[m.STRAY] + tally[m.MISSING] + tally[m.MISSING_FAINT]
        return {
            "given": 1.0,
            "log_peaks": np.log(size),
            "misfit": tally[-1] / size**0.75,
            "far_misfit": np.log1p(tally[m.FAR_MISFIT]),
            "vagueness": (tally[m.C_VAGUENESS] + tally[m.H_VAGUENESS]) / size,
            "unmatched": np.log1p(unmatched),
            "unmatched_share": unmatched / size,
            "shared": np.log1p(tally[m.REPEAT] + tally[m.HIDDEN]),
            "wrong_type": np.log1p(tally[m.WRONG_TYPE]),
        }
