"""Excel workbooks, with one table on each sheet."""

import re
import warnings
from itertools import islice
from pathlib import Path

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.readers.contents import Contents
from molsleuth.readers.correlations import is_long_range, unused_experiment
from molsleuth.readers.lists import contents_of
from molsleuth.readers.merge import merge
from molsleuth.readers.tables.cells import Row
from molsleuth.readers.tables.table import read_table, technique_named
from molsleuth.readers.text.dispatch import read_text
from molsleuth.readers.text.normalise import normalise

_MAX_ROWS, _MAX_COLUMNS = 300_000, 60


def read_workbook(path: Path, technique: TechniqueName | None) -> Contents:
    """Sheets of other experiments are passed over, with a note."""
    sheets = {name: rows for name, rows in _sheets(path).items() if rows}
    parts, unused = [], []
    for name, rows in sheets.items():
        named = technique_named(name)
        if len(sheets) == 1:
            return _read_sheet(rows, technique, f"{name} {path.stem}")
        if unused_experiment(name) or not _has_data(rows):
            unused.append(name)
            continue
        try:
            part = _read_sheet(rows, None, name)
        except InputError as error:
            if named and not is_long_range(named):
                raise InputError(f"sheet {name}: {error}") from None
            unused.append(f"{name} ({str(error).partition(';')[0]})")
        else:
            parts.append((f"sheet {name}", part))
    if not parts:
        found = f" in the sheets {', '.join(unused)}" * bool(unused)
        raise InputError(f"no peak table found{found}; head the columns 1H and 13C, or ppm")
    notes = [f"Sheets not used: {', '.join(unused)}."] * bool(unused)
    return merge([*parts, ("", contents_of(notes))])


def _has_data(rows: list[Row]) -> bool:
    """Whether any cell is a number that is too precise or too large for a row number."""
    return any(re.search(r"\d[.,]\d|^\d{3}", cell) for row in rows for cell in row)


def _read_sheet(rows: list[Row], technique: TechniqueName | None, name: str) -> Contents:
    # A sheet of one column may be a CSV file or a paragraph that was pasted in whole.
    if any(any(row[1:]) for row in rows) and (table := read_table(rows, technique, name)):
        return table[0]
    return read_text("\n".join("\t".join(row).rstrip() for row in rows), technique, name)


def _sheets(path: Path) -> dict[str, list[Row]]:
    import openpyxl

    sheets = {}
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Some programs store a wrong size.
                rows = islice(sheet.iter_rows(max_col=_MAX_COLUMNS, values_only=True), _MAX_ROWS)
                sheets[" ".join(sheet.title.split())] = [
                    _texts(row) for row in rows if any(cell is not None for cell in row)
                ]
    except Exception:  # openpyxl passes on whatever its zip and XML layers raise.
        raise InputError("the workbook is damaged; save it again as .xlsx or CSV") from None
    return {name: [row for row in rows if row] for name, rows in sheets.items()}


def _texts(cells: tuple[object, ...]) -> Row:
    row = ["" if cell is None else " ".join(normalise(str(cell)).split()) for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row
