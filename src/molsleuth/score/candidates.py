"""The one table in which candidates travel, whoever proposed them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from rdkit import Chem, rdBase

from molsleuth.chem.forms import Form, with_oxo_groups
from molsleuth.chem.graph import Graphs, graphs_of, join, mol_of
from molsleuth.chem.structure import NUMBER, parse_smiles
from molsleuth.errors import InputError
from molsleuth.library.entries import entry_of
from molsleuth.library.store import Entry
from molsleuth.techniques.match import Penalties, Spectra


@dataclass(frozen=True)
class Candidates:
    """Every field has one item, or one row in each of its values, for each candidate."""

    graphs: Graphs
    entries: Sequence[Any]
    """An `Entry`, or None for a structure that was generated and has not been named yet."""
    forms: Sequence[Form | None]
    """What the graph is of the entry; None for the entry's own drawing."""
    changes: Sequence[str | None]
    """Of a rival one reaction from another structure, how it differs."""
    spectra: dict[str, Spectra] = field(default_factory=dict)
    """By the name of their match."""
    penalties: Penalties = field(default_factory=dict)
    terms: dict[str, np.ndarray] = field(default_factory=dict)
    """The named parts of the score."""

    @classmethod
    def of(cls, graphs: Graphs, **columns: Any) -> "Candidates":
        blank: dict[str, Any] = dict.fromkeys(("entries", "forms", "changes"), [None] * graphs.size)
        return cls(graphs, **blank | columns)

    @classmethod
    def of_entries(cls, entries: Sequence[Entry], **columns: Any) -> "Candidates":
        graphs = graphs_of(parse_smiles(entry.smiles) for entry in entries)
        return cls.of(graphs, entries=entries, **columns)

    @classmethod
    def join(cls, parts: Sequence["Candidates"]) -> "Candidates":
        """They were matched alike. A term that some lack is 0 for those."""
        parts = [part for part in parts if len(part)] or parts[:1]
        first, terms = parts[0], dict.fromkeys(name for part in parts for name in part.terms)
        return cls(
            join([part.graphs for part in parts]),
            [entry for part in parts for entry in part.entries],
            [form for part in parts for form in part.forms],
            [change for part in parts for change in part.changes],
            {k: v.join([part.spectra[k] for part in parts]) for k, v in first.spectra.items()},
            {k: np.concatenate([part.penalties[k] for part in parts]) for k in first.penalties},
            {k: np.concatenate([p.terms.get(k, np.zeros(len(p))) for p in parts]) for k in terms},
        )

    def __len__(self) -> int:
        return self.graphs.size

    @property
    def scores(self) -> np.ndarray:
        """Log-probabilities, up to a constant."""
        return sum(self.terms.values(), np.zeros(len(self)))

    def with_terms(self, **terms: np.ndarray) -> "Candidates":
        return replace(self, terms=self.terms | terms)

    def unscored(self) -> "Candidates":
        return replace(self, spectra={}, penalties={}, terms={})

    def take(self, rows: Sequence[int] | np.ndarray) -> "Candidates":
        rows = np.asarray(rows, np.int64)
        return Candidates(
            self.graphs.take(rows),
            [self.entries[k] for k in rows],
            [self.forms[k] for k in rows],
            [self.changes[k] for k in rows],
            {name: spectra.take(rows) for name, spectra in self.spectra.items()},
            {part: penalties[rows] for part, penalties in self.penalties.items()},
            {name: term[rows] for name, term in self.terms.items()},
        )

    def first(self, count: int) -> "Candidates":
        return self.take(range(min(count, len(self))))

    def where(self, is_kept: Callable[[Entry], bool]) -> "Candidates":
        return self.take([k for k, entry in enumerate(self.entries) if is_kept(entry)])

    def best(self, count: int) -> "Candidates":
        """The best row of each of the best skeletons, from the top down, each with its entry."""
        found: dict[str, tuple[int, Entry, Form | None]] = {}
        for row in np.argsort(-self.scores, kind="stable").tolist():
            if len(found) == count:
                break
            named = (self.entries[row], self.forms[row]) if self.entries[row] else self._named(row)
            if named:
                found.setdefault(named[0].skeleton, (row, *named))
        rows, entries, forms = zip(*found.values(), strict=True) if found else ((), (), ())
        return replace(self.take(rows), entries=entries, forms=forms)

    def _named(self, row: int) -> tuple[Entry, Form] | None:
        """The form numbers the graph's atoms as the entry's SMILES does."""
        try:
            with rdBase.BlockLogs():
                smiles = Chem.MolToSmiles(mol := with_oxo_groups(mol_of(self.graphs, row)))
                entry = entry_of(parse_smiles(smiles))
        except (Chem.MolSanitizeException, InputError):
            return None
        for number, index in enumerate(mol.GetPropsAsDict(True, True)["_smilesAtomOutputOrder"]):
            mol.GetAtomWithIdx(index).SetIntProp(NUMBER, number)
        return replace(entry, smiles=smiles), Form(mol)
