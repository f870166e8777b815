"""The IR transformer: it reads a formula and a spectrum once, then says which token comes next."""

from pathlib import Path

import numpy as np

from molsleuth.errors import InputError
from molsleuth.evidence import IrSpectrum
from molsleuth.models.ir_grid import media_of
from molsleuth.models.ir_tokens import HALVES, formula_flags, medium_of, spectrum_on
from molsleuth.models.network import load_network


class IrTransformer:
    def __init__(self, folder: str | Path | None = None) -> None:
        self.reader, self.writer = (load_network(f"transformer_{half}", folder) for half in HALVES)
        if self.reader.path.parent != self.writer.path.parent:
            raise InputError(f"{folder} has only one of the transformer's two files; copy both")

    @property
    def largest(self) -> int:
        """The most heavy atoms that it was trained on."""
        return self.reader.about["largest"]

    def read(self, ir: IrSpectrum, counts: np.ndarray) -> np.ndarray:
        """The memory that `write` attends to. `counts` is the formula, as `counts_of` gives it."""
        curve = np.array(ir.wavenumber), np.array(ir.absorbance)
        spectrum = spectrum_on(self.reader.about["grid"], *curve)
        formula = formula_flags(counts[None], np.array([medium_of(media_of(ir.phase))]))
        return self.reader({"formula": formula, "spectrum": spectrum[None]})

    def write(
        self, inputs: np.ndarray, memory: np.ndarray, past: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Log-probabilities of [beams, steps, tokens], and the steps' keys and values.

        `past` is the cache of those of earlier steps: [layers, 2, beams, heads, steps, head width].
        """
        if past is None:
            layers, pair, _, heads, _, width = memory.shape
            past = np.empty((layers, pair, len(inputs), heads, 0, width), np.float32)
        chances, new = self.writer.outputs({"tallies": inputs, "memory": memory, "past": past})
        return chances, new
