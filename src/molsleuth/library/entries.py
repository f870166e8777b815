"""From rows of a source to library entries."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from molsleuth.chem.formula import Formula
from molsleuth.chem.structure import skeleton_of
from molsleuth.library.names import best_name, is_labelled, is_name, spelling_key, stem, tidy
from molsleuth.library.sources import SourceRow
from molsleuth.library.stereoisomers import (
    has_stereo,
    mirrored,
    same_isomers,
    without_configuration,
)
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
    names, synonyms = _names([row for row, _ in alike])
    drawings = defaultdict(list)
    for row, structure in alike:
        if has_stereo(structure.smiles):
            drawings[structure.smiles].append(row)
    name = best_name(names, synonyms, one_isomer=len(drawings) < 2)
    flat = [row for row, structure in alike if structure.smiles not in drawings]
    isomers = _stereoisomers(drawings, flat, stem(name or "")) if len(drawings) > 1 else {}
    shown = _distinct([name, *isomers.values()])
    others = _distinct([*shown, *names, *synonyms])[len(shown) :]
    smiles = drawn.smiles
    if len(drawings) > 1:
        # The entry stands for all its stereoisomers, so it is drawn as none of them.
        smiles = Chem.MolToSmiles(Chem.MolFromSmiles(smiles), isomericSmiles=False)
    entry = Entry(
        drawn.skeleton,
        smiles,
        *_composition(drawn.formula),
        records=len({row.source for row, _ in alike}) + any(row.cas for row, _ in alike),
        name=name,
        synonyms=[other for other in others if is_name(other) and len(other) <= 32][:_SYNONYMS],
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
    return _with_isomers(entry, [(own, smiles) for smiles, own in isomers.items()])


def _names(rows: list[SourceRow]) -> tuple[list[str], list[str]]:
    """Those that head the rows, and their synonyms."""
    synonyms = [tidy(name) for row in rows for name in _SEPARATOR.split(row.synonyms) if name]
    return [tidy(row.name) for row in rows if row.name], synonyms


def _stereoisomers(
    drawings: dict[str, list[SourceRow]], flat: list[SourceRow], common: str
) -> dict[str, str]:
    """The SMILES and the name, or "", of each; those that most rows list come first.

    `flat` are the rows drawn without stereochemistry, and `common` is the entry's name's stem.
    """
    groups = {
        group[0]: [row for smiles in group for row in drawings[smiles]]
        for group in same_isomers(drawings)
    }
    named = {
        smiles: _names(groups[smiles]) for smiles in sorted(groups, key=lambda s: -len(groups[s]))
    }
    is_heading = any(common in map(stem, names) for names, _ in named.values())
    are_enantiomers = len(named) == 2 and mirrored(min(named)) == max(named)
    is_racemate = are_enantiomers and common in (stem(row.name) for row in flat)
    isomers = {}
    for smiles, (names, synonyms) in named.items():
        # An isomer that bears the entry's name must show it, or that would seem to cover them all.
        bearing = [one for one in (names if is_heading else synonyms) if stem(one) == common]
        if is_racemate:
            # "Ibuprofen" does cover both, though some sources draw it as dexibuprofen.
            names, synonyms = (
                [one for one in own if spelling_key(one) != common] for own in (names, synonyms)
            )
        elif bearing:
            names, synonyms = bearing, []
        own = best_name(names, synonyms, one_isomer=True)
        isomers[smiles] = own if own and is_name(own) else ""
    return isomers


def _with_isomers(entry: Entry, isomers: list[tuple[str, str]]) -> Entry:
    """From the name and SMILES of each stereoisomer, either of which may be ""."""
    named: dict[str, tuple[str, str]] = {}
    for name, smiles in isomers:
        if name:
            named.setdefault(name.casefold(), (name, smiles))
    unnamed = [smiles for name, smiles in isomers if not name]
    columns = {
        "stereoisomers": [name for name, _ in named.values()],
        "stereoisomer_smiles": [*(smiles for _, smiles in named.values()), *unnamed],
    }
    return Entry.from_row(entry.to_row() | columns)


def isomers_of(entry: Entry) -> list[tuple[str, str]]:
    """The name and SMILES of each stereoisomer that it stands for; either may be ""."""
    listed = list(zip_longest(entry.stereoisomers, entry.stereoisomer_smiles, fillvalue=""))
    return listed or [(entry.name or "", entry.smiles)] * has_stereo(entry.smiles)


def combine(old: Entry, new: Entry) -> Entry:
    """An entry that is added again keeps its drawing and its name, and gains the rest.

    If it gains a stereoisomer, it stands for both from then on.
    """
    isomers = isomers_of(old) + isomers_of(new)
    if isomers_of(old) and isomers_of(new):
        groups = same_isomers(smiles for _, smiles in isomers)
        isomers = [
            (next((name for name, smiles in isomers if name and smiles in group), ""), group[0])
            for group in groups
        ] + [(name, "") for name, smiles in isomers if not smiles]
    stands_for_several = len(isomers) > 1 or old.stereoisomers or new.stereoisomers
    names = [old.to_row()["name"], *old.synonyms, new.to_row()["name"], *new.synonyms]
    name = names[0] or new.to_row()["name"]
    entry = replace(
        old,
        smiles=without_configuration(old.smiles) if stands_for_several else old.smiles,
        records=max(old.records, new.records),
        common_name=name,
        synonyms=_distinct(one for one in names if one != name),
        cas=_distinct([*old.cas, *new.cas]),
        ids=_distinct([*old.ids, *new.ids]),
        organisms=tuple(_distinct(old.organisms + new.organisms)),
        classes=tuple(_distinct(old.classes + new.classes)),
        references=tuple(_distinct(old.references + new.references)),
        spectra=_latest_last(old.spectra + new.spectra),
    )
    return _with_isomers(entry, isomers if stands_for_several else [])


def _listed(cells: Iterable[str]) -> tuple[str, ...]:
    # LOTUS joins a compound's several classes with " $ ".
    cells = (cell.replace(" $ ", "|") for cell in cells if cell)
    parts = (" ".join(part.split()) for cell in cells for part in _SEPARATOR.split(cell))
    return tuple(_distinct(parts))


def _latest_last(spectra: Iterable[str]) -> tuple[str, ...]:
    return tuple(reversed(dict.fromkeys(reversed([text for text in spectra if text]))))


def _distinct(texts: Iterable[str | None]) -> list[str]:
    first: dict[str, str] = {}
    for text in filter(None, texts):
        first.setdefault(text.casefold(), text)
    return list(first.values())
