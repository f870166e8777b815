"""Check all of a library that came from elsewhere, before every search depends on it."""

from pathlib import Path

from molsleuth.chem.formula import Formula
from molsleuth.chem.structure import parse_smiles, require_organic
from molsleuth.errors import InputError
from molsleuth.library.spectra import as_stored
from molsleuth.library.store import Entry, Library, digests_of, measured_in
from molsleuth.parallel import parallel_map
from molsleuth.progress import report


def check_library(library: Library) -> None:
    count = len(library.shards)
    if not library.size or library.size != sum(map(library.shard_size, range(count))):
        raise _unsound(library.path, "its list of shards is wrong")
    # Reading a shard verifies the checksum of each of its pages.
    shards = map(library.rows, range(count))
    for shard, found in enumerate(parallel_map(_check_shard, shards, "either", count=count)):
        if isinstance(found, str):
            raise _unsound(library.path, found)
        # The digests name cached predictions, so wrong ones would fetch other molecules'.
        if found != (library.shards[shard], *library.measured[shard : shard + 1]):
            raise _unsound(library.path, "its contents do not match their digests")
        report(f"Checking {library.name}", shard + 1, count)


def _unsound(path: Path, reason: str) -> InputError:
    return InputError(f"{path} is damaged ({reason}); get a fresh copy, or build it again")


def _check_shard(rows: list[dict]) -> tuple[str, str] | str:
    """The shard's digests, or its first fault."""
    for row in rows:
        try:
            entry = Entry.from_row(row)
            require_organic(parse_smiles(entry.smiles))
            Formula.parse(entry.formula)
            for smiles in filter(None, entry.stereoisomer_smiles):
                parse_smiles(smiles)
            for sample in measured_in([entry.spectra]).get(0, ()):
                as_stored(sample)
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            return f"the entry {row.get('smiles')!r:.60}: {str(error).split('; ')[0]}"
    return digests_of(rows)
