"""Assignment tables pasted from a PDF, with spaces for columns and the empty cells lost."""

import re

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.readers.contents import Contents
from molsleuth.readers.correlations import experiments_named, is_long_range, joins_protons
from molsleuth.readers.labels import LABEL, POSITION, names_carbon, names_proton
from molsleuth.readers.lists import quoted
from molsleuth.readers.tables.positions import SEVERAL_COMPOUNDS, contents_of_sites
from molsleuth.readers.tables.sites import Site, continues, stem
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
_PARTNER = rf"(?:{LABEL}|{POSITION})(?![\w.]| ?H(?!\d?-))"
_PARTNERS_ALONE = re.compile(rf"\s*{_PARTNER}(?:, ?{_PARTNER})*,?\s*")
_2D_NUCLEI = re.compile(r"1H ?[-,/→] ?(?:1H|13C)|13C ?[-,/→] ?1H|(?<=HMBC|COSY|OESY) ?\([^()]*\)")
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
    whole_header, header = header, _2D_NUCLEI.sub("", header)
    halves = max(1, len(_POSITION.findall(header)))
    if max(len(_CARBON.findall(header)), len(_PROTON.findall(header))) > halves:
        raise InputError(SEVERAL_COMPOUNDS)
    columns: list[list[Site]] = [[] for _ in range(halves)]
    around = lines[:start]
    unread: list[str] = []
    for line in lines[start:]:
        if not re.search("CH[23]", text):  # A PDF sets its subscripts apart.
            line = re.sub(r"CH ([23])(?![\w.])", r"CH\1", line)
        shift = _SHIFT.search(mask_brackets(line))
        if halves == 1 and _PARTNERS_ALONE.fullmatch(line) and _runs_on(columns[0], line):
            continue
        if (
            not shift
            or shift.start() > 80
            or len(line[: shift.start()].split()) > 3
            or "MS" in line
        ):
            around.append(line)
        else:
            _place(_sites(line, header, halves, unread), columns, line)
    sites = [site for column in columns for site in column]
    return contents_of_sites(sites, whole_header, unread), around


def _is_header(line: str) -> bool:
    named = bool(_CARBON.search(line) or _PROTON.search(line))
    return named and bool(_POSITION.match(line.strip())) and not re.search(r"\d\.\d", line)


def _sites(line: str, header: str, halves: int, unread: list[str]) -> list[Site]:
    """The row of each half. Whole numbers are positions or HMBC partners, never shifts."""
    masked = mask_brackets(line)
    shifts = list(_SHIFT.finditer(masked))
    sites = [Site(line[: shifts[0].start()].strip())]
    correlations = [name for name in experiments_named(header) if is_long_range(name)]
    for shift, end in zip(shifts, [s.start() for s in shifts[1:]] + [len(line)], strict=True):
        label = _LAST_LABEL.search(masked[shift.end() : end]) if end < len(line) else None
        stop = shift.end() + label.start() if label else end
        # Whatever follows the description is from the HMBC or COSY column.
        extra = re.search(rf"(?<!,)\s{_PARTNER}|\s\d+(?![\d.]*\s?H)", masked[shift.end() : stop])
        described = shift.end() + extra.start() if extra else stop
        items = scan(line[shift.start() : described]).items
        if correlations and halves == 1 and items and _is_partner(items[0], sites[-1], header):
            sites[-1].partners = _partners(line[shift.start() :], correlations, unread)
            break
        if correlations and extra and (label or end == len(line)):
            sites[-1].partners = _partners(line[described:stop], correlations, unread)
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


def _is_partner(item: Item, site: Site, header: str) -> bool:
    """Whether a bare shift comes too late in its row to be the atom's own."""
    if not site.protons or re.search(r"[A-Za-z(]", item.tail):
        return False
    carbon, proton = _CARBON.search(header), _PROTON.search(header)
    if _is_carbon(item, "") and not (carbon and proton and proton.start() < carbon.start()):
        return True
    return bool(site.carbon if _is_carbon(item, header) else site.protons[-1].tail)


def _partners(
    text: str, columns: list[TechniqueName], unread: list[str]
) -> dict[TechniqueName, str]:
    """Share the end of a row among the columns of correlations, of which any may be empty."""
    cells = [text] if len(columns) == 1 else re.split(r"(?<![,;\s])\s+(?![\s(])", text.strip())
    if len(cells) == len(columns):
        return dict(zip(columns, cells, strict=True))
    partners = {}
    for cell in cells:
        first = cell.partition(",")[0]
        is_carbon = names_carbon(first) or bool(re.fullmatch(r"\d{2,3}\.\d", first))
        fitting = [
            name
            for name in columns
            if (names_proton(first) if joins_protons(name) else is_carbon) and name not in partners
        ]
        if len(fitting) == 1:
            partners[fitting[0]] = cell
        else:
            unread.append(f"{cell} (of which column?)")
    return partners


def _runs_on(column: list[Site], line: str) -> bool:
    """Add a line of labels to the cell above it that ends with a comma."""
    partners = column[-1].partners if column else {}
    unfinished = [name for name, cell in partners.items() if cell.rstrip().endswith(",")]
    if len(unfinished) == 1:
        partners[unfinished[0]] += f" {line}"
    return len(unfinished) == 1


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
