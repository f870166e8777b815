"""The structures one reaction from another: a group lost, gained or exchanged, or a redox step."""

from collections.abc import Iterator
from functools import cache

from rdkit import Chem, rdBase
from rdkit.Chem import rdChemReactions

from molsleuth.chem.formula import Formula

_GROUPS = {
    "methyl": "C",
    "ethyl": "CC",
    "isopropyl": "C(C)C",
    "tert-butyl": "C(C)(C)C",
    "allyl": "CC=C",
    "phenyl": "c1ccccc1",
    "benzyl": "Cc1ccccc1",
    "formyl": "C=O",
    "acetyl": "C(C)=O",
    "benzoyl": "C(=O)c1ccccc1",
    "carboxyl": "C(=O)O",
    "cyano": "C#N",
    "CF3": "C(F)(F)F",
    "Boc": "C(=O)OC(C)(C)C",
    "Cbz": "C(=O)OCc1ccccc1",
    "MOM": "COC",
    "TMS": "[Si](C)(C)C",
    "TBS": "[Si](C)(C)C(C)(C)C",
    "mesyl": "S(C)(=O)=O",
    "tosyl": "S(=O)(=O)c1ccc(C)cc1",
    "hydroxy": "O",
    "methoxy": "OC",
    "acetoxy": "OC(C)=O",
    "amino": "N",
    "azido": "N=[N+]=[N-]",
    "nitro": "[N+](=O)[O-]",
    "fluoro": "F",
    "chloro": "Cl",
    "bromo": "Br",
    "iodo": "I",
}
_ON_HETEROATOMS = "methyl ethyl tert-butyl allyl benzyl acetyl benzoyl Boc TMS TBS mesyl tosyl"
_ON_ARENES = "methyl formyl acetyl hydroxy methoxy amino nitro fluoro chloro bromo iodo"
_GAINS = {
    "[O,N,n,S;!H0;+0:1]": _ON_HETEROATOMS,
    "[cH:1]": _ON_ARENES,
    "[C;!H0:1]": "methyl hydroxy chloro bromo",
}
_LEAVING = "hydroxy bromo"
"""What a large piece may have borne before the two were joined."""
_EXCHANGED = "methyl hydroxy methoxy amino nitro cyano fluoro chloro bromo iodo"
_STEPS = {
    "[C,N:1]=[C,N:2]>>[*:1]-[*:2]": "with a double bond reduced",
    "[C:1]#[C,N:2]>>[*:1]=[*:2]": "with the triple bond reduced to a double bond",
    "[C:1]#[C,N:2]>>[*:1]-[*:2]": "with the triple bond fully reduced",
    "[C;!H0:1]-[C,N;!H0;+0:2]>>[*:1]=[*:2]": "with one more double bond",
    "[C;!H0:1]=[C;!H0:2]>>[*:1]#[*:2]": "with a triple bond in place of a double bond",
    "[C;!$(C[O,N]):1]=[O:2]>>[C:1]-[O:2]": "with a carbonyl reduced to the alcohol",
    "[C;!H0:1]-[OH:2]>>[C:1]=[O:2]": "with an alcohol oxidised to the carbonyl",
    "[C:1]=O>>[C:1]": "with a carbonyl reduced to CH2",
    "[CX4;H2,H3:1]>>[C:1]=O": "with a CH2 oxidised to a carbonyl",
    "[CH2:1]-[OH:2]>>[C:1](=O)-[O:2]": "with an alcohol oxidised to the acid",
    "[C:1](=[O:2])-[O,N;D2]-[#6]>>[C:1]=[O:2]": "with an ester or amide reduced to the aldehyde",
    "[C:1](=O)-[O:2]-[#6]>>[C:1]-[O:2]": "with an ester reduced to the alcohol",
    "[C;!H0:1]-[CX4:2]-[OH,Cl,Br]>>[C:1]=[C:2]": "with water or HX eliminated",
    "[C:1]=[C:2]>>[C:1]-[C:2]-O": "with water added to a double bond",
    "[C:1]=[C:2]>>[C:1]1-[C:2]-O1": "with a double bond epoxidised",
    "[C:1]1-[C:2]-O1>>[C:1]=[C:2]": "with a double bond in place of the epoxide",
    "[C:1]=[C:2]>>O-[C:1]-[C:2]-O": "with a double bond dihydroxylated",
    "O-[CX4:1]-[CX4:2]-[OH]>>[C:1]=[C:2]": "with a double bond in place of a diol",
    "[C:1]#[N:2]>>[C:1](=O)-[N:2]": "with the nitrile hydrolysed to the amide",
    "[C:1](=O)-[NH2:2]>>[C:1]#[N:2]": "with a nitrile in place of the amide",
    "[C:1]=N-[O,N]>>[C:1]=O": "with a carbonyl in place of the oxime or hydrazone",
    "[C:1]=[S]>>[C:1]=O": "with C=O in place of C=S",
    "[C:1]1-OCCO-1>>[C:1]=O": "with the acetal cleaved",
    "([O:1]1.[O:2]2.[CX4]12)>>([O:1].[O:2])": "with the acetal's diol set free",
    "([C:1](=[O:2])-@[O,N:3])>>([C:1](=[O:2])O.[*:3])": "with the lactone or lactam opened",
    "[#16X2,#16X3&$(*=O),PX3:1]>>[*:1]=O": "with S or P oxidised",
    "[#16X2:1]>>[*:1](=O)=O": "with S oxidised to the sulfone",
    "[S,P:1]=O>>[*:1]": "with S or P reduced",
    "[S:1](=O)=O>>[S:1]": "with the sulfone reduced to the sulfide",
    "[$([nX2;r6]),$([NX3]([CX4])([CX4])[CX4]):1]>>[*+:1]-[O-]": "as the N-oxide",
    "[#7+;!$(*=O):1]-[O-]>>[*+0:1]": "without the N-oxide",
    "[CX4:1]-[CH2:2]>>[C:1]-C-[C:2]": "with one more CH2",
    "[*:1]-[CH2]-[#6:2]>>[*:1]-[*:2]": "with one CH2 fewer",
}
_CUT = Chem.MolFromSmarts("[!$([O-]),!D1]-&!@[!$([O-]),!D1]")
_MOST_PLACES = 60


def one_reaction_from(mol: Chem.Mol) -> dict[str, tuple[Chem.Mol, str]]:
    """By SMILES, each structure, and how it differs: "without the acetyl"."""
    flat = Chem.MolFromSmiles(own := Chem.MolToSmiles(mol, isomericSmiles=False))
    for atom in flat.GetAtoms():
        # Hydrogens that a SMILES states, as in [nH], would not make way for a new bond.
        if not atom.GetIsAromatic():
            atom.SetNoImplicit(False)
            atom.SetNumExplicitHs(0)
    flat.UpdatePropertyCache()
    found: dict[str, tuple[Chem.Mol, str]] = {}
    with rdBase.BlockLogs():
        for product, change in (
            *sorted(_cuts(flat), key=_is_exchange),
            *_reacted(flat, _reactions()),
        ):
            if not Chem.SanitizeMol(product, catchErrors=True):
                found.setdefault(Chem.MolToSmiles(product), (product, change))
    return {text: one for text, one in found.items() if text != own and "." not in text}


def _is_exchange(found: tuple[Chem.Mol, str]) -> bool:
    """Of two ways to say it, "without the acetyl" is plainer than "with hydroxy in place of"."""
    return not found[1].startswith("without")


@cache
def _reaction(smarts: str) -> rdChemReactions.ChemicalReaction:
    return rdChemReactions.ReactionFromSmarts(smarts)


@cache
def _reactions() -> dict[str, str]:
    gains = {
        f"{site}>>[*:1]-{_GROUPS[name]}": f"with a further {name}"
        for site, names in _GAINS.items()
        for name in names.split()
    }
    return _STEPS | gains


@cache
def _group_names() -> dict[str, str]:
    return {Chem.CanonSmiles(f"*{smiles}"): name for name, smiles in _GROUPS.items()}


def _reacted(mol: Chem.Mol, reactions: dict[str, str]) -> Iterator[tuple[Chem.Mol, str]]:
    for smarts, change in reactions.items():
        for (product,) in _reaction(smarts).RunReactants([mol], _MOST_PLACES):
            for atom in product.GetAromaticAtoms():
                if atom.GetDegree() == 3:
                    atom.SetNumExplicitHs(0)
            yield product, change


def _cuts(mol: Chem.Mol) -> Iterator[tuple[Chem.Mol, str]]:
    """Each side of each chain bond, with a hydrogen or a small group in place of the other."""
    for ends in mol.GetSubstructMatches(_CUT)[:_MOST_PLACES]:
        bond = mol.GetBondBetweenAtoms(*ends).GetIdx()
        pieces = Chem.GetMolFrags(
            Chem.FragmentOnBonds(mol, [bond], dummyLabels=[(0, 0)]), True, False
        )
        for kept, lost in (pieces, pieces[::-1]):
            # Neither side of a coupling product need be the larger, but a solvent is no precursor.
            if 2 * kept.GetNumAtoms() < lost.GetNumAtoms() and kept.GetNumAtoms() < 7:
                continue
            lost.UpdatePropertyCache(False)
            name = _group_names().get(Chem.MolToSmiles(lost)) or f"{_formula_of(lost)} group"
            yield _capped(kept), f"without the {name}"
            others = (_EXCHANGED if lost.GetNumAtoms() <= 4 else _LEAVING).split()
            swaps = {
                f"[#6:1]-[#0]>>[*:1]-{_GROUPS[n]}": f"with {n} in place of the {name}"
                for n in others
            }
            kept.UpdatePropertyCache(False)
            yield from _reacted(kept, swaps)


def _capped(piece: Chem.Mol) -> Chem.Mol:
    """With a hydrogen at its open end."""
    capped = Chem.RWMol(piece)
    (end,) = (atom for atom in capped.GetAtoms() if not atom.GetAtomicNum())
    bearer = end.GetNeighbors()[0]
    if bearer.GetIsAromatic() and bearer.GetAtomicNum() == 7:
        bearer.SetNumExplicitHs(1)
    capped.RemoveAtom(end.GetIdx())
    return capped.GetMol()


def _formula_of(piece: Chem.Mol) -> str:
    whole = Formula.of_mol(piece)
    return str(Formula(tuple(count for count in whole.counts if count[0] != "*")))
