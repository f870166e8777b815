"""Measurements that come in the same formats as ours, and must never be taken for them."""

import re

from molsleuth.errors import InputError
from molsleuth.processing.infrared import RATIO, WANTED

_TECHNIQUES = {
    r"raman": f"this is a Raman spectrum; {WANTED}",
    r"\buv|ultraviolet|visible|fluoresc": f"this is a UV or visible spectrum; {WANTED}",
    r"thermograv|\btga\b|\bdsc\b|temperature|°\s?c\b|weight|heat flow": (
        f"this is a thermal analysis; {WANTED}"
    ),
    r"m/z|\bmass|abundance": "this is a mass spectrum; give the ion's m/z with --mz instead",
    r"voltamm|potential|\bcurrent": f"this is electrochemistry; {WANTED}",
    r"2.?(theta|θ)|\bp?xrd\b|diffract": f"this is a diffraction pattern; {WANTED}",
    r"chromatog|retention|\btime\b": f"this is a chromatogram or another trace in time; {WANTED}",
    r"interferogram|igram|\bvolts?\b|retardation": f"this is an interferogram; {RATIO}",
    r"emission": f"this is an emission spectrum; {RATIO}",
    r"single.?(beam|channel)|background": f"this is a background or single-beam spectrum; {RATIO}",
}
# "11B" alone is as often a compound's number.
_NUCLEUS = re.compile(
    r"(?<![a-z\d{])(?:19F|31P|δ ?(?-i:[FPBN])"
    r"|(?:2H|7Li|11B|15N|17O|23Na|27Al|29Si|77Se|119Sn|195Pt)"
    r"(?=(?:\{1H\})?[\W_]{0,3}(?:NMR|chem|shift|ppm)))(?![a-z])",
    re.IGNORECASE,
)
_OURS = re.compile(r"(?<![a-z\d{])(?:1H|13C|(?:FT)?IR)(?![a-z])", re.IGNORECASE)


def other_technique(description: str) -> str | None:
    """What to say if a data type or unit is of a measurement that cannot identify a molecule."""
    text = description.lower()
    return next((say for pattern, say in _TECHNIQUES.items() if re.search(pattern, text)), None)


def refuse_other_technique(description: str) -> None:
    if message := other_technique(description):
        raise InputError(message)


def refuse_other_title(title: str) -> None:
    """Raise if a title or a file's name says Raman or another nucleus, and nothing of ours."""
    if _OURS.search(title):
        return
    if re.search("raman", title, re.IGNORECASE):
        refuse_other_technique("raman")
    if nucleus := _NUCLEUS.search(title):
        raise other_nucleus(f"this is named as {nucleus[0]} NMR")


def other_nucleus(sign: str) -> InputError:
    return InputError(f"{sign}, which is not used; give the 1H or 13C spectrum")
