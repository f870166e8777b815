"""A part of a measured spectrum: drawn with all its points, or searched for its tallest."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import BaseModel, FiniteFloat

from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.processing.spectra import Floats, Plane, Trace
from molsleuth.readers.contents import PickedSpectrum
from molsleuth.report import traces
from molsleuth.techniques import TECHNIQUES
from molsleuth.workflows.read import Reading

# A `Trace` refuses an axis that is any shorter.
_FEWEST_POINTS, _NARROWEST_PPM = 16, 0.06


class View(BaseModel):
    number: int
    """Which of the reading's drawings."""
    window: list[tuple[FiniteFloat, FiniteFloat]] | None = None
    """The limits in ppm along each axis of a peak; None for the whole."""
    peaks: dict[str, Any] | None = None
    """The lists as the user has left them."""


def draw(reading: Reading, view: View) -> str:
    spectrum, scales = _chosen(reading, view)
    if view.window:
        rows, *columns = map(_widened, scales, map(_between, scales, view.window))
        data = spectrum.data
        if isinstance(data, Plane):
            across, intensity = data.f2_ppm[columns[0]], data.intensity[rows, columns[0]]
            data = replace(data, f1_ppm=data.f1_ppm[rows], f2_ppm=across, intensity=intensity)
        else:
            data = replace(data, ppm=data.ppm[rows], intensity=data.intensity[rows])
        spectrum = replace(spectrum, data=data)
    used = Evidence.from_query(view.peaks) if view.peaks else None
    (drawing,) = traces.drawings(replace(reading, spectra=(spectrum,)), used)
    return drawing.svg


def summit(reading: Reading, view: View) -> list[float]:
    spectrum, scales = _chosen(reading, view)
    parts = tuple(map(_between, scales, view.window or [(-1e4, 1e4)] * len(scales)))
    heights = np.abs(spectrum.data.intensity[parts])
    top = np.unravel_index(heights.argmax(), heights.shape)
    return [float(ppm[part][at]) for ppm, part, at in zip(scales, parts, top, strict=True)]


def _chosen(reading: Reading, view: View) -> tuple[PickedSpectrum, list[Floats]]:
    """With the ppm along each of its axes, after clean-up has moved the reference."""
    order = [field for technique in TECHNIQUES.values() for field in technique.fields]
    picked = [spectrum for spectrum in reading.spectra if isinstance(spectrum, PickedSpectrum)]
    if not 0 <= view.number < len(picked):
        raise InputError("the sample has no such spectrum")
    spectrum = sorted(picked, key=lambda one: order.index(one.list_field))[view.number]
    data = spectrum.data
    given = [data.ppm] if isinstance(data, Trace) else [data.f1_ppm, data.f2_ppm]
    if view.window and len(view.window) != len(given):
        raise InputError("give two limits for each axis of the spectrum")
    moved = reading.changes.moved_ppm.get(spectrum.list_field, [0.0, 0.0])
    return spectrum, [ppm + by for ppm, by in zip(given, moved, strict=False)]


def _between(ppm: Floats, limits: tuple[float, float]) -> slice:
    """At least one point, however narrow the window or far outside."""
    first, last = sorted(int(np.abs(ppm - limit).argmin()) for limit in limits)
    return slice(first, last + 1)


def _widened(ppm: Floats, part: slice) -> slice:
    fewest = max(_FEWEST_POINTS, int(len(ppm) * _NARROWEST_PPM / max(np.ptp(ppm), 1e-3)) + 2)
    count = max(part.stop - part.start, fewest)
    start = max(min((part.start + part.stop - count) // 2, len(ppm) - count), 0)
    return slice(start, start + count)
