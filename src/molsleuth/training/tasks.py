"""What each network is trained to do, as Lightning modules."""

from typing import Any

import lightning
import numpy as np
import torch
from torch import Tensor

from molsleuth.models.ir_grid import BINS
from molsleuth.training.batches import Batch, Batches
from molsleuth.training.networks import IrNetwork, ShiftNetwork
from molsleuth.training.recipe import Recipe
from molsleuth.training.shift_targets import PROTON_WEIGHT, place_targets


class Task(lightning.LightningModule):
    """The optimisers and schedule that both networks share."""

    network: Any

    def __init__(self, recipe: Recipe, batches: Batches) -> None:
        super().__init__()
        self.recipe, self.batches = recipe, batches
        self.automatic_optimization = False
        kind = ShiftNetwork if recipe.model == "shifts" else IrNetwork
        self.network = kind(recipe.width, recipe.layers, recipe.dropout)
        trunk = self.network.trunk.forward
        self.fast_trunk = torch.compile(trunk, dynamic=False) if recipe.compile else trunk

    def loss(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def errors(self, batch: Batch) -> dict[str, Tensor]:
        """Each measure of error, one value for every atom or spectrum."""
        raise NotImplementedError

    def describe(self, inputs: dict[str, np.ndarray]) -> tuple[Tensor, list[Tensor]]:
        """Run the trunk; also return the inputs that are left for the head."""
        tensors = [torch.as_tensor(array, device=self.device) for array in inputs.values()]
        if not self.training:
            return self.network.trunk(*tensors[:3]), tensors[3:]
        used = len(tensors[0])
        padding = (0, 0, 0, self.recipe.atoms_per_batch - used)
        padded = [torch.nn.functional.pad(tensor, padding) for tensor in tensors[:3]]
        return self.fast_trunk(*padded)[:used], tensors[3:]

    def train_dataloader(self) -> Any:
        self.batches.epoch = self.current_epoch
        torch.manual_seed(self.recipe.seed * 100_003 + self.current_epoch)
        return self.batches

    def transfer_batch_to_device(self, batch: Batch, *_: Any) -> Batch:
        return batch

    def training_step(self, batch: Batch, index: int) -> None:
        recipe = self.recipe
        share = index * recipe.atoms_per_batch / len(self.batches.examples.graphs.atoms)
        done = (self.current_epoch + min(share, 1)) / recipe.epochs
        rate = recipe.learning_rate * min(0.02 + done / 0.02, 1.005 - done)
        self.manual_backward(self.loss(batch))
        torch.nn.utils.clip_grad_norm_(self.parameters(), 5.0)
        for optimizer in self.optimizers():  # type: ignore[union-attr]
            optimizer.param_groups[0]["lr"] = rate
            optimizer.step()
            optimizer.zero_grad()

    def validation_step(self, batch: Batch, _: int) -> None:
        for name, values in self.errors(batch).items():
            if len(values):
                self.log(name, values.mean(), batch_size=len(values))

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        """Muon for the hidden matrices and AdamW for the rest."""
        inner: list[Tensor] = []
        rest: list[Tensor] = []
        for name, weights in self.named_parameters():
            is_inner = name.endswith(("up.weight", "down.weight", "groups.weight"))
            (inner if is_inner else rest).append(weights)
        decay = self.recipe.weight_decay
        return [
            torch.optim.Muon(inner, weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, weight_decay=decay / 5, betas=(0.9, 0.98), fused=True),
        ]


class ShiftTask(Task):
    def on_train_epoch_start(self) -> None:
        # Dropout leaves shifts stretched by about 1% once it is off, so the run ends without it.
        if self.current_epoch >= 0.8 * self.recipe.epochs:
            for layer in self.network.trunk.layers:
                layer.dropout = 0.0

    def compare(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The trunk's state, the network's output, and the targets on their atoms."""
        state, rest = self.describe(batch.molecules.shift_inputs())
        output = self.network.read_out(state, *rest)
        graphs = batch.molecules.graphs
        placed = place_targets(
            output.detach().cpu().numpy(),
            graphs.atoms,
            graphs.neighbours,
            *batch.molecules.symmetry,
            graphs.starts,
            batch.targets,
            batch.target_starts,
        )
        return state, output, torch.as_tensor(placed, device=self.device)

    def loss(self, batch: Batch) -> Tensor:
        _, output, placed = self.compare(batch)
        known = placed.isfinite()
        misses = (output[:, :3] - placed.nan_to_num()).abs()
        # The logarithm keeps a published misassignment from pulling as hard as it is wrong.
        in_carbon_ppm = misses * misses.new_tensor([1, PROTON_WEIGHT, PROTON_WEIGHT])
        robust = 12 * torch.log1p(in_carbon_ppm / 12) * misses.new_tensor([1, 0.6, 0.6])
        expected = output[:, [3, 4, 4]]
        surprise = torch.log1p(misses.detach() / expected / 8) * 9 + expected.log()
        return ((robust + 0.05 * surprise) * known).sum() / self.recipe.atoms_per_batch

    def errors(self, batch: Batch) -> dict[str, Tensor]:
        _, output, placed = self.compare(batch)
        misses, known = (output[:, :3] - placed).abs(), placed.isfinite()
        return {"13C MAE": misses[:, 0][known[:, 0]], "1H MAE": misses[:, 1:][known[:, 1:]]}

    def fit_error_head(self, valid: Batches) -> None:
        """Refit the expected errors on unseen molecules, where they are larger than in training."""
        self.eval()
        with torch.no_grad():
            state, output, placed = map(torch.cat, zip(*map(self.compare, valid), strict=True))
        head = self.network.errors
        known, misses = placed.isfinite(), (output[:, :3] - placed.nan_to_num()).abs()
        units, start = misses.new_tensor([1.5, 0.15, 0.15]), head.weight.detach().clone()
        optimizer = torch.optim.LBFGS(head.parameters(), line_search_fn="strong_wolfe", max_iter=60)

        def surprise() -> Tensor:
            optimizer.zero_grad()
            expected = head(state).exp()[:, [0, 1, 1]] * units
            total = ((torch.log1p(misses / expected / 8) * 9 + expected.log()) * known).sum()
            total = (total + 300 * (head.weight - start).square().sum()) / known.sum()
            total.backward()
            return total

        optimizer.step(surprise)


class IrTask(Task):
    def misfits(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """One less the correlation in the best allowed medium: of the whole, and of the detail."""
        state, (members,) = self.describe(batch.molecules.ir_inputs())
        predicted = self.network.read_out(state, members)
        with torch.autocast(self.device.type, enabled=False):
            measured, media = torch.as_tensor(batch.targets, device=self.device).tensor_split(
                [BINS], 1
            )
            known = measured.isfinite().float()[:, None]
            curves = torch.cat([measured.nan_to_num()[:, None], predicted], 1) * known
            steps = torch.arange(BINS, device=self.device)
            blur = torch.exp(-0.5 * ((steps[:, None] - steps) / 6) ** 2)
            whole = curves - curves.sum(2, keepdim=True) / known.sum(2, keepdim=True)
            detail = curves - curves @ blur / (known @ blur + 1e-3)
            plain, fine = (
                1 - torch.cosine_similarity(view[:, :1] * known, view[:, 1:] * known, 2)
                for view in (whole, detail)
            )
            best = (plain + 10 * (1 - media)).argmin(1, keepdim=True)
            return plain.gather(1, best)[:, 0], fine.gather(1, best)[:, 0]

    def loss(self, batch: Batch) -> Tensor:
        plain, fine = self.misfits(batch)
        return ((plain + 0.05).log() + (fine + 0.15).log()).mean()

    def errors(self, batch: Batch) -> dict[str, Tensor]:
        plain, fine = self.misfits(batch)
        return {"1 - correlation": plain, "1 - correlation of detail": fine}
