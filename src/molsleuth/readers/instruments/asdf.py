"""The numbers of a JCAMP-DX table: plain (AFFN), packed (PAC) or compressed (SQZ, DIF, DUP)."""

import re

import numpy as np
from numpy.typing import NDArray

from molsleuth.errors import InputError, damaged
from molsleuth.readers.instruments.binary import check_count

NUMBER = r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[Ee][+-]?\d++)?"
_PLAIN = re.compile(rf"{NUMBER}|\?")
# In compressed text "E" is the digit 5, so it starts an exponent only in the form 1.2E+03.
_EXPONENT = re.compile(r"(\.\d*+)[Ee]([+-])(?=\d)")
_FOREIGN = re.compile(r"[^@%A-Za-s+\-\d.?,;\s]")
_ONLY_COMPRESSED = re.compile(r"[@%A-DF-Za-df-s]")
_SEPARATED = re.compile(r"[\d.?][ \t,;+-]")

_VALUE, _DIFFERENCE, _REPEAT = range(3)
# A letter stands for the sign and the first digit, and says what kind of number it starts.
_LETTERS = {
    letter: (kind, f" {sign}{digit}")
    for kind, sign, letters, start in [
        (_VALUE, "", "@ABCDEFGHI", 0),
        (_VALUE, "-", "abcdefghi", 1),
        (_DIFFERENCE, "", "%JKLMNOPQR", 0),
        (_DIFFERENCE, "-", "jklmnopqr", 1),
        (_REPEAT, "", "STUVWXYZs", 1),
    ]
    for digit, letter in enumerate(letters, start)
}
# Plain text for every other character; "<" and ">" are put in for the start of an exponent.
_OTHERS = {"+": " +", "-": " -", "?": " nan", "<": "e-", ">": "e+"} | {c: c for c in "0123456789."}
_ASCII = [_LETTERS.get(c) or (_VALUE, _OTHERS.get(c, " ")) for c in map(chr, range(128))]
_KINDS = np.array([kind for kind, _ in _ASCII])
_SPELLINGS = np.array([text for _, text in _ASCII], "S4").view(np.uint32)


def ordinates(table: str, declared: float) -> NDArray[np.float64]:
    """The y values of an (X++(Y..Y)) table, checked against its point count and check values."""
    check_count(declared)
    if foreign := _FOREIGN.search(table):
        raise damaged(f"its data hold the character {foreign[0]!r}")
    try:
        if _ONLY_COMPRESSED.search(table) or not _SEPARATED.search(table):
            values = _decompress(table, int(declared))
        else:
            tokens = [y for line in table.splitlines() for y in _PLAIN.findall(line)[1:]]
            values = np.array([float(y.replace("?", "nan")) for y in tokens])
    except InputError:
        raise
    except (IndexError, ValueError):
        raise damaged("a number is malformed") from None
    # Some Varian software declares one point more than it writes.
    if not declared - 1 <= len(values) <= declared or len(values) == 0:
        raise damaged(f"it holds {len(values):,} points but declares {declared:,.0f}")
    return values


def _decompress(table: str, declared: int) -> NDArray[np.float64]:
    numbers, kinds, opens_line = _tokens(table)
    is_repeat = kinds == _REPEAT
    if len(kinds) == 0 or kinds[0] != _VALUE:
        raise ValueError
    # A count says how often the number before it occurs.
    times = np.where(is_repeat, 0, 1.0)
    np.add.at(
        times,
        np.maximum.accumulate(np.arange(len(kinds)) * ~is_repeat),
        np.where(is_repeat, numbers - 1, 0),
    )
    numbers, kinds, opens_line, times = (x[~is_repeat] for x in (numbers, kinds, opens_line, times))
    # After a line that ends in a difference, the next repeats the last value as a check.
    is_check = opens_line & (kinds == _VALUE) & (np.r_[_VALUE, kinds[:-1]] == _DIFFERENCE)
    if not times.sum() - is_check.sum() <= declared + 1:
        raise damaged(f"it holds more than the {declared:,} points that it declares")
    counts = times.astype(int)
    numbers, is_value = np.repeat(numbers, counts), np.repeat(kinds == _VALUE, counts)
    climbed = np.cumsum(np.where(is_value, 0, numbers))
    last_value = np.maximum.accumulate(np.arange(len(numbers)) * is_value)
    values = numbers[last_value] + (climbed - climbed[last_value])
    return _without_checks(values, (np.cumsum(counts) - counts)[is_check], declared)


def _tokens(table: str) -> tuple[NDArray[np.float64], NDArray[np.int_], NDArray[np.bool_]]:
    """Each y number, its kind, and whether it is the first of its line.

    A plane has a million, so the text is spelt out as plain numbers and parsed in one call.
    """
    if "." in table:
        table = _EXPONENT.sub(lambda match: match[1] + "<>"[match[2] == "+"], table)
    codes = np.frombuffer(f"\n{table}".encode("ascii"), np.uint8)
    spelt = _SPELLINGS[codes].view(np.uint8).reshape(-1, 4)
    is_gap = (spelt[:, 0] == ord(" ")) & (spelt[:, 1] == 0)
    starts = np.flatnonzero(~is_gap & ((spelt[:, 0] == ord(" ")) | np.roll(is_gap, 1)))
    numbers = np.array(spelt[spelt != 0].tobytes().split(), float)
    lines = np.flatnonzero((codes == ord("\n")) | (codes == ord("\r"))).searchsorted(starts)
    is_x = np.diff(lines, prepend=0) > 0
    return numbers[~is_x], _KINDS[codes[starts]][~is_x], np.roll(is_x, 1)[~is_x]


def _without_checks(
    values: NDArray[np.float64], checks: NDArray[np.int_], declared: int
) -> NDArray[np.float64]:
    failed = ~np.isclose(values[checks], values[checks - 1], rtol=1e-12, atol=1e-6)
    # Some writers never repeat a value, which the point count proves.
    if len(values) == declared and failed.sum() > max(1, len(checks) / 2):
        return values
    # Others end the table with a zero where the last check belongs.
    failed &= (checks != len(values) - 1) | (values[checks] != 0)
    if failed.any():
        first = int(failed.argmax())
        raise damaged(f"the check value after point {checks[first] - first:,} is wrong")
    return np.delete(values, checks)
