"""What a stage is given, and the reading of structures that several stages share."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import PositiveInt

from molsleuth.chem.structure import MAX_HEAVY_ATOMS, require_organic
from molsleuth.errors import InputError
from molsleuth.evaluation.cases import Case, usable
from molsleuth.evidence import Frozen
from molsleuth.library.installed import BUNDLED_LIBRARY
from molsleuth.training.splits import HeldOut, Say, Split


class Job(NamedTuple):
    data: Path
    held_out: HeldOut
    models: Path
    """The folder of the earlier stages' models."""
    folder: Path
    """The stage's own. What it leaves there is kept until its recipe or an input changes."""
    say: Say
    inputs: dict[str, Any]
    """The digests of its data, its held-out list and its models."""
    library: Path = BUNDLED_LIBRARY
    """The one that is to be shipped."""


class Source(Frozen):
    """A Parquet table with the column `smiles`."""

    table: Path
    source: str | None = None
    """Only the rows that have this in the column `source`."""
    most: PositiveInt | None = None
    """How many of its molecules are taken, at random."""
    heavy_atoms: tuple[PositiveInt, PositiveInt] = (1, MAX_HEAVY_ATOMS)


S = TypeVar("S", bound=Source)


def read_table(path: Path, columns: Sequence[str], optional: Sequence[str] = ()) -> pa.Table:
    try:
        present = [name for name in optional if name in pq.read_schema(path).names]
        return pq.read_table(path, columns=[*columns, *present])
    except pa.ArrowException:
        raise InputError(f"{path.name} is no Parquet table of {', '.join(columns)}") from None


def molecules_in(
    sources: Sequence[S], held_out: HeldOut, split: Split = "train"
) -> Iterator[tuple[S, Case]]:
    """The organic molecules of a split: each skeleton once, as its first row draws it."""
    seen: set[str] = set()

    def is_wanted(skeleton: str) -> bool:
        return skeleton not in seen and held_out.split(skeleton) == split

    for source in sources:
        table = read_table(source.table, ["smiles"], ["skeleton", "source"])
        firsts: dict[str, dict] = {}
        for row in table.to_pylist():
            if source.source in (None, row.get("source")):
                firsts.setdefault(row.get("skeleton") or row["smiles"], row)
        # Where a row states its skeleton, it need not be parsed to be passed over.
        rows = [r for r in firsts.values() if not r.get("skeleton") or is_wanted(r["skeleton"])]
        random.Random(0).shuffle(rows)
        (fewest, most), before = source.heavy_atoms, len(seen)
        for case in usable(rows, _organic, Counter()):
            if is_wanted(case.skeleton) and fewest <= case.mol.GetNumAtoms() <= most:
                seen.add(case.skeleton)
                yield source, case
            if len(seen) - before == source.most:
                break
    if not seen:
        tables = ", ".join(dict.fromkeys(source.table.name for source in sources))
        raise InputError(f"no molecule of {tables} suits the recipe and is in the split {split}")


def _organic(case: Case) -> Case:
    require_organic(case.mol)
    return case
