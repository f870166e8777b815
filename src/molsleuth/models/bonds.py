"""The network that says, from a partial drawing and the spectra, what to draw next."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from molsleuth.models.network import Network


class Chances(NamedTuple):
    links: np.ndarray
    """[atoms, atoms, kinds of link]"""
    types: np.ndarray
    """[atoms, atom types]"""
    copies: np.ndarray
    """[atoms, counts]: how many carbons each one's line stands for."""
    unseen: np.ndarray
    """[counts]: how many carbons have no line."""


class BondNetwork:
    def __init__(self, network: Network) -> None:
        self.network = network

    @cached_property
    def atom_types(self) -> np.ndarray:
        return np.array(self.network.about["atom_types"], np.int8)

    def __call__(self, atoms: np.ndarray, pairs: np.ndarray) -> Chances:
        """From the features of one drawing."""
        links, types, *counts = self.network.outputs({"atoms": atoms[None], "pairs": pairs[None]})
        logits = links, types[:, :, : len(self.atom_types)], *counts
        odds = [np.exp(own[0] - own[0].max(-1, keepdims=True), dtype=float) for own in logits]
        return Chances(*(own / own.sum(-1, keepdims=True) for own in odds))
