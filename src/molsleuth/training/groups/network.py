"""Convolutions find the bands; dense layers, which know where each lies, name the groups."""

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from molsleuth.chem.groups import GROUP_NAMES
from molsleuth.models.ir_grid import BINS

_CONVOLUTIONS = ((12, 2, 32), (4, 2, 48), (4, 2, 48))
"""The window, stride and channels of each."""


class Block(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(width), nn.Dropout(dropout)
        self.up, self.down = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)

    def forward(self, state: Tensor) -> Tensor:
        return state + self.down(self.dropout(silu(self.up(self.norm(state)))))


class GroupNetwork(nn.Module):
    """[spectra, BINS], NaN where not measured, to probabilities [spectra, GROUP_NAMES]."""

    def __init__(self, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.convolutions, self.places = nn.ModuleList(), nn.ParameterList()
        length, channels = BINS, 2
        for window, stride, wider in _CONVOLUTIONS:
            self.convolutions.append(
                nn.Conv2d(channels, wider, (1, window), (1, stride), (0, window // 2 - 1))
            )
            length, channels = length // stride, wider
            self.places.append(nn.Parameter(torch.zeros(length, channels)))
        self.down = nn.Linear(length * channels, width)
        self.blocks = nn.Sequential(Block(width, dropout), Block(width, dropout))
        self.head = nn.Sequential(
            nn.LayerNorm(width), nn.Dropout(dropout), nn.Linear(width, len(GROUP_NAMES))
        )

    def logits(self, spectra: Tensor) -> Tensor:
        missing = spectra.isnan()
        state = torch.stack([torch.where(missing, 0, 5 * spectra - 1.5), missing.float()], 2)
        for convolution, places in zip(self.convolutions, self.places, strict=True):
            # As an image of one row with its channels last, which CPUs convolve fastest.
            found = convolution(state[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0]
            state = silu(found + places.to(found.dtype))
        return self.head(self.blocks(self.down(state.flatten(1)).float())).float()

    def forward(self, spectra: Tensor) -> Tensor:
        return self.logits(spectra).sigmoid()
