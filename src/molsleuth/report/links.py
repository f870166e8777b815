"""Where to read more about a molecule."""

import re
from typing import NamedTuple
from urllib.parse import quote

from molsleuth.library.store import Entry

# An id comes from a user's library, so it reaches an address only through one of these patterns.
_DATABASES = {
    r"CID:?(\d+)": ("PubChem", "https://pubchem.ncbi.nlm.nih.gov/compound/{}"),
    r"CHEBI:(\d+)": ("ChEBI", "https://www.ebi.ac.uk/chebi/CHEBI:{}"),
    r"PDB:([A-Z\d]{1,5})": ("PDB", "https://www.rcsb.org/ligand/{}"),
    r"(LM[A-Z]{2}[A-Z\d]{8,10})": ("LIPID MAPS", "https://www.lipidmaps.org/databases/lmsd/{}"),
    r"(BGC\d{7})": ("MIBiG", "https://mibig.secondarymetabolites.org/go/{}"),
    r"(NPA\d{5,6})": ("NPAtlas", "https://www.npatlas.org/explore/compounds/{}"),
    r"(CNP\d{7}(?:\.\d+)?)": ("COCONUT", "https://coconut.naturalproducts.net/compounds/{}"),
    r"(LTS\d{7})": ("LOTUS", "https://lotus.naturalproducts.net/compound/lotus_id/{}"),
    r"(?:https?://www\.wikidata\.org/entity/)?(Q\d+)": (
        "Wikidata",
        "https://www.wikidata.org/wiki/{}",
    ),
    r"(\d{2,7}-\d\d-\d)": ("CAS", "https://commonchemistry.cas.org/detail?cas_rn={}"),
}
_DOI = re.compile(r"(?:doi:|https?://(?:dx\.)?doi\.org/)?(10\.\d{4,9}/\S+)", re.IGNORECASE)
_MOST_PER_DATABASE = 2


class Link(NamedTuple):
    text: str
    address: str | None
    """None for an id of no known database."""


def links_of(entry: Entry) -> list[Link]:
    search = f"https://pubchem.ncbi.nlm.nih.gov/#query={quote(entry.skeleton, safe='')}"
    found: dict[str | None, list[Link]] = {"": [Link("Search PubChem", search)]}
    for identifier in (one for ids in (*entry.ids, *entry.cas) for one in ids.split(",")):
        database, link = _link(identifier)
        found.setdefault(database, []).append(link)
    # A sugar has dozens of stereoisomers, each with its own record.
    return [link for same in found.values() for link in [*dict.fromkeys(same)][:_MOST_PER_DATABASE]]


def reference_link(reference: str) -> Link:
    if doi := _DOI.fullmatch(reference):
        # Older DOIs hold such characters as <, > and #.
        return Link(doi[1], f"https://doi.org/{quote(doi[1], errors='replace')}")
    return Link(reference, None)


def _link(identifier: str) -> tuple[str | None, Link]:
    for pattern, (database, address) in _DATABASES.items():
        if match := re.fullmatch(pattern, identifier, re.ASCII):
            return database, Link(f"{database} {match[1]}", address.format(match[1]))
    return None, Link(identifier, None)
