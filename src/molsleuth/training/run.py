"""One training run, from recipe to model file."""

import hashlib
import logging
import sys
import warnings
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TypeVar

import lightning
import torch
from lightning.pytorch.callbacks import EarlyStopping, LambdaCallback, ModelCheckpoint
from lightning.pytorch.utilities import rank_zero_only

from molsleuth.errors import InputError
from molsleuth.training.export import load_weights
from molsleuth.training.recipe import KINDS, BaseRecipe
from molsleuth.training.splits import Say
from molsleuth.training.start import shaped_as_start, starting_networks
from molsleuth.training.task import DIVERGED, Task

R = TypeVar("R", bound=BaseRecipe)
_WATCHED = "watched"


@dataclass(frozen=True)
class Outcome:
    model: Path
    before: dict[str, float]
    after: dict[str, float]
    """Figures on the validation molecules, which the weights were not fitted on."""
    improved: bool


def train(recipe: BaseRecipe, folder: Path, output: Path, say: Say) -> Outcome:
    """Train into the folder `output`, going on from where the same run stopped, if it did."""
    recipe, say = begin(recipe, folder, output, say)
    prepare = import_module(f"molsleuth.training.{KINDS[recipe.model]}.task").prepare
    task = prepare(recipe, folder, say)
    return fit(task, folder, output, say) or sys.exit()


def begin(recipe: R, folder: Path, output: Path, say: Say) -> tuple[R, Say]:
    """Find faults before the data is read, seed the weights, and let only one device speak."""
    if output.is_file():
        raise InputError(f"{output} is a file; name a folder to write to")
    gpus = torch.cuda.device_count() or int(torch.backends.mps.is_available())
    if recipe.accelerator == "gpu" and recipe.devices > gpus:
        raise InputError(f'PyTorch finds {gpus} GPUs; ask for no more, or accelerator = "cpu"')
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    torch.manual_seed(recipe.seed)
    return shaped_as_start(recipe, folder), rank_zero_only(say)


def fit(task: Task, folder: Path, output: Path, say: Say) -> Outcome | None:
    """Each further device runs a copy of this program, and there the outcome is None."""
    recipe, sign = task.common, -1 if task.higher_is_better else 1
    if start := starting_networks(recipe, folder):
        of_other_kind = start[0].path.stem in KINDS.keys() - {recipe.model}
        paths = (network.path for network in start)
        load_weights(task.network, *paths, part="trunk." if of_other_kind else "")

    def watched(figures: dict[str, float]) -> float:
        """Lower is better."""
        if not figures:
            raise InputError("no peak of the validation rows fits its structure; check the data")
        return sign * next(iter(figures.values()))

    def report(trainer: lightning.Trainer, _: object) -> None:
        figures = task.validate()
        task.log(_WATCHED, watched(figures))
        line = "  ".join(f"{name} {value:.4f}" for name, value in figures.items())
        say(f"epoch {trainer.current_epoch + 1} of {recipe.epochs}  {line}")

    # A checkpoint is named for its recipe, start and data, so that no other run is ever resumed.
    identity = hashlib.sha256(recipe.model_dump_json().encode())
    identity.update("".join(network.digest for network in start).encode())
    for array in task.contents():
        identity.update(array.tobytes())
    name = f"{recipe.model}-{identity.hexdigest()[:12]}"
    last = ModelCheckpoint(output, name, enable_version_counter=False)
    best = ModelCheckpoint(output, f"{name}-best", _WATCHED, enable_version_counter=False)
    stopping = [EarlyStopping(_WATCHED, patience=recipe.patience), best] if recipe.patience else []
    trainer = lightning.Trainer(
        accelerator=recipe.accelerator,
        devices=recipe.devices,
        num_nodes=recipe.nodes,
        strategy="ddp_find_unused_parameters_true" if recipe.devices * recipe.nodes > 1 else "auto",
        use_distributed_sampler=False,
        precision=recipe.precision,
        max_epochs=recipe.epochs,
        reload_dataloaders_every_n_epochs=1,
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        callbacks=[LambdaCallback(on_train_epoch_end=report), *stopping, last],
    )
    checkpoint = output / f"{name}.ckpt"
    before = task.validate()
    with warnings.catch_warnings(action="ignore"):
        trainer.fit(task, ckpt_path=checkpoint if checkpoint.exists() else None, weights_only=True)
    if not trainer.is_global_zero:
        return None
    if not all(weights.isfinite().all() for weights in task.parameters()):
        raise InputError(DIVERGED)
    if stopping:
        task.load_state_dict(torch.load(best.best_model_path, weights_only=True)["state_dict"])
    after = task.cpu().validate()
    return Outcome(task.save(output), before, after, watched(after) < watched(before))
