"""The data of one JCAMP-DX block, in each of the forms that the standard allows."""

import re
from dataclasses import dataclass

import numpy as np

from molsleuth.errors import InputError, damaged
from molsleuth.processing.spectra import Complex, Floats
from molsleuth.readers.instruments import asdf
from molsleuth.readers.instruments.binary import check_count
from molsleuth.readers.instruments.records import Block, to_number

_NUMBER = re.compile(asdf.NUMBER)


@dataclass(frozen=True)
class Table:
    x: Floats
    y: Floats
    x_unit: str
    y_unit: str


@dataclass(frozen=True)
class Axis:
    values: Floats
    unit: str
    column: int
    """Its place among the variables of the NTUPLES header."""


@dataclass(frozen=True)
class Variable:
    """One column of an NTUPLES header."""

    unit: str
    points: float
    first: float
    last: float
    factor: float


def has_curve(block: Block) -> bool:
    return bool(block.text("XYDATA", "XYPOINTS", "DATATABLE"))


def has_peaks(block: Block) -> bool:
    return bool(_NUMBER.search(block.text("PEAKTABLE", "PEAKASSIGNMENTS")))


def curve(block: Block) -> Table:
    """The spectrum of a simple block, or the first page (the real part) of an NTUPLES block."""
    form, rows = _split(block.text("XYDATA", "XYPOINTS", "DATATABLE"))
    if block.text("XYDATA", "XYPOINTS"):
        is_even = "++" in form
        ends = [block.number(label, None if is_even else 0) for label in ("FIRSTX", "LASTX")]
        points = block.number("NPOINTS", None if is_even else 0)
        x = Variable(block.text("XUNITS"), points, ends[0], ends[1], block.number("XFACTOR", 1))
        y = Variable(block.text("YUNITS"), points, 0, 0, block.number("YFACTOR", 1))
    else:
        x, y = _page_variables(block, form)
    if "++" not in form:
        pairs = _pairs(rows, x.points)
        return Table(pairs[:, 0] * x.factor, pairs[:, 1] * y.factor, x.unit, y.unit)
    values = asdf.ordinates(rows, x.points) * y.factor
    if "CM" in x.unit.upper():
        _check_direction(rows, x)
    return Table(np.linspace(x.first, x.last, len(values)), values, x.unit, y.unit)


def fid(block: Block) -> tuple[Complex, list[float]]:
    """The FID of an NTUPLES block, [rows, points], and the step in seconds of each time axis."""
    pages = [_split(table) for table in block.every("DATATABLE")]
    if not pages or len(pages) % 2 or any("++" not in form for form, _ in pages):
        raise damaged("its FID lacks a real or an imaginary part")
    variables = {form: _page_variables(block, form) for form, _ in pages[:2]}
    if len(variables) != 2 or {form for form, _ in pages} != set(variables):
        raise damaged("its FID lacks a real or an imaginary part")
    time = variables[pages[0][0]][0]
    axes = [time] if len(pages) == 2 else [time, _variable(block, 0)]
    if len(pages) != 2 * (axes[1].points if axes[1:] else 1):
        raise damaged(f"it holds {len(pages) // 2:,} rows but declares {axes[-1].points:,.0f}")
    check_count(len(pages) * time.points)
    parts = [
        [asdf.ordinates(rows, time.points) * value.factor for form, rows in pages if form == own]
        for own, (_, value) in variables.items()
    ]
    if len(parts[0]) != len(parts[1]) or len({len(row) for part in parts for row in part}) > 1:
        raise damaged("its rows differ in length")
    steps = [abs(axis.last - axis.first) / max(axis.points - 1, 1) for axis in axes]
    return np.array(parts[0]) + 1j * np.array(parts[1]), steps


def plane(block: Block) -> tuple[Axis, Axis, Floats]:
    """The axis down the pages, the axis along each, and the values [pages, points]."""
    pages = [_split(table) for table in block.every("DATATABLE")]
    if not pages or "++" not in pages[0][0]:
        raise InputError("the 2D JCAMP-DX file holds no full spectrum; export the real part")
    across, value = _page_variables(block, pages[0][0])
    row_column = _symbol_columns(block, pages[0][0])[0]
    page_column = 1 if row_column == 0 else 0
    down = _variable(block, page_column)
    if len(pages) != down.points:
        raise damaged(f"it holds {len(pages):,} rows but declares {down.points:,.0f}")
    check_count(down.points * across.points)
    values = np.empty((len(pages), int(across.points)))
    for row, (_, rows) in zip(values, pages, strict=True):
        decoded = asdf.ordinates(rows, across.points)
        if len(decoded) != len(row):
            raise damaged("its rows differ in length")
        row[:] = decoded * value.factor
    page_axis = np.linspace(down.first, down.last, len(pages))
    # Each page names its own position, which settles the direction where the header disagrees.
    named = [to_number(page.partition("=")[2]) for page in block.every("PAGE")] or [None]
    if named[0] is not None and abs(named[0] - down.last) < 0.01 * abs(down.first - down.last):
        page_axis = page_axis[::-1]
    row_axis = np.linspace(across.first, across.last, values.shape[1])
    return Axis(page_axis, down.unit, page_column), Axis(row_axis, across.unit, row_column), values


def peaks(block: Block) -> Table:
    """A peak table or a list of assignments. A height that is not given is 1."""
    form, rows = _split(block.text("PEAKTABLE", "PEAKASSIGNMENTS"))
    names = re.match(r"[A-Z]*", form.lstrip("("))
    letters = names[0] if names else "XY"
    if block.text("PEAKTABLE"):
        entries = re.split(r"[;\s]+", re.sub(r"[ \t]*+,[ \t]*+", ",", " ".join(rows.split())))
        fields = [entry.strip("()").split(",") for entry in entries if entry]
        if any(len(entry) not in range(2, len(letters) + 1) for entry in fields):
            fields = [[str(x), str(y)] for x, y in _pairs(rows, 0, len(letters))[:, :2]]
    else:
        entries = re.sub(r"<[^<>]*>", "", rows).split("(")[1:]
        fields = [entry.split(",") for entry in entries]
    x = [to_number(entry[0]) for entry in fields]
    y = [to_number(entry[1], 1) if "Y" in letters and entry[1:] else 1 for entry in fields]
    declared = block.number("NPOINTS", len(x))
    if not x or None in x:
        raise damaged("its peak table is malformed")
    if block.text("PEAKTABLE") and len(x) != declared:
        raise damaged(f"it lists {len(x):,} peaks but declares {declared:,.0f}")
    factor = block.number("XFACTOR", 1) if block.text("PEAKTABLE") else 1
    return Table(np.array(x, float) * factor, np.array(y, float), block.text("XUNITS"), "")


def _split(table: str) -> tuple[str, str]:
    """The list of variables, such as (X++(Y..Y)), and the lines under it."""
    form, *rows = re.split(r"[\r\n]", table, maxsplit=1)
    return form.upper().replace(" ", ""), "".join(rows)


def _pairs(rows: str, declared: float, width: int = 2) -> Floats:
    values = np.array(
        [float(value) for value in re.findall(rf"{asdf.NUMBER}|nan", rows.replace("?", "nan"))]
    )
    if len(values) == 0 or width < 2 or len(values) % width:
        raise damaged("its x and y values do not pair up")
    if declared and len(values) != width * declared:
        raise damaged(f"it holds {len(values) // width:,} points but declares {declared:,.0f}")
    return values.reshape(-1, width)


def _check_direction(rows: str, x: Variable) -> None:
    start = re.match(r"\s*+([\d.]++)", rows)
    position = (to_number(start[1]) if start else None) or 0
    if abs(position * x.factor - x.last) < 0.001 * abs(x.first - x.last):
        raise damaged("its data start at LASTX, not at FIRSTX")


def _symbol_columns(block: Block, form: str) -> tuple[int, int]:
    match = re.match(r"\((\w+)\+\+\((\w+)\.\.|\((\w)(\w)\.\.", form)
    names = [name for name in match.groups() if name] if match else []
    symbols = [symbol.upper() for symbol in block.columns("SYMBOL")]
    if not names or not set(names) <= set(symbols):
        raise damaged("its data table names variables that it does not declare")
    return symbols.index(names[0]), symbols.index(names[1])


def _page_variables(block: Block, form: str) -> tuple[Variable, Variable]:
    x, y = _symbol_columns(block, form)
    return _variable(block, x), _variable(block, y)


def _variable(block: Block, column: int) -> Variable:
    unit, points, first, last, factor = (
        "".join(block.columns(label)[column : column + 1])
        for label in ("UNITS", "VARDIM", "FIRST", "LAST", "FACTOR")
    )
    count, start, end = (to_number(text) or 0 for text in (points, first, last))
    return Variable(unit, count, start, end, to_number(factor) or 1)
