"""Measured against predicted spectra: mirror plots for 13C, 1H and IR, an overlay for HSQC."""

from collections.abc import Iterator, Sequence

import numpy as np
from markupsafe import Markup

from molsleuth.evidence import Evidence, IrSpectrum
from molsleuth.report import wording as w
from molsleuth.report.assignments import numbers, status_text
from molsleuth.report.axes import Axis, figure, horizontal, label, rule
from molsleuth.report.svg import COLOURS, DASHES, FAINT, GREY, INK, element, hover_keys
from molsleuth.techniques.infrared.match import IrFit
from molsleuth.techniques.nmr.fit import Assignment, NmrFit

# A mirror plot in pixels: measured peaks stand on _UPPER, and predicted ones hang from _LOWER.
_UPPER, _LOWER, _STICK, _BOTTOM, _HEIGHT = 66, 82, 46, 166, 200
_TITLES = {"c13": "δ ¹³C (ppm)", "h1": "δ ¹H (ppm)", "ir": "Wavenumber (cm⁻¹)"}
_IR_AXIS = Axis(3850, 420)
_BAND_HEIGHTS = {"weak": 0.3, "medium": 0.6, "strong": 1.0, None: 0.6}
_PERCENT_PER_CHARACTER = 1.15
_MOST_POINTS = 900


def plot(fit: NmrFit | IrFit, evidence: Evidence) -> Markup:
    if isinstance(fit, IrFit):
        return _infrared(fit, evidence)
    return _overlay(fit) if len(fit.offset_ppm) == 2 else _mirror(fit, evidence)


def _mirror(fit: NmrFit, evidence: Evidence) -> Markup:
    is_proton = fit.technique == "h1"
    shifts = [ppm[0] for a in fit.assignments for ppm in (a.measured, a.predicted) if ppm]
    axis = Axis.around(shifts, 0.3 if is_proton else 5)
    peaks = evidence.h1 if is_proton else evidence.c13

    def sizes(a: Assignment) -> tuple[float, float]:
        """The measured and the predicted count of nuclei."""
        if not is_proton:
            return 1, 1
        # The two protons of a CH2 may have a peak each.
        predicted = len(a.atoms) * (a.hydrogens or 1)
        predicted //= sum(other.atoms == a.atoms for other in fit.assignments)
        return (a.peak is not None and peaks[a.peak].n) or 1, max(predicted, 1)

    tallest = max((size for a in fit.assignments for size in sizes(a)), default=1)
    parts = [horizontal(axis, 0, _BOTTOM, _TITLES[fit.technique])]
    parts += [rule(axis, _UPPER), rule(axis, _LOWER), *_halves(fit)]
    names = _atom_labels(fit.assignments, axis)
    for a in _worst_last(fit.assignments):
        up, down = (_STICK * max(size / tallest, 0.2) for size in sizes(a))
        x_up, x_down = (ppm and axis.percent(ppm[0]) for ppm in (a.measured, a.predicted))
        marks = []
        for x, base, tip in ((x_up, _UPPER, _UPPER - up), (x_down, _LOWER, _LOWER + down)):
            if x:
                line = {"x1": x, "x2": x, "y1": base, "y2": float(tip)}
                marks.append(element("line", **line, stroke_dasharray=DASHES.get(a.status)))
                marks.append(element("line", **line, stroke="transparent", stroke_width=9))
        if x_up and x_down:
            # An OH or NH can be anywhere, so its long tie is no cause for alarm.
            tie = {"stroke_width": 1, "opacity": 0.3 if a.exchangeable else None}
            marks.append(element("line", x1=x_up, x2=x_down, y1=_UPPER, y2=_LOWER, **tie))
        if a.status == "misfit":
            marks.append(element("circle", cx=x_up, cy=float(_UPPER - up - 3), r=3, fill="white"))
        parts.append(_signal(a, *marks, names.get(a, "")))
    return figure(parts, _HEIGHT, f"Measured and predicted {w.LABELS[fit.technique]} spectrum")


def _atom_labels(assignments: Sequence[Assignment], axis: Axis) -> dict[Assignment, Markup]:
    """Atom numbers under the predicted peaks, on two lines, as far as there is room."""
    labels, ends = {}, [0.0, 0.0]
    placed = [(axis.place(a.predicted[0]), a) for a in assignments if a.predicted]
    for x, a in sorted(placed, key=lambda pair: pair[0]):
        text = numbers(a.atoms[:2], ",") + "…" * (len(a.atoms) > 2)
        half = (len(text) + 0.6) * _PERCENT_PER_CHARACTER / 2
        line = next((i for i, end in enumerate(ends) if x - half >= end), None)
        if line is not None:
            ends[line] = x + half
            y = _LOWER + _STICK + 11 + 10 * line
            labels[a] = label(text, f"{x:.2f}%", y, font_size=9.5, stroke="none", class_="number")
    return labels


def _overlay(fit: NmrFit) -> Markup:
    bottom = 270
    points = [ppm for a in fit.assignments for ppm in (a.measured, a.predicted) if ppm]
    protons = Axis.around((h for _, h in points), 0.3, 1, 88)
    carbons = Axis.around((c for c, _ in points), 5, bottom, 20)
    parts = [horizontal(protons, 20, bottom, _TITLES["h1"])]
    for tick in carbons.ticks():
        y = carbons.place(tick)
        parts += [rule(protons, y, FAINT), label(f"{tick:g}", "89%", y + 4, "start")]
    parts += [label(_TITLES["c13"], "99%", 11, "end")]
    parts += [label(f"● measured  ○ {w.source_of(fit)}", "1%", 11, "start")]
    for a in _worst_last(fit.assignments):
        ends = [
            (protons.percent(p[1]), carbons.place(p[0])) for p in (a.measured, a.predicted) if p
        ]
        (x1, y1), (x2, y2) = ends[0], ends[-1]
        marks = [element("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke_width=1)]
        if a.predicted:
            ring = {"fill": "transparent", "stroke_dasharray": DASHES.get(a.status)}
            marks.append(element("circle", cx=x2, cy=y2, r=5.5, stroke_width=1.2, **ring))
        if a.measured:
            marks.append(element("circle", cx=x1, cy=y1, r=2.5, fill=COLOURS[a.status]))
        if a.status != "fits":
            text = w.STATUSES[a.status]
            marks.append(label(text, x1, y1 - 8, font_size=9.5, stroke="none"))
        parts.append(_signal(a, *marks))
    return figure(parts, bottom + 34, "Measured and predicted HSQC cross peaks")


def _worst_last(assignments: Sequence[Assignment]) -> list[Assignment]:
    return sorted(assignments, key=lambda a: a.status != "fits")


def _signal(a: Assignment, *marks: str) -> Markup:
    facts = [
        a.measured and f"measured {w.shifts(a.technique, a.measured)}",
        a.predicted and f"{w.source_of(a)} {w.shifts(a.technique, a.predicted)}",
        a.atoms and f"atom {numbers(a.atoms)}",
        status_text(a),
    ]
    return element(
        "g",
        element("title", ", ".join(fact for fact in facts if fact)),
        *marks,
        stroke=COLOURS[a.status],
        stroke_width=2,
        class_=f"signal {a.status}",
        data_keys=hover_keys([a]),
    )


def _halves(fit: NmrFit | IrFit) -> Iterator[Markup]:
    yield label("measured", "1%", 11, "start")
    yield label(w.source_of(fit), "1%", _BOTTOM - 4, "start")


def _infrared(fit: IrFit, evidence: Evidence) -> Markup:
    reach, middle = 76, 84
    parts = [horizontal(_IR_AXIS, 0, _BOTTOM, _TITLES["ir"]), *_halves(fit)]
    if fit.measured is not None:
        parts.append(_curve(_IR_AXIS, fit.wavenumber, fit.measured, middle, -reach, INK))
    for band in evidence.ir_bands if fit.measured is None else ():
        x, tip = _IR_AXIS.percent(band.wavenumber), middle - reach * _BAND_HEIGHTS[band.strength]
        name = element("title", f"{band.wavenumber:.0f} cm-1")
        parts.append(element("line", name, x1=x, x2=x, y1=middle, y2=tip, stroke=INK))
    parts.append(_curve(_IR_AXIS, fit.wavenumber, fit.predicted, middle, reach, COLOURS["fits"]))
    return figure([*parts, rule(_IR_AXIS, middle, GREY)], _HEIGHT, "Measured and predicted IR")


def measured_ir(spectrum: IrSpectrum) -> Markup:
    """The absorbance as it was read, so that a spectrum read upside down is seen at once."""
    x, first = np.unique(spectrum.wavenumber, return_index=True)
    y = np.array(spectrum.absorbance)[first]
    # The tallest point of each run is kept, or thinning would lose sharp bands.
    starts = np.arange(0, len(x), len(x) // _MOST_POINTS + 1)
    y = np.maximum.reduceat((y - y.min()) / (np.ptp(y) or 1), starts)
    axis = Axis.around([x[0], x[-1]], 1)
    parts = [horizontal(axis, 0, 90, _TITLES["ir"]), _curve(axis, x[starts], y, 89, -84, INK)]
    return figure([*parts, label("absorbance", "1%", 11, "start")], 124, "Measured IR spectrum")


def _curve(axis: Axis, x: np.ndarray, y: np.ndarray, base: int, reach: int, colour: str) -> Markup:
    """Heights from 0 to 1 become `base` to `base + reach` pixels; NaN leaves a gap."""
    steps, pen = [], "M"
    for value, height in zip(x.tolist(), y.tolist(), strict=True):
        if np.isfinite(height):
            steps.append(f"{pen}{axis.place(value):.2f} {base + reach * height:.1f}")
        pen = "L" if np.isfinite(height) else "M"
    path = element(
        "path", d="".join(steps), fill="none", stroke=colour, vector_effect="non-scaling-stroke"
    )
    # A path cannot take percentages, so it is stretched inside a frame of its own.
    frame = {"viewBox": f"0 0 100 {_HEIGHT}", "preserveAspectRatio": "none"}
    return element("svg", path, width="100%", height=_HEIGHT, **frame)
