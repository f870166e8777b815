"""One training run, from recipe to model file."""

import hashlib
import logging
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import lightning
from lightning.pytorch.callbacks import LambdaCallback, ModelCheckpoint

from molsleuth.models.network import BUNDLED
from molsleuth.training.batches import Batches
from molsleuth.training.examples import load_examples
from molsleuth.training.export import export, load_weights
from molsleuth.training.recipe import Recipe
from molsleuth.training.tasks import IrTask, ShiftTask


@dataclass(frozen=True)
class Outcome:
    model: Path
    before: dict[str, float]
    after: dict[str, float]
    """Errors on the validation molecules, which the weights were not fitted on."""


def train(recipe: Recipe, folder: Path, output: Path, say: Callable[[str], None]) -> Outcome:
    """Train into the folder `output`, going on from where the same run stopped, if it did."""
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    training, validation, skipped = load_examples(recipe, folder)
    say(f"{training.graphs.size:,} rows to train on, {validation.graphs.size:,} to check with")
    for reason, count in skipped.items():
        say(f"{count:,} rows left out: {reason}")
    lightning.seed_everything(recipe.seed, verbose=False)
    batches = Batches(training, recipe.atoms_per_batch, recipe.seed)
    valid = Batches(validation, recipe.atoms_per_batch)
    task = (ShiftTask if recipe.model == "shifts" else IrTask)(recipe, batches)
    if isinstance(recipe.start_from, Path):
        load_weights(task.network, folder / recipe.start_from)
    elif recipe.start_from != "scratch":
        kind = recipe.model if recipe.start_from == "bundled" else "shifts"
        load_weights(task.network, BUNDLED / f"{kind}.onnx")

    def report(trainer: lightning.Trainer, _: object) -> None:
        errors = "  ".join(
            f"{name} {value:.4f}" for name, value in trainer.callback_metrics.items()
        )
        say(f"epoch {trainer.current_epoch + 1} of {recipe.epochs}  {errors}")

    # A checkpoint is named for its recipe and data, so that no other run is ever resumed.
    identity = hashlib.sha256(recipe.model_dump_json().encode())
    for array in (*training.graphs, training.targets):
        identity.update(array.tobytes())
    checkpoint = output / f"{recipe.model}-{identity.hexdigest()[:12]}.ckpt"
    trainer = lightning.Trainer(
        accelerator=recipe.accelerator,
        devices=1,
        precision=recipe.precision,
        max_epochs=recipe.epochs,
        reload_dataloaders_every_n_epochs=1,
        num_sanity_val_steps=0,
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        callbacks=[
            ModelCheckpoint(output, checkpoint.stem, enable_version_counter=False),
            LambdaCallback(on_train_epoch_end=report),
        ],
    )
    with warnings.catch_warnings(action="ignore"):
        before = trainer.validate(task, valid, verbose=False)[0]
        resume = checkpoint if checkpoint.exists() else None
        trainer.fit(task, val_dataloaders=valid, ckpt_path=resume, weights_only=True)
        after = trainer.validate(task, valid, verbose=False)[0]
    if isinstance(task, ShiftTask):
        task.fit_error_head(valid)
    export(task.network, recipe, output / f"{recipe.model}.onnx")
    return Outcome(output / f"{recipe.model}.onnx", dict(before), dict(after))
