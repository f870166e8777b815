"""Numbers that a spreadsheet took for dates: in many locales, 7.1 becomes the 7th of January."""

import re

from molsleuth.errors import InputError
from molsleuth.readers.lists import quoted
from molsleuth.readers.tables.blocks import Block
from molsleuth.readers.tables.columns import AXES, LONG_RANGE

_MONTH = (
    r"(?:j[aä]n|f[eé][bv]|m[aä]r|mrz|a[pvb]r|ma[yi]|ju[nli]|a[ug][go]|sep|o[ck]t|nov|d[eéi][cz])"
)
_DATE = re.compile(
    r"(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?([-/.])\d\d?\1\d{4}|\d\d\.\d\d\.\d\d)(?:[ T][\d:]+)?"
    rf"|\d\d?[-./ ]{{1,2}}{_MONTH}[a-z]*\.?(?:[-./ ]\d{{2,4}})?|{_MONTH}[a-z]*[-./ ]{{1,2}}\d\d?",
    re.IGNORECASE,
)
# The count of days that a spreadsheet shows once the date's format is taken off.
_DAYS = re.compile(r"[1-6]\d{4}")
_CURE = "format the column as text, and enter it again"


def drop_dates(block: Block) -> list[str]:
    """Blank such cells, and say so. The number is not guessed, since 7.1 and 1.7 can look alike."""
    lost = []
    for row in block.rows:
        for index, (cell, role) in enumerate(zip(row, block.roles, strict=True)):
            if role not in (*AXES, *LONG_RANGE, "couplings", "integral", "count"):
                continue
            if not (_DATE.fullmatch(cell) or (role == "couplings" and _DAYS.fullmatch(cell))):
                continue
            if role in AXES:
                raise InputError(f"a spreadsheet made the date {quoted(cell)} of a shift; {_CURE}")
            lost.append(f"{quoted(cell)} under {quoted(block.header[index])}")
            row[index] = ""
    note = f"Left out, as a spreadsheet made dates of them: {', '.join(lost[:12])}; {_CURE}."
    return [note] * bool(lost)
