"""Molecular formulas as chemists type them."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import Self

from rdkit import Chem

from molsleuth.errors import InputError

PERIODIC_TABLE = Chem.GetPeriodicTable()
ATOMIC_NUMBERS = {PERIODIC_TABLE.GetElementSymbol(z): z for z in range(1, 104)}
ELECTRON_MASS = 0.000548580
# A multiple charge needs a mark before it, or follows its sign: in "C6H14N2+" the 2 counts atoms.
_CHARGE = re.compile(r"(?:[\s^\]]([1-9])([+-])|([+-])([1-9])|(\++|-+))$")
_PART = re.compile(r"([A-Z][a-z]?|\(|\))(\d{0,4})")


@dataclass(frozen=True)
class Formula:
    """Element counts in Hill order, and the net charge."""

    counts: tuple[tuple[str, int], ...]
    charge: int = 0

    @classmethod
    def of(cls, counts: Counter[str], charge: int = 0) -> Self:
        """Put counts in Hill order."""
        first = {"C": 0, "H": 1} if counts["C"] else {}
        return cls(tuple(sorted((+counts).items(), key=lambda e: (first.get(e[0], 2), e))), charge)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read "C9H8O4", "C₉H₈O₄", "C9 H8 O4", "CH3(CH2)2OH" or "C5H14NO+"."""
        body = re.sub("[²³⁴][⁺⁻]", r"^\g<0>", text.strip())
        body = unicodedata.normalize("NFKC", body).replace("−", "-")
        charge = 0
        if found := _CHARGE.search(body):
            size = int(found[1] or found[4] or len(found[5]))
            charge, body = -size if "-" in found[0] else size, body[: found.start()]
        body = re.sub(r"\s", "", body).strip("[]")
        malformed = InputError(
            f"{text[:60]!r} is not a molecular formula; write it like C9H8O4 or C7H5ClO2"
        )
        if not body or _PART.sub("", body):
            raise malformed
        groups: list[Counter[str]] = [Counter()]
        for token, digits in _PART.findall(body):
            if digits.startswith("0"):
                raise InputError(f"formula {text[:60]!r} has a count of 0; is it the letter O?")
            if token == "(" and not digits:
                groups.append(Counter())
            elif token == ")" and len(groups) > 1:
                closed = groups.pop()
                groups[-1].update({symbol: n * int(digits or 1) for symbol, n in closed.items()})
            elif token in ATOMIC_NUMBERS or token == "D":
                groups[-1]["H" if token == "D" else token] += int(digits or 1)
            elif token.isalpha():
                raise InputError(
                    f"formula {text[:60]!r} has the unknown element {token}; "
                    "capitals matter, as in C7H5ClO2"
                )
            else:
                raise malformed
        if len(groups) > 1 or not groups[0]:
            raise malformed
        return cls.of(groups[0], charge)

    def __getitem__(self, symbol: str) -> int:
        return dict(self.counts).get(symbol, 0)

    def __str__(self) -> str:
        """The spelling that RDKit gives, and that libraries store."""
        atoms = "".join(symbol + (str(n) if n > 1 else "") for symbol, n in self.counts)
        size = abs(self.charge)
        return atoms + ("+" if self.charge > 0 else "-") * (size > 0) + str(size) * (size > 1)

    @property
    def heavy_atoms(self) -> int:
        return sum(n for symbol, n in self.counts if symbol != "H")

    @property
    def average_mass(self) -> float:
        return sum(n * PERIODIC_TABLE.GetAtomicWeight(symbol) for symbol, n in self.counts)

    @property
    def exact_mass(self) -> float:
        """Monoisotopic mass."""
        atoms = sum(n * PERIODIC_TABLE.GetMostCommonIsotopeMass(s) for s, n in self.counts)
        return atoms - self.charge * ELECTRON_MASS

    @property
    def nominal_mass(self) -> int:
        return sum(n * PERIODIC_TABLE.GetMostCommonIsotope(symbol) for symbol, n in self.counts)
