"""NMRium projects: the ranges, peaks and zones picked in them. Linked spectra are never fetched."""

from dataclasses import replace
from typing import Any

from molsleuth.errors import InputError
from molsleuth.readers.contents import Contents
from molsleuth.readers.correlations import (
    experiment_of,
    on_axes,
    peaks_at,
    unused_experiment,
)
from molsleuth.readers.lines import line_fields, usable_heights
from molsleuth.readers.lists import Peak, contents_of, technique_of, whole_protons
from molsleuth.readers.merge import merge

_KINDS = {"solvent": "solvent", "impurity": "impurity", "artifact": "artefact"} | dict.fromkeys(
    ("reference", "standard"), "tms"
)


def read_nmrium(project: dict[str, Any]) -> Contents:
    """Read every version of the format; the early ones name some fields in the singular."""
    try:
        spectra = project["spectra"] if "spectra" in project else project["data"]["spectra"]
        parts = [(f"spectrum {n}", _spectrum(s, n)) for n, s in enumerate(spectra, 1)]
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise InputError(
            "this JSON is neither a query nor a whole NMRium project; check it"
        ) from None
    if not any(part.spectra for _, part in parts):
        raise InputError(
            "the NMRium project has no 1H or 13C ranges or peaks and no 2D zones; "
            "pick them and save it again, or give the spectra themselves"
        )
    return merge(parts)


def _spectrum(spectrum: dict[str, Any], number: int) -> Contents:
    info = spectrum.get("info") or {}
    link = (spectrum.get("source") or {}).get("jcampURL") or ""
    description = f"{info.get('experiment')} {info.get('pulseSequence')} {link.rpartition('/')[2]}"
    nuclei = info.get("nucleus") or []
    nuclei = [nuclei] if isinstance(nuclei, str) else nuclei
    if unused_experiment(description) or not set(nuclei) <= {"1H", "13C"}:
        kind = unused_experiment(description) or "/".join(nuclei)
        return contents_of([f"Spectrum {number} ({kind}) was not used."])
    if zones := _values(spectrum, "zones"):
        part = _zones(zones, number, description)
    else:
        part = _one_dimension(spectrum, nuclei, description)
    solvent = info.get("solvent") if part.spectra else None
    return replace(part, evidence=part.evidence.replace(solvent=solvent or None))


def _values(spectrum: dict[str, Any], name: str) -> list[dict[str, Any]]:
    return (spectrum.get(name) or {}).get("values") or []


def _either(record: dict[str, Any], *names: str) -> Any:
    return next((record[name] for name in names if record.get(name) is not None), None)


def _zones(zones: list[dict[str, Any]], number: int, description: str) -> Contents:
    signals = [(zone, s) for zone in zones for s in _either(zone, "signals", "signal") or ()]
    pairs = [(float(s["x"]["delta"]), float(s["y"]["delta"])) for _, s in signals]
    try:
        technique = experiment_of(pairs, None, description)
    except InputError:
        return contents_of([f"Spectrum {number} is of no known 2D experiment, and was not used."])
    pairs, details = on_axes(technique, pairs), []
    for zone, signal in signals:
        height = sum(peak.get("z", 0) for peak in _either(signal, "peaks", "peak") or ())
        sign = signal.get("sign") or (height > 0) - (height < 0)
        foreign = _KINDS.get(signal.get("kind")) or _KINDS.get(zone.get("kind", ""))
        signed = {"sign": sign, "height": height or sign} if technique == "hsqc" else {}
        details.append({"height": height or None, "foreign": foreign} | signed)
    return contents_of((), **{technique: peaks_at(technique, pairs, details)})


def _one_dimension(spectrum: dict[str, Any], nuclei: list[str], description: str) -> Contents:
    ranges, lines = _values(spectrum, "ranges"), _values(spectrum, "peaks")
    if ranges:
        peaks = [peak for extent in ranges for peak in _signals(extent)]
    else:
        heights = usable_heights([_either(line, "y", "intensity") for line in lines])
        shifts = [float(_either(line, "x", "delta")) for line in lines]
        peaks = [{"shift": x, "height": y} for x, y in zip(shifts, heights, strict=True)]
    if not peaks:
        return contents_of()
    shifts = [peak["shift"] for peak in peaks]
    technique = technique_of(shifts, ("h1" if nuclei == ["1H"] else "c13") if nuclei else None)
    notes: list[str] = []
    if ranges and technique == "h1":
        integrals = [peak["n"] for peak in peaks]
        # NMRium scales integrals to a sum of 100 until it is told the number of protons.
        is_default = (
            abs(sum(filter(None, integrals)) - 100) < 0.5 or max(n or 0 for n in integrals) > 27
        )
        counts = [None] * len(peaks) if is_default else whole_protons(integrals)
        peaks = [peak | {"n": n and round(n, 2)} for peak, n in zip(peaks, counts, strict=True)]
        notes += ["The integrals are not counts of protons, and were not used."] * (not any(counts))
    elif ranges:
        peaks = [{"shift": peak["shift"], "foreign": peak["foreign"]} for peak in peaks]
    return contents_of(**line_fields(peaks, technique, description, notes), notes=notes)


def _signals(extent: dict[str, Any]) -> list[Peak]:
    """The signals of a range. Several share an integral in a way that is not recorded."""
    low, high = sorted((float(extent["from"]), float(extent["to"])))
    signals = _either(extent, "signals", "signal") or [{"delta": (low + high) / 2}]
    return [
        {
            "shift": float(signal["delta"]),
            "n": _either(extent, "integration", "integral") if len(signals) == 1 else None,
            "multiplicity": signal.get("multiplicity") or None,
            "width": high - low if signal.get("multiplicity", "m") == "m" else 0.0,
            "couplings_hz": [j["coupling"] for j in _either(signal, "js", "j") or ()],
            "foreign": _KINDS.get(signal.get("kind", "")) or _KINDS.get(extent.get("kind", "")),
        }
        for signal in signals
    ]
