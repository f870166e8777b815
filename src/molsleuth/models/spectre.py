"""SPECTRE: NMR peaks and a mass in, a fingerprint and a natural product's class out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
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
COLUMNS = 6
KIND, C, H, SIGN, INTEGRAL, DETAIL = range(COLUMNS)
"""A token's columns, with 0 for unknown. The mass stands in the column of 13C shifts. A carbon's
DETAIL has bit k set if it may bear k hydrogens, and a proton's is what `splitting_of` gives."""
MOST_SPLITTING = 5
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

    def logits(self, lists: np.ndarray) -> list[np.ndarray]:
        """Of the bits and of the classes, for tokens of [lists, tokens, COLUMNS]."""
        columns = columns_read(self.network.about.get("embedding"))
        return self.network.outputs({"tokens": lists[..., :columns].copy()})

    def __call__(self, evidence: Evidence, mass: float | None, ways_up: Sequence[int]) -> Inferred:
        """The mean of what the HSQC signs give, multiplied by each of `ways_up`."""
        tokens = tokens_of(evidence, mass)
        if not (tokens[:, KIND] != MASS).any():
            raise InputError("SPECTRE reads NMR only; give a 13C, 1H or HSQC list")
        if len(tokens) > MOST_TOKENS:
            raise InputError(f"SPECTRE takes at most {MOST_TOKENS} peaks; pick fewer")
        lists = np.array([tokens] * len(ways_up))
        lists[..., SIGN] *= np.array(ways_up)[:, None]
        bits, classes = self.logits(lists)
        names = (self.network.about[key] for key in ("pathways", "superclasses"))
        return Inferred(chance_of(bits).mean(0), Classes.from_logits(classes.mean(0), *names))


def columns_read(embedding: str | None) -> int:
    return COLUMNS if embedding == "detailed" else INTEGRAL


def tokens_of(evidence: Evidence, mass: float | None) -> np.ndarray:
    """float32 [tokens, COLUMNS]: one for each distinct peak. The network sees no order in them."""
    tokens: set[tuple[float, ...]] = {(HSQC, p.c, p.h, p.sign, 0, 0) for p in evidence.hsqc}
    types: dict[float, set[int]] = defaultdict(set)
    for carbon in evidence.c13:
        types[carbon.shift].update(carbon.hydrogens)
    tokens |= {(CARBON, c, 0, 0, 0, sum(1 << n for n in own)) for c, own in types.items()}
    tokens |= proton_tokens((peak.shift, peak.n, peak.multiplicity) for peak in evidence.h1)
    tokens |= {(MASS, mass, 0, 0, 0, 0)} if mass else set()
    return np.array(sorted(tokens), np.float32).reshape(-1, COLUMNS)


def proton_tokens(peaks: Iterable[tuple[float, float | None, str | None]]) -> set[tuple]:
    """From shifts, integrals and multiplicities. Peaks at one shift become one multiplet."""
    found: dict[float, tuple[float, int]] = {}
    for shift, n, multiplicity in peaks:
        if shift in found:
            found[shift] = found[shift][0] + (n or 0), 0
        else:
            found[shift] = n or 0, splitting_of(multiplicity)
    return {(PROTON, 0, h, 0, round(n), splitting) for h, (n, splitting) in found.items()}


def splitting_of(multiplicity: str | None) -> int:
    """One more than the protons that split a signal: 1 for "br s", 3 for "t" or "dd", 0 for "m"."""
    pattern = re.sub(r"broad|br|app|[\s.]", "", multiplicity or "")
    if re.fullmatch("(quin|sex|sep|hep)t?(et)?", pattern):
        return MOST_SPLITTING
    if not re.fullmatch("s|[dtqp]+", pattern):
        return 0
    return min(1 + sum(map("sdtqp".index, pattern)), MOST_SPLITTING)


def load_spectre(folder: str | Path | None = None) -> Spectre:
    return _spectre(load_network("spectre", folder))


_spectre = cache(Spectre)
