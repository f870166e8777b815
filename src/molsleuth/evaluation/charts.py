"""The IR transformer's figures as bar charts, in one HTML file."""

from pathlib import Path
from typing import Any

from markupsafe import Markup

from molsleuth.files import replacing
from molsleuth.report.axes import figure, label
from molsleuth.report.svg import COLOURS, element

_ROW, _NAMES_PERCENT, _BAR_PERCENT = 18, 26, 56
_FEWEST = 5
"""A bar for fewer molecules would be noise."""


def save_charts(figures: list[dict[str, Any]], path: Path) -> None:
    parts = [element("h1", "The IR transformer alone")]
    for prefix, title in (("heavy atoms: ", "heavy atoms"), ("group: ", "functional group")):
        rows = [
            (
                own["set"].removeprefix(prefix),
                (own["top-10"], own["top-5"], own["top-1"]),
                _said(own),
            )
            for own in figures
            if own["set"].startswith(prefix) and own["n"] >= _FEWEST
        ]
        parts += _chart(f"Top-1 (darkest), top-5 and top-10 by {title}", rows)
    counts = figures[0]["misses by tenth of Tanimoto"]
    tenths = [
        (f"{k / 10:.1f} to {k / 10 + 0.1:.1f}", (count / max(*counts, 1),) * 3, str(count))
        for k, count in enumerate(counts)
    ]
    parts += _chart("Misses: the best Tanimoto similarity among the first five", tenths)
    body = element("body", *parts, style="font-family:sans-serif;max-width:50em;margin:auto")
    with replacing(path) as file:
        file.write(f'<!doctype html><meta charset="utf-8"><title>Evaluation</title>{body}'.encode())


def _said(own: dict[str, Any]) -> str:
    return f"{own['top-1']:.0%} of {own['n']}"


def _chart(title: str, rows: list[tuple[str, Any, str]]) -> list[Markup]:
    parts = []
    for k, (name, shares, text) in enumerate(rows):
        place = {"x": f"{_NAMES_PERCENT}%", "y": k * _ROW + 2, "height": _ROW - 4}
        parts += [
            element(
                "rect", **place, width=f"{s * _BAR_PERCENT:.1f}%", fill=COLOURS["fits"], opacity=o
            )
            for s, o in zip(shares, (0.25, 0.35, 1), strict=True)
        ]
        parts.append(label(name, f"{_NAMES_PERCENT - 1}%", k * _ROW + 13, "end"))
        parts.append(label(text, f"{_NAMES_PERCENT + _BAR_PERCENT + 1}%", k * _ROW + 13, "start"))
    return [element("h2", title), figure(parts, len(rows) * _ROW, title)]
