"""The measured spectra that libraries hold, and when they overrule a prediction."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
from rdkit import Chem

from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import Graphs, mol_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.evidence import Evidence
from molsleuth.library.index import Index
from molsleuth.library.store import Library, measured_in
from molsleuth.propose.places import Place, Rows
from molsleuth.score.measured import Measured
from molsleuth.score.peaks import peak_lists
from molsleuth.score.scorer import Predicted, Scorer


def stored_spectra(indexes: Sequence[Index], place: Place) -> list[str]:
    library = indexes[place.library].library
    if not library.measured[place.shard]:
        return []
    return library.column(place.shard, "spectra")[place.row].as_py()


def references_of(indexes: Sequence[Index], formula: Formula, skeletons: Sequence[str]) -> Measured:
    """What any of the libraries has measured of these isomers."""
    found: dict[int, list[Evidence]] = {}
    for i, library in enumerate(index.library for index in indexes):
        for shard in library.with_formula(formula, exact=True) if any(library.measured) else ():
            rows = _measured_rows(library, shard)
            stored = (
                stored_spectra(indexes, Place(i, shard, rows[one])) if one in rows else ()
                for one in skeletons
            )
            for number, samples in measured_in(stored).items():
                found.setdefault(number, []).extend(samples)
    return found


def spectra_of(scorer: Scorer, graphs: Graphs, measured: Measured) -> Predicted:
    """The sample may be a diastereomer of the one measured, and then fit the prediction better."""
    twice = np.array([k for k in measured if _has_diastereomers(mol_of(graphs, k))], np.int64)
    if not len(twice):
        return scorer.predict(graphs, measured)
    both = scorer.predict(graphs.take(np.append(np.arange(graphs.size), twice)), measured)
    return both.take(scorer.best_versions(both, twice))


def preferring_measured(
    scorer: Scorer, indexes: Sequence[Index], allowed: Sequence[Rows], places: list[Place]
) -> list[Place]:
    """A molecule that several libraries have is taken from one that has measured its spectra.

    The sample may be a diastereomer of the one measured; where it can be, the prediction stays too.
    """
    shards = [
        (i, shard, rows)
        for i, own in enumerate(allowed)
        for shard, rows in own.items()
        if indexes[i].library.measured[shard]
    ]
    if len(indexes) == 1 or not shards:
        return places

    def is_of_use(place: Place) -> bool:
        samples = measured_in([stored_spectra(indexes, place)])[0]
        return any((scorer.ir and one.ir) or (scorer.nmr and peak_lists(one)) for one in samples)

    kept = set()
    for place in places:
        column = partial(indexes[place.library].library.column, place.shard)
        skeleton = column("skeleton")[place.row].as_py()
        twins = [
            Place(i, shard, row)
            for i, shard, rows in shards
            if (row := _measured_rows(indexes[i].library, shard).get(skeleton)) is not None
            and (rows is None or row in rows)
            and is_of_use(Place(i, shard, row))
        ]
        if not twins or _has_diastereomers(parse_smiles(column("smiles")[place.row].as_py())):
            kept.add(place)
        kept.update(twins)
    return sorted(kept)


@lru_cache(maxsize=1024)
def _measured_rows(library: Library, shard: int) -> dict[str, int]:
    skeletons, spectra = library.column(shard, "skeleton"), library.column(shard, "spectra")
    return {skeletons[row].as_py(): row for row, own in enumerate(spectra) if len(own)}


def _has_diastereomers(mol: Chem.Mol) -> bool:
    elements = Chem.FindPotentialStereo(mol)
    return len(elements) > 1 or any(e.type == Chem.StereoType.Bond_Double for e in elements)
