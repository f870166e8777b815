"""Cut a characterisation paragraph at the name of each technique."""

import re
from dataclasses import dataclass

from molsleuth.chem.solvents import find_solvent
from molsleuth.readers.correlations import UNUSED, WORDS, is_long_range
from molsleuth.readers.text.normalise import FILLER, mask_brackets

_NMR = rf"[ -]{{0,3}}{FILLER}{{0,12}}[ -]{{0,3}}(?:NMR|RMN|N\.M\.R\.?)"
_LABEL = rf"(?= ?{FILLER}{{0,80}} ?(?:shifts? ?|peaks ?)?[:=δ])"
_2D = r"(?:(?:key|selected) )?(?:(?:1H|13C|H) ?[-,/] ?(?:1H|13C|[HC])[ -])?(?:g|ed-?|DQF-?)?"
# Order matters where two start at the same place: "δH/δC" before "δH".
_HEADINGS: dict[str, str] = {
    "unused": rf"{_2D}(?:{UNUSED})",
    **{name: rf"{_2D}(?:{words})(?:[ -]NMR)?" for name, words in WORDS.items()},
    "pairs": r"δ ?H ?/ ?δ ?[CH]|δ ?C ?/ ?δ ?H",
    "other": (
        rf"(?:19 ?F|31 ?P|11 ?B|15 ?N|29 ?Si|77 ?Se|119 ?Sn|195 ?Pt|7 ?Li|17 ?O|27 ?Al)(?![a-z])"
        rf"(?:{_NMR})?|(?:2 ?H|\d{{0,3}}(?-i:[ABD-GI-Z][a-z]?)(?<=\d.)|[FPB]){_NMR}"
        r"|δ ?(?-i:[FPBN]|Si)\b|(?-i:[Mm]\.? ?p\b|[Bb]\.?p\b|M\.?P\b|R ?[fF]\b|E?CD\b|t ?R\b)"
        r"|(?:melting|boiling) point|optical rotation|UV\b|λ ?max(?![^μ]{0,200}μ(?!g|mol|L))"
        r"|anal\b|calcd?\b|found:|(?:elemental |micro)?analysis|HPLC\b|TLC\b|yield\b|raman\b"
    ),
    "dept": r"(?:13 ?C[ -])?DEPT(?:[ -]?(?:135|90|45))?(?:[ -]NMR)?",
    "c13": rf"(?:13 ?C|C-?13|carbon|C){_NMR}|CMR\b|δ ?(?:13)?C\b|(?:13 ?C|C13){_LABEL}|^13C\b",
    "h1": (
        rf"(?:[1lI'] ?H|H-?1|proton|H){_NMR}|PMR\b|δ ?1?H\b|(?:1 ?H|H1){_LABEL}"
        r"|^1H(?= +-?\d+\.)"
    ),
    "nmr": r"NMR\b",
    "ir": r"(?:(?:FT|ATR)[ -]?){0,2}IR\b|infrared|[νṽυvn]\u0303? ?max|λ ?max",
    "mass": r"(?-i:[A-Z-]{0,12}MS\b)|hrms\b|m/z",
    "formula": r"(?:molecular )?formula ?[:=]",
    "solvent": r"solvent ?[:=]",
}
_HEADING = re.compile(
    r"(?<![A-Za-z0-9])(?:" + "|".join(f"(?P<{k}>{v})" for k, v in _HEADINGS.items()) + ")",
    re.IGNORECASE | re.MULTILINE,
)
# The brackets of an optical rotation are masked by the time headings are looked for.
_ROTATION = re.compile(r"\[(?:α|a|alpha)\]")
_DEUTERATED = re.compile(r"(?i)c\d?d|d2o|dmso|meod|ccl4|(?<![a-z])d\d|-d\b|deuter")
# Text copied from a PDF has a space on each side of a subscript: "CD 3 OD", "DMSO- d 6".
_BROKEN_NAME = re.compile(r"(?<=[A-Za-z)]) (?=\d(?![\d.]))|(?<=-) (?=d)|(?<=[CD] \d) (?=[A-Z)])")
_DATA = re.compile(r"\d[.,]\d|\d{3}(?! ?MHz)|\d, \d")


@dataclass(frozen=True)
class Section:
    """The text from one heading to the next. `kind` is "" for what precedes the first."""

    kind: str
    heading: str
    body: str


def split_sections(text: str) -> list[Section]:
    """Headings inside brackets, as in "(assigned by HSQC)", do not count."""
    masked = mask_brackets(text)
    starts = [(m.start(), m.end(), str(m.lastgroup)) for m in _HEADING.finditer(masked)]
    starts += [(m.start(), m.start(), "other") for m in _ROTATION.finditer(text)]
    kept = [(0, 0, "")]
    for start, end, kind in sorted(starts):
        first, last, previous = kept[-1]
        if start < last:
            continue
        if previous == "mass" and re.match("(?i)calc|found", text[start:end]):
            continue
        # "1H NMR (CDCl3) δH", "IR (KBr) νmax" and "HRMS (ESI) m/z" are one heading each.
        adjoining = start - last < 100 and not _DATA.search(masked[last:start])
        if kind == "pairs" or masked[start] == "δ":
            # Among correlations, "δH" and "δC" only say which shift is which.
            if (is_long_range(previous) or previous == "unused") and (
                adjoining or not re.search(r"[.\n]\s*$", masked[last:start])
            ):
                continue
            kind = "hsqc" if kind == "pairs" else kind
        if adjoining and previous == "nmr" and kind in ("c13", "h1", "dept", *WORDS):
            kept[-1] = (first, end, kind)
        elif adjoining and (kind == previous or (previous, kind) == ("c13", "dept")):
            kept[-1] = (first, last if kind == "mass" else end, previous)
        else:
            kept.append((start, end, kind))
    ends = [start for start, _, _ in kept[1:]] + [len(text)]
    return [
        Section("other" if kind == "unused" else kind, text[start:middle], text[middle:end])
        for (start, middle, kind), end in zip(kept, ends, strict=True)
        if text[start:end].strip()
    ]


def solvent_in(header: str) -> str | None:
    """The solvent that a heading or a caption names.

    A word like "pyridine" may be part of a compound's name, so it counts only if it is marked
    as deuterated, or stands in brackets or after "in".
    """
    header = _BROKEN_NAME.sub("", header[:400])
    deuterated = [word for word in re.split(r"[\s,;/+]", header) if _DEUTERATED.search(word)]
    placed = re.findall(r"(?:[(,;]|\bin )\s?([\w() -]{3,30}?)\s?(?=[),;]|$)", header)
    solvent = find_solvent(" + ".join(deuterated)) or find_solvent(" + ".join(placed))
    return solvent.name if solvent else None
