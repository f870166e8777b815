"""Which molecules a run may fit on, which check it, and which it must never see."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from molsleuth.errors import InputError
from molsleuth.training.recipe import BaseRecipe

Say = Callable[[str], None]


class Splits:
    def __init__(self, recipe: BaseRecipe, folder: Path) -> None:
        listed = recipe.held_out
        self.barred = set((folder / listed).read_text().split()) if listed else None
        self.skipped: Counter[str] = Counter()
        """How many rows were left out, by reason."""

    def is_held_out(self, skeleton: str) -> bool:
        if self.barred is None:
            return False
        return skeleton in self.barred or zlib.crc32(skeleton.encode()) % 10 < 2

    def of(self, skeleton: str, stated: str | None) -> str:
        """Either "train" or "valid": as the row states, or else by its skeleton."""
        split = stated or ("train" if zlib.crc32(skeleton.encode()) % 7 else "valid")
        if split not in ("train", "valid") or self.is_held_out(skeleton):
            raise InputError("held out")
        return split

    @contextmanager
    def leaving_out(self) -> Iterator[None]:
        """Count a row that raises an InputError, and go on."""
        try:
            yield
        except InputError as error:
            self.skipped[re.sub("^'.*' is", "", str(error)).strip()] += 1

    def announce(self, training: int, validation: int, say: Say) -> None:
        """Say what there is to train on; refuse if it is nothing."""
        if not training or not validation:
            raise InputError(
                f"{training} rows are left to train on and {validation} to check with, and both "
                f"are needed (left out: {dict(self.skipped)}); give more molecules"
            )
        say(f"{training:,} rows to train on, {validation:,} to check with")
        for reason, count in (+self.skipped).items():
            say(f"{count:,} rows left out: {reason}")
