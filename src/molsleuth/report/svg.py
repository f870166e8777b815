"""Writing SVG, and the colours of a fit.

Drawings carry their looks as attributes, so they need no style sheet and pass a strict CSP.
"""

from collections.abc import Iterable

from markupsafe import Markup, escape

from molsleuth.techniques.nmr.fit import Assignment

INK, GREY, FAINT = "#1c2430", "#5b6675", "#dde2e8"
# Okabe and Ito's palette. Rings and dashes say the same again, for a print without colour.
COLOURS = {"fits": "#0072b2", "misfit": "#d55e00", "missing": "#b07a00", "stray": "#b4548a"}
DASHES = {"missing": "3 2", "stray": "1.5 2"}


def element(tag: str, /, *children: str, **attributes: object) -> Markup:
    """Children and values are escaped. `data_atoms` becomes data-atoms, and `class_` class."""
    # A report has some ten thousand elements, and Markup's own `format` is slow.
    listed = "".join(
        f' {name.strip("_").replace("_", "-")}="{_value(v)}"'
        for name, v in attributes.items()
        if v is not None
    )
    return Markup(f"<{tag}{listed}>{''.join(map(escape, children))}</{tag}>")


def _value(value: object) -> str:
    return str(round(value, 2)) if isinstance(value, float) else escape(value)


def hover_keys(assignments: Iterable[Assignment]) -> str:
    """Things that share one of these words light up together."""
    words: dict[str, None] = {}
    for a in assignments:
        words |= dict.fromkeys(
            [f"a{atom}" for atom in a.atoms + a.partners] or [f"{a.technique}-{a.peak}"]
        )
    return " ".join(words)
