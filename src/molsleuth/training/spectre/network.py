"""The spectral transformer."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from molsleuth.models.spectre import (
    CARBON,
    DETAIL,
    HSQC,
    INTEGRAL,
    KIND,
    MASS,
    MOST_SPLITTING,
    PADDING,
    PROTON,
    SIGN,
    C,
    H,
)
from molsleuth.training.layers import EncoderLayer, mask_of
from molsleuth.training.spectre.recipe import Recipe

_MASS_WAVELENGTHS_DA = (6, 4000)
_INTEGRALS = 9
"""Up to this, each whole number of protons has an input of its own."""


class _Sinusoids(nn.Module):
    rates: Tensor

    def __init__(self, size: int, shortest: float, longest: float) -> None:
        super().__init__()
        wavelengths = torch.logspace(math.log10(shortest), math.log10(longest), size // 2)
        self.register_buffer("rates", 2 * math.pi / wavelengths, persistent=False)

    def forward(self, values: Tensor) -> Tensor:
        angles = values[..., None] * self.rates
        return torch.cat([angles.sin(), angles.cos()], -1)


class _FixedEmbedding(nn.Module):
    """At a width of 384: 180 dimensions for 13C, 180 for 1H and 24 for the sign."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        size = recipe.width // 64 * 30 + recipe.width % 64 // 32 * 14
        self.c = _Sinusoids(size, *recipe.c_wavelengths_ppm)
        self.h = _Sinusoids(size, *recipe.h_wavelengths_ppm)
        self.signs = recipe.width - 2 * size

    def forward(self, tokens: Tensor) -> Tensor:
        signs = tokens[..., SIGN, None].expand(-1, -1, self.signs)
        return torch.cat([self.c(tokens[..., C]), self.h(tokens[..., H]), signs], 2)


class _LearnedEmbedding(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.detailed = recipe.embedding == "detailed"
        c, h, mass = (128, 64, 64) if self.detailed else (64, 48, 32)
        flags = 6 + self.detailed * (_INTEGRALS + 1 + MOST_SPLITTING + 4)
        self.c = _Sinusoids(c, *recipe.c_wavelengths_ppm)
        self.h = _Sinusoids(h, *recipe.h_wavelengths_ppm)
        self.mass = _Sinusoids(mass, *_MASS_WAVELENGTHS_DA)
        self.project = nn.Linear(c + h + mass + flags, recipe.width)
        nn.init.normal_(self.project.weight, std=0.12)
        nn.init.normal_(self.project.weight[:, -flags:], std=0.4)

    def forward(self, tokens: Tensor) -> Tensor:
        cross, carbon, proton, mass = (
            (tokens[..., KIND, None] == kind).float() for kind in (HSQC, CARBON, PROTON, MASS)
        )
        c, h, sign = tokens[..., C], tokens[..., H], tokens[..., SIGN, None]
        shifts = self.c(c) * (cross + carbon), self.h(h) * (cross + proton), self.mass(c) * mass
        kinds = cross, carbon, proton, mass, sign.relu(), (-sign).relu()
        details = _details(tokens, carbon, proton) if self.detailed else []
        return self.project(torch.cat([*shifts, *kinds, *details], 2)).float()


def _details(tokens: Tensor, carbon: Tensor, proton: Tensor) -> list[Tensor]:
    integral, detail = tokens[..., INTEGRAL, None], tokens[..., DETAIL, None]
    numbers = torch.arange(1, _INTEGRALS + 1, device=tokens.device).float()
    return [
        (integral.clamp(max=_INTEGRALS) == numbers).float(),
        integral.clamp(max=60) / 6,
        (detail == numbers[:MOST_SPLITTING]).float() * proton,
        *((detail / 2**k).floor() % 2 * carbon for k in range(4)),
    ]


class _SumHead(nn.Module):
    """Attention averages, and so loses count of the peaks; a sum keeps it."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.enter, self.up = nn.LayerNorm(width), nn.Linear(width, 3 * width)
        self.down, self.norm = nn.Linear(3 * width, hidden), nn.LayerNorm(hidden)

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        total = (self.up(self.enter(x)).relu() * present[..., None]).sum(1, dtype=torch.float32)
        return self.norm(gelu(self.down(total.log1p() - 1.5)).float())


class SpectralTransformer(nn.Module):
    """Tokens of [lists, tokens, COLUMNS] to the logits of the bits and of the classes."""

    def __init__(self, recipe: Recipe, bits: int, classes: int) -> None:
        super().__init__()
        width = recipe.width
        self.embed = (_FixedEmbedding if recipe.embedding == "fixed" else _LearnedEmbedding)(recipe)
        # CLS, and a start and an end for each of the four types, also when one is missing. Order is
        # not encoded, so they may as well all stand in front.
        self.markers = nn.Parameter(torch.randn(1, 9 if recipe.delimiters else 1, width) * 0.5)
        shape = width, recipe.heads, recipe.feed_forward, False, recipe.norm, recipe.dropout
        self.layers = nn.ModuleList(EncoderLayer(*shape) for _ in range(recipe.layers))
        self.head = _SumHead(width, recipe.head_width) if recipe.head_width else None
        self.bits = nn.Linear(recipe.head_width or width, bits)
        self.classes = nn.Linear(recipe.head_width or width, classes)

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        markers = self.markers.expand(tokens.shape[0], -1, -1)
        x = torch.cat([markers, self.embed(tokens)], 1)
        kinds = nn.functional.pad(tokens[..., KIND], (markers.shape[1], 0), value=-1)
        present = kinds != PADDING
        mask = mask_of(present[:, None, None])
        for layer in self.layers:
            x = layer(x, mask)
        whole = self.head(x, present) if self.head else x[:, 0]
        return self.bits(whole), self.classes(whole).float()
