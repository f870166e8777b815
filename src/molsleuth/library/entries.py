"""From rows of a source to library entries."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from molsleuth.chem.formula import Formula
from molsleuth.chem.structure import skeleton_of
from molsleuth.library.names import best_name, is_labelled, is_name, tidy
from molsleuth.library.sources import SourceRow
from molsleuth.library.store import Entry

_SYNONYMS = 5
_SEPARATOR = re.compile(r"\||; |\n")
_ID_PREFIXES = {"wwPDB CCD": "PDB:"}


class Structure(NamedTuple):
    skeleton: str
    smiles: str
    formula: str
    is_labelled: bool


def entry_of(mol: Chem.Mol) -> Entry:
    """The entry that a molecule would have, with no name."""
    return merge([(SourceRow("", ""), standardise(mol))])


def standardise(mol: Chem.Mol) -> Structure:
    smiles = Chem.MolToSmiles(mol)
    if has_labels := bool(re.search(r"\[\d|:\d+\]", smiles)):
        for atom in mol.GetAtoms():
            atom.SetIsotope(0)
            atom.SetAtomMapNum(0)
        smiles = Chem.MolToSmiles(mol)
    return Structure(skeleton_of(mol), smiles, CalcMolFormula(mol), has_labels)


@cache
def _composition(text: str) -> tuple[str, float, float, int]:
    formula = Formula.parse(text)
    masses = round(formula.average_mass, 3), round(formula.exact_mass, 5), formula.nominal_mass
    return str(formula), *masses


def merge(group: list[tuple[SourceRow, Structure]]) -> Entry:
    """The first neutral, unlabelled row gives the drawing, and rows of its formula give names."""
    rows = [row for row, _ in group]
    # Some sources draw "ethanol-d6" without its labels, so names are asked too.
    group = [(row, s) for row, s in group if not is_labelled(row.name)] or group
    drawn = min(
        (s for _, s in group), key=lambda s: (bool(re.search("[+-]", s.formula)), s.is_labelled)
    )
    alike = [(r, s) for r, s in group if (s.formula, s.is_labelled) == drawn[2:]]
    names = [tidy(row.name) for row, _ in alike if row.name]
    synonyms = [tidy(name) for row, _ in alike for name in _SEPARATOR.split(row.synonyms) if name]
    isomers = defaultdict(list)
    for row, structure in alike:
        if row.name and re.search(r"[@/\\]", structure.smiles):
            isomers[structure.smiles].append(tidy(row.name))
    name = best_name(names, synonyms, one_isomer=len(isomers) < 2)
    named = [[one for one in own if is_name(one)] for own in isomers.values()]
    stereoisomers = _distinct(best_name(own, [], one_isomer=True) for own in named)
    others = _distinct([name, *stereoisomers, *names, *synonyms])[
        len(_distinct([name, *stereoisomers])) :
    ]
    smiles = drawn.smiles
    if len(isomers) > 1:
        # The entry stands for all its stereoisomers, so it is drawn as none of them.
        smiles = Chem.MolToSmiles(Chem.MolFromSmiles(smiles), isomericSmiles=False)
    return Entry(
        drawn.skeleton,
        smiles,
        *_composition(drawn.formula),
        records=len({row.source for row, _ in alike}) + any(row.cas for row, _ in alike),
        name=name,
        synonyms=[other for other in others if is_name(other) and len(other) <= 32][:_SYNONYMS],
        stereoisomers=stereoisomers if len(isomers) > 1 else [],
        cas=_distinct(row.cas for row, _ in alike),
        ids=_distinct(
            _ID_PREFIXES.get(row.source, "") + one.strip()
            for row, _ in group
            for one in row.id.split(",")
            if one.strip()
        ),
        organisms=_listed(row.organisms for row in rows),
        classes=_listed(row.classes for row in rows),
        references=_listed(row.references for row in rows),
        spectra=_latest_last(row.spectra for row in rows),
    )


def combine(old: Entry, new: Entry) -> Entry:
    """An entry that is added again keeps its drawing and its name, and gains the rest."""
    name = old.name or new.name
    others = [one for one in (*old.synonyms, new.name, *new.synonyms) if one != name]
    return replace(
        old,
        records=max(old.records, new.records),
        name=name,
        synonyms=_distinct(others),
        stereoisomers=_distinct([*old.stereoisomers, *new.stereoisomers]),
        cas=_distinct([*old.cas, *new.cas]),
        ids=_distinct([*old.ids, *new.ids]),
        organisms=tuple(_distinct(old.organisms + new.organisms)),
        classes=tuple(_distinct(old.classes + new.classes)),
        references=tuple(_distinct(old.references + new.references)),
        spectra=_latest_last(old.spectra + new.spectra),
    )


def _listed(cells: Iterable[str]) -> tuple[str, ...]:
    parts = (" ".join(part.split()) for cell in cells if cell for part in _SEPARATOR.split(cell))
    return tuple(_distinct(parts))


def _latest_last(spectra: Iterable[str]) -> tuple[str, ...]:
    return tuple(reversed(dict.fromkeys(reversed([text for text in spectra if text]))))


def _distinct(texts: Iterable[str | None]) -> list[str]:
    first: dict[str, str] = {}
    for text in filter(None, texts):
        first.setdefault(text.casefold(), text)
    return list(first.values())
