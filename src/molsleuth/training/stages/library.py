"""The bundled library: the catalog's organic single molecules, without metals.

It is searched and not fitted on, so it keeps the held-out molecules.
"""

from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq

from molsleuth.evidence import Frozen
from molsleuth.library.build import build_library
from molsleuth.training.stages.job import Job, read_table

_METAL = r"\[\d*(Al|Ga|In|Tl|Sn|Pb|Bi|Zn|Cd|Hg)"


class Recipe(Frozen):
    catalog: Path


def make(recipe: Recipe, job: Job) -> None:
    metallic = pc.match_substring_regex(read_table(recipe.catalog, ["smiles"])["smiles"], _METAL)
    source = job.folder / "catalog.parquet"
    pq.write_table(pq.read_table(recipe.catalog).filter(pc.invert(metallic)), source)
    built = build_library([source], job.folder / "bundled.lib")
    job.say(f"{built.molecules:,} molecules from {built.rows:,} rows")
