"""Which of a skeleton's drawings are the same stereoisomer."""

import re
from collections.abc import Iterable

from rdkit import Chem, rdBase

Configuration = frozenset[tuple[str, str]]
"""The parity of each stereocentre and double bond that has one, under InChI's numbering."""


def has_stereo(smiles: str) -> bool:
    return bool(re.search(r"[@/\\]", smiles))


def without_configuration(smiles: str) -> str:
    """The atoms keep their order, which a library's index relies on."""
    return re.sub(r"[@/\\]", "", re.sub(r"\[C@@?H?\]", "C", smiles))


def mirrored(smiles: str) -> str:
    """The enantiomer's canonical SMILES, except for some molecules with symmetry."""
    return re.sub("@@?", lambda found: "@" if found[0] == "@@" else "@@", smiles)


def configuration_of(smiles: str) -> Configuration:
    """Tautomers and zwitterions share it. A drawing that leaves centres open has a subset."""
    if not has_stereo(smiles):
        return frozenset()
    with rdBase.BlockLogs():
        inchi = Chem.MolToInchi(Chem.MolFromSmiles(smiles)).split("/i")[0]
    layers = {layer[0]: layer[1:] for layer in inchi.split("/")[2:]}
    centres = layers.get("t", "")
    if layers.get("m") == "1":
        centres = centres.translate(str.maketrans("+-", "-+"))
    return frozenset(re.findall(r"([\d-]*\d)([+-])(?:,|$)", f"{layers.get('b', '')},{centres}"))


def same_isomers(drawings: Iterable[str]) -> list[list[str]]:
    """The drawings of each stereoisomer, the fullest first.

    One with open centres goes with the only isomer that it fits; if it fits several, with none.
    """
    known = {smiles: own for smiles in drawings if (own := configuration_of(smiles))}
    fullest = {own for own in known.values() if not any(own < other for other in known.values())}
    groups: dict[Configuration, list[str]] = {}
    for smiles, own in known.items():
        if len(fitting := [full for full in fullest if own <= full]) == 1:
            groups.setdefault(fitting[0], []).append(smiles)
    return [sorted(group, key=lambda smiles: -len(known[smiles])) for group in groups.values()]
