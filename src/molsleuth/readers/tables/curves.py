"""Whole spectra saved as columns of text."""

import re
from dataclasses import replace
from statistics import mode

import numpy as np

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.readers.contents import Contents
from molsleuth.readers.instruments.ir_curve import ir_contents, phase_named
from molsleuth.readers.lists import quoted
from molsleuth.readers.others import refuse_other_technique, refuse_other_title
from molsleuth.readers.tables.blocks import is_comment, line_of
from molsleuth.readers.tables.cells import Row, number

MIN_POINTS = 60
_MOST_DAMAGED = 0.1
_X_UNIT = re.compile(
    r"raman[a-z ]*|m/z|cm\W{0,2}1|1/cm|wave ?numbers?|micro(?:n|met)\w*|\b[μu]m\b|nanomet\w*|\bnm\b"
    r"|\bppm\b|\bmin(?:utes)?\b",
    re.IGNORECASE,
)
_OUR_AXIS = re.compile(r"cm\W{0,2}1|1/cm|wave ?number|\bppm\b", re.IGNORECASE)
_Y_UNIT = re.compile(
    r"absorbance|transmi\w*|reflect\w*|single.?beam|interferogram|% ?[TR]\b|\bT ?[(\[]?%|\babs\b",
    re.IGNORECASE,
)


def read_curve(rows: list[Row], technique: TechniqueName | None, name: str = "") -> Contents | None:
    """The spectrum, or None if the rows are not closely and evenly spaced points."""
    rows = _upright(rows)
    if len(rows) < MIN_POINTS + 20:
        _refuse_excerpt(rows)
    if len(rows) < MIN_POINTS:
        return None
    rows = _rejoined(rows)
    parsed = [[v for c in row if (v := number(c.removesuffix("%"))) is not None] for row in rows]
    is_data = [
        0 < len(v) == len(row)
        or (len(v) >= max(1, sum(map(bool, row)) - 1) and number(row[0] or row[1]) is not None)
        for v, row in zip(parsed, rows, strict=True)
    ]
    data = [values for values, keep in zip(parsed, is_data, strict=True) if keep]
    if len(data) < MIN_POINTS:
        return None
    width = mode(map(len, data))
    whole = [i for i, values in enumerate(parsed) if is_data[i] and len(values) == width]
    damaged = _damaged(rows, whole)
    # The last unit counts, so the headings come after any settings that are listed below the curve.
    around = (*range(whole[0], len(rows)), *range(whole[0]))
    words = [line_of(rows[i]) for i in around if not is_data[i]]
    if width == 1:
        if len(whole) < 0.9 * len(data):
            return None
        contents = _one_column([parsed[i][0] for i in whole], "\n".join(words), technique)
        if contents and damaged:
            # With no axis of their own, all the points after a lost one would move.
            raise InputError(f"{_rows_named(rows, damaged)}; correct the file or export it again")
        return contents
    table = np.array([parsed[i] for i in whole])
    if len(table) < max(MIN_POINTS, 0.5 * len(data)):
        return None
    if width > 2 and np.all(np.diff(table[:, 0]) == 1) and table[0, 0] in (0, 1):
        table = table[:, 1:]
        # TopSpin's text export has the columns: point, intensity, Hz, ppm.
        if width == 4 and _is_axis(table[:, 2]) and not _is_axis(table[:, 0]):
            table, words = table[:, [2, 0]], ["ppm"]
    if not _is_axis(table[:, 0]) and _is_axis(table[:, 1]) and table.shape[1] == 2:
        table = table[:, ::-1]
    x = table[:, 0]
    if x.max() > 350 and np.all((x > 100) | ((x >= 1) & (x < 5))):
        x[x < 5] *= 1000  # From a spreadsheet that shows "1,737".
    if not _is_axis(x):
        return None
    names = rows[whole[0] - 1] if whole[0] else []
    # Above the columns' names, a sample's temperature or the time is only a setting.
    if len(names) >= width and not any(number(cell) is not None for cell in names):
        refuse_other_technique(" ".join(names) * (not _OUR_AXIS.search(" ".join(names))))
    refuse_other_title(f"{line_of(names)} {name * (technique is None)}")
    if table.shape[1] == len(names) == width > 2:
        labelled = [i for i in range(1, width) if _Y_UNIT.search(names[i])] or range(1, width)
        table, words = table[:, [0, *labelled]], [*words, names[0], names[labelled[0]]]
    astray = _astray(table[:, 0])
    damaged = sorted([*damaged, *np.array(whole)[astray]])
    if len(damaged) > _MOST_DAMAGED * len(table):
        raise InputError(f"{_rows_named(rows, damaged)}; correct the file or export it again")
    x, y = table[~astray, :2].T
    contents = _contents(x, y, "\n".join(words), technique, table.shape[1] - 1)
    if not damaged:
        return contents
    notes = (*contents.evidence.notes, f"Left out of the curve: {_rows_named(rows, damaged)}.")
    return replace(contents, evidence=contents.evidence.replace(notes=notes))


def _upright(rows: list[Row]) -> list[Row]:
    """Turn a spectrum that runs along two rows, the axis and the values, into columns."""
    wide = [row for row in rows[:20] if len(row) > max(MIN_POINTS, len(rows))]
    if len(wide) < 2 or len({len(row) for row in wide}) > 1:
        return rows
    axis = np.array([value for cell in wide[0] if (value := number(cell)) is not None])
    if len(axis) < MIN_POINTS or not _is_axis(axis):
        return rows
    titles = [[line_of(row)] for row in rows[: rows.index(wide[0])]]
    return titles + [list(column) for column in zip(*wide, strict=True)]


def _refuse_excerpt(rows: list[Row]) -> None:
    """Peaks are never evenly spaced, so a few such rows are a piece of a curve."""
    points = [[number(cell) for cell in row] for row in rows if len(row) == 2]
    x = np.array([point[0] for point in points if None not in point])
    if not 10 <= len(x) < MIN_POINTS:
        return
    steps = np.diff(x)
    is_numbering = np.all(np.abs(steps) == 1) and x.max() < 350
    if np.ptp(steps) < 0.05 * abs(steps[0]) and not is_numbering:
        raise InputError(
            f"these are {len(x)} evenly spaced points of a curve, from {x[0]:g} to {x[-1]:g}, "
            "and not its peaks; export the whole spectrum"
        )


def _rejoined(rows: list[Row]) -> list[Row]:
    """Mend "3999,12,78,20", in which the comma is both the separator and the decimal mark."""
    pattern = re.compile(r"(-?\d+,\d+(?:[eE][+-]\d+)?),(-?\d+,\d+(?:[eE][+-]\d+)?)")
    found = [len(row) == 4 and pattern.fullmatch(",".join(row)) for row in rows]
    has_four_names = any(
        len(row) == 4 and all(map(str.isalpha, (c[:1] for c in row))) for row in rows
    )
    if has_four_names or 2 * sum(map(bool, found)) < len(rows):
        return rows
    return [[*pair.groups()] if pair else row for pair, row in zip(found, rows, strict=True)]


def _damaged(rows: list[Row], whole: list[int]) -> list[int]:
    """The other rows among the whole ones, and one at either end that looks like a point."""

    def looks_like_point(row: Row) -> bool:
        return bool(re.match(r"[-+]?\.?\d", row[0])) and any(number(c) is not None for c in row)

    first, last = whole[0], whole[-1]
    # A number alone above the curve is a count or a setting; below it, a row that was cut short.
    first -= first > 0 and len(rows[first - 1]) > 1 and looks_like_point(rows[first - 1])
    last += last + 1 < len(rows) and looks_like_point(rows[last + 1])
    return [i for i in sorted({*range(first, last + 1)} - {*whole}) if not is_comment(rows[i])]


def _astray(x: np.ndarray) -> np.ndarray:
    """Which points lie far from both their neighbours, as after a lost digit."""
    step = np.median(np.abs(np.diff(x)))
    gap = np.maximum(np.abs(x[2:] - x[:-2]), step)
    return np.pad(np.abs(x[1:-1] - (x[2:] + x[:-2]) / 2) > 10 * gap, 1)


def _rows_named(rows: list[Row], damaged: list[int]) -> str:
    first = quoted(line_of(rows[damaged[0]]))
    if len(damaged) == 1:
        return f"the row {first} is damaged"
    return f"{len(damaged):,} rows are damaged, from {first} on"


def _is_axis(x: np.ndarray) -> bool:
    steps = np.diff(x) * np.sign(x[-1] - x[0])
    if np.mean(steps < 0) > 0.01 or not np.any(steps > 0):
        return False
    # Picked peaks cluster. A digitised IR curve is uneven too, but longer than any band list.
    is_even = np.percentile(steps, 90) <= 2.5 * np.percentile(steps, 30)
    return bool(is_even or len(x) > 2000 or (len(x) > 250 and np.median(x) > 400))


def _one_column(
    values: list[float], words: str, technique: TechniqueName | None
) -> Contents | None:
    # Agilent's .asp starts with the point count, the ends of the axis and three settings.
    if values[0] == len(values) - 6:
        x = np.linspace(values[1], values[2], len(values) - 6)
        return _contents(x, np.array(values[6:]), "cm-1", technique)
    if ends := re.search(r"LEFT = (-?\d+\.?\d*) ppm\W+RIGHT = (-?\d+\.?\d*) ppm", words):
        x = np.linspace(float(ends[1]), float(ends[2]), len(values))
        return _contents(x, np.array(values), "ppm", technique)
    if len(values) > 500:
        raise InputError(
            "this is one column of numbers with no axis, or a file cut short; "
            "export the spectrum as two columns or as JCAMP-DX"
        )
    return None


def _contents(
    x: np.ndarray, y: np.ndarray, words: str, technique: TechniqueName | None, spectra: int = 1
) -> Contents:
    x_units, y_units = _X_UNIT.findall(words), _Y_UNIT.findall(words)
    x_unit = next((u for u in x_units if re.match("raman|m/z", u, re.I)), None)
    x_unit = x_unit or (x_units[-1] if x_units else None)
    # Wavelengths in micrometres start above 1; an NMR axis runs through zero.
    spans_zero = x.min() < 1 and 5 < x.max() < 350 and len(x) > 1000
    if technique in ("c13", "h1") or (x_unit or "").lower() == "ppm" or (spans_zero and not x_unit):
        from molsleuth.readers.tables.trace import read_trace

        return read_trace(x, y, technique, words)
    y_unit = y_units[-1] if y_units else None
    phase = phase_named(words)
    return ir_contents(x, y, x_unit=x_unit, y_unit=y_unit, phase=phase, spectra_in_file=spectra)
