"""Files of bare structures, whose spectra are predicted once and then kept in the cache."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from molsleuth.chem.graph import Graphs, graphs_of, starts_of
from molsleuth.chem.structure import parse_structure, require_organic, skeleton_of
from molsleuth.errors import InputError
from molsleuth.files import cache_folder, replacing
from molsleuth.library.sources import read_source
from molsleuth.parallel import batches, parallel_map
from molsleuth.training.splits import Splits

T = TypeVar("T")
_CHUNK = 4096


def allowed_structures(
    path: Path, splits: Splits, geometry: bool = False
) -> tuple[np.ndarray, Graphs]:
    """The skeletons and graphs of those that may be fitted on. Read the measured data first."""
    with path.open("rb") as file:
        name = f"structures {geometry} {hashlib.file_digest(file, 'sha256').hexdigest()}"
    texts = batches((row.structure for row in read_source(path)), _CHUNK)
    arrays = _cached([name.encode()], partial(_parsed, geometry), texts)
    if not arrays or not len(arrays[0]):
        raise InputError(f"{path.name} holds no organic structure; give one SMILES a line")
    skeletons, atoms, neighbours, orders, sizes = arrays
    allowed = np.flatnonzero(list(map(splits.allows, skeletons.tolist())))
    return skeletons[allowed], Graphs(atoms, neighbours, orders, starts_of(sizes)).take(allowed)


def predicted_for(
    graphs: Graphs, predict: Callable[[Graphs], list[np.ndarray]], predictor: str
) -> list[np.ndarray]:
    """`predict` gives arrays that join along their first axis, and `predictor` names it."""
    chunks = np.split(np.arange(graphs.size), range(_CHUNK, graphs.size, _CHUNK))
    key = [predictor.encode(), *(array.tobytes() for array in graphs)]
    return _cached(key, predict, map(graphs.take, chunks))


def _cached(
    key: list[bytes], work: Callable[[T], list[np.ndarray]], chunks: Iterable[T]
) -> list[np.ndarray]:
    path = cache_folder() / "training" / f"{hashlib.sha256(b''.join(key)).hexdigest()[:24]}.npz"
    if not path.exists():
        arrays = list(
            map(np.concatenate, zip(*parallel_map(work, chunks, "processes"), strict=True))
        )
        with replacing(path) as file:
            np.savez(file, *arrays)
    with np.load(path) as stored:
        return list(stored.values())


def _parsed(geometry: bool, texts: list[str]) -> list[np.ndarray]:
    skeletons, mols = [], []
    for text in texts:
        with suppress(InputError):
            mol = require_organic(parse_structure(text))
            skeletons.append(skeleton_of(mol))
            mols.append(mol)
    *arrays, starts = graphs_of(mols, geometry)
    return [np.array(skeletons, "U14"), *arrays, np.diff(starts)]
