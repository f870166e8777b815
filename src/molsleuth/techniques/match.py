"""What the scorer, the index and the search ask of a technique."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from molsleuth.chem.forms import Form
from molsleuth.chem.graph import Graphs
from molsleuth.evidence import Evidence, TechniqueName
from molsleuth.models.folder import Models
from molsleuth.models.network import Network
from molsleuth.models.predictors import Predictors

Spectra = Any
"""Of several molecules, in a match's own type, which has the methods `take` and `join`."""
Penalties = dict[str, np.ndarray]
"""For each part of the evidence, [molecules, kinds]: how much of each kind of fault there is."""
References = Mapping[int, Sequence[Evidence]]
"""The measured samples of those molecules that have any, by their number."""


class Match:
    """Compares a sample with candidates' spectra. All NMR techniques share one."""

    name: ClassVar[str]
    PARTS: ClassVar[dict[str, dict[str, float]]]
    """Each part of the evidence that can have weights of its own; and its kinds of penalty, each
    with a weight set by judgement, from which the fit starts."""
    FEATURES: ClassVar[tuple[str, ...]]
    """The names that `features` gives."""
    weights: dict[str, np.ndarray]
    """For each part that the sample has: its log-likelihood is minus these times the penalties."""
    is_indexed_whole: ClassVar[bool] = False
    """Whether the index holds its spectra exactly, and not just enough to screen by."""
    needs_bonds = False
    """Whether some of its penalties depend on the structure besides its spectra."""
    screens_alone = False
    """Whether it finds a library's finalists with no help, which spares indexing the others."""

    def __init__(self, evidence: Evidence, models: Models) -> None:
        self.evidence, self.models = evidence, models

    def predict(self, graphs: Graphs, predictors: Predictors) -> Spectra:
        raise NotImplementedError

    def predict_form(self, form: Form) -> Spectra:
        """Of one molecule that has deuterium, or is in fast exchange."""
        return self.predict(form.graphs.take(np.zeros(1, int)), self.models.predictors)

    def measured(self, predicted: Spectra, samples: Sequence[Evidence]) -> list[Spectra]:
        """Versions of one molecule's spectra in which these samples replace the prediction."""
        raise NotImplementedError

    def penalties(self, spectra: Spectra, graphs: Graphs | None, quick: bool = False) -> Penalties:
        """Without the graphs, what `needs_bonds` is left out. `quick` is rougher, for sifting."""
        raise NotImplementedError

    def features(self, part: str, penalties: np.ndarray) -> dict[str, float]:
        """How good one candidate's match is in itself, whatever its rivals do."""
        raise NotImplementedError

    def explain(
        self, spectra: Spectra, graph: Graphs, form: Form | None
    ) -> dict[TechniqueName, Any]:
        """One molecule's fit, for each technique."""
        raise NotImplementedError

    @staticmethod
    def indexing_network(predictors: Predictors) -> Network:
        raise NotImplementedError

    @staticmethod
    def index(graphs: Graphs, references: References, predictors: Predictors) -> list[np.ndarray]:
        """What `screen` needs of one shard of a library."""
        raise NotImplementedError

    def screen(self, arrays: list[np.ndarray], memo: dict) -> np.ndarray:
        """A rough cost for each molecule of a shard. `memo` keeps what serves later queries."""
        raise NotImplementedError

    def indexed(self, shards: Sequence[tuple[list[np.ndarray], np.ndarray]]) -> Spectra:
        """From each shard's arrays, the spectra of some of its rows; if `is_indexed_whole`."""
        raise NotImplementedError

    def log_likelihoods(self, penalties: Penalties) -> np.ndarray:
        """Up to a constant."""
        return -np.sum([penalties[part] @ weights for part, weights in self.weights.items()], 0)
