"""Files of bare structures, whose spectra are predicted once and then kept in the cache."""

import hashlib
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from molsleuth.chem.graph import Graphs, graphs_of, join
from molsleuth.chem.structure import parse_structure, require_organic, skeleton_of
from molsleuth.cluster import spread
from molsleuth.errors import InputError
from molsleuth.files import cache_folder, replacing
from molsleuth.library.sources import SourceRow, read_source

Predict = Callable[[Graphs], list[np.ndarray]]
"""Gives arrays that can be joined along their first axis. It travels to other processes."""
_CHUNK = 4096


def predicted_for(
    path: Path, predict: Predict, predictor: str
) -> tuple[np.ndarray, Graphs, list[np.ndarray]]:
    """The usable structures' skeletons, graphs and predictions. `predictor` names `predict`."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, partial(hashlib.sha256, predictor.encode()))
    cached = cache_folder() / "training" / f"{digest.hexdigest()[:24]}.npz"
    if not cached.exists():
        parts = list(spread(partial(_predict_chunk, predict), _chunks(path)))
        if not parts:
            raise InputError(f"{path.name} holds no structures")
        skeletons, graphs, arrays = zip(*parts, strict=True)
        joined = map(np.concatenate, zip(*arrays, strict=True))
        with replacing(cached) as out:
            np.savez(out, np.concatenate(skeletons), *join(graphs), *joined)
    with np.load(cached) as stored:
        keys, *rest = stored.values()
    return keys, Graphs(*rest[:4]), rest[4:]


def _chunks(path: Path) -> Iterator[list[SourceRow]]:
    rows = read_source(path)
    while chunk := list(islice(rows, _CHUNK)):
        yield chunk


def _predict_chunk(
    predict: Predict, rows: list[SourceRow]
) -> tuple[np.ndarray, Graphs, list[np.ndarray]]:
    skeletons, mols = [], []
    for row in rows:
        try:
            mol = require_organic(parse_structure(row.structure))
            skeletons.append(row.name if re.fullmatch("[A-Z]{14}", row.name) else skeleton_of(mol))
        except InputError:
            continue
        mols.append(mol)
    graphs = graphs_of(mols)
    return np.array(skeletons, "U14"), graphs, predict(graphs)
