"""Assignment tables, as natural-product papers print them: position, δC and type, δH."""

import re

from molsleuth.errors import InputError
from molsleuth.readers.contents import Contents
from molsleuth.readers.correlations import count_note
from molsleuth.readers.labels import SUFFIX
from molsleuth.readers.lists import Peak, contents_of, one_bond_share, unread_note
from molsleuth.readers.tables.blocks import Block
from molsleuth.readers.tables.cells import Row, number
from molsleuth.readers.tables.columns import LONG_RANGE
from molsleuth.readers.tables.sites import Site, continues, correlations_of, is_on_heteroatom, stem
from molsleuth.readers.text.cross_peaks import sign_of
from molsleuth.readers.text.details import carbon_details, proton_details
from molsleuth.readers.text.items import Item, scan
from molsleuth.readers.text.signals import read_letters

SEVERAL_COMPOUNDS = (
    "the table has shifts for several compounds or solvents side by side; "
    "keep the columns of one and delete the others"
)


def read_block(block: Block) -> Contents:
    """Read a table whose cells are still in their columns."""
    protons = [index for index, role in enumerate(block.roles) if role == "proton"]
    two_of_a_carbon = all(re.search(r"H ?[ab]\b", block.header[index]) for index in protons)
    if block.roles.count("carbon") > 1 or (len(protons) > 1 and not two_of_a_carbon):
        raise InputError(SEVERAL_COMPOUNDS)
    unread: list[str] = []
    sites = [_site(row, block.roles, unread) for row in block.rows]
    return contents_of_sites(sites, " ".join(block.header), unread)


def _site(row: Row, roles: list[str], unread: list[str]) -> Site:
    texts, owner = {"carbon": "", "proton": ""}, ""
    # The type is the carbon's, on whichever side of it the column stands.
    for cell, role in sorted(zip(row, roles, strict=True), key=lambda pair: pair[1] == "type"):
        if role in texts:
            owner = role
            texts[role] += f"; {cell}" * bool(cell)
        elif cell and role in ("type", "multiplicity", "couplings", "count", "integral"):
            form = {"couplings": "J = {}", "count": "{}H", "integral": "{}H"}.get(role, "{}")
            cell = str(number(cell) or cell) if role == "couplings" else cell
            target = "carbon" if role == "type" else owner
            if texts.get(target):
                texts[target] += (
                    f" ({form.format(cell.removesuffix('H') if 'H' in form else cell)})"
                )
    label = row[roles.index("position")] if "position" in roles else ""
    if "position" not in roles and not roles[0]:
        label = row[0]
    carbons, protons = (_shifts(texts[role], unread) for role in ("carbon", "proton"))
    unread += [item.text for item in carbons[1:]]
    partners = {
        name: ", ".join(cell for cell, role in zip(row, roles, strict=True) if role == name)
        for name in LONG_RANGE
        if name in roles
    }
    suffixes = re.findall(rf"(?:^|[;,] ?)H?({SUFFIX}):? ?-?\d+[.,]\d", texts["proton"])
    return Site(label, carbons[0] if carbons else None, protons, partners, suffixes)


def _shifts(cell: str, unread: list[str]) -> list[Item]:
    listed = scan(cell)
    unread += [word for word in listed.unread if re.search(r"\d", word)]
    if not listed.items and re.search(r"\w", cell):
        unread.append(cell.lstrip("; "))
    return listed.items


def contents_of_sites(rows: list[Site], header: str, unread: list[str]) -> Contents:
    """A proton on the row of a carbon, or on a row that continues it, is also an HSQC peak."""
    remarks = unread_note(unread)
    correlations = correlations_of(rows, header, remarks)
    sites: list[Site] = []
    for site in rows:
        if sites and sites[-1].carbon and continues(site, sites[-1]):
            sites[-1].protons += site.protons
        elif (
            sites
            and site.carbon
            and stem(site.label) == stem(sites[-1].label) != site.label
            and (not sites[-1].carbon or sites[-1].carbon.value == site.carbon.value)
        ):
            # The carbon is printed on the second of its two rows, or on both.
            sites[-1].carbon = site.carbon
            sites[-1].protons += site.protons
        elif site.carbon or site.protons:
            sites.append(site)
    c13 = read_letters(
        [{"shift": s.carbon.value} | carbon_details(s.carbon.tail) for s in sites if s.carbon]
    )
    carbons = iter(c13)
    h1: list[Peak] = []
    hsqc: list[Peak] = []
    for site in sites:
        carbon = next(carbons) if site.carbon else {}
        protons = _protons(site, carbon)
        h1 += protons
        if carbon and (copies := _copies(site.label)) > 1:
            carbon.setdefault("n", copies)
        bound = [peak for peak in protons if not peak.get("exchangeable")]
        if carbon and carbon.get("hydrogens") != (0,):
            sign = sign_of(carbon.get("hydrogens", ())) or -(len(bound) == 2)
            hsqc += [{"c": carbon["shift"], "h": peak["shift"], "sign": sign} for peak in bound]
    if hsqc and one_bond_share([(peak["c"], peak["h"]) for peak in hsqc]) < 0.8:
        raise InputError(
            "many rows pair a proton with a carbon that cannot bear it; if the columns are "
            "separate lists, give them with --c13 and --h1"
        )
    notes = [f"Read {len(c13)} 13C signals, {len(h1)} 1H signals and {len(hsqc)} HSQC peaks."]
    notes += [count_note(name, peaks) for name, peaks in correlations.items()] + remarks
    # Without positions, or with no carbon that lacks a proton, this may be only an HSQC's list.
    is_bare = not any(site.label or (site.carbon and site.carbon.tail) for site in sites)
    partial = bool(c13) and (is_bare or all(site.protons for site in sites))
    return contents_of(notes, c13=c13, h1=h1, hsqc=hsqc, c13_incomplete=partial, **correlations)


def _protons(site: Site, carbon: Peak) -> list[Peak]:
    peaks = [
        {"shift": item.value, "width": round(item.high - item.low, 6)} | proton_details(item.tail)
        for item in site.protons
    ]
    hydrogens = carbon.get("hydrogens", ())
    for peak in peaks:
        if hydrogens == (0,) or (not carbon and is_on_heteroatom(site.label)):
            peak["exchangeable"] = True
        elif not peak.get("n") and len(hydrogens) == 1 and hydrogens[0] % len(peaks) == 0:
            peak["n"] = hydrogens[0] // len(peaks) * _copies(site.label)
    return peaks


def _copies(label: str) -> int:
    """How many equivalent atoms a label such as "4'/8'" or "2, 6" names."""
    parts = re.split(r"\s*[/,]\s*", label)
    return len(parts) if all(re.fullmatch(r"\d{1,2}['\"]*", part) for part in parts) else 1
