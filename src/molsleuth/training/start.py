"""The model that a run starts from, and the shape that it takes over."""

from pathlib import Path
from typing import TypeVar

from molsleuth.errors import InputError
from molsleuth.models.ir_tokens import HALVES
from molsleuth.models.network import BUNDLED, Network
from molsleuth.training.recipe import KINDS, BaseRecipe

R = TypeVar("R", bound=BaseRecipe)


def starting_networks(recipe: BaseRecipe, folder: Path) -> list[Network]:
    """None from scratch, and two for the IR transformer."""
    if recipe.start_from == "scratch":
        return []
    named = {"bundled": BUNDLED, "bundled shifts": BUNDLED / "shifts.onnx"}
    start = folder / recipe.start_from if isinstance(recipe.start_from, Path) else None
    start = start or named[str(recipe.start_from)]
    if recipe.model == "transformer":
        place = start.parent if start.stem.startswith("transformer_") and start.is_file() else start
        paths = [place / f"transformer_{half}.onnx" for half in HALVES]
    else:
        # The shift and IR predictors can start from each other's trunk.
        is_kin = start.is_file() and KINDS.get(start.stem) == KINDS[recipe.model]
        paths = [start if is_kin else start / f"{recipe.model}.onnx"]
    if not all(path.is_file() for path in paths):
        raise InputError(
            f"start_from: {start} is no {paths[0].name} and holds none; "
            'name the folder that training wrote, or "scratch"'
        )
    return list(map(Network, paths))


def shaped_as_start(recipe: R, folder: Path) -> R:
    """Weights mean nothing under other heads, another norm or another grid, though they load."""
    if not (networks := starting_networks(recipe, folder)):
        return recipe
    start, fields = networks[0], type(recipe).model_fields
    # The defaults are the shape of the bundled models.
    shape = {key: fields[key].default for key in recipe.SHAPE if start.path.parent == BUNDLED}
    shape |= {key: start.about[key] for key in start.about.keys() & recipe.SHAPE}
    shaped = recipe.model_validate(dict(recipe) | shape)
    for key in sorted(recipe.model_fields_set & shape.keys()):
        if getattr(recipe, key) != getattr(shaped, key):
            raise InputError(
                f"the model to start from has {key} = {shape[key]!r}; "
                f'leave {key} out of the recipe, or set start_from = "scratch"'
            )
    return shaped
