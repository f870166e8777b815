"""The rows of an assignment table, and the correlations that their last columns list."""

import re
from dataclasses import dataclass, field

from molsleuth.evidence import TechniqueName
from molsleuth.readers.correlations import LAST_PROTON_PPM, Pair, joins_protons, peaks_at
from molsleuth.readers.labels import SUFFIX, Labels, names_carbon, names_proton
from molsleuth.readers.lists import Peak, quoted
from molsleuth.readers.text.items import Item
from molsleuth.techniques import TECHNIQUES

_HETEROATOM = re.compile(r"(?<![A-Za-z])[ONS]H")
_CARBON_TO_PROTON = re.compile(r"C\W{0,2}(?:→|->|to)\W{0,2}1?H")


@dataclass
class Site:
    """One row: an atom's label, and the cells that describe its carbon and its protons."""

    label: str
    carbon: Item | None = None
    protons: list[Item] = field(default_factory=list)
    partners: dict[TechniqueName, str] = field(default_factory=dict)
    """The cell of each column of correlations."""
    suffixes: list[str] = field(default_factory=list)
    """The α and β, or a and b, that stand before the protons' shifts."""


def stem(label: str) -> str:
    """The label without what tells two protons of one carbon apart: "2" for "2b" and "H-2β"."""
    return re.sub(rf"^[HC]-?(?=\d)|[ -]?{SUFFIX}$|^H$", "", label)


def is_on_heteroatom(label: str) -> bool:
    return bool(_HETEROATOM.search(label))


def continues(site: Site, previous: Site) -> bool:
    """Whether a row without a carbon holds another proton of the row before."""
    if site.carbon or is_on_heteroatom(site.label + "".join(p.tail for p in site.protons)):
        return False
    return stem(site.label) in ("", stem(previous.label))


def correlations_of(
    rows: list[Site], header: str, notes: list[str]
) -> dict[TechniqueName, list[Peak]]:
    """The query's fields for the columns of correlations, with labels turned into shifts."""
    rows = _unwrapped(rows)
    labels = _labels(rows)
    fields: dict[TechniqueName, list[Peak]] = {}
    for technique in dict.fromkeys(name for row in rows for name in row.partners):
        listed = [(row, _names(row.partners.get(technique, ""), labels)) for row in rows]
        # Most tables list a proton's carbons. Some list a carbon's protons, even on a bare carbon.
        from_carbon = not joins_protons(technique) and (
            bool(_CARBON_TO_PROTON.search(header))
            or sum(bool(names and row.carbon and not row.protons) for row, names in listed) > 1
        )
        pairs: list[Pair] = []
        unknown = []
        for row, names in listed:
            for name in names:
                found = _pairs(row, name, technique, from_carbon, labels)
                unknown += [f"{quoted(name, 12)} in row {row.label or '?'}"] * (not found)
                pairs += found
        if pairs:
            fields[technique] = peaks_at(technique, pairs)
        if unknown:
            more = f" and {len(unknown) - 12} more" * (len(unknown) > 12)
            notes.append(
                f"These {TECHNIQUES[technique].label} entries name no atom with a shift, and were "
                f"left out: {', '.join(unknown[:12])}{more}."
            )
    return fields


def _unwrapped(rows: list[Site]) -> list[Site]:
    """Each row with its whole label, and with the correlations that ran on to the next line."""
    whole: list[Site] = []
    for row in rows:
        label = row.label
        if whole and not (label or row.carbon or row.protons):
            for technique, cell in row.partners.items():
                whole[-1].partners[technique] = f"{whole[-1].partners.get(technique, '')}, {cell}"
            continue
        if whole and not stem(label) and continues(row, whole[-1]):
            label = stem(whole[-1].label) + label.removeprefix("H")
        whole.append(Site(label, row.carbon, row.protons, dict(row.partners), row.suffixes))
    return whole


def _labels(rows: list[Site]) -> Labels:
    labels = Labels()
    for row in rows:
        if row.carbon:
            # The rows "2a" and "2b" are the protons of C-2.
            twins = [r for r in rows if r is not row and stem(r.label) == stem(row.label)]
            is_shared = bool(twins) and all(
                r.carbon is None or r.carbon.value == row.carbon.value for r in twins
            )
            labels.add(stem(row.label) if is_shared else row.label, "13C", [row.carbon.value])
        has_suffixes = len(row.suffixes) == len(row.protons) and stem(row.label) == row.label
        for index, proton in enumerate(row.protons):
            suffix = row.suffixes[index] if has_suffixes else ""
            labels.add(row.label + suffix, "1H", [proton.value])
    return labels


def _names(cell: str, labels: Labels) -> list[str]:
    """The labels or shifts in a cell, without remarks such as "(w)" and with "2-4" spelt out."""
    shifts = {x for known in (labels.carbons, labels.protons) for xs in known.values() for x in xs}

    def with_point(found: re.Match[str]) -> str:
        number = found[0].replace(",", ".")
        return number if float(number) in shifts else found[0]

    def spelt_out(found: re.Match[str]) -> str:
        first, last = int(found[1]), int(found[2])
        return ",".join(map(str, range(first, last + 1))) if 0 < last - first < 6 else found[0]

    cell = re.sub(r"(?<![\d,])\d+,\d+(?!,?\d)", with_point, cell)
    cell = re.sub(r"(?<![\w.-])(\d\d?)-(\d\d?)(?![\w.'-])", spelt_out, cell)
    cell = re.sub(r"\((?:v?[wsm]|weak|strong|\d?J\w*)\)|\band\b|[()\[\]*]", " ", cell)
    names = re.split(r"[\s,;/]+", re.sub(r"(?<=[HC\d]-) +", "", cell))
    return [name for name in names if re.search(r"\d|[A-Z][A-Za-z]", name) and name != "ND"]


def _pairs(
    row: Site, name: str, technique: TechniqueName, from_carbon: bool, labels: Labels
) -> list[Pair]:
    protons = [item.value for item in row.protons]
    if joins_protons(technique):
        return [(own, other) for own in protons for other in _shifts(name, "1H", labels)]
    is_carbon = names_carbon(name) or ("." in name and bool(_shifts(name, "13C", labels)))
    if names_proton(name) or (from_carbon and not is_carbon):
        carbons = [row.carbon.value] if row.carbon else []
        return [(c, h) for c in carbons for h in _shifts(name, "1H", labels)]
    return [(c, h) for h in protons for c in _shifts(name, "13C", labels)]


def _shifts(name: str, nucleus: str, labels: Labels) -> list[float]:
    if not re.fullmatch(r"-?\d+\.\d+", name):
        # A letter that means nothing else marks a footnote.
        bare = re.sub(r"(?<=[\d'αβ])[c-hw]$", "", name)
        return labels.shifts(name, nucleus) or labels.shifts(bare, nucleus)
    # A spreadsheet makes 1.3 of "1,3", so a small number must be a shift of the table.
    shift = float(name)
    known = (labels.carbons if nucleus == "13C" else labels.protons).values()
    is_listed = any(abs(shift - x) < 0.051 for shifts in known for x in shifts)
    if name.endswith(".0") and not is_listed and (labelled := labels.shifts(name, nucleus)):
        return labelled
    is_carbon = nucleus == "13C" and LAST_PROTON_PPM < shift < 250
    return [shift] if is_listed or is_carbon or not labels.protons else []
