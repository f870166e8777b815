"""Find the tables among rows: under titles, repeated, stacked or side by side."""

import re
from dataclasses import dataclass, field

from molsleuth.readers.tables.cells import Row, number
from molsleuth.readers.tables.columns import AXES, LONG_RANGE, is_index, role_of

_UNIT = re.compile(r"[(\[]?(?:ppm|hz|cm-1|1/cm|a\.?u\.?|%|-)?[)\]]?", re.IGNORECASE)
_SUMMARY = re.compile(r"(?:grand )?total|sum|mean|average", re.IGNORECASE)


@dataclass
class Block:
    """One table. Rows are as long as `roles`."""

    header: Row
    roles: list[str]
    rows: list[Row] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)

    def column(self, role: str) -> list[str]:
        """The cells of the first column with this role; blanks if there is none."""
        if role not in self.roles:
            return [""] * len(self.rows)
        index = self.roles.index(role)
        return [row[index] for row in self.rows]

    def numbers(self, role: str) -> list[float | None]:
        cells = self.column(role)
        if role in ("height", "volume"):  # Spreadsheets can show -3 as (3).
            cells = [re.sub(r"^\((.*)\)$", r"-\1", cell) for cell in cells]
            # "2,200" has thousands if its own column, or else the shifts, have a decimal point.
            marks = {m[1] for c in cells if (m := re.search(r"([.,])(?!\d{3}$)\d+$", c))}
            shifts = "".join(cell for axis in AXES for cell in self.column(axis))
            if len(marks := marks or set(shifts) & {".", ","}) == 1:
                grouped = rf"^(-?[1-9]\d{{0,2}})(?!\{marks.pop()})[.,](\d{{3}})$"
                cells = [re.sub(grouped, r"\1\2", cell) for cell in cells]
        return [number(cell) for cell in cells]


def line_of(row: Row) -> str:
    """A row as one line of text."""
    return " ".join(filter(None, row))


def is_comment(row: Row) -> bool:
    is_error = re.fullmatch(r"#(?:N/A|[A-Z/0]+[!?])", row[0])  # As spreadsheets show it.
    return (row[0].startswith(("#", "//")) and not is_error) or bool(
        _SUMMARY.fullmatch(row[0].rstrip(":"))
    )


def headed_blocks(rows: list[Row]) -> tuple[list[Block], list[str]]:
    """The tables that have a header, and the lines that belong to none of them."""
    blocks: list[Block] = []
    loose: list[str] = []
    titles: list[str] = []
    for row in rows:
        has_number = any(number(cell) is not None for cell in row)
        fresh = bool(blocks) and not blocks[-1].rows
        is_units = fresh and sum(map(bool, blocks[-1].header)) > 1
        if is_units and all(_UNIT.fullmatch(cell) for cell in row):
            continue
        roles = [] if has_number else [role_of(cell) for cell in row]
        if any(role in (*AXES, "other") for role in roles) and not _is_remark(row, roles):
            if fresh:
                titles = [*blocks[-1].titles, line_of(blocks.pop().header), *titles]
            # TopSpin repeats its header for every peak that is added by hand.
            if not blocks or row != blocks[-1].header or any(t[0] != "#" for t in titles):
                blocks.append(Block(row, roles, titles=titles))
            titles = []
        elif blocks and not is_comment(row) and (has_number or _is_described(row, blocks[-1])):
            blocks[-1].rows.append(row)
        else:
            titles.append(line_of(row))
            loose += [titles[-1]] * (not is_comment(row))
    blocks = [block for block in blocks if block.rows]
    if not all([_fit(block) for block in blocks]):  # noqa: C419 (each block is padded)
        return [], []
    return blocks, loose


def _is_remark(row: Row, roles: list[str]) -> bool:
    """Whether this is a sentence, cut into cells, with a word like "1H" in it by chance."""
    if re.search(r"\d\.\d", re.sub(r"\([^()]*\)", "", line_of(row))):
        return True
    first = next(role for role in roles if role in (*AXES, *LONG_RANGE, "other"))
    if first in LONG_RANGE and "position" not in roles:
        return True  # A title such as "HMBC δH/δC".
    is_long = len(row) > (3 if "other" in roles else 5) and ("other" in roles or row[0] == "#")
    return any(cell.startswith("NMR") for cell in row) or (sum(map(bool, roles)) == 1 and is_long)


def _is_described(row: Row, block: Block) -> bool:
    """Whether a row with no bare number belongs to the table, like "2.61, dd (15.2, 4.1)"."""
    if len(row) == len(block.roles) > 1 and all(row):
        return True
    filled = {role for role, cell in zip(block.roles, row, strict=False) if cell}
    if filled and filled <= set(LONG_RANGE):
        return True  # Correlations that ran on to another line.
    return any(re.match(r"(?:[αβab]:? ?)?-?\d+[.,]\d", cell) for cell in row)


def _fit(block: Block) -> bool:
    """Make the rows as long as the header; False if they hold numbers that it does not name."""
    width = len(block.roles)
    first = [value for row in block.rows if (value := number(row[0])) is not None]
    if block.roles[0] in AXES and is_index(first) and all(len(row) > width for row in block.rows):
        # Row numbers without a name of their own.
        block.header, block.roles, width = ["", *block.header], ["", *block.roles], width + 1
    named = max(index for index, name in enumerate(block.header) if name) + 1
    beyond = [cell for row in block.rows for cell in row[named:] if number(cell) is not None]
    overflows = any(named < 4 or not cell.isdigit() for cell in beyond)
    if overflows and (block.roles[named - 1] in (*AXES, "height") or named < 3):
        return False
    if named == 1 and any(number(row[0]) is None for row in block.rows):
        return False  # A heading above a list.
    block.rows = [(row + [""] * width)[:width] for row in block.rows]
    # A bare "C" or "H" heads atom numbers or a count of protons as often as it heads shifts.
    for index, name in enumerate(block.header):
        cells = [row[index] for row in block.rows if row[index]]
        # A few labels are like "2,6".
        whole = 2 * sum(bool(re.search(r"\d[.,]\d", cell)) for cell in cells) <= len(cells)
        whole |= "shift" in block.roles and all(re.fullmatch(r"\d\.0", cell) for cell in cells)
        is_bare = name.strip("# ").lower() in ("c", "h", "carbon", "proton")
        if is_bare and whole and sum(role in AXES for role in block.roles) > 1:
            is_unique = len(set(cells)) == len(cells)
            if index == 0 and ((width > 2 and is_unique) or "shift" not in block.roles):
                block.roles[index] = "position"
            elif "shift" in block.roles:
                block.roles[index] = "count"
        # "Int." is short for intensity and for integral.
        elif block.roles[index] == "height" and all(re.fullmatch(r"\d\d? ?H?", c) for c in cells):
            is_short = name.lower().rstrip(".") == "int"
            if (is_short and "multiplicity" in block.roles) or any("H" in cell for cell in cells):
                block.roles[index] = "integral"
    return True


def stacked(block: Block) -> Block:
    """Put the parts of a table that is folded to fit the page below one another."""
    names = [name.lower() for name in block.header]
    axis = next((i for i, role in enumerate(block.roles) if role in AXES), None)
    if axis is None or names[axis] not in names[axis + 1 :]:
        return block
    period = names.index(names[axis], axis + 1) - axis
    roles = block.roles[:period]
    # Columns of shifts that repeat without their positions belong to different compounds.
    is_folded = "position" in roles or not {"carbon", "proton"} & set(roles)
    starts = range(0, len(names) - axis, period)
    if not is_folded or any(block.roles[s : s + axis + 1] != roles[: axis + 1] for s in starts):
        return block
    parts = [(row[s : s + period] + [""] * period)[:period] for s in starts for row in block.rows]
    return Block(block.header[:period], roles, [row for row in parts if any(row)], block.titles)
