"""What the IR transformer is trained to do: write a molecule's tokens, one after another."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from molsleuth.chem.graph import Graphs
from molsleuth.models.ir_grid import MEDIA
from molsleuth.models.ir_tokens import WAVENUMBERS, formula_flags
from molsleuth.models.smiles.grammar import DECODER_INPUT_SIZE, decoder_inputs
from molsleuth.models.smiles.tokenise import Tokenised, tokenise
from molsleuth.training.export import export
from molsleuth.training.ir_augment import augmented
from molsleuth.training.layers import MUON_MATRICES
from molsleuth.training.splits import Say, Splits
from molsleuth.training.task import Task, by_length
from molsleuth.training.transformer.examples import Examples, joined, lengths_of, load_examples
from molsleuth.training.transformer.network import IrTransformer, Reader, Writer
from molsleuth.training.transformer.recipe import Recipe

_UNTOLD_PHASE = 0.05
"""How often the phase is kept from the network, which must do without it too."""


def prepare(recipe: Recipe, folder: Path, say: Say) -> Task:
    splits = Splits(recipe, folder)
    task = TransformerTask(recipe, *load_examples(recipe, splits))
    splits.announce(len(task.lengths), len(task.valid.media), say)
    return task


class TransformerTask(Task):
    hidden = MUON_MATRICES

    def __init__(self, recipe: Recipe, measured: Examples, computed: Examples, valid: Examples):
        super().__init__(recipe)
        self.recipe, self.valid = recipe, valid
        measured = measured.take(np.full(len(measured.media), recipe.measured_repeats > 0))
        # A molecule that checks the run must not be seen with a computed spectrum either.
        computed = computed.take(~np.isin(computed.skeletons, self.valid.skeletons))
        self.examples, self.measured = joined([measured, computed]), len(measured.media)
        self.lengths = lengths_of(self.examples)
        self.network = IrTransformer(recipe)
        if recipe.compile:
            for layer in (*self.network.encoder.layers, *self.network.decoder.layers):
                layer.compile(dynamic=True)

    def plan(self, rng: np.random.Generator) -> list[np.ndarray]:
        computed = rng.permutation(np.arange(self.measured, len(self.lengths)))
        measured = np.arange(self.measured).repeat(self.recipe.measured_repeats)
        drawn = np.concatenate([measured, computed[: self.recipe.computed_per_epoch]])
        # A batch of one length alone would be a poor sample of the molecules.
        lengths = self.lengths[drawn] + rng.uniform(0, 2, len(drawn))
        return by_length(drawn, lengths, self.recipe.batch_size, rng)

    def loss(self, chosen: np.ndarray, rng: np.random.Generator) -> Tensor:
        batch, how = self.examples.take(chosen), self.recipe.augment
        spectra = batch.spectra / np.float32(255)
        spectra = augmented(
            spectra, WAVENUMBERS[self.recipe.grid], chosen >= self.measured, how, rng
        )
        media = np.where(rng.random(len(chosen)) < _UNTOLD_PHASE, len(MEDIA), batch.media)
        tokenised = _retokenised(batch.graphs, how.random_smiles, rng)
        return -self.log_chances(tokenised, spectra, media)[0].sum() / len(chosen) / 16

    def log_chances(
        self, tokenised: Tokenised, spectra: np.ndarray, media: np.ndarray
    ) -> tuple[Tensor, Tensor]:
        """Of each molecule's writing, and whether each of its tokens is the likeliest."""
        inputs = formula_flags(tokenised.counts, media), spectra, decoder_inputs(*tokenised[::2])
        chances, tokens = self.network(*map(self.tensor, inputs)), self.tensor(tokenised.tokens)
        written = self.tensor(np.arange(tokens.shape[1]) < tokenised.lengths[:, None])
        right = (chances.argmax(2) == tokens) | ~written
        return (chances.gather(2, tokens[..., None])[..., 0] * written).sum(1), right.all(1)

    def measure(self) -> dict[str, float]:
        valid, parts = self.valid, []
        with torch.compiler.set_stance("force_eager"):
            for start in range(0, len(valid.media), 64):
                batch = valid.take(np.arange(start, min(start + 64, len(valid.media))))
                spectra = batch.spectra / np.float32(255)
                parts.append(self.log_chances(tokenise(batch.graphs), spectra, batch.media))
        chances, right = (torch.cat(own).cpu().numpy() for own in zip(*parts, strict=True))
        figures = {"surprise": -chances.mean(), "written right": right.mean()}
        small = (valid.media == MEDIA.index("gas")) & (np.diff(valid.graphs.starts) <= 13)
        if small.any():
            figures |= {"small gas surprise": -chances[small].mean()}
            figures |= {"small gas written right": right[small].mean()}
        return {name: float(value) for name, value in figures.items()}

    def contents(self) -> Iterable[np.ndarray]:
        return self.examples.skeletons, self.examples.spectra

    def save(self, folder: Path) -> Path:
        recipe, whole = self.recipe, IrTransformer(self.recipe)
        whole.load_state_dict(self.network.state_dict())
        batch = self.valid.take(np.zeros(1, int))
        read = {"formula": formula_flags(tokenise(batch.graphs).counts, batch.media)}
        read["spectrum"] = batch.spectra / np.float32(255)
        memory = Reader(whole)(*map(torch.as_tensor, read.values())).detach().numpy()
        past = np.zeros((*memory.shape[:2], 7, recipe.heads, 5, memory.shape[5]), np.float32)
        write = {
            "tallies": np.zeros((7, 3, DECODER_INPUT_SIZE), np.uint8),
            "memory": memory,
            "past": past,
        }
        free = {"formula": (), "spectrum": (), "tallies": (0, 1), "memory": (), "past": (2, 4)}
        about = recipe.shape() | {"largest": recipe.largest}
        export(Reader(whole), read, folder / "transformer_reader.onnx", about, free, 8)
        return export(Writer(whole), write, folder / "transformer_writer.onnx", about, free, 8)


def _retokenised(graphs: Graphs, share: float, rng: np.random.Generator) -> Tokenised:
    """A `share` in random order. One that then has too many rings open counts for nothing."""
    shuffled = (rng.random(graphs.size) < share).repeat(np.diff(graphs.starts))
    places = np.arange(len(graphs.atoms))
    return tokenise(graphs, np.where(shuffled, rng.random(len(places)), places))
