"""Axes for spectra, which run from high to low.

Horizontal places are percentages, so a plot fills a phone or a page while its text keeps its size.
"""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Self

from markupsafe import Markup

from molsleuth.report.svg import FAINT, GREY, element

_MOST_TICKS = 9


@dataclass(frozen=True)
class Axis:
    high: float
    low: float
    start: float = 1.0
    end: float = 99.0
    """Where `high` and `low` are drawn."""

    @classmethod
    def around(cls, values: Iterable[float], margin: float, *ends: float) -> Self:
        listed = list(values) or [0.0]
        margin += 0.03 * (max(listed) - min(listed))
        return cls(max(listed) + margin, min(listed) - margin, *ends)

    def place(self, value: float) -> float:
        return self.start + (self.high - value) / (self.high - self.low) * (self.end - self.start)

    def percent(self, value: float) -> str:
        return f"{self.place(value):.2f}%"

    def ticks(self) -> list[float]:
        least = (self.high - self.low) / _MOST_TICKS
        power = 10 ** math.floor(math.log10(least))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
        first, last = math.ceil(self.low / step), math.floor(self.high / step)
        return [round(count * step, 6) for count in range(first, last + 1)]


def label(text: str, x: object, y: float, anchor: str = "middle", **more: object) -> Markup:
    looks = {"font_size": 11, "fill": GREY} | more
    return element("text", text, x=x, y=y, text_anchor=anchor, **looks)


def horizontal(axis: Axis, top: float, bottom: float, title: str) -> Markup:
    """Grid lines from `top` to `bottom`, with their values and the title beneath."""
    parts = []
    for tick in axis.ticks():
        x = axis.percent(tick)
        parts.append(element("line", x1=x, x2=x, y1=top, y2=bottom, stroke=FAINT))
        if 2.5 < axis.place(tick) < 98:  # Nearer the edge, the number would be cut off.
            parts.append(label(f"{tick:g}", x, bottom + 14))
    parts.append(element("desc", data_across=" ".join(map(str, astuple(axis)))))
    return Markup().join([*parts, rule(axis, bottom), label(title, "50%", bottom + 29)])


def rule(axis: Axis, y: float, colour: str = GREY) -> Markup:
    return element("line", x1=f"{axis.start}%", x2=f"{axis.end}%", y1=y, y2=y, stroke=colour)


def figure(parts: Iterable[str], height: int, title: str) -> Markup:
    return element(
        "svg", *parts, width="100%", height=height, class_="plot", role="img", aria_label=title
    )
