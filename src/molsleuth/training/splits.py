"""Which molecules a run may fit on, which check it, and which it must never see."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from rdkit import Chem

from molsleuth.chem.structure import skeleton_of
from molsleuth.errors import InputError
from molsleuth.evaluation.cases import Case, nothing_left, reasons_in, usable
from molsleuth.evaluation.labelled import Row, rows_of, text_of
from molsleuth.training.recipe import BaseRecipe

Say = Callable[[str], None]
Split = Literal["train", "valid", "test"]
T = TypeVar("T")


@dataclass(frozen=True)
class HeldOut:
    """The one rule for all that is fitted, be a structure known or generated.

    A skeleton is for testing if it is listed or its CRC-32 ends in 0 or 1, and for validation if
    that ends in 2.
    """

    listed: frozenset[str] = frozenset()

    @classmethod
    def read(cls, path: Path) -> "HeldOut":
        """The file has skeletons, alone or as the start of InChIKeys."""
        text = text_of(path) if path.stat().st_size else ""
        if not (found := re.findall(r"\b[A-Z]{14}\b", text)) and text:
            raise InputError(f"{path.name} names no molecule to hold out; list their InChIKeys")
        return cls(frozenset(found))

    def split(self, skeleton: str) -> Split:
        digit = zlib.crc32(skeleton.encode()) % 10
        if digit < 2 or skeleton in self.listed:
            return "test"
        return "valid" if digit == 2 else "train"

    def split_of(self, mol: Chem.Mol) -> Split:
        """For a generated structure. One that has no InChI cannot be cleared, and so is "test"."""
        try:
            return self.split(skeleton_of(mol))
        except InputError:
            return "test"


class Splits:
    """Every example of every network passes through `read` or `allows`."""

    def __init__(self, recipe: BaseRecipe, folder: Path) -> None:
        self.folder = folder
        self.held_out = HeldOut.read(folder / recipe.held_out) if recipe.held_out else None
        self.unseen: set[str] = set()
        """The skeletons that any row read so far keeps out of training."""
        self.skipped: Counter[str] = Counter()
        """How many rows were left out, by reason."""

    def _split(self, skeleton: str) -> Split:
        return self.held_out.split(skeleton) if self.held_out else "train"

    def allows(self, skeleton: str) -> bool:
        """Whether a spectrum of this molecule may be fitted on, be it measured or computed."""
        return skeleton not in self.unseen and self._split(skeleton) == "train"

    def rows(self, paths: Iterable[Path]) -> Iterator[Row]:
        return (row for path in paths for row in rows_of(self.folder / path, self.skipped))

    def read(
        self, paths: Iterable[Path], example_of: Callable[[Case], T], choose_valid: bool = True
    ) -> tuple[list[T], list[T]]:
        """Examples to train on and to check with.

        With `choose_valid`, a seventh of the molecules whose rows state no split are for checking.
        """

        def placed(case: Case) -> tuple[str, str, T]:
            drawn = choose_valid and zlib.crc32(case.skeleton.encode()) % 7 == 0
            split = case.row.get("split") or ("valid" if drawn else "train")
            if split != "train":
                self.unseen.add(case.skeleton)
            if self._split(case.skeleton) == "test":
                raise InputError("held out")
            if split not in ("train", "valid"):
                raise InputError(f"the split is {split!r}, not train or valid")
            return split, case.skeleton, example_of(case)

        training, valid = [], []
        # Only when all rows are read is it known which molecules are kept out.
        for split, skeleton, example in list(usable(self.rows(paths), placed, self.skipped)):
            if split == "valid":
                valid.append(example)
            elif self.allows(skeleton):
                training.append(example)
            else:
                self.skipped["the molecule is kept for validation or testing"] += 1
        return training, valid

    def announce(self, training: int, validation: int, say: Say) -> None:
        """Say what there is to train on; refuse if it is nothing."""
        if not training or not validation:
            raise nothing_left(
                f"{training} rows are left to train on and {validation} to check with, and both "
                "are needed; give more molecules, or a column split with train and valid",
                self.skipped,
            )
        say(f"{training:,} rows to train on, {validation:,} to check with")
        for line in reasons_in(self.skipped):
            say(line)
