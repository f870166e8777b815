"""The bundled library's NMR spectra in coarse form, which spare a first search the whole index."""

import numpy as np

from molsleuth.evidence import Frozen
from molsleuth.library.coarse import FILE, packed
from molsleuth.library.index import Index, predicted_kind
from molsleuth.library.store import Library
from molsleuth.models.predictors import load_predictors
from molsleuth.models.sites import Sites
from molsleuth.techniques.nmr.match import NmrMatch
from molsleuth.training.stages.job import Job


class Recipe(Frozen):
    """There is nothing to choose."""


def make(recipe: Recipe, job: Job) -> None:
    index, kind = Index(Library(job.library)), predicted_kind(NmrMatch, load_predictors(job.models))
    shards = [shard for shard, measured in enumerate(index.library.measured) if not measured]
    index.require(kind, shards)
    arrays: dict = {}
    for shard in shards:
        arrays |= packed(index.name(kind, shard), Sites(*index.arrays(kind, shard)))
    np.savez_compressed(job.folder / FILE, **arrays)
