"""Split text into rows of cells, whatever its delimiter and decimal mark."""

import csv
import re

Row = list[str]
_NUMBER = re.compile(r"[+-]?(?:\d{1,20}(?:[.,]\d{0,30})?|\.\d{1,30})(?:[eE][+-]?\d{1,3})?")
_GROUPED = re.compile(r"[+-]?\d{1,3}([ ',.])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
# Spaces inside brackets, and before a bracketed unit, do not end a cell: "f2 (ppm)".
_SPACED_CELL = re.compile(r"\S+(?: [(\[][^()\[\]]{0,20}[)\]](?!\S))?")
# A spreadsheet's cell may hold line breaks, as between the two protons of a CH2.
_QUOTED_CELL = re.compile(r'(?<![^\t,;\n])"[^"]{0,200}"(?![^\t,;\n])')
_SAMPLE_LINES = 300


def number(cell: str) -> float | None:
    """The value of a cell that holds only a number, with either decimal mark."""
    cell = cell.removesuffix("ppm").removeprefix("'").strip()
    if cell.endswith("-"):
        cell = "-" + cell[:-1]
    if _NUMBER.fullmatch(cell):
        value = float(cell.replace(",", "."))
        return value if abs(value) < 1e100 else None
    if len(cell) < 30 and (grouped := _GROUPED.fullmatch(cell)):
        return float(cell.replace(grouped[1], "").replace(",", "."))
    return None


def split_rows(text: str) -> list[Row]:
    """Rows with their cells stripped. Empty rows are dropped."""
    text = _QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", " "), text)
    lines = [line for line in text.split("\n") if line.strip(" \t,;|")]
    delimiter = _delimiter(lines[:_SAMPLE_LINES], len(lines))
    return [row for line in lines if any(row := _split(line, delimiter))]


def _split(line: str, delimiter: str) -> Row:
    if delimiter == " ":
        return [cell.strip('"') for cell in _SPACED_CELL.findall(line)]
    if '"' not in line or len(line) > 10_000:
        return [cell.strip() for cell in line.split(delimiter)]
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    # A spreadsheet that opened the file as one column saves each whole line in quotes.
    if not any(cells[1:]) and delimiter in cells[0] and '"' not in cells[0]:
        cells = cells[0].split(delimiter)
    return [cell.strip() for cell in cells]


def _delimiter(lines: list[str], total: int) -> str:
    data = [line for line in lines if re.search(r"\d", line) and not line.lstrip().startswith("#")]

    def rows_split_by(delimiter: str) -> int:
        rows = (_split(line, delimiter) for line in data)
        return sum(len(row) > 1 and any(re.match(r"[+-]?\.?\d", c) for c in row) for row in rows)

    for delimiter in "\t;|":
        if rows_split_by(delimiter) > 0.4 * len(data):
            return delimiter
    numeric = [line for line in data if re.match(r'\s*"?[+-]?[\d.]+(?:[\s,"]|$)', line)]
    if numeric and all(re.fullmatch(r'\s*("?)[+-]?\d+(,\d+)?\1\s*', line) for line in numeric):
        # "171,1" is one number, unless a header has two names or this is a whole curve.
        two_names = any(
            re.fullmatch(r"[^,]*[A-Za-z][^,]*,[^,]*[A-Za-z][^,]*", s) for s in lines[:1]
        )
        return "," if two_names or total > _SAMPLE_LINES else "\t"
    spaced = sum(bool(re.search(r"(?<![^\s])[+-]?[\d.,]*\d +[+-]?\d", line)) for line in numeric)
    if rows_split_by(",") > 0.4 * len(data) and spaced <= 0.5 * len(numeric):
        return ","
    is_list = any(re.match(r"\s*[+-]?[\d.,]*\d[,;](?:\s|$)", line) for line in data)
    return " " if rows_split_by(" ") > 0.4 * len(data) and not is_list else "\t"
