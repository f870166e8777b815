"""The structures whose peak lists are simulated to train SPECTRE."""

import random
import re
from pathlib import Path

from pydantic import NonNegativeInt

from molsleuth.evidence import Frozen
from molsleuth.training.recipe import Share
from molsleuth.training.stages.job import Job, Source, molecules_in

_LIPID_CHAIN = re.compile(r"C{9}|(C[/\\]C=C[/\\]){3}")


class Sampled(Source):
    share: Share = 1
    share_of_lipids: Share = 1
    """Databases enumerate large ones by the ten thousand, and NMR hardly tells them apart."""


class Recipe(Frozen):
    sources: list[Sampled]
    small_molecules: Path
    small_count: NonNegativeInt
    """Small molecules are short lists, and so cheap to learn from."""


def make(recipe: Recipe, job: Job) -> None:
    rng, small = random.Random(0), recipe.small_molecules.read_text().splitlines()
    chosen = rng.sample(small, min(recipe.small_count, len(small)))
    for source, (row, mol, _) in molecules_in(recipe.sources, job.held_out):
        is_lipid = mol.GetNumAtoms() > 30 and _LIPID_CHAIN.search(row["smiles"])
        if rng.random() < (source.share_of_lipids if is_lipid else source.share):
            chosen.append(row["smiles"])
    job.say(f"{len(chosen):,} structures")
    (job.folder / "spectre_structures.smi").write_text("\n".join(chosen))
