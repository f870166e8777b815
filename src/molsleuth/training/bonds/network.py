"""A transformer over atoms, with a state for each pair that is updated through every third atom."""

import torch
from torch import Tensor, nn

from molsleuth.propose.bonds.features import (
    ATOM_FEATURES,
    MOST_COPIES,
    MOST_TYPES,
    ONE,
    PAIR_FEATURES,
)
from molsleuth.propose.bonds.frame import LINKS
from molsleuth.training.layers import FeedForward, mask_of

_HEADS, _PATHS = 8, 32


class Block(nn.Module):
    def __init__(self, width: int, pair_width: int) -> None:
        super().__init__()
        self.atom_norm, self.feed_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.pair_norm, self.path_norm = nn.LayerNorm(pair_width), nn.LayerNorm(_PATHS)
        self.attend_up = nn.Linear(width, 3 * width)
        self.attend_down = nn.Linear(width + 2 * _PATHS, width)
        self.feed = FeedForward(width, 4 * width, gated=False)
        self.path_up = nn.Linear(pair_width, 2 * _PATHS + _HEADS)
        self.ends_up = nn.Linear(width, 4 * pair_width)
        self.pair_up = nn.Linear(pair_width + _PATHS + _HEADS, 2 * pair_width, bias=False)
        self.pair_down = nn.Linear(2 * pair_width, pair_width)

    def forward(self, atoms: Tensor, pairs: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, n, width], [batch, n, n, pair width], and which of the n are not padding."""
        x, z = self.atom_norm(atoms), self.pair_norm(pairs)
        projected = self.path_up(z).permute(0, 3, 1, 2)
        steps = projected[:, _HEADS:].relu() * present[:, None, None].to(projected.dtype)
        paths = steps[:, :_PATHS] @ steps[:, _PATHS:].transpose(2, 3)

        query, key, value = self.attend_up(x).unflatten(2, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        likeness = query @ key.transpose(2, 3) * query.shape[-1] ** -0.5
        attention = (likeness + projected[:, :_HEADS] + mask_of(present)[:, None, None]).softmax(-1)
        heard = (attention @ value).transpose(1, 2).flatten(2)
        # Attention takes means, and valences need sums.
        sums = steps.sum(3).transpose(1, 2).to(heard.dtype) / 8
        atoms = atoms + self.attend_down(torch.cat([heard, sums], 2))
        atoms = atoms + self.feed(self.feed_norm(atoms))

        parts = z, self.path_norm(paths.permute(0, 2, 3, 1)), likeness.permute(0, 2, 3, 1) / 4
        first, second = self.ends_up(x).chunk(2, 2)
        hidden = self.pair_up(torch.cat([part.to(first.dtype) for part in parts], 3))
        return atoms, pairs + self.pair_down((hidden + first[:, :, None] + second[:, None]).relu())


class BondNetwork(nn.Module):
    def __init__(self, width: int, pair_width: int, blocks: int) -> None:
        super().__init__()
        self.atoms_in = nn.Linear(ATOM_FEATURES, width)
        self.pairs_in = nn.Linear(PAIR_FEATURES, pair_width)
        nn.init.normal_(self.atoms_in.weight, std=0.15)
        nn.init.normal_(self.pairs_in.weight, std=0.5)
        self.blocks = nn.ModuleList(Block(width, pair_width) for _ in range(blocks))
        self.atoms_out = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, MOST_TYPES + 2 * MOST_COPIES)
        )
        self.pairs_out = nn.Sequential(nn.LayerNorm(pair_width), nn.Linear(pair_width, LINKS))

    def forward(self, atoms: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """From the features, logits of each pair's link, each atom's type, how many carbons each
        line stands for, and how many have no line."""
        present = atoms[:, :, 1] > 0
        x, z = self.atoms_in(atoms.float() / ONE).float(), self.pairs_in(pairs.float() / ONE)
        for block in self.blocks:
            x, z = block(x, z, present)
        links = self.pairs_out(z).float()
        types, copies, unseen = (
            self.atoms_out(x).float().split([MOST_TYPES, MOST_COPIES, MOST_COPIES], 2)
        )
        unseen = (unseen * present[:, :, None]).sum(1) / present.sum(1, keepdim=True)
        return links + links.transpose(1, 2), types, copies, unseen


def surprises(logits: tuple[Tensor, ...], targets: tuple[Tensor, ...]) -> Tensor:
    """Nats a molecule for each of the network's outputs. A target of -1 is not asked for."""
    sums = [
        (-own.log_softmax(-1).gather(-1, target.long().clamp(min=0)[..., None])[..., 0])
        .mul(target >= 0)
        .sum()
        for own, target in zip(logits, targets, strict=True)
    ]
    return torch.stack(sums) / len(logits[0])
