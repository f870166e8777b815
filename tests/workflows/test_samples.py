"""Real files, from which alone the compound must come first among its look-alikes."""

from pathlib import Path

import pyarrow.parquet as pq
import pytest
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator

import molsleuth
from molsleuth.chem.structure import parse_smiles, skeleton_of
from molsleuth.library.installed import open_libraries

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"
pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the sample files are not here")
COMPOUNDS = {
    "arborinine": "COc1cc2c(c(O)c1OC)c(=O)c1ccccc1n2C",
    "caryophyllene oxide": "C=C1CCC2OC2(C)CCC2C1CC2(C)C",
    "artemisinin": "CC1CCC2C(C)C(=O)OC3OC4(C)CCC1C32OO4",
    "rutin": "CC1OC(OCC2OC(Oc3c(-c4ccc(O)c(O)c4)oc4cc(O)cc(O)c4c3=O)C(O)C(O)C2O)C(O)C(O)C1O",
    "m-xylene": "Cc1cccc(C)c1",
}
FILES = {
    "arborinine": ["nmr_bruker/arborinine", "nmr_bruker/arborinine_14_hsqc.zip"],
    "caryophyllene oxide": [
        "nmr_bruker/caryophyllene_oxide",
        "nmr_bruker/caryophyllene_oxide_14_hsqc.zip",
    ],
    "artemisinin": ["peaks_mnova/Artemisinin.xlsx"],
    "rutin": ["nmr_jcamp/rutin_13c.jdx"],
    "m-xylene": ["ir_jcamp/m-xylene.jdx"],
}
LOOK_ALIKES = 60


def library_around(mol, folder):
    """The compound, and the bundled isomers most like it, none better known than another."""
    (bundled,) = open_libraries("bundled")
    formula = Chem.rdMolDescriptors.CalcMolFormula(mol)
    table = pq.read_table(bundled.path, columns=["smiles"], filters=[("formula", "=", formula)])
    isomers = [*map(Chem.MolFromSmiles, table["smiles"].to_pylist())]
    bits = rdFingerprintGenerator.GetMorganGenerator(radius=2).GetCountFingerprint
    isomers.sort(key=lambda other: -DataStructs.TanimotoSimilarity(bits(mol), bits(other)))
    distinct = {skeleton_of(each): each for each in [*isomers[:LOOK_ALIKES], mol]}
    assert len(distinct) > 3
    (source := folder / "alike.smi").write_text("\n".join(map(Chem.MolToSmiles, distinct.values())))
    return molsleuth.build_library([source], folder / "alike.lib").path


@pytest.mark.parametrize("name", COMPOUNDS)
def test_the_compound_comes_first(name, tmp_path):
    mol = parse_smiles(COMPOUNDS[name])
    reading = molsleuth.read(*(SAMPLES / file for file in FILES[name]))
    formula = "C8H10" if name == "m-xylene" else None
    result = molsleuth.identify(reading, library=library_around(mol, tmp_path), formula=formula)
    assert result.candidates[0].entry.skeleton == skeleton_of(mol)
