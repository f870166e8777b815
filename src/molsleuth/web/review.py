"""What was read, peak by peak, for the user to strike out or restore."""

import zlib
from typing import Any

import numpy as np

from molsleuth.evidence import CarbonPeak
from molsleuth.report import inputs, plots, traces
from molsleuth.techniques import TECHNIQUES, Technique
from molsleuth.web.wording import label_of
from molsleuth.workflows.read import Reading

_USUAL_C13_MHZ = 100.0


def review(reading: Reading) -> dict[str, Any]:
    """`query` is the evidence less its peak lists, which the page fills with the peaks in use.

    The `source` of a list or a curve tells the page whether it is still the one that was edited.
    """
    evidence = reading.evidence
    lists = (_list(reading, technique) for technique in TECHNIQUES.values())
    return {
        "query": evidence.model_dump(
            mode="json", exclude_defaults=True, exclude={*inputs.PEAK_LISTS}
        ),
        "lists": [one for one in lists if one["peaks"]],
        "curve": _curve(reading),
        "drawings": [drawing._asdict() for drawing in traces.drawings(reading)],
        "facts": inputs.facts(evidence),
    }


def _curve(reading: Reading) -> dict[str, Any] | None:
    if not (ir := reading.evidence.ir):
        return None
    return {
        "summary": inputs.curve_summary(reading.evidence),
        "svg": plots.measured_ir(ir),
        "source": [zlib.crc32(np.array((reading.raw.ir or ir).absorbance).tobytes())],
    }


def _list(reading: Reading, technique: Technique) -> dict[str, Any]:
    field, position_of = technique.list_field, technique.position_of
    moved = reading.changes.moved_ppm.get(field, [0.0] * len(technique.axes))
    peaks: list[tuple[inputs.AnyPeak, str | None]]
    peaks = [(peak, None) for peak in getattr(reading.evidence, field)]
    peaks += [(peak, reason) for own, peak, reason in reading.changes.removed if own == field]
    raw = getattr(reading.raw, field) or (reading.raw.dept if field == "c13" else ())
    return {
        "field": field,
        "title": label_of(technique.name),
        "axes": [axis._asdict() for axis in technique.axes],
        "moved": moved,
        "source": ["/".join(f"{x:.3f}" for x in position_of(peak)) for peak in raw],
        "peaks": [
            {
                "label": inputs.peak_text(peak),
                "removed": reason,
                # On the scale as it was given, which no choice of clean-up changes.
                "at": np.subtract(position_of(peak), moved).tolist(),
                "reach": _reach_ppm(peak, reading.evidence.c13_mhz),
                "value": _as_own(peak) if reason else _value(peak),
            }
            for peak, reason in peaks
        ],
    }


def _value(peak: inputs.AnyPeak) -> dict[str, Any]:
    return peak.model_dump(mode="json", exclude_defaults=True, exclude={"foreign", "height"})


def _as_own(peak: inputs.AnyPeak) -> dict[str, Any]:
    """A 13C line where the solvent has one must be explained only if its carbons are counted."""
    return ({"n": 1} if isinstance(peak, CarbonPeak) else {}) | _value(peak)


def _reach_ppm(peak: Any, c13_mhz: float | None) -> float:
    """How far from its centre lie the lines that clean-up may have merged into it."""
    if hasattr(peak, "width"):
        return float(peak.width / 2)
    spacings = {"t": 2, "q": 3}.get(getattr(peak, "multiplicity", None) or "", 1)
    return spacings * sum(getattr(peak, "couplings_hz", ())) / 2 / (c13_mhz or _USUAL_C13_MHZ)
