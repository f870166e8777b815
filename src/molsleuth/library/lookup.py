"""The structure that a user means by a SMILES, a molfile, a molecule, a name or a CAS number."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from rdkit import Chem

from molsleuth.chem.drawing import Drawing, parse_drawing
from molsleuth.chem.forms import neutralised
from molsleuth.chem.structure import as_text, parse_structure
from molsleuth.errors import InputError
from molsleuth.library.entries import entry_of, isomers_of
from molsleuth.library.libraries import find
from molsleuth.library.names import loose_pattern, require_text, spelling_key, stem
from molsleuth.library.sources import read_source
from molsleuth.library.stereoisomers import (
    configuration_of,
    has_stereo,
    mirrored,
    without_configuration,
)
from molsleuth.library.store import Entry, Library

Structure: TypeAlias = str | Path | Chem.Mol
_WAYS_OF_MATCHING: tuple[tuple[Callable[[str], str], tuple[str, ...]], ...] = (
    (spelling_key, ("name", "stereoisomers")),
    (spelling_key, ("cas", "ids", "synonyms")),
    (stem, ("name", "stereoisomers")),
    (stem, ("synonyms",)),
)
_SUGAR = re.compile(r"os(e|amine)\b|uronic acid", re.IGNORECASE)
_LONGEST_PREFIX = 24
"""A stored name may be twice as long as the one given, and this much more."""


class Proposal(NamedTuple):
    """A structure that a user gave."""

    entry: Entry
    """With the user's own SMILES and name, and the rest from the libraries."""
    drawing: Drawing


def look_up(given: Structure, libraries: Sequence[Library]) -> list[Proposal]:
    """One structure; or all those of a file."""
    if isinstance(given, Path):
        return [_as_drawn(row.structure, row.name, libraries) for row in read_source(given)]
    given = require_text(as_text(given))
    try:
        parse_structure(given)
    except InputError:
        if "\n" in given.strip():
            raise
        return [_by_name(given.strip(), libraries)]
    return [_as_drawn(given, None, libraries)]


def _as_drawn(text: str, name: str | None, libraries: Sequence[Library]) -> Proposal:
    """A salt is known by its parent."""
    drawing = parse_drawing(text)
    own = entry_of(neutralised(drawing.mol))
    known, _ = find(own, libraries) or find(entry_of(drawing.mol), libraries) or (own, None)
    smiles = drawing.smiles if "\n" in text.strip() else text.strip()
    if not name and (name := _name_of(own.smiles, known)) and drawing.formulas[0].labels:
        name = f"{name}, isotope-labelled"
    return Proposal(replace(known, smiles=smiles, name=name), drawing)


def _name_of(smiles: str, entry: Entry) -> str | None:
    """A drawing that shows its configuration does not get another stereoisomer's name."""
    isomers = isomers_of(entry)
    if not (has_stereo(smiles) and entry.name and isomers and all(own for _, own in isomers)):
        return entry.name
    drawn = configuration_of(smiles)
    others = [(name, configuration_of(own)) for name, own in isomers]
    fitting = [name for name, other in others if drawn <= other or other <= drawn]
    if len(fitting) > 1:
        return entry.name
    return next(filter(None, fitting), f"a stereoisomer of {isomers[0][0] or entry.name}")


def _by_name(name: str, libraries: Sequence[Library]) -> Proposal:
    """The entry bears the name as it was given."""
    matches = _best_matches(name, libraries)
    if not matches:
        raise InputError(
            f"{name[:60]!r} is neither a valid SMILES nor a name in the libraries; check it"
        )
    # A name that obscure entries share with a well-known one means the well-known one.
    known = [match for match in matches if match[0].records + 1 >= matches[0][0].records]
    if _SUGAR.search(name) and len({entry.formula for entry, _ in known}) == 1:
        # These are one sugar's chain and rings, and the chain is the rarest.
        known = [min(known, key=lambda match: match[0].smiles.count("="))]
    if len(known) > 1:
        options = " or ".join(entry.smiles for entry, _ in known[:2])
        raise InputError(
            f"{name!r} names {len(known)} structures, such as {options}; give a SMILES"
        )
    entry, _ = (
        find(known[0][0], [known[0][1], *(one for one in libraries if one is not known[0][1])])
        or known[0]
    )
    smiles = _drawing_of(name, entry)
    return Proposal(replace(entry, name=name, smiles=smiles), parse_drawing(smiles))


def _drawing_of(name: str, entry: Entry) -> str:
    """The stereoisomer that the name means; with no stereochemistry where that is unsure."""
    key, isomers = spelling_key(name), [one for one in isomers_of(entry) if all(one)]
    if exact := [smiles for other, smiles in isomers if spelling_key(other) == key]:
        return exact[0]
    if key != stem(name) and key not in map(spelling_key, entry.synonyms):
        return without_configuration(entry.smiles)
    # "Neomenthol" is either enantiomer of one diastereomer.
    alike = [smiles for other, smiles in isomers if stem(other) == key]
    if 0 < len(alike) < len(isomers) and set(alike) <= {alike[0], mirrored(alike[0])}:
        return alike[0]
    return entry.smiles


def _best_matches(name: str, libraries: Sequence[Library]) -> list[tuple[Entry, Library]]:
    """Those of the first way of matching that finds any, the best-known first."""
    pattern = loose_pattern(name)

    @cache
    def roughly(library: Library, column: str) -> list[tuple[int, int, str]]:
        found = library.matching(pattern, column) if pattern else ()
        return [hit for hit in found if len(hit[2]) < 2 * len(name) + _LONGEST_PREFIX]

    for key_of, columns in _WAYS_OF_MATCHING:
        key = key_of(name)
        found = [
            (library.entry(shard, row), library)
            for library in libraries
            for column in columns
            for shard, row, text in roughly(library, column)
            if key_of(text) == key
        ]
        if found:
            distinct = {entry.skeleton: (entry, library) for entry, library in found}
            return sorted(distinct.values(), key=lambda match: -match[0].records)
    return []
