"""Make a library from files of structures."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import joblib
import pyarrow as pa
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from molsleuth.chem.formula import Formula
from molsleuth.chem.structure import parse_structure, require_organic, skeleton_of
from molsleuth.errors import InputError
from molsleuth.library.names import best_name, is_name, tidy
from molsleuth.library.sources import SourceRow, read_source
from molsleuth.library.store import SCHEMA, Entry, write_library
from molsleuth.progress import CORES, report

_CHUNK = 2000
_SYNONYMS = 5
_ID_PREFIXES = {"wwPDB CCD": "PDB:"}


@dataclass(frozen=True)
class Built:
    path: Path
    molecules: int
    rows: int
    skipped: tuple[tuple[str, str], ...]
    """The place of each row that could not be used, and the reason."""


class _Structure(NamedTuple):
    skeleton: str
    smiles: str
    formula: str
    is_labelled: bool


def build_library(sources: Sequence[str | Path], output: str | Path) -> Built:
    """Merge the sources' organic single molecules into one entry a skeleton."""
    output = Path(output)
    if output.is_dir() or any(output.resolve() == Path(source).resolve() for source in sources):
        raise InputError(f"{output} is a folder or a source; name a new file, such as mine.lib")
    rows = [row for source in sources for row in read_source(Path(source))]
    chunks = [[row.structure for row in rows[i : i + _CHUNK]] for i in range(0, len(rows), _CHUNK)]
    workers = joblib.Parallel(max(1, min(CORES, len(chunks))), return_as="generator")
    outcomes: list[_Structure | str] = []
    for chunk in workers(joblib.delayed(_standardise_all)(chunk) for chunk in chunks):
        outcomes += chunk
        report("Reading structures", len(outcomes), len(rows))
    groups, skipped = defaultdict(list), []
    for row, outcome in zip(rows, outcomes, strict=True):
        if isinstance(outcome, str):
            skipped.append((row.place, outcome))
        else:
            groups[outcome.skeleton].append((row, outcome))
    if not groups:
        reason = "{}: {}".format(*skipped[0]) if skipped else "there are no rows"
        raise InputError(f"no structure could be used ({reason})")
    entries = [vars(_merge(group)) for group in groups.values()]
    write_library(pa.Table.from_pylist(entries, SCHEMA), output)
    return Built(output, len(entries), len(rows), tuple(skipped))


def entry_of(mol: Chem.Mol) -> Entry:
    """The entry that a molecule would have, with no name."""
    return _merge([(SourceRow("", ""), _standardise(mol))])


def _standardise_all(structures: list[str]) -> list[_Structure | str]:
    outcomes: list[_Structure | str] = []
    for text in structures:
        try:
            outcomes.append(_standardise(require_organic(parse_structure(text))))
        except InputError as error:
            outcomes.append(str(error))
    return outcomes


def _standardise(mol: Chem.Mol) -> _Structure:
    smiles = Chem.MolToSmiles(mol)
    if is_labelled := bool(re.search(r"\[\d|:\d+\]", smiles)):
        for atom in mol.GetAtoms():
            atom.SetIsotope(0)
            atom.SetAtomMapNum(0)
        smiles = Chem.MolToSmiles(mol)
    return _Structure(skeleton_of(mol), smiles, CalcMolFormula(mol), is_labelled)


@cache
def _composition(text: str) -> tuple[str, float, float, int]:
    formula = Formula.parse(text)
    masses = round(formula.average_mass, 3), round(formula.exact_mass, 5), formula.nominal_mass
    return str(formula), *masses


def _merge(group: list[tuple[SourceRow, _Structure]]) -> Entry:
    """The first neutral, unlabelled row gives the drawing, and rows of its formula give names."""
    drawn = min(
        (s for _, s in group), key=lambda s: (bool(re.search("[+-]", s.formula)), s.is_labelled)
    )
    alike = [(r, s) for r, s in group if (s.formula, s.is_labelled) == drawn[2:]]
    names = [tidy(row.name) for row, _ in alike if row.name]
    synonyms = [tidy(name) for row, _ in alike for name in re.split(r"\||; ", row.synonyms) if name]
    isomers = defaultdict(list)
    for row, structure in alike:
        if row.name and re.search(r"[@/\\]", structure.smiles):
            isomers[structure.smiles].append(tidy(row.name))
    name = best_name(names, synonyms, one_isomer=len(isomers) < 2)
    stereoisomers = _distinct(best_name(own, [], one_isomer=True) for own in isomers.values())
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
        records=len(alike) + sum(bool(row.cas) for row, _ in alike),
        name=name,
        synonyms=[other for other in others if is_name(other) and len(other) <= 32][:_SYNONYMS],
        stereoisomers=stereoisomers if len(stereoisomers) > 1 else [],
        cas=_distinct(row.cas for row, _ in alike),
        ids=_distinct(row.id and _ID_PREFIXES.get(row.source, "") + row.id for row, _ in group),
    )


def _distinct(texts: Iterable[str | None]) -> list[str]:
    first: dict[str, str] = {}
    for text in filter(None, texts):
        first.setdefault(text.casefold(), text)
    return list(first.values())
