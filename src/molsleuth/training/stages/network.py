"""A stage that trains a network, as `molsleuth train` does."""

from pathlib import Path

from molsleuth.errors import InputError
from molsleuth.training.recipe import BaseRecipe, load_recipe
from molsleuth.training.run import train
from molsleuth.training.stages.job import Job


def load(path: Path, start_from: str | None, held_out: Path) -> BaseRecipe:
    """The recipe, bound to the run's held-out list and starting from no bundled model."""
    recipe = load_recipe(path)
    changes: dict[str, object] = {"held_out": held_out}
    if recipe.model == "spectre":
        changes["keep_fingerprint"] = False
    if start_from and recipe.start_from != "scratch":
        changes["start_from"] = Path(start_from)
    elif recipe.start_from in ("bundled", "bundled shifts"):
        raise InputError(
            f'{path.name} would start from a bundled model; set start_from = "scratch"'
        )
    if recipe.held_out not in (None, held_out):
        raise InputError(f"{path.name} has a held-out list of its own; add that to {held_out}")
    if recipe.devices * recipe.nodes > 1:
        raise InputError(f"{path.name} asks for several devices; run it with molsleuth train")
    return recipe.model_copy(update=changes)


def make(recipe: BaseRecipe, job: Job) -> None:
    if recipe.predictor == "bundled":
        recipe = recipe.model_copy(update={"predictor": job.models})
    train(recipe, job.data, job.folder, job.say)
