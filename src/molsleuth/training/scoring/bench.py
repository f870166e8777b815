"""What every part of the fit works with: the libraries, the weights so far, and the queries."""

import hashlib
import json
import pickle
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any, Literal, TypeVar

from molsleuth.evidence import Evidence
from molsleuth.files import cache_folder, replacing
from molsleuth.library.installed import open_indexed
from molsleuth.models.folder import Models
from molsleuth.parallel import parallel_map
from molsleuth.progress import report
from molsleuth.score.scorer import Scorer
from molsleuth.training.scoring.cases import Query, cases_of, queries_of
from molsleuth.training.scoring.recipe import Draw, Recipe
from molsleuth.training.splits import HeldOut

T = TypeVar("T")
LibraryName = Literal["full", "novel", "pool", "bundled"]


def cached_at(name: str, *depends_on: Any) -> Path:
    text = json.dumps([version("molsleuth"), *depends_on], sort_keys=True)
    return cache_folder() / "scoring" / f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:24]}"


@dataclass(frozen=True)
class Bench:
    recipe: Recipe
    held_out: HeldOut
    models: Models
    libraries: dict[LibraryName, Path]
    inputs: dict[str, Any]
    """The digests of the data and the networks."""

    def scorer(self, evidence: Evidence, library: LibraryName) -> Scorer:
        return Scorer(evidence, self.models, open_indexed(self.libraries[library]))

    def each(self, work: Callable[["Bench", Query], list[T]], draws: Sequence[Draw]) -> list[T]:
        """All that `work` makes of the draws' queries. It is kept, for a run that is stopped."""
        paths = [
            cached_at(work.__name__, self.inputs, self.models.weights, draw.model_dump())
            for draw in draws
        ]
        to_do = {
            path: queries_of(draw, cases_of(draw, self.recipe, self.held_out), self.models)
            for draw, path in zip(draws, paths, strict=True)
            if not path.exists()
        }
        every, done = [query for queries in to_do.values() for query in queries], 0
        with closing(
            parallel_map(partial(work, self), every, "either", count=len(every))
        ) as results:
            for path, queries in to_do.items():
                own: list[T] = []
                for result in islice(results, len(queries)):
                    own += result
                    report(f"Fitting on {work.__name__}", done := done + 1, len(every))
                with replacing(path) as file:
                    pickle.dump(own, file)
        return [one for path in paths for one in pickle.loads(path.read_bytes())]
