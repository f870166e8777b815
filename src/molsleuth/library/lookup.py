"""The structure that a user means by a SMILES, a molfile, a name or a CAS number."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

from molsleuth.chem.formula import Formula
from molsleuth.chem.structure import parse_structure, require_organic
from molsleuth.errors import InputError
from molsleuth.library.entries import combine, entry_of
from molsleuth.library.sources import read_source
from molsleuth.library.store import Entry, Library

Named = tuple[Entry, str | None]
"""An entry, and the name of the library that has it."""


def look_up(given: str | Path, libraries: Sequence[Library]) -> list[Named]:
    """One structure; or all those of a file."""
    if isinstance(given, Path):
        return [_as_drawn(row.structure, row.name, libraries) for row in read_source(given)]
    try:
        parse_structure(given)
    except InputError:
        if "\n" in given.strip():
            raise
        return [_by_name(given.strip(), libraries)]
    return [_as_drawn(given, None, libraries)]


def _as_drawn(text: str, name: str | None, libraries: Sequence[Library]) -> Named:
    """It keeps the user's atom order and tautomer, and takes its names from a library."""
    entry = entry_of(require_organic(parse_structure(text)))
    smiles = entry.smiles if "\n" in text.strip() else text.strip()
    if found := [(own, library.name) for library in libraries if (own := _own(library, entry))]:
        return replace(reduce(combine, (own for own, _ in found)), smiles=smiles), found[0][1]
    return replace(entry, smiles=smiles, name=name or None), None


def completed(entry: Entry, source: Library, libraries: Iterable[Library]) -> Entry:
    """An entry of `source`, with the names, organisms and references that the others add."""
    others = (_own(library, entry) for library in libraries if library is not source)
    return reduce(combine, filter(None, others), entry)


def _own(library: Library, like: Entry) -> Entry | None:
    for shard, rows in library.with_formula(Formula.parse(like.formula), exact=True).items():
        for row in rows:
            if library.column(shard, "skeleton")[row].as_py() == like.skeleton:
                return library.entry(shard, row)
    return None


def _by_name(name: str, libraries: Sequence[Library]) -> Named:
    for columns in (("name",), ("cas", "ids", "stereoisomers", "synonyms")):
        found = {e.skeleton: (e, lib) for lib in libraries for e in lib.named(name, columns)}
        ranked = sorted(found.values(), key=lambda named: -named[0].records)
        # A name that obscure entries share with a well-known one means the well-known one.
        if len(ranked) == 1 or (ranked and ranked[0][0].records > ranked[1][0].records + 1):
            return completed(*ranked[0], libraries), ranked[0][1].name
        if ranked:
            options = " or ".join(entry.smiles for entry, _ in ranked[:2])
            raise InputError(
                f"{name!r} names {len(ranked)} structures, such as {options}; give a SMILES"
            )
    raise InputError(
        f"{name[:60]!r} is neither a valid SMILES nor a name in the libraries; check it"
    )
