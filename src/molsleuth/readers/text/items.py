"""Split a list into its numbers, each with the description that follows it."""

import re
from dataclasses import dataclass, field

from molsleuth.errors import InputError
from molsleuth.readers.lists import quoted
from molsleuth.readers.text.details import COUPLINGS, MULTIPLICITY
from molsleuth.readers.text.normalise import FILLER, mask_brackets

_NUMBER = r"(?:\d{1,6}(?:\.\d{1,20})?(?:[eE][+-]\d\d)?|(?<![\w.\ue000])\.\d{1,20})(?!\d|\.\d)"
_UNIT = r"(?:MHz|°\s?C?|K|%|[mμk]?g|[mμ]?mol|[mμ][lL]|min|h|nm|eq(?:uiv)?)(?![\w-])"
_TOKEN = re.compile(
    "|".join(
        f"(?P<{name}>{pattern})"
        for name, pattern in {
            "gap": r"[\s,;:=|]+|\.(?!\d)",
            "bracket": f"{FILLER}+",
            "broken": rf"\d{{1,3}}\. \d\d?(?= ?[,;{FILLER}]|\.?\s*$)",
            "quantity": rf"{_NUMBER}\s?{_UNIT}",
            "detail": (
                rf"{COUPLINGS.pattern}|{_NUMBER}\s?Hz|(?:\d\s?[×x]\s?)?{_NUMBER} ?H(?![\w'-])"
                r"|(?:\d\d?\s?[×x]\s?|\d\d?)?C(?:H[23]?|q)?(?![\w=-])|[×x]\s?\d\d?(?![\d.])"
                rf"|{MULTIPLICITY.pattern}|(?:v?[smw](?:br)?|sh|br?|each|overlapp\w+|strong|medium|weak|broad)\b"
                r"|C=O|[*#]+|[+-](?=\s*(?:[,;]|$))"
            ),
            # The last part lets letters be glued on, as in "1705s" and "70.2a", but not digits:
            # "12l.5" and "7.2O" are damaged numbers.
            "number": (
                rf"(?P<first>[+-]?{_NUMBER})"
                rf"(?:(?P<dash> ?(?:-{{1,2}}|~|to)\s?| - | ?-\n)(?P<second>-?{_NUMBER}))?"
                r"(?![lIO](?![A-Za-z])|-[A-Za-z]|')"
            ),
            "join": r"and\b|[/&]",
            "filler": r"(?i:ppm|delta|ca|in|at|TMS|max)\b|[δτνṽμ~≈\u0303-]m?",
            "word": rf"[^\s,;:{FILLER}]+",
        }.items()
    )
)
_DECIMAL_COMMA = re.compile(r"(?<!\d)(?<!\d[.,])(\d+),(\d+)(?!\d|[.,]\d|-?[HC](?!z))")
_PROSE = re.compile(r"[A-Za-z][a-z]{2,}\.?")


@dataclass
class Item:
    """A number or a range, and its description with the brackets left on."""

    text: str
    low: float
    high: float
    tail: str = ""
    joined: str = ""
    """The "/" or "and", if that is what ties it to the item before."""
    loose: bool = False
    """Whether it is a whole number with nothing to show that it belongs to the list."""
    glued: bool = False
    """Whether a bracket follows with no space."""
    after_prose: bool = False

    @property
    def value(self) -> float:
        return round((self.low + self.high) / 2, 6)


@dataclass
class Scan:
    """A list, taken apart."""

    header: str = ""
    """Everything before the first number."""
    items: list[Item] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    decimal_commas: bool = False


def scan(text: str) -> Scan:
    """Numbers inside brackets, couplings, counts and quantities with a unit are never items."""
    result = Scan(header=text)
    text, result.decimal_commas = with_decimal_points(text)
    masked = mask_brackets(text)
    if stray := re.search(r"[(\[{]", masked):
        raise InputError(f"the bracket in {quoted(text[stray.start() :], 40)} is not closed")
    items, joined, previous, in_prose = result.items, "", "", False
    position, list_ended = 0, False
    while token := _TOKEN.match(masked, position):
        kind, position = token.lastgroup, token.end()
        original = text[token.start() : position]
        if kind == "number":
            item, position = _item(token, masked)
            if not items:
                result.header = text[: token.start()]
            item.joined, item.after_prose = joined, in_prose
            item.glued = masked.startswith(FILLER, position)
            item.loose = "." not in item.text and (
                previous == "word"
                or not re.match(rf" ?[,;{FILLER}]|\.?\s*$", masked[position : position + 9])
            )
            items.append(item)
            list_ended &= in_prose
            joined = ""
        elif kind == "broken":
            result.unread.append(original)
        elif kind == "join":
            joined = "/" if original == "/" else "and"
        elif kind in ("bracket", "detail") and items and not (in_prose and previous == "word"):
            items[-1].tail += " " + original
        elif kind == "word" and items and previous == "number" and re.fullmatch("[a-z]", original):
            pass  # A footnote letter.
        elif kind in ("word", "quantity", "bracket", "detail") and items:
            in_prose |= kind == "word" and bool(_PROSE.fullmatch(original))
            if previous == "word" and result.unread:
                result.unread[-1] += " " + original
            else:
                result.unread.append(original)
            kind = "word"
        elif kind == "word" and re.match(r"\d+[.lIO]", original):
            result.unread.append(original)
        elif kind == "gap" and items:
            # Words between commas are an aside; after a full stop they are another sentence.
            list_ended |= "." in original
            in_prose &= list_ended or not re.search("[,;]", original)
        if kind != "gap" or re.search("[,;:]", original):
            previous = "word" if in_prose and kind == "gap" and previous == "word" else str(kind)
    return result


def _item(token: re.Match[str], masked: str) -> tuple[Item, int]:
    """The item at a token, and where it ends."""
    first = float(token["first"])
    if token["second"] is None:
        return Item(token[0], first, first), token.end()
    second = float(token["second"])
    # In "14.2 -5.4" the dash is a minus sign, and in "1.45 -1.30 (m, 4H)" a damaged range.
    described = masked[token.end() : token.end() + 3].lstrip().startswith(FILLER)
    if token["dash"] == " -" and first < 400 and not (described and abs(first - second) < 1):
        return Item(token["first"], first, first), token.end("first")
    return Item(token[0], min(first, second), max(first, second)), token.end()


def with_decimal_points(text: str) -> tuple[str, bool]:
    """Turn "7,26" into "7.26". Where points are in use, "J = 8,2 Hz" remains two couplings."""
    masked = mask_brackets(text)
    has_points = bool(re.search(r"\d\.\d", masked))

    def repair(found: re.Match[str]) -> str:
        keep = has_points and masked[found.start()] == FILLER
        return found[0] if keep else f"{found[1]}.{found[2]}"

    return _DECIMAL_COMMA.sub(repair, text), bool(_DECIMAL_COMMA.search(masked))
