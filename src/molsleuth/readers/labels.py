"""The names that papers give to atoms, such as "C-2", "H2-6" or "5-OH", and their shifts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

SUFFIX = r"(?:ax|eq|exo|endo|[abαβ])"
"""What tells the two protons of one carbon apart."""
POSITION = rf"\d{{1,3}}[a-z]?['\"]{{0,4}}{SUFFIX}?['\"]{{0,4}}"
_GROUP = r"(?:[ONS]-?(?:H[23]?|Me2?|CH3|Ac)|MeO|CH3O|HO|AcO|CH[23]?|Me)"
LABEL = (
    rf"(?:(?:{_GROUP}|H[23]?|H{SUFFIX}|C)-|[HC]){POSITION}|{POSITION}-(?:{_GROUP}|H[23]?|C)"
    r"|[ON](?:H2?|Me|CH3)"
)
"""A label that says which element it means."""
_SPELLINGS = {"CH3": "Me", "MeO": "OMe", "HO": "OH", "AcO": "OAc", "O-": "O", "N-": "N", "H2": "H"}


def names_carbon(label: str) -> bool:
    return bool(re.match(r"C-?\d|.*-C$", label))


def names_proton(label: str) -> bool:
    return bool(re.match(rf"H{SUFFIX}?-?\d|.*-H[23]?$|(?:.*-)?(?:[ONS]H|HO)", label))


@dataclass
class Labels:
    """The shifts that each label of one compound stands for."""

    carbons: dict[str, list[float]] = field(default_factory=dict)
    protons: dict[str, list[float]] = field(default_factory=dict)

    def add(self, label: str, nucleus: str, shifts: Sequence[float]) -> None:
        """A label such as "2'/6'" or "C-2, 6" names several atoms."""
        known = self.carbons if nucleus == "13C" else self.protons
        for part in filter(None, re.split(r"\s*[/,]\s*", label)) if shifts else ():
            known.setdefault(_key(part), []).extend(shifts)

    def shifts(self, label: str, nucleus: str) -> list[float]:
        """None if the label is not known, and both for a CH2 that is named as a whole."""
        known = self.carbons if nucleus == "13C" else self.protons
        key = _key(label)
        # "Me-18" is position 18, unless the methyl group has a row of its own.
        key = key if key in known else re.sub(r"-(?:Me|CH2?)$", "", key)
        if key in known:
            return known[key]
        stem = re.sub(rf"(?<=[\d']){SUFFIX}$", "", key)
        # "4a" is a carbon of its own where there is a C-4 too, and otherwise a proton of C-4.
        members = [name for name in known if re.fullmatch(rf"{re.escape(stem)}{SUFFIX}?", name)]
        if stem in self.carbons:
            members = [name for name in members if name == stem or name not in self.carbons]
        if not members and not key[:1].isdigit():
            members = [name for name in known if name.endswith(f"-{key}")]
            members *= len(members) == 1
        shifts = list(dict.fromkeys(shift for name in members for shift in known[name]))
        if len(shifts) == 2 and key in (f"{stem}a", f"{stem}b"):
            return [shifts[key[-1] == "b"]]
        return shifts


def _key(label: str) -> str:
    """One spelling: "6a" for "Ha-6" and "H-6a", "5-OH" for "OH-5"."""
    label = label.replace(" ", "").replace('"', "''").strip("*.").removesuffix(".0")
    label = re.sub(rf"^H({SUFFIX})-(.+)", r"\2\1", label)
    label = re.sub(r"^(?:H[23]?|C)-(?=\d)|^[HC](?=\d)|(?<=\S)-(?:H[23]?|C)$", "", label)
    label = re.sub(r"^([A-Za-z][\w-]*?)-(\d.*)", r"\2-\1", label)
    for written, usual in _SPELLINGS.items():
        label = label.replace(written, usual) if written != "H2" or "NH2" in label else label
    return re.sub(rf"(?<=\d)({SUFFIX})('+)", r"\2\1", label)
