"""Molecular formulas as chemists type them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from rdkit import Chem

from molsleuth.errors import InputError

MassKind = Literal["average_mass", "exact_mass", "nominal_mass"]

PERIODIC_TABLE = Chem.GetPeriodicTable()
ATOMIC_NUMBERS = {PERIODIC_TABLE.GetElementSymbol(z): z for z in range(1, 104)}
ELECTRON_MASS = 0.000548580
METAL_CHARGES = dict.fromkeys(("Li", "Na", "K", "Rb", "Cs", "Ag"), 1) | {"Mg": 2, "Ca": 2, "Zn": 2}
_SHORT_NAMES = {
    "CH2O2": "FA",
    "CHO2": "formate",
    "C2H4O2": "Ac HAc AcOH HOAc AA",
    "C2H3O2": "OAc AcO acetate",
    "C2HF3O2": "TFA",
    "C7H8O3S": "TsOH",
    "CH4O3S": "MsOH",
    "C2H3N": "ACN MeCN",
    "CH4O": "MeOH",
    "C2H6O": "EtOH",
    "C3H8O": "IPA iPrOH IsoProp",
    "C2H6OS": "DMSO",
    "C3H7NO": "DMF",
    "C6H15N": "TEA Et3N",
}
ABBREVIATIONS = {name.lower(): f for f, names in _SHORT_NAMES.items() for name in names.split()}
"""The formulas of what joins a molecule in a salt, a solvate or an adduct, by lower-case name."""
_HYDROGENS = {"D": 2, "T": 3}
# A multiple charge needs a mark before it, or follows its sign: in "C6H14N2+" the 2 counts atoms.
_CHARGE = re.compile(r"(?:[\s^\]]([1-9])([+-])|([+-])([1-9])|(\++|-+))$")
_LABEL = re.compile(r"[\[(](\d{1,3})([A-Z][a-z]?)(\d*)[\])]")
_TOKEN = re.compile(r"(?:<(\d+)>)?([A-Z][a-z]?|\(|\))(\d{0,4})")
_COMPONENT = re.compile(r"\.\s*(\d\.\d{1,2}|\d/[1-9]|\d{1,2}|[xn])?([^.]*)")


@dataclass(frozen=True)
class Formula:
    """Element counts in Hill order, and the net charge. Of a salt, they are the parent's."""

    counts: tuple[tuple[str, int], ...]
    charge: int = 0
    labels: tuple[tuple[str, int, int], ...] = ()
    """Element, mass number and count of those atoms in `counts` that are of one isotope."""
    partners: tuple[tuple[Fraction, "Formula"], ...] = ()
    """The acids, counter-ions and solvent of a salt or solvate, so many to each molecule."""

    @classmethod
    def of(cls, counts: Counter[str], charge: int = 0) -> "Formula":
        """Put counts in Hill order."""
        first = {"C": 0, "H": 1} if counts["C"] else {}
        return cls(tuple(sorted((+counts).items(), key=lambda e: (first.get(e[0], 2), e))), charge)

    @classmethod
    def of_mol(cls, mol: Chem.Mol) -> "Formula":
        """Of all its atoms, with their isotope labels."""
        atoms = Counter((atom.GetSymbol(), atom.GetIsotope()) for atom in mol.GetAtoms())
        atoms["H", 0] += sum(atom.GetTotalNumHs() for atom in mol.GetAtoms())
        return _of_isotopes(atoms, Chem.GetFormalCharge(mol))

    @classmethod
    def parse(cls, text: str) -> "Formula":
        """Read "C9H8O4", "C₉H₈O₄", "CH3(CH2)2OH", "C5H14NO+", "C7[13C]H5D3O3" or "C8H11N·HCl"."""
        body = re.sub("([⁰¹²³⁴-⁹]+)([A-Z][a-z]?)", r"[\1\2]", text.strip())
        body = unicodedata.normalize("NFKC", re.sub("[²³⁴][⁺⁻]", r"^\g<0>", body))
        body = body.translate(str.maketrans("−⁄·•∙⋅・*", "-/......"))
        return _parse_salt(body, text) if "." in body else _parse_molecule(body, text)

    def __getitem__(self, symbol: str) -> int:
        return dict(self.counts).get(symbol, 0)

    def __str__(self) -> str:
        """For a plain molecule, the spelling that RDKit gives and that libraries store."""
        spelled = []
        for symbol, total in self.counts:
            labels = [(number, n) for element, number, n in self.labels if element == symbol]
            spelled.append((symbol, total - sum(n for _, n in labels)))
            spelled += [(f"[{number}{symbol}]", n) for number, n in labels]
        atoms = "".join(symbol + (str(n) if n > 1 else "") for symbol, n in spelled if n)
        size = abs(self.charge)
        return (
            atoms.replace("[2H]", "D").replace("[3H]", "T")
            + ("+" if self.charge > 0 else "-") * (size > 0)
            + str(size) * (size > 1)
            + "".join(f".{n if n != 1 else ''}{_partner_name(one)}" for n, one in self.partners)
        )

    @property
    def plain(self) -> "Formula":
        """With no labels and no partners, as libraries hold it."""
        return Formula(self.counts, self.charge)

    @property
    def heavy_atoms(self) -> int:
        return sum(n for symbol, n in self.counts if symbol != "H")

    @property
    def unsaturation(self) -> float:
        """Its rings and multiple bonds, those of S=O and P=O apart; for an ion, at the most."""
        ends = sum(self[symbol] for symbol in ("H", "F", "Cl", "Br", "I")) - abs(self.charge)
        return 1 + self["C"] + self["Si"] + (self["N"] + self["P"] + self["B"] - ends) / 2

    @property
    def has_odd_electrons(self) -> bool:
        return (sum(n * ATOMIC_NUMBERS[s] for s, n in self.counts) - self.charge) % 2 == 1

    @property
    def average_mass(self) -> float:
        return self._mass(PERIODIC_TABLE.GetAtomicWeight, PERIODIC_TABLE.GetMassForIsotope)

    @property
    def exact_mass(self) -> float:
        """Monoisotopic mass."""
        table = PERIODIC_TABLE
        atoms = self._mass(table.GetMostCommonIsotopeMass, table.GetMassForIsotope)
        return atoms - self.charge * ELECTRON_MASS

    @property
    def nominal_mass(self) -> int:
        return round(self._mass(PERIODIC_TABLE.GetMostCommonIsotope, lambda _, number: number))

    def masses(self, kind: MassKind) -> set[float]:
        """The molecule's, and a whole salt's: a hemisulfate's is given for one molecule or two."""
        whole = own = getattr(self, kind)
        for n, partner in self.partners:
            replaced = METAL_CHARGES.get(str(partner), 0) * getattr(Formula((("H", 1),)), kind)
            whole += float(n) * (getattr(partner, kind) - replaced)
        return {own, whole, *(whole * n.denominator for n, _ in self.partners)}

    def _mass(self, usual: Callable[[str], float], isotope: Callable[[str, int], float]) -> float:
        labels = sum(n * (isotope(s, number) - usual(s)) for s, number, n in self.labels)
        return sum(n * usual(symbol) for symbol, n in self.counts) + labels


def _partner_name(partner: Formula) -> str:
    """Hill order would write hydrogen chloride as ClH."""
    return re.sub(r"^(Br|Cl|F)H$", r"H\1", str(partner))


def _of_isotopes(atoms: Counter[tuple[str, int]], charge: int) -> Formula:
    """From counts by element and mass number, which is 0 for an atom with no label."""
    counts: Counter[str] = Counter()
    for (symbol, _), n in atoms.items():
        counts[symbol] += n
    labels = sorted((symbol, number, n) for (symbol, number), n in atoms.items() if number)
    return replace(Formula.of(counts, charge), labels=tuple(labels))


def _malformed(typed: str) -> InputError:
    return InputError(
        f"{typed[:60]!r} is not a molecular formula; write it like C9H8O4 or C7H5ClO2"
    )


def _parse_molecule(body: str, typed: str) -> Formula:
    body, charge = _LABEL.sub(r"(<\1>\2\3)", body.strip()), 0
    if found := _CHARGE.search(body):
        size = int(found[1] or found[4] or len(found[5]))
        charge, body = -size if "-" in found[0] else size, body[: found.start()]
    body = re.sub(r"\s", "", body).strip("[]")
    if not body or _TOKEN.sub("", body):
        raise _malformed(typed)
    groups: list[Counter[tuple[str, int]]] = [Counter()]
    for label, token, digits in _TOKEN.findall(body):
        if digits.startswith("0"):
            raise InputError(f"formula {typed[:60]!r} has a count of 0; is it the letter O?")
        if token == "(" and not digits:
            groups.append(Counter())
        elif token == ")" and len(groups) > 1:
            closed = groups.pop()
            groups[-1].update({atom: n * int(digits or 1) for atom, n in closed.items()})
        elif token in _HYDROGENS and not label:
            groups[-1]["H", _HYDROGENS[token]] += int(digits or 1)
        elif token in ATOMIC_NUMBERS:
            if label and not PERIODIC_TABLE.GetMassForIsotope(token, int(label[:4])):
                raise InputError(f"formula {typed[:60]!r} has the unknown isotope {label}{token}")
            groups[-1][token, int(label or 0)] += int(digits or 1)
        elif token.isalpha():
            raise InputError(
                f"formula {typed[:60]!r} has the unknown element {token}; "
                "capitals matter, as in C7H5ClO2"
            )
        else:
            raise _malformed(typed)
    if len(groups) > 1 or not groups[0]:
        raise _malformed(typed)
    return _of_isotopes(groups[0], charge)


def _parse_salt(body: str, typed: str) -> Formula:
    """The parent is the first component with carbon that is not given by a short name."""
    components = []
    for times, part in _COMPONENT.findall("." + body):
        if doubled := re.fullmatch(r"\((\w+)\)([2-4])", part := part.strip()):
            part, times = doubled.groups()
        formula = _parse_molecule(ABBREVIATIONS.get(part.lower(), part), typed)
        is_partner = part.lower() in ABBREVIATIONS or not formula["C"]
        components.append((is_partner, Fraction(0 if times.isalpha() else times or 1), formula))
    (_, units, parent), *others = sorted(components, key=lambda component: component[0])
    if not units:
        raise _malformed(typed)
    partners = [(n / units, formula) for _, n, formula in others if n]
    if any(one.counts[0][0] in METAL_CHARGES for _, one in partners):
        # The parent of a metal salt is its acid, whether that was written or the anion.
        hydrogens = -parent.charge or parent.has_odd_electrons
        acid = Formula.of(Counter(dict(parent.counts)) + Counter(H=int(hydrogens)))
        parent = replace(parent, counts=acid.counts, charge=0)
    elif not parent.charge:
        anions = sum(n * (-one.charge or one.has_odd_electrons) for n, one in partners)
        # "C5H14NO.Cl" is a cation and its chloride.
        if anions > 0 and anions % 2 == parent.has_odd_electrons:
            parent = replace(parent, charge=int(anions))
    return replace(parent, partners=tuple((n, replace(one, charge=0)) for n, one in partners))
