"""Single molecules in RDKit: reading them, and the key that says when two are the same."""

from rdkit import Chem, rdBase

from molsleuth.errors import InputError

MAX_HEAVY_ATOMS = 200
NUMBER, DEUTERIUM = "number", "deuterium"
"""Properties of an atom: its place in what the user drew, and how many of its H are D or T."""
VALENCES = {
    1: (1, 9, 17, 35, 53),
    2: (8, 16, 34, 52, 30, 48, 80),
    3: (7, 15, 33, 51, 83, 5, 13, 31, 49, 81),
    4: (6, 14, 32, 50, 82),
}
"""The elements that are covered, by their usual number of bonds."""
MAIN_GROUP = frozenset(element for elements in VALENCES.values() for element in elements)
_OTHER_ELEMENT = Chem.MolFromSmarts("[" + "".join(f"!#{z}" for z in sorted(MAIN_GROUP)) + "]")
_CARBON = Chem.MolFromSmarts("[#6]")


def parse_smiles(smiles: str) -> Chem.Mol:
    """A molecule with heavy atoms only."""
    options = Chem.SmilesParserParams()
    options.removeHs, options.parseName = False, False
    if not smiles.strip():
        raise InputError("there is no SMILES; give one")
    if len(smiles) > 40 * MAX_HEAVY_ATOMS:
        raise InputError(
            f"the structure has over {MAX_HEAVY_ATOMS} heavy atoms, which is the limit"
        )
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(smiles.strip(), options)
        if mol is None or not mol.GetNumAtoms():
            raise InputError(f"{smiles[:60]!r} is not a valid SMILES; check its rings and valences")
        if mol.GetNumAtoms() > mol.GetNumHeavyAtoms():
            mol = Chem.RemoveAllHs(mol)
    return mol


def given_numbers(smiles: str) -> list[int]:
    """Each heavy atom's number in `Chem.MolFromSmiles`, which keeps the H of [2H] or [H]/N=C."""
    with rdBase.BlockLogs():
        atoms = Chem.MolFromSmiles(smiles.strip()).GetAtoms()
    return [atom.GetIdx() for atom in atoms if atom.GetAtomicNum() != 1]


def as_text(structure: str | Chem.Mol) -> str:
    """An RDKit molecule becomes a molfile, which keeps the numbers of its atoms."""
    if isinstance(structure, Chem.Mol):
        try:
            with rdBase.BlockLogs():
                return Chem.MolToMolBlock(structure)
        except (Chem.MolSanitizeException, RuntimeError):
            raise InputError("the molecule is not valid; check its bonds and valences") from None
    if not isinstance(structure, str):
        raise InputError(f"{type(structure).__name__} is no structure; give a SMILES or a molecule")
    return structure


def parse_structure(text: str) -> Chem.Mol:
    """As `parse_smiles`, but a text of several lines is a molfile."""
    if "\n" not in text.strip():
        return parse_smiles(text)
    with rdBase.BlockLogs():
        mol = Chem.MolFromMolBlock(text)
        if mol is None or not mol.GetNumAtoms():
            raise InputError("the molfile holds no valid structure; check its bonds and valences")
        return Chem.RemoveAllHs(mol)


def require_organic(mol: Chem.Mol) -> Chem.Mol:
    """Pass on a molecule whose spectra can be predicted; refuse any other, with the reason."""
    if mol.GetNumAtoms() > MAX_HEAVY_ATOMS:
        raise InputError(
            f"the structure has over {MAX_HEAVY_ATOMS} heavy atoms, which is the limit"
        )
    if not mol.HasSubstructMatch(_CARBON):
        raise InputError("the structure has no carbon; only organic molecules are covered")
    if found := mol.GetSubstructMatch(_OTHER_ELEMENT):
        symbol = mol.GetAtomWithIdx(found[0]).GetSymbol()
        raise InputError(f"the structure holds {symbol}; give the organic molecule or ion alone")
    if len(Chem.GetMolFrags(mol)) > 1:
        raise InputError("the structure is a salt or a mixture; give one molecule or ion")
    return mol


def has_diastereomers(mol: Chem.Mol) -> bool:
    elements = Chem.FindPotentialStereo(mol)
    return len(elements) > 1 or any(e.type == Chem.StereoType.Bond_Double for e in elements)


def skeleton_of(mol: Chem.Mol) -> str:
    """The first block of the InChIKey, which stereoisomers and protonation states share."""
    with rdBase.BlockLogs():
        # Leaving stereochemistry out does not change this block, and takes less time.
        key = Chem.MolToInchiKey(mol, options="/SNon")
    if not key:
        raise InputError("the structure has no InChI; check its bonds")
    return key[:14]
