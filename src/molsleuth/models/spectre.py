"""SPECTRE: NMR peaks and a mass in, a fingerprint and a natural product's class out."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.models.classes import Classes
from molsleuth.models.fingerprints import Fingerprint
from molsleuth.models.network import Network, load_network
from molsleuth.models.odds import chance_of

PADDING, HSQC, CARBON, PROTON, MASS = range(5)
KIND, C, H, SIGN = range(4)
"""A token's columns. The mass stands in the column of 13C shifts."""
TECHNIQUES = {"hsqc": HSQC, "c13": CARBON, "h1": PROTON}
COMBINATIONS = tuple(
    tuple(name for k, name in enumerate(TECHNIQUES) if mask >> k & 1) for mask in range(1, 8)
)
"""The seven inputs. Bit k of a combination's place plus one stands for the technique k."""
MOST_TOKENS = 600
COSINE_PER_NAT = 0.025
"""The temperature of the ranking loss, which makes cosines log-odds."""


class Inferred(NamedTuple):
    """Probabilities."""

    bits: np.ndarray
    classes: Classes


class Spectre:
    def __init__(self, network: Network) -> None:
        self.network = network

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return self.fingerprint_in(self.network.about)

    @staticmethod
    def fingerprint_in(about: dict[str, Any]) -> Fingerprint:
        return Fingerprint(about["scheme"], about["radius"], np.array(about["positions"]))

    @property
    def fragments(self) -> list[str]:
        """Each bit as SMILES, or "" if it cannot be drawn."""
        return self.network.about["fragments"]

    def __call__(self, evidence: Evidence, mass: float | None, ways_up: Sequence[int]) -> Inferred:
        """The mean of what the HSQC signs give, multiplied by each of `ways_up`."""
        tokens = tokens_of(evidence, mass)
        if not (tokens[:, KIND] != MASS).any():
            raise InputError("SPECTRE reads NMR only; give a 13C, 1H or HSQC list")
        if len(tokens) > MOST_TOKENS:
            raise InputError(f"SPECTRE takes at most {MOST_TOKENS} peaks; pick fewer")
        lists = np.array([tokens * (1, 1, 1, way) for way in ways_up], np.float32)
        bits, classes = self.network.outputs({"tokens": lists})
        names = (self.network.about[key] for key in ("pathways", "superclasses"))
        return Inferred(chance_of(bits).mean(0), Classes.from_logits(classes.mean(0), *names))


def tokens_of(evidence: Evidence, mass: float | None) -> np.ndarray:
    """float32 [tokens, 4]: one for each distinct peak. The network sees no order among them."""
    tokens: set[tuple[float, ...]] = {(HSQC, p.c, p.h, p.sign) for p in evidence.hsqc}
    tokens |= {(CARBON, peak.shift, 0, 0) for peak in evidence.c13}
    tokens |= {(PROTON, 0, peak.shift, 0) for peak in evidence.h1}
    tokens |= {(MASS, mass, 0, 0)} if mass else set()
    return np.array(sorted(tokens), np.float32).reshape(-1, 4)


def load_spectre(folder: str | Path | None = None) -> Spectre:
    return _spectre(load_network("spectre", folder))


_spectre = cache(Spectre)
