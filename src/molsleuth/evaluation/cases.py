"""Labelled rows turned into examples or outcomes, with an account of those that cannot be."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from rdkit import Chem

from molsleuth.chem.structure import parse_smiles, skeleton_of
from molsleuth.errors import InputError
from molsleuth.evaluation.labelled import Row, rows_of, split_named
from molsleuth.parallel import parallel_map

T = TypeVar("T")
_REASONS_SHOWN = 10


class Case(NamedTuple):
    row: Row
    mol: Chem.Mol
    skeleton: str


def case_of(row: Row) -> Case:
    if not row.get("smiles"):
        raise InputError("no structure; give each row its smiles")
    mol, stated = parse_smiles(row["smiles"]), str(row.get("skeleton"))
    # To a chemist, a column of this name may as well hold "oleanane".
    return Case(row, mol, stated if re.fullmatch("[A-Z]{14}", stated) else skeleton_of(mol))


def usable(
    rows: Iterable[Row], use: Callable[[Case], T], skipped: Counter[str], threads: bool = False
) -> Iterator[T]:
    """What `use` makes of each row. One that raises an InputError is counted under that reason."""

    def attempt(row: Row) -> T | InputError:
        try:
            return use(case_of(row))
        except InputError as error:
            return error

    for made in parallel_map(attempt, rows) if threads else map(attempt, rows):
        if isinstance(made, InputError):
            skipped[str(made)] += 1
        else:
            yield made


def reasons_in(skipped: Counter[str]) -> list[str]:
    """The commonest reasons, each with its count."""
    counts = (+skipped).most_common()
    if rest := sum(count for _, count in counts[_REASONS_SHOWN:]):
        counts[_REASONS_SHOWN:] = [("other reasons", rest)]
    return [f"{count:,} left out: {reason}" for reason, count in counts]


def nothing_left(message: str, skipped: Counter[str]) -> InputError:
    reasons = reasons_in(skipped)[:3]
    return InputError(f"{message} ({'; '.join(reasons)})" if reasons else message)


def tried(
    table: Path, split: str | None, use: Callable[[Case], T], wanted: str
) -> tuple[list[T], dict[str, Any]]:
    """What `use` makes of a table's rows, and a line of figures on those that were left out."""
    skipped: Counter[str] = Counter()
    split = split_named(split)
    rows = (row for row in rows_of(table, skipped) if not split or row.get("split") == split)
    if not (made := list(usable(rows, use, skipped, threads=True))):
        where = f" in the split {split!r}" if split else ""
        raise nothing_left(f"{table.name} has no {wanted}{where}", skipped)
    return made, {"set": "left out", "rows": skipped.total(), "reasons": reasons_in(skipped)}
