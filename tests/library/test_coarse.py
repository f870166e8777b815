import shutil
from pathlib import Path

import numpy as np
import pytest

import molsleuth
from molsleuth.library import index as indexing
from molsleuth.library import installed, store
from molsleuth.library.coarse import CoarseSpectra
from molsleuth.library.index import Index, predicted_kind
from molsleuth.library.installed import BUNDLED_LIBRARY
from molsleuth.library.store import Library
from molsleuth.models.folder import Models
from molsleuth.models.network import BUNDLED
from molsleuth.techniques.nmr.match import NmrMatch
from molsleuth.training.stages import screen
from molsleuth.training.stages.job import Job

SOURCE = Path(__file__).parents[1] / "compounds.smi"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A library of many shards, and a models folder with its screen."""
    folder = tmp_path_factory.mktemp("screen")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(store, "SHARD_SIZE", 8)
        library = molsleuth.build_library([SOURCE], folder / "many.lib").path
    shutil.copy(BUNDLED / "shifts.onnx", folder)
    screen.make(screen.Recipe(), Job(folder, None, folder, folder, print, {}, library))
    return {"library": library, "models": folder}


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MOLSLEUTH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("molsleuth.propose.library.SCREENED", 6)
    monkeypatch.setattr("molsleuth.workflows.identify.WEIGHED", 3)
    installed._index.cache_clear()
    yield tmp_path / "cache"
    installed._index.cache_clear()


def indexed_in(cache):
    return len(list(cache.glob("nmr*/[!.]*")))


def test_the_shipped_screen_is_that_of_the_shipped_library_and_model(spectra):
    index, models = Index(Library(BUNDLED_LIBRARY)), Models()
    kind, shipped = predicted_kind(NmrMatch, models.predictors), CoarseSpectra(BUNDLED)
    assert all(index.name(kind, shard) in shipped for shard in range(len(index.library.shards)))
    index.require(kind, [0])
    for query in (*spectra.values(), {"h1": [7.3, 2.3, 0.1]}):
        match = NmrMatch(molsleuth.Evidence.from_query(query), models)
        exact = match.screen(index.arrays(kind, 0), {})
        assert np.array_equal(match.screen(shipped[index.name(kind, 0)], {}), exact)


def test_a_search_indexes_nothing_and_answers_as_from_the_index(made, empty_cache, spectra):
    first = molsleuth.identify(spectra["menthol"], top=3, **made)
    assert (first.candidates[0].name, indexed_in(empty_cache)) == ("menthol", 0)
    installed._index.cache_clear()
    index = Index(Library(made["library"]))
    shards = range(len(index.library.shards))
    index.require(predicted_kind(NmrMatch, Models().predictors), shards)
    assert molsleuth.identify(spectra["menthol"], top=3, **made).to_json() == first.to_json()


def test_nothing_is_predicted_twice_and_a_shard_in_demand_is_cached(
    made, empty_cache, spectra, monkeypatch
):
    molsleuth.identify(spectra["menthol"], top=3, **made)
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "_compute", None)
        molsleuth.identify(spectra["menthol"], top=3, **made)
    for top in (30, 50):
        molsleuth.identify(spectra["menthol"], top=top, **made)
    assert indexed_in(empty_cache)


@pytest.mark.parametrize("other", ["model", "library"])
def test_a_screen_serves_no_other(other, made, empty_cache, spectra, tmp_path, monkeypatch):
    if other == "model":
        shutil.copy(BUNDLED / "draft" / "shifts.onnx", tmp_path)
        shutil.copy(made["models"] / "screen.npz", tmp_path)
        made = made | {"models": tmp_path}
    else:
        monkeypatch.setattr(store, "SHARD_SIZE", 9)
        made = made | {"library": molsleuth.build_library([SOURCE], tmp_path / "many.lib").path}
    molsleuth.identify(spectra["menthol"], top=3, **made)
    assert indexed_in(empty_cache) == len(Library(made["library"]).shards)
