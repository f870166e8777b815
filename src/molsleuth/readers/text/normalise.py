"""Reduce typeset text to the plain characters that the parsers expect."""

import re
import unicodedata

# NFKC would turn a footnote's superscript digit into one more digit of the number.
_FOOTNOTE = re.compile(r"(?<=\d)(?:[⁰¹²³⁴-⁹]+(?![⁰¹²³⁴-⁹A-Z])|[ᵃᵇᶜᵈᵉᶠᵍʰ†‡§]+)")
_PLAIN = str.maketrans(
    dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("′’‘ʹ`", "'")
    | dict.fromkeys("\u200b\u00ad\ufeff\x1a", "")
    # The last four are Greek letters as they come out of a document set in the Symbol font.
    | {"∼": "~", "、": ",", "ẟ": "δ", "∂": "δ"}
    | {"\uf064": "δ", "\uf06e": "ν", "\uf061": "α", "\uf062": "β"}
)
# Text copied from Elsevier's PDFs reads "J ¼ 7.1", "[MþH]þ" and "1.30e1.22".
_MISCOPIED = str.maketrans("¼þ", "=+")
_MISCOPIED_DASH = re.compile(r"(?<=\d)e(?=\d+\.\d|\d{3,4}\b)(?!0\d)")
_RAISED_POINT = re.compile(r"(?<![\w.])(\d+)·(?=\d)")
_MARKUP = re.compile(r"</?(?:su[bp]|[ib]|em|strong)>|\*\*")
# A PDF breaks the line after a superscript, which would leave 13 at the end of the list before.
_BROKEN_HEADING = re.compile(
    r"(?<![\w.])(?:1\s{0,3}H|13\s{0,3}C|19\s{0,3}F|31\s{0,3}P|11\s{0,3}B|15\s{0,3}N|29\s{0,3}Si)"
    r"\s{0,3}(?:\{[^{}]{1,12}\})?[\s-]{0,3}NMR"
)
FILLER = "\ue000"


def normalise(text: str) -> str:
    """Plain digits, dashes, primes, spaces and line ends."""
    text = _FOOTNOTE.sub("", _MARKUP.sub("", text)).replace("´", "'").translate(_MISCOPIED)
    text = _RAISED_POINT.sub(r"\1.", _MISCOPIED_DASH.sub("-", text))
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN).replace(FILLER, "")
    text = "\n".join(text.splitlines())
    return _BROKEN_HEADING.sub(lambda found: re.sub(r"\s*\n\s*", " ", found[0]), text)


def mask_brackets(text: str) -> str:
    """The text at the same length, with each balanced bracket and its inside as `FILLER`."""
    opened: list[int] = []
    spans: list[tuple[int, int]] = []
    for found in re.finditer(r"[()\[\]{}]", text):
        if found[0] in "([{":
            opened.append(found.start())
        elif opened:
            start = opened.pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, found.end()))
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], FILLER * (end - start)]
        done = end
    return "".join(pieces) + text[done:]
