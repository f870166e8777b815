"""Assignment tables pasted from a PDF, with spaces for columns and the empty cells lost."""

import re

from molsleuth.errors import InputError
from molsleuth.readers.contents import Contents
from molsleuth.readers.lists import quoted
from molsleuth.readers.tables.positions import (
    SEVERAL_COMPOUNDS,
    Site,
    contents_of_sites,
    continues,
    stem,
)
from molsleuth.readers.text.details import carbon_details
from molsleuth.readers.text.items import Item, scan
from molsleuth.readers.text.normalise import FILLER, mask_brackets

_POSITION = re.compile(r"(?<![a-z])(?:position|pos|no|atom)\b|#", re.IGNORECASE)
_CARBON = re.compile(r"(?:δ|\bd|delta) ?(?:13)?C|13C")
_PROTON = re.compile(r"(?:δ|\bd|delta) ?1?H|1H")
_SHIFT = re.compile(r"(?<![\w.'-])-?\d{1,3}\.\d+(?:\s?-\s?\d{1,2}\.\d+)?")
_LABEL = (
    r"(?:[A-Za-z]{1,5}\d?-)?\d{1,2}['\"]*[a-zαβ]{0,3}['\"]*(?:-[A-Za-z]{1,5}\d?)?"
    r"|[ON]H2?|OMe|OCH3|[abαβ]"
)
_ROW = re.compile(rf"\s*(?:{_LABEL})(?:[/,] ?(?:{_LABEL}))*\s+-?\d{{1,3}}\.\d")
_LAST_LABEL = re.compile(rf"(?<!\S)(?:{_LABEL})(?:/(?:{_LABEL}))*\s*$")


def read_pasted_table(text: str) -> tuple[Contents, list[str]] | None:
    """The table and the lines around it, or None if the text is not such a table."""
    lines = [line for line in text.split("\n") if line.strip()]
    headers = [line for line in lines if _is_header(line)]
    labelled = [line for line in lines if _ROW.match(line)]
    if headers:
        header = headers[-1]
        start = lines.index(header) + 1
    elif len(labelled) >= max(3, 0.6 * len(lines)) and re.search(r"\d[a-z]?,? CH[23]?\b", text):
        header, start = "", lines.index(labelled[0])
    else:
        return None
    if not labelled:
        return None
    halves = max(1, len(_POSITION.findall(header)))
    if max(len(_CARBON.findall(header)), len(_PROTON.findall(header))) > halves:
        raise InputError(SEVERAL_COMPOUNDS)
    columns: list[list[Site]] = [[] for _ in range(halves)]
    around = lines[:start]
    unread: list[str] = []
    for line in lines[start:]:
        shift = _SHIFT.search(mask_brackets(line))
        if (
            not shift
            or shift.start() > 80
            or len(line[: shift.start()].split()) > 3
            or "MS" in line
        ):
            around.append(line)
        else:
            _place(_sites(line, header, halves, unread), columns, line)
    return contents_of_sites([site for column in columns for site in column], unread), around


def _is_header(line: str) -> bool:
    named = bool(_CARBON.search(line) or _PROTON.search(line))
    return named and bool(_POSITION.match(line.strip())) and not re.search(r"\d\.\d", line)


def _sites(line: str, header: str, halves: int, unread: list[str]) -> list[Site]:
    """The row of each half. Whole numbers are positions or HMBC partners, never shifts."""
    masked = mask_brackets(line)
    shifts = list(_SHIFT.finditer(masked))
    sites = [Site(line[: shifts[0].start()].strip())]
    for shift, end in zip(shifts, [s.start() for s in shifts[1:]] + [len(line)], strict=True):
        label = _LAST_LABEL.search(masked[shift.end() : end]) if end < len(line) else None
        stop = shift.end() + label.start() if label else end
        # Whatever follows the description is from the HMBC or COSY column.
        extra = re.search(r"\s(?:[HC]-)?\d+(?![\d.]*\s?H)", masked[shift.end() : stop])
        items = scan(line[shift.start() : shift.end() + extra.start() if extra else stop]).items
        if not items:
            unread.append(line[shift.start() : stop])
        elif not _is_carbon(items[0], header):
            sites[-1].protons.append(items[0])
        elif sites[-1].carbon:
            raise InputError(SEVERAL_COMPOUNDS)
        else:
            sites[-1].carbon = items[0]
        if label and halves > 1:
            sites.append(Site(label[0].strip().replace(FILLER, "")))
    return sites


def _is_carbon(item: Item, header: str) -> bool:
    has_carbons, has_protons = bool(_CARBON.search(header)), bool(_PROTON.search(header))
    if has_carbons != has_protons:
        return has_carbons
    if item.value > 18 or carbon_details(item.tail).get("hydrogens"):
        return True
    # Between the two ranges, carbons have one decimal, and protons two and a multiplicity.
    one_decimal = bool(re.fullmatch(r"-?\d+\.\d", item.text))
    if item.value > 5 and one_decimal and item.tail.strip(" ()") in ("", "q"):
        return True
    return item.value > 10 and item.tail.strip(" ()") in ("", "q")


def _place(sites: list[Site], columns: list[list[Site]], line: str) -> None:
    """Add each row to its half. A row alone on its line may belong to either."""
    if len(sites) == len(columns):
        for site, column in zip(sites, columns, strict=True):
            column.append(site)
        return
    for site in sites:
        fitting = [column for column in columns if column and continues(site, column[-1])]
        if len(fitting) > 1 and not stem(site.label):
            fitting = [column for column in fitting if _has_room(column[-1])]
            if len(fitting) != 1:
                raise InputError(
                    f"cannot tell which half of the table {quoted(line)} belongs to; "
                    "put its position in front, or paste the halves one below the other"
                )
        (fitting or columns)[0].append(site)


def _has_room(site: Site) -> bool:
    """Whether a second proton can follow this row."""
    if not site.carbon or len(site.protons) != 1:
        return False
    return carbon_details(site.carbon.tail).get("hydrogens", (2,)) == (2,)
