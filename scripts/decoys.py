"""The wrong structure that is hardest to tell from the right one."""

from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator

from molsleuth.chem.formula import Formula

MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=4096)


def nearest_isomer(case, library):
    """The SMILES of the library's most similar other molecule of the case's formula, or None."""

    def fingerprint(smiles):
        return MORGAN.GetCountFingerprint(Chem.MolFromSmiles(smiles))

    rows = library.with_formula(Formula.parse(case["formula"]), exact=True)
    entries = [library.entry(shard, row) for shard, own in rows.items() for row in own]
    others, own = (
        [e.smiles for e in entries if e.skeleton != case["skeleton"]],
        fingerprint(case["smiles"]),
    )
    return max(
        others, key=lambda s: DataStructs.TanimotoSimilarity(own, fingerprint(s)), default=None
    )
