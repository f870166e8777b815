"""What the chemist knows of the answer: fragments that it has or lacks, and its relatives."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from rdkit import Chem, rdBase

from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import Graphs, graphs_of, mol_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.errors import InputError
from molsleuth.propose.splice import LARGEST_DONOR

MOST_FRAGMENTS = 20


@dataclass(frozen=True)
class Steering:
    required: Sequence[Chem.Mol] = ()
    forbidden: Sequence[Chem.Mol] = ()
    donors: Graphs = field(default_factory=lambda: graphs_of([]))
    """Whose pieces the search should favour: the relatives, and the required fragments."""

    @classmethod
    def of(
        cls, require: Sequence[str], forbid: Sequence[str], relatives: Sequence[Chem.Mol]
    ) -> "Steering":
        if len(require) + len(forbid) + len(relatives) > MOST_FRAGMENTS:
            raise InputError(f"give at most {MOST_FRAGMENTS} fragments and relatives in all")
        if any(mol.GetNumAtoms() > LARGEST_DONOR for mol in relatives):
            raise InputError(f"a relative to start from may have up to {LARGEST_DONOR} heavy atoms")
        if not all(isinstance(one, str) for one in (*require, *forbid)):
            raise InputError("give each required or forbidden fragment as SMARTS text")
        fragments = [mol for mol in map(_as_molecule, require) if mol]
        donors = [mol for mol in (*relatives, *fragments) if 1 < mol.GetNumAtoms() <= LARGEST_DONOR]
        return cls(list(map(_pattern, require)), list(map(_pattern, forbid)), graphs_of(donors))

    @property
    def has_rules(self) -> bool:
        return bool(self.required or self.forbidden)

    def breaches(self, graphs: Graphs) -> np.ndarray:
        """How many of the rules each structure breaks."""
        counts = np.zeros(graphs.size)
        for number in range(graphs.size if self.has_rules else 0):
            counts[number] = len(self.required) + len(self.forbidden)
            with suppress(Chem.MolSanitizeException), rdBase.BlockLogs():
                has = mol_of(graphs, number).HasSubstructMatch
                counts[number] = sum(not has(one) for one in self.required)
                counts[number] += sum(map(has, self.forbidden))
        return counts

    def allows(self, formula: Formula) -> bool:
        """Whether it has the atoms that the required fragments name outright."""
        return all(
            symbols.count(symbol) <= formula[symbol]
            for pattern in self.required
            for symbols in [[a.GetSymbol() for a in pattern.GetAtoms() if _is_one_element(a)]]
            for symbol in symbols
        )


def _is_one_element(atom: Chem.Atom) -> bool:
    return atom.GetAtomicNum() > 1 and not set(atom.GetSmarts()) & set(",!$")


def _as_molecule(text: str) -> Chem.Mol | None:
    with suppress(InputError):
        return parse_smiles(text)
    return None


def _pattern(text: str) -> Chem.Mol:
    """A benzene ring typed with double bonds, which as SMARTS would match nothing, is aromatic."""
    with rdBase.BlockLogs():
        pattern = Chem.MolFromSmarts(text) if text.strip() and len(text) < 1000 else None
    if not pattern:
        raise InputError(
            f"{text[:60]!r} is not SMARTS; write a fragment like c1ccccc1 or C(=O)[OH]"
        )
    if (
        (mol := _as_molecule(text))
        and not mol.HasSubstructMatch(pattern)
        and mol.GetAromaticAtoms()
    ):
        return mol
    return Chem.MergeQueryHs(pattern)
