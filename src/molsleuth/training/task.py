"""What every kind of training shares: the step, the optimisers and the schedules."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import lightning
import numpy as np
import torch
from torch import Tensor, nn

from molsleuth.errors import InputError
from molsleuth.training.muon import SingleMuon
from molsleuth.training.recipe import BaseRecipe

DIVERGED = "the training diverged; lower the recipe's learning_rate"


class Task(lightning.LightningModule):
    """A subclass sets `network`, and says how to batch, score, measure and save."""

    network: Any
    hidden: tuple[str, ...] = ("up.weight", "down.weight")
    """The ends of the names of the matrices that Muon optimises."""
    higher_is_better = False
    """Of the first figure of `measure`, which early stopping watches."""

    def __init__(self, recipe: BaseRecipe) -> None:
        super().__init__()
        self.common = recipe
        self.automatic_optimization = False

    def plan(self, rng: np.random.Generator) -> Sequence[np.ndarray]:
        """The numbers of the examples in each batch of one epoch."""
        raise NotImplementedError

    def loss(self, chosen: np.ndarray, rng: np.random.Generator) -> Tensor:
        raise NotImplementedError

    def measure(self) -> dict[str, float]:
        """Figures on the validation examples."""
        raise NotImplementedError

    def contents(self) -> Iterable[np.ndarray]:
        """Arrays that differ when the training data does."""
        raise NotImplementedError

    def save(self, folder: Path) -> Path:
        raise NotImplementedError

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    def validate(self) -> dict[str, float]:
        self.eval()
        with torch.no_grad():
            figures = self.measure()
        self.train()
        return figures

    def train_dataloader(self) -> Any:
        trainer, seed = self.trainer, self.common.seed
        batches = self.plan(np.random.default_rng([seed, self.current_epoch]))
        # Every device must take as many steps as the others, or they wait for it for ever.
        self._steps = math.ceil(len(batches) / trainer.world_size)
        own = np.arange(self._steps) * trainer.world_size + trainer.global_rank
        self._rng = np.random.default_rng([seed, self.current_epoch, trainer.global_rank + 1])
        torch.manual_seed(int(self._rng.integers(2**62)))
        return _Batches(batches[k % len(batches)] for k in own.tolist())

    def training_step(self, chosen: np.ndarray, index: int) -> None:
        rate = self.common.learning_rate * self.rate(self.current_epoch * self._steps + index)
        if not (loss := self.loss(chosen, self._rng)).isfinite():
            raise InputError(DIVERGED)
        self.manual_backward(loss)
        nn.utils.clip_grad_norm_(self.parameters(), 5.0)
        optimizers = self.optimizers()
        for optimizer in optimizers if isinstance(optimizers, list) else [optimizers]:
            optimizer.param_groups[0]["lr"] = rate
            optimizer.step()
            optimizer.zero_grad()

    def rate(self, step: int) -> float:
        return schedule(self.common, step, step / (self._steps * self.common.epochs))

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        inner: list[Tensor] = []
        rest: list[Tensor] = []
        for name, weights in self.named_parameters():
            by_muon = self.common.optimizer == "muon" and name.endswith(self.hidden)
            (inner if by_muon else rest).append(weights)
        decay = self.common.weight_decay
        if not inner:
            return [torch.optim.AdamW(rest, weight_decay=decay, fused=True)]
        muon = SingleMuon if self.common.precision == "32-true" else torch.optim.Muon
        return [
            muon(inner, weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, weight_decay=decay / 5, betas=(0.9, 0.98), fused=True),
        ]


def schedule(recipe: BaseRecipe, step: int, done: float) -> float:
    """The share of the top learning rate at a step, when the share `done` of the run is over."""
    match recipe.schedule:
        case "linear":
            return min(0.02 + done / 0.02, 1.005 - done)
        case "noam":
            warmed = (step + 1) / recipe.warmup_steps
            return min(warmed, warmed**-0.5)
        case "one-cycle" if done < 0.3:
            return 0.04 + 0.96 * math.sin(math.pi / 2 * done / 0.3) ** 2
        case "one-cycle":
            return math.cos(math.pi / 2 * (done - 0.3) / 0.7) ** 2
    return 1.0


def shuffled(count: int, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The plainest plan: the numbers below `count`, in batches of about `size`."""
    return np.array_split(rng.permutation(count), math.ceil(count / size))


def by_length(
    examples: np.ndarray, lengths: np.ndarray, size: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Batches of examples of similar length, which need little padding, in random order."""
    order = np.argsort(lengths + rng.random(len(examples)))
    batches = np.array_split(examples[order], math.ceil(len(examples) / size))
    return [batches[k] for k in rng.permutation(len(batches))]


class _Batches:
    """Lightning would take a list for several loaders."""

    def __init__(self, batches: Iterable[np.ndarray]) -> None:
        self.batches = list(batches)

    def __iter__(self) -> Any:
        return iter(self.batches)

    def __len__(self) -> int:
        return len(self.batches)
