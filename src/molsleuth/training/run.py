"""One training run, from recipe to model file."""

import hashlib
import logging
import sys
import warnings
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import lightning
import torch
from lightning.pytorch.callbacks import EarlyStopping, LambdaCallback, ModelCheckpoint
from lightning.pytorch.utilities import rank_zero_only

from molsleuth.training.recipe import KINDS, BaseRecipe
from molsleuth.training.splits import Say
from molsleuth.training.task import Task

_WATCHED = "watched"


@dataclass(frozen=True)
class Outcome:
    model: Path
    before: dict[str, float]
    after: dict[str, float]
    """Figures on the validation molecules, which the weights were not fitted on."""


def train(recipe: BaseRecipe, folder: Path, output: Path, say: Say) -> Outcome:
    """Train into the folder `output`, going on from where the same run stopped, if it did."""
    say = begin(recipe, say)
    prepare = import_module(f"molsleuth.training.{KINDS[recipe.model]}.task").prepare
    task = prepare(recipe, folder, say)
    return fit(task, output, say) or sys.exit()


def begin(recipe: BaseRecipe, say: Say) -> Say:
    """Seed the weights, and let only the first of several devices speak."""
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    torch.manual_seed(recipe.seed)
    return rank_zero_only(say)


def fit(task: Task, output: Path, say: Say) -> Outcome | None:
    """Each further device runs a copy of this program, and there the outcome is None."""
    recipe = task.common

    def report(trainer: lightning.Trainer, _: object) -> None:
        figures = task.validate()
        watched = next(iter(figures.values()))
        task.log(_WATCHED, -watched if task.higher_is_better else watched)
        line = "  ".join(f"{name} {value:.4f}" for name, value in figures.items())
        say(f"epoch {trainer.current_epoch + 1} of {recipe.epochs}  {line}")

    # A checkpoint is named for its recipe and data, so that no other run is ever resumed.
    identity = hashlib.sha256(recipe.model_dump_json().encode())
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
    if stopping:
        task.load_state_dict(torch.load(best.best_model_path, weights_only=True)["state_dict"])
    after = task.cpu().validate()
    return Outcome(task.save(output), before, after)
