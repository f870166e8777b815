"""The forms that one compound can take in a tube: tautomers, rings and chains, and ions.

Every form keeps the atoms of the drawing in their order, so that one numbering serves them all.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rdkit import Chem, rdBase

from molsleuth.chem.graph import Graphs, graphs_of
from molsleuth.chem.structure import DEUTERIUM, NUMBER

MOST_FORMS = 12


@dataclass(frozen=True, eq=False)
class Form:
    mol: Chem.Mol
    name: str | None = None
    """What it is of the drawing, such as "enol"; None for the drawing itself."""
    partner: Chem.Mol | None = None
    """A tautomer with which it is in fast exchange."""

    @cached_property
    def smiles(self) -> str:
        return Chem.MolToSmiles(self.mol)

    @cached_property
    def graphs(self) -> Graphs:
        """Its own, and then its partner's."""
        return graphs_of(filter(None, [self.mol, self.partner]))

    @cached_property
    def deuterium(self) -> np.ndarray:
        """How many of each atom's hydrogens are not protons."""
        counts = [a.GetIntProp(DEUTERIUM) if a.HasProp(DEUTERIUM) else 0 for a in self._atoms()]
        return np.minimum(counts, [atom.GetTotalNumHs() for atom in self._atoms()]).astype(np.int8)

    @cached_property
    def numbers(self) -> list[int]:
        """Each atom's number in the structure as the user gave it."""
        return [a.GetIntProp(NUMBER) if a.HasProp(NUMBER) else a.GetIdx() for a in self._atoms()]

    @property
    def is_plain(self) -> bool:
        """Whether its graph says all about its spectra."""
        return self.partner is None and not self.deuterium.any()

    def _atoms(self) -> Iterator[Chem.Atom]:
        return map(self.mol.GetAtomWithIdx, range(self.mol.GetNumAtoms()))


class _Rule(NamedTuple):
    """Atoms are those of the pattern, counted from 0."""

    name: str
    pattern: Chem.Mol
    donor: int | None
    acceptor: int | None
    """A proton leaves the one and joins the other; with only one of them, the charge changes."""
    bonds: dict[tuple[int, int], int]
    """The new orders. Aromatic bonds settle by themselves."""


def _rule(
    name: str, smarts: str, donor: int | None, acceptor: int | None, bonds: str = ""
) -> _Rule:
    orders = {(int(bond[0]), int(bond[2])): "x-=".index(bond[1]) for bond in bonds.split()}
    return _Rule(name, Chem.MolFromSmarts(smarts), donor, acceptor, orders)


_SUGAR = "O=[CX3;$([CH]),$(C(C[OX2])C)]"
_FAST_EXCHANGES = (
    _rule("tautomer", "[nH]:[nX2]", 0, 1),
    _rule("tautomer", "[nH]:a:[nX2;r5]", 0, 2),
    _rule("enol", "[OH]-C=C-C=O", 0, 4, "0=1 1-2 2=3 3-4"),
    _rule("tautomer", "[OH]-c:c=O", 0, 3, "0=1 2-3"),
)
_OPENING = _rule("open chain", "[OH]-[CX4]-@[OX2]", 0, 2, "0=1 1x2")
_CLOSURES = (
    _rule("pyranose", f"{_SUGAR}-[CX4]-[CX4]-[CX4]-[CX4]-[OH]", 6, 0, "0-1 1-6"),
    _rule("furanose", f"{_SUGAR}-[CX4]-[CX4]-[CX4]-[OH]", 5, 0, "0-1 1-5"),
)
_TAUTOMERS = (
    _rule("enol", "O=[CX3;!$(C[O,N])]-[CX4;!H0]-[$(C=O),$(C#N),$(c:n)]", 2, 0, "0-1 1=2"),
    _rule("enol", "O=[CX3;R;$(C-@C=O);!$(C[O,N])]-@[CX4;!H0]", 2, 0, "0-1 1=2"),
    _rule("keto tautomer", "[OH]-C=C", 0, 2, "0=1 1-2"),
    _rule("enamine", "[NX2]=C-[CX4;!H0]-C=O", 2, 0, "0-1 1=2"),
    _rule("NH tautomer", "[O,S;X2H1]-c:[nX2]", 0, 2, "0=1"),
    _rule("NH tautomer", "[O,S;X2H1]-c:a:a:[nX2;r6]", 0, 4, "0=1"),
    _rule("NH tautomer", "[O,S;X2H1]-C=[NX2]", 0, 2, "0=1 1-2"),
    _rule("hydroxy tautomer", "O=c:[nH]", 2, 0, "0-1"),
    _rule("hydroxy tautomer", "O=c:a:a:[nH;r6]", 4, 0, "0-1"),
    _rule("thiol tautomer", "S=c:[nH]", 2, 0, "0-1"),
    _rule("amino tautomer", "[NX2]=c:[nH]", 2, 0, "0-1"),
    _rule("tautomer", "[NX3;!H0]-C=[NX2]", 0, 2, "0=1 1-2"),
    *_FAST_EXCHANGES,
)
_BASES = (
    "[NX3;+0;!$(N~[!#6]);!$(N[#6]=,#[!#6]);!$(NC=C);!$(N(a)a)]",
    "[$([nX2]),$([NX2]=C[NX3]);!$(*~[#7,#8])]",
)
_PROTONATIONS = [_rule("protonated", base, None, 0) for base in _BASES]
_DEPROTONATION = _rule("deprotonated", "[OH;$(O[C,S,P]=O),$(OC=C-C=O)]", 0, None)
_NEUTRALISATIONS = (
    _rule("neutral", "[#7,#8;+;!H0;!$(*~[-])]", 0, None),
    _rule("neutral", "[#8,#16;-;!$(*~[+])]", None, 0),
)
_SEPARATED_OXIDE = Chem.MolFromSmarts("[S,P;+1]-[O-]")


def forms_of(mol: Chem.Mol, with_ions: bool = True) -> list[Form]:
    """The drawing, and then the other forms that are commonly met, up to MOST_FORMS in all."""
    found = {Chem.MolToSmiles(mol): Form(mol)}
    exchanging = []
    with rdBase.BlockLogs():
        for name, other in _others(mol, with_ions):
            if len(found) < MOST_FORMS:
                found.setdefault(Chem.MolToSmiles(other), Form(other, name))
        for form in [form for form in found.values() if form.name in (None, "enol")][:2]:
            for rule in _FAST_EXCHANGES:
                name = f"{form.name or rule.name}s in fast exchange"
                exchanging += [Form(form.mol, name, one) for one in _each(rule, form.mol)][:1]
    return [*found.values(), *exchanging]


def neutralised(mol: Chem.Mol) -> Chem.Mol:
    """With every charge gone that a proton can take away."""
    for rule in _NEUTRALISATIONS:
        mol = _applied(rule, mol, mol.GetSubstructMatches(rule.pattern)) or mol
    return mol


def with_oxo_groups(mol: Chem.Mol) -> Chem.Mol:
    """With S=O and P=O in place of their drawings with separate charges."""
    if not (matches := mol.GetSubstructMatches(_SEPARATED_OXIDE)):
        return mol
    new = Chem.RWMol(mol)
    for centre, oxygen in dict(matches).items():
        for atom in map(new.GetAtomWithIdx, (centre, oxygen)):
            atom.SetFormalCharge(0)
        new.GetBondBetweenAtoms(centre, oxygen).SetBondType(Chem.BondType.DOUBLE)
    return mol if Chem.SanitizeMol(new, catchErrors=True) else new.GetMol()


def _others(mol: Chem.Mol, with_ions: bool) -> Iterator[tuple[str, Chem.Mol]]:
    chains = [*_each(_OPENING, mol)][:1]
    for rule in _CLOSURES:
        yield from ((rule.name, ring) for chain in (mol, *chains) for ring in _each(rule, chain))
    yield from ((_OPENING.name, chain) for chain in chains)
    neutral = neutralised(mol)
    yield "neutral", neutral
    if with_ions:
        anions = [*_each(_DEPROTONATION, neutral)][:1]
        yield from (("deprotonated", anion) for anion in anions)
        # The stronger kind of base takes the proton.
        for rule in [rule for rule in _PROTONATIONS if neutral.HasSubstructMatch(rule.pattern)][:1]:
            yield from ((rule.name, cation) for cation in [*_each(rule, neutral)][:3])
            yield from (("zwitterion", ion) for one in anions for ion in [*_each(rule, one)][:1])
    for rule in _TAUTOMERS:
        yield from ((rule.name, tautomer) for tautomer in _each(rule, neutral))


def _each(rule: _Rule, mol: Chem.Mol) -> Iterator[Chem.Mol]:
    """The rule at all of its places at once, as for a peptide's amides, and then at each."""
    matches = mol.GetSubstructMatches(rule.pattern, uniquify=False, maxMatches=40)
    apart: list[tuple[int, ...]] = []
    for match in matches:
        if not any(set(match) & set(other) for other in apart):
            apart.append(match)
    choices = [apart] * (len(apart) > 1 and rule is not _OPENING) + [[one] for one in matches[:4]]
    return filter(None, (_applied(rule, mol, chosen) for chosen in choices))


def _applied(rule: _Rule, mol: Chem.Mol, matches: list[tuple[int, ...]]) -> Chem.Mol | None:
    """None if there are no matches, or the result is no molecule."""
    if not matches:
        return None
    new = Chem.RWMol(mol)
    for match in matches:
        for place, change in ((rule.donor, -1), (rule.acceptor, 1)):
            if place is not None:
                atom = new.GetAtomWithIdx(match[place])
                atom.SetNumExplicitHs(atom.GetTotalNumHs() + change)
                atom.SetNoImplicit(True)
                if None in (rule.donor, rule.acceptor):
                    atom.SetFormalCharge(atom.GetFormalCharge() + change)
        for (a, b), order in rule.bonds.items():
            if not order:
                new.RemoveBond(match[a], match[b])
            elif bond := new.GetBondBetweenAtoms(match[a], match[b]):
                bond.SetBondType(Chem.BondType.values[order])
            else:
                new.AddBond(match[a], match[b], Chem.BondType.values[order])
    if Chem.SanitizeMol(new, catchErrors=True):
        return None
    Chem.AssignStereochemistry(new, cleanIt=True, force=True)
    return new.GetMol()
