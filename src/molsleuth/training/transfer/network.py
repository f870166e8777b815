"""A perceptron that narrows to a bottleneck and widens to a spectrum."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from molsleuth.chem.groups import GROUP_NAMES
from molsleuth.simulate.layout import WAVENUMBERS_CM
from molsleuth.simulate.transfer import FINGERPRINT_BITS
from molsleuth.training.transfer.recipe import Activation


class TransferNetwork(nn.Module):
    """Takes what `transfer_inputs` gives, and returns absorbance [rows, 1800]."""

    def __init__(self, layers: int, bottleneck: int, activation: Activation) -> None:
        super().__init__()
        points, steps = len(WAVENUMBERS_CM), layers // 2 + 1
        narrowing = np.geomspace(points + FINGERPRINT_BITS + len(GROUP_NAMES), bottleneck, steps)
        widths = np.rint([*narrowing, *np.geomspace(bottleneck, points, steps)[1:]]).astype(int)
        linear = [nn.Linear(*pair) for pair in pairwise(widths.tolist())]
        self.layers = nn.Sequential(*[part for one in linear for part in (one, nn.ReLU())][:-1])
        self.activation = activation
        if activation == "conv":
            self.smooth = nn.Conv1d(1, 1, 5, padding="same", bias=False)
            nn.init.constant_(self.smooth.weight, 1 / 5)
        else:
            # Most of a spectrum is near zero.
            nn.init.constant_(linear[-1].bias, -3)

    def forward(self, spectrum: Tensor, fingerprint: Tensor, groups: Tensor) -> Tensor:
        raw = self.layers(torch.cat([spectrum, fingerprint, groups], 1)).float()
        if self.activation == "conv":
            return self.smooth(raw.abs()[:, None])[:, 0].abs().float()
        return raw.sigmoid() if self.activation == "sigmoid" else raw.clamp(max=3).exp()
