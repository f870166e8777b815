"""Which column of a table, or data field of an SDF, holds what."""

import re
from functools import lru_cache

from molsleuth.techniques import TECHNIQUES

_NP_CLASSIFIER = [
    f"{prefix}npclassifier{level}"
    for prefix in ("", "structuretaxonomy")
    for level in ("pathway", "superclass", "class")
]
# Header spellings, in lower case and with letters only. Of these, the first that is present counts.
_ONE_OF = {
    "structure": "smiles isomericsmiles isosmiles canonicalsmiles structuresmiles compoundsmiles "
    "smilesstring smilescode",
    "name": "name compoundname compoundnames structurenametraditional title compound chemicalname "
    "productname commonname trivialname genericname moleculename cmpdname chebiname iupacname "
    "pubchemiupacname",
    "synonyms": "synonyms synonym cmpdsynonym",
    "cas": "cas casno casrn casnumber casregistrynumber casregistrynumbers",
    "id": "sourceid id identifier npaid structurewikidata compoundid chebiid chemblid databaseid "
    "idnumber catalognumber",
    "source": "source",
    "genus": "genus",
    "species": "originspecies species",
}
# Of these, all count.
_ALL_OF = {
    "organisms": "organism organisms organismname origintype",
    "classes": " ".join(["class classes compoundclass", *_NP_CLASSIFIER]),
    "references": "reference references doi dois referencedoi originalreferencedoi citationdoi",
}
# These keep their digits, since columns "C" and "H" are an elemental analysis.
SPECTRA = {
    **{name: " ".join(technique.headings) for name, technique in TECHNIQUES.items()},
    "file": "file spectra",
    "solvent": "solvent",
    "phase": "phase",
}
Columns = dict[str, list[int]]


@lru_cache(maxsize=64)
def find_columns(header: tuple[str, ...]) -> Columns:
    # A unit or a remark in brackets is no part of a heading, except in "Structure (SMILES)".
    plain = [re.sub(r"(?<=\w)\s*[(\[](?!smiles).*|[^a-z\d]", "", cell.lower()) for cell in header]
    letters = [re.sub(r"\d", "", cell) for cell in plain]
    found = {}
    for field, spellings in (_ONE_OF | _ALL_OF | SPECTRA).items():
        cells = plain if field in SPECTRA else letters
        if places := [i for one in spellings.split() for i, own in enumerate(cells) if own == one]:
            found[field] = places if field in _ALL_OF else places[:1]
    return found
