"""HSQC peaks written as pairs: "60.4/4.12", "(4.12, 60.4)" or "60.4 4.12; 21.0 2.05"."""

import re
from dataclasses import replace

from molsleuth.errors import InputError
from molsleuth.readers.lists import Peak, oriented, quoted, require_one_bond
from molsleuth.readers.text.details import carbon_details
from molsleuth.readers.text.items import Item

_NUMBER = r"-?\d{1,3}(?:\.\d{1,20})?"
_BRACKETED = re.compile(
    rf"[(\[]\s*({_NUMBER})\s*[,;/ ]\s*({_NUMBER})\s*(?:,\s*([+-]?[01]?|CH[23]?)\s*)?[)\]]"
)


def unbracket_pairs(text: str) -> str:
    """Rewrite "(60.4, 4.12)" as "60.4/4.12", if such pairs are all that the text holds."""
    if re.search(r"\d\.\d", _BRACKETED.sub("", text)):
        return text

    def rewrite(pair: re.Match[str]) -> str:
        mark = {"-1": "-", "1": "+", "+1": "+", "0": ""}.get(pair[3], pair[3])
        return f" {pair[1]}/{pair[2]} " + (f"({mark})" if mark else "")

    text, count = _BRACKETED.subn(rewrite, text)
    return text.strip().removeprefix("[").removesuffix("]") if count else text


def are_pairs(items: list[Item]) -> bool:
    """Whether slashes join shifts too far apart to be two forms of one signal."""
    slashed = [i for i in range(1, len(items)) if items[i].joined == "/"]
    return any(abs(items[i].value - items[i - 1].value) > 5 for i in slashed)


def cross_peaks(items: list[Item]) -> list[Peak]:
    """A carbon may be followed by both its protons, as in "41.3/2.61, 2.38" or "41.3/2.61/2.38"."""
    items = [part for item in items for part in _undashed(item)]
    if any(item.joined == "/" for item in items):
        couples = _by_slashes(items)
    elif len(items) % 2:
        raise InputError(
            "HSQC needs a 13C and a 1H shift for each peak, and one is left over; "
            "write pairs as in 60.4/4.12, 21.0/2.05"
        )
    else:
        couples = list(zip(items[::2], items[1::2], strict=True))
    pairs = oriented([a.value for a, _ in couples], [b.value for _, b in couples])
    # A pair with its 1H above 25 ppm was typed the other way round from the rest.
    pairs = [(h, c) if c < 12 < h else (c, h) for c, h in pairs]
    if any(h > 25 for _, h in pairs):
        raise InputError(
            "these are not pairs of a 13C and a 1H shift; write them as in 60.4/4.12, 21.0/2.05"
        )
    require_one_bond(pairs)
    return [
        {"c": c, "h": h, "sign": sign_of(carbon_details(a.tail + b.tail).get("hydrogens", ()))}
        for (c, h), (a, b) in zip(pairs, couples, strict=True)
    ]


def _undashed(item: Item) -> list[Item]:
    """No signal is as wide as "4.12-60.4", which is a pair."""
    if item.high - item.low < 4:
        return [item]
    return [replace(item, high=item.low), replace(item, low=item.high, joined="/")]


def sign_of(hydrogens: tuple[int, ...]) -> int:
    """The sign that a carbon of this type has in an edited HSQC."""
    return -1 if hydrogens == (2,) else int(bool(hydrogens) and set(hydrogens) <= {1, 3})


def _by_slashes(items: list[Item]) -> list[tuple[Item, Item]]:
    runs: list[list[Item]] = []
    for item in items:
        if item.joined == "/" and runs:
            runs[-1].append(item)
        else:
            runs.append([item])
    paired = [run for run in runs if len(run) > 1] or runs
    carbon_first = max(run[0].value for run in paired) >= max(run[-1].value for run in paired)
    couples: list[tuple[Item, Item]] = []
    for run in runs if carbon_first else [run[::-1] for run in reversed(runs)]:
        if len(run) > 1:
            couples += [(run[0], proton) for proton in run[1:]]
        elif couples and run[0].value < 12:
            couples.append((couples[-1][0], run[0]))
        else:
            raise InputError(
                f"{quoted(run[0].text)} has no partner; write HSQC peaks as in 60.4/4.12, "
                "and give carbons without protons with --c13"
            )
    return couples if carbon_first else couples[::-1]
