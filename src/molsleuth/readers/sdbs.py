"""The IR table of SDBS: several columns, each of a wavenumber and its percent transmittance."""

import re

from molsleuth.readers.contents import Contents
from molsleuth.readers.lists import contents_of

_BAND = r"([2-9]\d\d|[1-4]\d{3})[ \t]+(\d\d?)(?!\d)"
_ROW = re.compile(rf"(?:[ \t|]*{_BAND})+[ \t|]*")


def read_sdbs_bands(text: str) -> tuple[Contents, list[str]] | None:
    """The bands and the lines around them, or None if the text is not such a table."""
    lines = [line for line in text.split("\n") if line.strip()]
    rows = [re.findall(_BAND, line) for line in lines if _ROW.fullmatch(line)]
    if 2 * len(rows) <= len(lines) or len(rows[0]) < 2:
        return None
    bands = sorted(((int(x), int(percent)) for row in rows for x, percent in row), reverse=True)
    if bands[0][0] < 1000:
        return None
    peaks = [
        {"wavenumber": x, "strength": "strong" if t < 30 else "medium" if t < 65 else "weak"}
        for x, t in bands
    ]
    note = f"Read {len(peaks)} IR bands, each followed by its percent transmittance."
    around = [line for line in lines if not _ROW.fullmatch(line)]
    return contents_of([note], ir_bands=peaks), around
