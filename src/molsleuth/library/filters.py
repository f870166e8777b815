"""Narrow a search to the molecules of one organism or compound class."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from molsleuth.errors import InputError
from molsleuth.library.store import Library

_COLUMNS = {"organisms": "organism", "classes": "class"}


class Filters(NamedTuple):
    """Each matches whole words in any letter case, so a genus stands for all its species."""

    organism: str | None = None
    compound_class: str | None = None

    @property
    def given(self) -> dict[str, str]:
        """The text that is wanted in each column."""
        texts = (" ".join((text or "").split()) for text in self)
        return {column: text for column, text in zip(_COLUMNS, texts, strict=True) if text}

    def rows(self, library: Library, shard: int) -> np.ndarray:
        passed = np.arange(library.shard_size(shard))
        for column, text in self.given.items():
            passed = np.intersect1d(passed, _mentions(library, shard, column, text))
        return passed

    def check(self, libraries: Sequence[Library]) -> None:
        """Refuse a text that no entry has, which would otherwise pass for "no such molecule"."""
        for column, text in self.given.items():
            shards = ((each, shard) for each in libraries for shard in range(len(each.shards)))
            if not any(len(_mentions(each, shard, column, text)) for each, shard in shards):
                raise InputError(
                    f"no library entry has the {_COLUMNS[column]} {text[:60]!r}; check its "
                    f"spelling, or add a library with {column} (`molsleuth library add lotus`)"
                )

    @property
    def notes(self) -> tuple[str, ...]:
        wanted = " and ".join(f"the {_COLUMNS[key]} {text}" for key, text in self.given.items())
        return (f"Only molecules recorded with {wanted} were searched.",) if wanted else ()


@lru_cache(maxsize=8192)
def _mentions(library: Library, shard: int, column: str, text: str) -> np.ndarray:
    import pyarrow.compute as pc

    lists = library.column(shard, column)
    # Singular or plural; and a hybrid with or without its sign, as in Mentha × piperita.
    words = [word for word in text.split() if word not in ("x", "×")] or [text]
    literal = "(?: | [x×] | ×)".join(map(re.escape, words))
    literal = re.sub(r"(?i)(?<=[a-z]{3}[^aiosu])s$", "", literal)
    pattern = rf"(^|[^\pL\pN]){literal}s?($|[^\pL\pN])"
    hits = pc.match_substring_regex(lists.flatten(), pattern, ignore_case=True)
    return np.unique(np.array(pc.list_parent_indices(lists).filter(hits).to_pylist(), int))
