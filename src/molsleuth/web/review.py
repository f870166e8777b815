"""What was read, peak by peak, for the user to strike out or restore."""

from typing import Any

from molsleuth.report import inputs, plots, traces
from molsleuth.workflows.read import Reading


def review(reading: Reading) -> dict[str, Any]:
    """`query` is the evidence less its peak lists, which the page fills with the peaks in use."""
    evidence = reading.evidence
    removed = reading.changes.removed
    lists = []
    for field, title in inputs.PEAK_LISTS.items():
        peaks: list[tuple[inputs.AnyPeak, str | None]]
        peaks = [(peak, None) for peak in getattr(evidence, field)]
        peaks += [(peak, reason) for own, peak, reason in removed if own == field]
        if peaks:
            listed = [_describe(*pair) for pair in sorted(peaks, key=lambda p: -_position(p[0]))]
            lists.append({"field": field, "title": title, "peaks": listed})
    return {
        "query": evidence.model_dump(
            mode="json", exclude_defaults=True, exclude={*inputs.PEAK_LISTS}
        ),
        "lists": lists,
        "curve": evidence.ir
        and {"summary": inputs.curve_summary(evidence), "svg": plots.measured_ir(evidence.ir)},
        "drawings": [drawing._asdict() for drawing in traces.drawings(reading)],
        "facts": inputs.facts(evidence),
    }


def _position(peak: inputs.AnyPeak) -> float:
    return next(value for _, value in peak)


def _describe(peak: inputs.AnyPeak, reason: str | None) -> dict[str, Any]:
    # A restored peak is the compound's, whatever its source called it.
    value = peak.model_dump(mode="json", exclude_defaults=True, exclude={"foreign", "height"})
    return {"label": inputs.peak_text(peak), "removed": reason, "value": value}
