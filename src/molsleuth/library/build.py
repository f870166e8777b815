"""Make a library from files of structures."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import joblib
import pyarrow as pa

from molsleuth.chem.structure import parse_structure, require_organic
from molsleuth.errors import InputError
from molsleuth.library.entries import Structure, merge, standardise
from molsleuth.library.sources import read_source
from molsleuth.library.store import SCHEMA, write_library
from molsleuth.progress import CORES, report

_CHUNK = 2000


@dataclass(frozen=True)
class Built:
    path: Path
    molecules: int
    rows: int
    skipped: tuple[tuple[str, str], ...]
    """The place of each row that could not be used, and the reason."""


def build_library(sources: Sequence[str | Path], output: str | Path) -> Built:
    """Merge the sources' organic single molecules into one entry a skeleton."""
    output = Path(output)
    if output.is_dir() or any(output.resolve() == Path(source).resolve() for source in sources):
        raise InputError(f"{output} is a folder or a source; name a new file, such as mine.lib")
    rows = [row for source in sources for row in read_source(Path(source))]
    chunks = [[row.structure for row in rows[i : i + _CHUNK]] for i in range(0, len(rows), _CHUNK)]
    workers = joblib.Parallel(max(1, min(CORES, len(chunks))), return_as="generator")
    outcomes: list[Structure | str] = []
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
    entries = [vars(merge(group)) for group in groups.values()]
    write_library(pa.Table.from_pylist(entries, SCHEMA), output)
    return Built(output, len(entries), len(rows), tuple(skipped))


def _standardise_all(structures: list[str]) -> list[Structure | str]:
    outcomes: list[Structure | str] = []
    for text in structures:
        try:
            outcomes.append(standardise(require_organic(parse_structure(text))))
        except InputError as error:
            outcomes.append(str(error))
    return outcomes
