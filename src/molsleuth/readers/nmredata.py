"""NMReDATA records: the spectra in the tags of an SD file. The structure is not looked at."""

import re

from molsleuth.errors import InputError
from molsleuth.readers.contents import Contents
from molsleuth.readers.lines import line_fields, usable_heights
from molsleuth.readers.lists import Peak, contents_of, quoted, whole_protons
from molsleuth.readers.merge import merge
from molsleuth.readers.tables.cells import number
from molsleuth.readers.text.details import multiplicity_in

_TAG = re.compile(r"^>[^<\n]*<([^>\n]*)>.*$", re.MULTILINE)
_SHIFT = re.compile(r"(-?\d{1,4}(?:\.\d+)?)(?:\s*-\s*(-?\d{1,4}(?:\.\d+)?))?\s*(?:,|$)")
_PARAMETER = re.compile(r"\w+\s*=")


def read_nmredata(text: str) -> Contents:
    """Read the 1H, 13C, DEPT and HSQC tags of the first record."""
    record, _, others = "\n".join(text.splitlines()).partition("$$$$")
    _, *pieces = _TAG.split(record)
    tags = [
        (name.upper().removeprefix("NMREDATA_").partition("#")[0], _lines(body))
        for name, body in zip(pieces[::2], pieces[1::2], strict=True)
    ]
    rows = [line.split(",") for name, lines in tags if name == "ASSIGNMENT" for line in lines]
    labels = {row[0].strip('<"> '): number(row[1]) for row in rows if len(row) > 1}
    parts: list[tuple[str, Contents]] = []
    unused = []
    for name, lines in tags:
        if name in ("1D_1H", "1D_13C"):
            parts.append((f"{name} list {len(parts) + 1}", _list(name, lines)))
        elif name in ("2D_13C_1J_1H", "2D_1H_1J_13C"):
            parts.append((f"HSQC list {len(parts) + 1}", _hsqc(lines, labels, name[3:5] == "13")))
        elif name.startswith(("1D_", "2D_")):
            unused.append(name)
    if not any(part.spectra for _, part in parts):
        raise InputError("the NMReDATA record has no 1H, 13C or HSQC signals; give a peak list")
    solvent = next((lines[0] for name, lines in tags if name == "SOLVENT" and lines), None)
    notes = [f"NMReDATA tags not used: {', '.join(unused)}."] * bool(unused)
    notes += ["Only the first of several NMReDATA records was read."] * ("<NMREDATA_" in others)
    return merge([*parts, ("the record", contents_of(notes, solvent=solvent))])


def _lines(body: str) -> list[str]:
    """A backslash ends a line, and a semicolon starts a comment."""
    lines = (line.partition(";")[0].strip() for line in re.split(r"[\\\n]", body))
    return [line for line in lines if line]


def _attributes(line: str) -> dict[str, str]:
    _, *pieces = re.split(r",\s*([A-Za-z]\w?)\s*=", line)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


def _list(name: str, lines: list[str]) -> Contents:
    settings = " ".join(line for line in lines if re.match("(?i)pulse|sequence", line))
    rows = [(shift, _attributes(line)) for line in lines if (shift := _SHIFT.match(line))]
    notes = _unread([s for s in lines if not _SHIFT.match(s) and not _PARAMETER.match(s)])
    if not rows:
        return contents_of(notes)
    peaks: list[Peak] = []
    for shift, attributes in rows:
        low, high = sorted((float(shift[1]), float(shift[2] or shift[1])))
        couplings = re.findall(r"\d+(?:\.\d+)?", re.sub(r"\([^()]*\)", "", attributes.get("J", "")))
        peaks.append(
            {
                "shift": (low + high) / 2,
                "n": number(attributes.get("N", "")) or None,
                "multiplicity": multiplicity_in(attributes.get("S", "")),
                "couplings_hz": [float(hz) for hz in couplings],
            }
            | ({"width": round(high - low, 6)} if name == "1D_1H" else {})
        )
    if name == "1D_1H":
        integrals = whole_protons([number(attributes.get("E", "")) for _, attributes in rows])
        if not any(peak["n"] for peak in peaks):
            peaks = [peak | {"n": n} for peak, n in zip(peaks, integrals, strict=True)]
        return contents_of(notes, h1=peaks)
    if re.search("(?i)dept|apt|jmod", settings):
        heights = usable_heights([number(attributes.get("I", "")) for _, attributes in rows])
        peaks = [peak | {"height": y} for peak, y in zip(peaks, heights, strict=True)]
    else:
        # Equivalent carbons are listed once for each of their labels.
        peaks = list({peak["shift"]: peak for peak in peaks}.values())
    return contents_of(**line_fields(peaks, "c13", settings, notes), notes=notes)


def _hsqc(lines: list[str], labels: dict[str, float | None], carbon_first: bool) -> Contents:
    peaks: dict[tuple[float, float], Peak] = {}
    unread = []
    for line in lines:
        if _PARAMETER.match(line):
            continue
        # Each side is a label from the assignment, or else a shift.
        sides = [side.strip('<"> ') for side in line.partition(",")[0].split("/")]
        shifts = [labels.get(side, number(side) if "." in side else None) for side in sides]
        known = [shift for shift in shifts if shift is not None]
        if len(known) != 2 or len(shifts) != 2:
            unread.append(line)
            continue
        c, h = known if carbon_first else known[::-1]
        height = number(_attributes(line).get("I", ""))
        peaks[c, h] = {
            "c": c,
            "h": h,
            "height": height,
            "sign": height and (1 if height > 0 else -1),
        }
    return contents_of(_unread(unread), hsqc=list(peaks.values()))


def _unread(lines: list[str]) -> list[str]:
    return [f"Not read: {', '.join(quoted(line, 30) for line in lines[:12])}."] * bool(lines)
