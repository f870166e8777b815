"""Ions as mass spectrometrists write them: [M+H]+, M+Na, [M+FA]-, [2M+H]+, [M+2H]2+."""

import re
import unicodedata
from contextlib import suppress
from typing import NamedTuple

from molsleuth.chem.formula import ABBREVIATIONS, METAL_CHARGES, Formula
from molsleuth.errors import InputError

_ACIDS = ("HCOOH", "CH3COOH", "CF3COOH")
_BY_CHARGE = {
    1: "H NH4 H3O CH3NH3 Et3NH C2H5 C3H5",
    -1: "F Cl Br I OH HCOO CH3COO CF3COO CH3O NO3 HSO4 HCO3",
    0: f"H2O NH3 HCl NaCl HCOONa ACN MeOH EtOH IPA DMSO DMF TEA {' '.join(_ACIDS)}",
}
_CHARGES = METAL_CHARGES | {name: z for z, names in _BY_CHARGE.items() for name in names.split()}
_FORMULAS = {name.lower(): name for name in _CHARGES} | {"et3nh": "C6H16N"} | ABBREVIATIONS
_ADDUCT = re.compile(
    r"[\[(]?(?P<molecules>[1-9]?)M(?P<terms>(?:[+-]\d?[a-z][a-z\d]*)*)"
    r"(?:(?P<bracket>[\])])(?P<size>[1-9](?=[+-]))?)?[.•·*]?"
    r"(?P<signs>\+*|-*)(?P<size_after>(?<=[\])][+-])[1-9])?[.•·*]?",
    re.IGNORECASE,
)


class Adduct(NamedTuple):
    molecules: int
    added_mass: float
    """Of neutral atoms: the electrons are not counted."""
    charge: int


def _formula(name: str) -> Formula:
    return Formula.parse(_FORMULAS.get(name.lower(), name))


_KNOWN = {_formula(name): charge for name, charge in _CHARGES.items()}


def parse_adduct(text: str) -> Adduct:
    """The charge follows from what is gained and lost, and one that is stated must agree."""
    body = re.sub(r"[\s^]", "", unicodedata.normalize("NFKC", text))
    body = re.sub(r"M(?=H|Na|K|NH4)", "M+", body.translate(str.maketrans("−–—‐", "----")))
    found = _ADDUCT.fullmatch(body)
    if not found:
        raise InputError(f"{text[:40]!r} is not an adduct; write it like [M+H]+ or [M-H]-")
    size = int(found["size"] or found["size_after"] or len(found["signs"]))
    stated = -size if "-" in found["signs"] else size
    terms = [
        (int(sign + (count or "1")), _group(name, sign == "-", text))
        for sign, count, name in re.findall(r"([+-])(\d?)(\w+)", found["terms"])
    ]
    if not found["bracket"] and re.search(r"H2[+-]$", body):
        raise InputError(f"{text[:40]!r} is not an adduct; bracket it, as in [M+2H]2+")
    added = sum(n * group.exact_mass for n, group in terms)
    charge = sum(n * _KNOWN.get(group, 0) for n, group in terms)
    acids = sum(n for n, group in terms if n > 0 and group in map(_formula, _ACIDS))
    if acids and (not charge or stated < charge < 0):
        # An acid with nothing to charge it stands for its anion: [M+FA]- is [M+FA-H]-.
        added, charge = added - acids * _formula("H").exact_mass, charge - acids
    elif not any(_KNOWN.get(group) for _, group in terms):
        charge = stated or 1
    elif found["terms"] == "-H" and stated == 1:
        charge = 1  # A hydride is lost, as from an aldehyde under electron impact.
    if not charge or stated not in (0, charge):
        raise InputError(
            f"the adduct {text[:40]!r} contradicts itself: its parts have a charge of {charge:+d}"
        )
    return Adduct(int(found["molecules"] or 1), added, charge)


def _group(name: str, is_lost: bool, adduct: str) -> Formula:
    """Only what is known to stick may be gained, but any organic fragment may be lost."""
    if is_lost and name.lower() == "ac":
        raise InputError(f"Ac is ambiguous in the adduct {adduct[:40]!r}; write HOAc, OAc or C2H3O")
    with suppress(InputError):
        group = _formula(name)
        is_organic = re.fullmatch(r"(?:(?:Cl|Br|Si|[CHNOSPFI])\d*)+", name)
        if group in _KNOWN or (is_lost and is_organic):
            return group
    raise InputError(
        f"the adduct {adduct[:40]!r} has the unknown part {name[:20]}; "
        "known are H, Na, K, NH4, Cl, FA, Ac, TFA, ACN, MeOH, H2O and the like"
    )
