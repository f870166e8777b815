"""A sample's NMR spectra as a source of evidence."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from molsleuth.chem.forms import Form
from molsleuth.chem.graph import Graphs, starts_of
from molsleuth.chem.solvents import find_solvent
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence, TechniqueName
from molsleuth.models.folder import Models
from molsleuth.models.network import Network
from molsleuth.models.predictors import Predictors
from molsleuth.models.sites import Sites
from molsleuth.techniques import TECHNIQUES
from molsleuth.techniques.match import Match, Penalties, References
from molsleuth.techniques.nmr import observed as o
from molsleuth.techniques.nmr import pairing as p
from molsleuth.techniques.nmr.assignment import PASSES, Lists, assign_all, assign_one
from molsleuth.techniques.nmr.atoms import atom_shifts, leaders_of
from molsleuth.techniques.nmr.fit import Assigned, NmrFit
from molsleuth.techniques.nmr.references import with_measured
from molsleuth.techniques.nmr.screen import Screen, screens_of

# Lists are either careful or hurried, and a solvent moves many shifts at once. So faults come
# together, and these let each further one cost less than the first.
_DIMINISHING = ("log_strays", "log_missing", "log_faint", "log_misfit")
_KINDS = p.PENALTIES | dict.fromkeys(_DIMINISHING, 0.3)
_PER_PROTON = {"h_misfit": 1.5, "repeat": 4.0, "hidden": 2.0, "hidden_twin": 2.0}
"""With integrals, a proton too many or too few under a peak is a real fault."""
_MISFITS = [p.C_MISFIT, p.H_MISFIT, p.FAR_MISFIT, p.SECOND_PROTON, p.LONE_PROTON]
_UNSEEN = 0.2
"""Set by judgement: the share of its cost that a faint signal keeps where it seldom shows."""


class NmrMatch(Match):
    name, is_indexed_whole = "nmr", True
    PARTS = dict.fromkeys(("c13", "hsqc", "c13+hsqc", "h1_unintegrated"), _KINDS) | {
        "h1": _KINDS | _PER_PROTON
    }
    FEATURES = (
        *("given", "log_peaks", "misfit", "far_misfit", "vagueness", "strays", "stray_share"),
        *("missing", "missing_share", "faint", "repeats", "hidden", "wrong_type", "offset"),
        *("surplus", "shortfall"),
    )

    def __init__(self, evidence: Evidence, models: Models) -> None:
        super().__init__(evidence, models)
        self.versions = [o.observe(evidence, way_up) for way_up in o.ways_up(evidence.hsqc)]
        """Two where the HSQC's signs may be either way up."""
        tables = self.versions[0].carbon_table, self.versions[0].proton_table
        solvent = find_solvent(evidence.solvent)
        carbons = "+".join(name for name in ("c13", "hsqc") if getattr(evidence, name))
        protons = "h1" if tables[1][:, o.INTEGRAL].any() else "h1_unintegrated"
        parts = (carbons, evidence.c13_incomplete), (protons, bool(solvent and solvent.protic))
        self.screens_alone = bool(carbons)
        self.weights, self._sides, self._sizes = {}, {}, {}
        self._pairing_weights = np.ones((2, p.N_PENALTIES))
        for side, ((part, hides_faint), table) in enumerate(zip(parts, tables, strict=True)):
            if len(table):
                share = np.where(np.isin([*_KINDS], ("missing_faint", "log_faint")), _UNSEEN, 1)
                share = share if hides_faint else np.ones(len(_KINDS))
                self.weights[part] = share * models.weights.vector(f"rank {part}", _KINDS)
                pairing = models.weights.vector(f"pair {part}", p.PENALTIES)
                self._pairing_weights[side] = share[: p.N_PENALTIES] * pairing
                self._sides[part], self._sizes[part] = side, max(1, table[:, o.REQUIRED].sum())
        if not self.weights:
            raise InputError("correlations alone cannot be matched; add a 13C, 1H or HSQC list")

    def _lists(self, seen: o.Observed) -> Lists:
        tables = seen.carbon_table, seen.proton_table
        return Lists(*tables, self._pairing_weights, bool(self.evidence.c13), seen.hsqc_offsets[1])

    def predict(self, graphs: Graphs, predictors: Predictors) -> Sites:
        return predictors.sites(graphs)

    def predict_form(self, form: Form) -> Sites:
        return atom_shifts(form, self.models.predictors).sites()

    def measured(self, predicted: Sites, samples: Sequence[Evidence]) -> list[Sites]:
        return [sites for sample in samples if (sites := with_measured(predicted, sample))]

    def penalties(self, spectra: Sites, graphs: Graphs | None, quick: bool = False) -> Penalties:
        """With the HSQC's signs the way up that suits each candidate."""
        passes = 1 if quick else PASSES
        options = np.array([assign_all(self._lists(v), *spectra, passes) for v in self.versions])
        best = (options * self._pairing_weights).sum((2, 3)).argmin(0)
        chosen, found = options[best, np.arange(len(best))], {}
        for part, side in self._sides.items():
            own, size = chosen[:, side], self._sizes[part]
            strays = own[:, p.STRAY_CARBON] + own[:, p.STRAY_PROTON]
            counts = (
                strays,
                own[:, p.MISSING],
                own[:, p.MISSING_FAINT],
                own[:, _MISFITS].sum(1) / size,
            )
            found[part] = np.column_stack([own, np.log1p(counts).T * (1, 1, 1, size)])
        return found

    def features(self, part: str, penalties: np.ndarray) -> dict[str, float]:
        size, own = self._sizes[part], penalties
        strays = own[p.STRAY_CARBON] + own[p.STRAY_PROTON]
        faint = (
            self.weights[part][p.MISSING_FAINT]
            / self.models.weights[f"rank {part}"]["missing_faint"]
        )
        return {
            "given": 1.0,
            "log_peaks": np.log(size),
            "misfit": own[-1] / size**0.75,
            "far_misfit": np.log1p(own[p.FAR_MISFIT]),
            "vagueness": (own[p.C_VAGUENESS] + own[p.H_VAGUENESS]) / size,
            "strays": np.log1p(strays),
            "stray_share": strays / size,
            "missing": np.log1p(own[p.MISSING]),
            "missing_share": (own[p.MISSING] + faint * own[p.MISSING_FAINT]) / size,
            "faint": np.log1p(faint * own[p.MISSING_FAINT]),
            "repeats": np.log1p(own[p.REPEAT]),
            "hidden": np.log1p(own[p.HIDDEN] + own[p.HIDDEN_TWIN] * (part == "h1")),
            "wrong_type": np.log1p(own[p.WRONG_TYPE] + own[p.NO_CROSS_PEAK]),
            "offset": own[p.C_OFFSET] + own[p.H_OFFSET],
            "surplus": own[p.SURPLUS],
            "shortfall": own[p.SHORTFALL],
        }

    def explain(
        self, spectra: Sites, graph: Graphs, form: Form | None
    ) -> dict[TechniqueName, NmrFit]:
        options = [(v, *assign_one(self._lists(v), spectra.rows, PASSES)) for v in self.versions]
        weights = self._pairing_weights
        best = min(
            options, key=lambda one: one[1].penalties @ weights[0] + one[2].penalties @ weights[1]
        )
        atoms = leaders_of(graph, form), form.numbers if form else range(len(graph.atoms))
        assigned = Assigned(self.evidence, *best, spectra.rows, graph, *atoms)
        techniques = (TECHNIQUES[name] for name in self.evidence.techniques)
        return {one.name: one.implementation.fit_of(assigned) for one in techniques if one.is_nmr}

    @staticmethod
    def indexing_network(predictors: Predictors) -> Network:
        return predictors.shifts

    @staticmethod
    def index(graphs: Graphs, references: References, predictors: Predictors) -> list[np.ndarray]:
        """The fields of `Sites`. Measured versions follow the last molecule, then their owners."""
        sites, versions, owners = predictors.sites(graphs), [], []
        for number, samples in references.items():
            for sample in samples:
                if version := with_measured(sites.take(np.array([number])), sample):
                    versions.append(version)
                    owners.append(number)
        return [*Sites.join([sites, *versions]), np.array(owners)] if owners else list(sites)

    @cached_property
    def _screens(self) -> list[Screen]:
        return screens_of(self.versions[0])

    def screen(self, arrays: list[np.ndarray], memo: dict) -> np.ndarray:
        rows, starts, *owners = arrays
        costs = sum(
            (one.costs(Sites(rows, starts), memo) for one in self._screens), np.zeros(1, np.float32)
        )
        if owners:
            costs, measured = np.split(costs, [-len(owners[0])])
            np.minimum.at(costs, owners[0], measured)
        return costs

    def indexed(self, shards: Sequence[tuple[list[np.ndarray], np.ndarray]]) -> Sites:
        molecules = []
        for (rows, starts, *owners), chosen in shards:
            if owners:
                chosen = self._best_versions(Sites(rows, starts), owners[0], chosen)
            molecules += [rows[starts[k] : starts[k + 1]] for k in chosen.tolist()]
        return Sites(np.concatenate(molecules), starts_of(map(len, molecules)))

    def _best_versions(self, sites: Sites, owners: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        measured = np.flatnonzero(np.isin(owners, chosen))
        versions = np.r_[chosen, len(sites.starts) - 1 - len(owners) + measured]
        order = np.argsort(-self.log_likelihoods(self.penalties(sites.take(versions), None, True)))
        firsts = np.unique(np.r_[chosen, owners[measured]][order], return_index=True)[1]
        return versions[order[firsts]]
