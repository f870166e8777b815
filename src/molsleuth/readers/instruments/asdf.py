"""The numbers of a JCAMP-DX table: plain (AFFN), packed (PAC) or compressed (SQZ, DIF, DUP)."""

import re

import numpy as np
from numpy.typing import NDArray

from molsleuth.errors import InputError, damaged
from molsleuth.readers.instruments.binary import check_count

NUMBER = r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[Ee][+-]?\d++)?"
_PLAIN = re.compile(rf"{NUMBER}|\?")
# In compressed text "E" is the digit 5, so it starts an exponent only in the form 1.2E+03.
_COMPRESSED = re.compile(r"[+-]?\d*+\.\d*+[Ee][+-]\d++|[@%A-Za-s+\-\d.][\d.]*+|\?")
_FOREIGN = re.compile(r"[^@%A-Za-s+\-\d.?,;\s]")
_ONLY_COMPRESSED = re.compile(r"[@%A-DF-Za-df-s]")
_SEPARATED = re.compile(r"[\d.?][ \t,;+-]")

_VALUE, _DIFFERENCE, _REPEAT = range(3)
# A letter stands for the sign and the first digit, and says what kind of number it starts.
_LETTERS = {
    letter: (kind, f"{sign}{digit}")
    for kind, sign, letters, start in [
        (_VALUE, "", "@ABCDEFGHI", 0),
        (_VALUE, "-", "abcdefghi", 1),
        (_DIFFERENCE, "", "%JKLMNOPQR", 0),
        (_DIFFERENCE, "-", "jklmnopqr", 1),
        (_REPEAT, "", "STUVWXYZs", 1),
    ]
    for digit, letter in enumerate(letters, start)
} | {"?": (_VALUE, "nan")}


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
    values: list[float] = []
    checks: list[int] = []
    step = None
    for line in table.splitlines():
        tokens = _COMPRESSED.findall(line)[1:]
        # After a line that ends in a difference, the next repeats the last value as a check.
        if tokens and step is not None and _LETTERS.get(tokens[0][0], (_VALUE,))[0] == _VALUE:
            checks.append(len(values))
        for token in tokens:
            kind, digit = _LETTERS.get(token[0]) or (_VALUE, token[0])
            number = float(digit + token[1:])
            if kind == _DIFFERENCE:
                step = number
                values.append(values[-1] + step)
            elif kind == _VALUE:
                step = None
                values.append(number)
            elif len(values) - len(checks) + number > declared + 2:
                raise damaged(f"it holds more than the {declared:,} points that it declares")
            elif step:
                last = values[-1]
                values.extend(last + step * times for times in range(1, int(number)))
            else:
                values.extend([values[-1]] * (int(number) - 1))
    return _without_checks(np.array(values), np.array(checks, dtype=int), declared)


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
