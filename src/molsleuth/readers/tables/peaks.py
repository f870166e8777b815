"""Tables with one peak a row, as NMR and IR software exports them."""

import re

from molsleuth.errors import InputError
from molsleuth.evidence import Foreign, TechniqueName
from molsleuth.readers.contents import Contents
from molsleuth.readers.correlations import experiment_of, on_axes, peaks_at
from molsleuth.readers.lines import line_fields, usable_heights
from molsleuth.readers.lists import (
    Peak,
    contents_of,
    quoted,
    technique_of,
    whole_protons,
)
from molsleuth.readers.tables.blocks import Block, line_of
from molsleuth.readers.tables.cells import number
from molsleuth.readers.text.cross_peaks import sign_of
from molsleuth.readers.text.details import carbon_details, foreign_in, proton_details
from molsleuth.readers.text.items import scan
from molsleuth.readers.text.signals import band_details, read_letters

_NAMED_AXES: dict[str, TechniqueName] = {"carbon": "c13", "proton": "h1", "wavenumber": "ir"}


def read_cross_peaks(
    block: Block, axes: tuple[str, str], stated: TechniqueName | None, description: str
) -> Contents:
    """The larger shifts are the carbons, whatever the columns are called."""
    notes = _drop_unreadable(block, axes)
    first, second = ([number(cell) or 0.0 for cell in block.column(axis)] for axis in axes)
    pairs = list(zip(first, second, strict=True))
    technique = experiment_of(pairs, stated, description)
    pairs = on_axes(technique, pairs)
    if axes[0] == "carbon" and max(first) < max(second):
        notes.append("The 1H and 13C columns have each other's names, and were swapped.")
    heights = block.numbers("height" if "height" in block.roles else "volume")
    if technique != "hsqc":
        details = [
            {"height": height or None, "foreign": foreign}
            for height, foreign in zip(heights, _foreign(block), strict=True)
        ]
        return contents_of(notes, **{technique: peaks_at(technique, pairs, details)})
    types = block.column("type" if "type" in block.roles else "multiplicity")
    peaks = []
    for (c, h), height, kind, foreign in zip(pairs, heights, types, _foreign(block), strict=True):
        peak: Peak = {"c": c, "h": h, "foreign": foreign, "sign": _stated_sign(kind)}
        if height is not None and not (peak["sign"] and number(kind) is None):
            peak |= {"height": height, "sign": (height > 0) - (height < 0)}
        peaks.append(peak)
    return contents_of(notes, hsqc=peaks)


def read_peaks(block: Block, axis: str, stated: TechniqueName | None, description: str) -> Contents:
    """A 1D list, with whatever its other columns say about each peak."""
    notes = _drop_unreadable(block, (axis,))
    cells = block.column(axis)
    spans = [_span(cell) or (0.0, 0.0, "") for cell in cells]
    positions = [round((low + high) / 2, 9) for low, high, _ in spans]
    if _NAMED_AXES.get(axis) == "ir" and any(re.fullmatch(r"[1-4][.,]\d{3}", c) for c in cells):
        positions = [x * 1000 if x < 5 else x for x in positions]
    technique = technique_of(positions, _NAMED_AXES.get(axis, stated))
    words = ("multiplicity", "type", "ordinate")
    tails = [
        f"({', '.join(filter(None, parts))}) {span[2]}" if any(parts) else span[2]
        for span, *parts in zip(
            spans,
            *([c if number(c) is None else "" for c in block.column(role)] for role in words),
            [f"J = {number(cell) or cell}" if cell else "" for cell in block.column("couplings")],
            strict=True,
        )
    ]
    if technique == "ir":
        bands = [
            {"wavenumber": x} | band_details(" ".join(said).lower())
            for x, *said in zip(
                positions, tails, block.column("height"), block.column("remark"), strict=True
            )
        ]
        return contents_of(notes, ir_bands=bands)
    if technique == "h1":
        peaks = _protons(block, tails, [high - low for low, high, _ in spans], notes)
    else:
        peaks = read_letters(
            [carbon_details(t) | {"shift": x} for t, x in zip(tails, positions, strict=True)]
        )
    heights = usable_heights(block.numbers("height"))
    for peak, x, height, foreign in zip(peaks, positions, heights, _foreign(block), strict=True):
        peak["foreign"] = foreign or peak.get("foreign")
        peak |= {"shift": x, "height": None if peak.get("n") else height}
    return contents_of(**line_fields(peaks, technique, description, notes), notes=notes)


def _protons(block: Block, tails: list[str], widths: list[float], notes: list[str]) -> list[Peak]:
    role = "count" if any(block.column("count")) else "integral"
    stated = [number(cell.removesuffix("H")) for cell in block.column(role)]
    counts = whole_protons(stated)
    if any(stated) and not any(counts):
        notes.append("The integrals are not counts of protons, and were not used.")
    peaks = []
    for index, (tail, extent) in enumerate(zip(tails, block.column("range"), strict=True)):
        low, high, _ = _span(extent.replace("..", "-")) or (0.0, widths[index], "")
        peak = proton_details(tail) | {"width": round(high - low, 6)}
        peaks.append(peak | {"n": counts[index] or peak.get("n")})
    return peaks


def _foreign(block: Block) -> list[Foreign | None]:
    """What each row is labelled as, if not the compound."""
    labels = zip(block.column("type"), block.column("remark"), strict=True)
    return [foreign_in(kind) or foreign_in(remark) for kind, remark in labels]


def _span(cell: str) -> tuple[float, float, str] | None:
    """The ends of the one position in a cell, and what is said about it."""
    if (value := number(cell)) is not None:
        return value, value, ""
    listed = scan(cell) if re.match(r"[+-]?\d", cell) else None
    if listed and len(listed.items) == 1 and not listed.unread:
        return listed.items[0].low, listed.items[0].high, listed.items[0].tail
    return None


def _stated_sign(cell: str) -> int:
    if (value := number(cell)) is not None:
        return int(value) if abs(value) == 1 else 0
    word = {"pos": "+", "neg": "-"}.get(cell[:3].lower(), cell.upper())
    return sign_of(carbon_details(word).get("hydrogens", ()))


def _drop_unreadable(block: Block, axes: tuple[str, ...]) -> list[str]:
    """Remove the rows that lack a position, and say which they were."""
    read = number if len(axes) > 1 else _span
    columns = [block.roles.index(axis) for axis in axes]
    readable = [all(read(row[index]) is not None for index in columns) for row in block.rows]
    dropped = [row for row, good in zip(block.rows, readable, strict=True) if not good]
    block.rows = [row for row, good in zip(block.rows, readable, strict=True) if good]
    if not block.rows:
        raise InputError(
            f"no row has a number under {quoted(line_of(block.header))}; check the table"
        )
    # Spreadsheets number their empty rows too.
    lost = [row for row in dropped if any(row[i] for i in columns) or not line_of(row).isdigit()]
    shown = [quoted(line_of(row)) for row in lost]
    more = f" and {len(shown) - 5} more" * (len(shown) > 5)
    return [f"Rows not read: {', '.join(shown[:5])}{more}."] if shown else []
