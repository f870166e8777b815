"""What all peak-list readers share: telling the technique, and building the result."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from molsleuth.chem.shift_ranges import can_be_bonded
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence, IrSpectrum, TechniqueName
from molsleuth.readers.contents import Contents, StoredSpectrum
from molsleuth.readers.others import other_nucleus
from molsleuth.techniques import TECHNIQUES

Peak = dict[str, Any]
"""A peak in the query's form, not yet checked."""
LIMITS = {"c13": (-50, 350), "h1": (-10, 25), "ir": (100, 4500)}


def contents_of(notes: Iterable[str] = (), **fields: Any) -> Contents:
    """Check some fields of a query, and describe each list among them."""
    evidence = Evidence.from_query(fields | {"notes": tuple(dict.fromkeys(notes))})
    return Contents(evidence, describe(evidence))


def describe(evidence: Evidence) -> tuple[StoredSpectrum, ...]:
    """The lists and curves of some evidence that has not been cleaned up."""
    spectra = []
    for technique in TECHNIQUES.values():
        for data in filter(None, (getattr(evidence, field) for field in technique.fields)):
            if isinstance(data, IrSpectrum):
                x = data.wavenumber
                spectra.append(StoredSpectrum(technique.name, len(x), min(x), max(x)))
            elif is_2d(technique.name):
                spectra.append(StoredSpectrum(technique.name, peaks=len(data)))
            else:
                x = tuple(technique.position_of(peak)[0] for peak in data)
                spectra.append(StoredSpectrum(technique.name, None, min(x), max(x), len(x)))
    return tuple(spectra)


def is_2d(technique: str | None) -> bool:
    return technique in TECHNIQUES and len(TECHNIQUES[technique].axes) == 2


def pairs_needed(technique: TechniqueName) -> str:
    """How a 2D list is written, for a message."""
    row = TECHNIQUES[technique]
    first, second = (axis.nucleus for axis in row.axes)
    return f"{row.label} needs a {first} and a {second} shift for each peak, as in {row.example}"


def technique_of(values: Sequence[float], stated: TechniqueName | None) -> TechniqueName:
    """The 1D technique that these positions belong to; `stated` is checked against them."""
    ordered = sorted(values)
    low, middle, high = ordered[0], ordered[len(ordered) // 2], ordered[-1]
    seen: TechniqueName | None = None
    if middle > 350:
        seen = "ir"
    elif high <= 17 or (high <= 25 and middle < 10 and len(values) > 9):
        seen = "h1"
    elif high > 25:
        seen = "c13"
    span = f"values from {low:g} to {high:g}"
    if middle < -25:
        raise other_nucleus(f"{span} mark 19F or 31P NMR")
    if stated is None:
        if seen is None:
            raise InputError(f"{span} could be 1H or 13C shifts; give them with --h1 or --c13")
        return seen
    if is_2d(stated):
        raise InputError(f"{pairs_needed(stated)}; give a single list with --c13 or --h1")
    # Ethane and a few silanes have all their carbons below 13 ppm, but not many of them.
    plausible = {
        "c13": middle <= 350 and (high > 13 or len(values) < 3),
        "h1": middle <= 25,
        "ir": middle > 350,
    }
    if seen and not plausible[stated]:
        raise InputError(
            f"{span} look like {TECHNIQUES[seen].label}, not {TECHNIQUES[stated].label}; "
            f"give them with --{seen}"
        )
    return stated


def one_bond_share(pairs: Sequence[tuple[float, float]]) -> float:
    """The share of (13C, 1H) pairs that lie where a proton and its own carbon can."""
    return sum(can_be_bonded(c, h) for c, h in pairs) / len(pairs)


def oriented(first: Sequence[float], second: Sequence[float]) -> list[tuple[float, float]]:
    """Two columns as (13C, 1H) pairs, whichever way round they are."""
    carbons, protons = (first, second) if max(first) >= max(second) else (second, first)
    return list(zip(carbons, protons, strict=True))


def require_one_bond(pairs: Sequence[tuple[float, float]]) -> None:
    """Refuse other kinds of 2D peak list, which would otherwise pass for a strange HSQC."""
    if len(pairs) > 2 and max(c for c, _ in pairs) < 13:
        raise InputError(
            "both axes hold 1H shifts, so this is a COSY or NOESY; give it with --cosy or --noesy"
        )
    strays = len(pairs) * (1 - one_bond_share(pairs))
    if strays > max(1.5, 0.2 * len(pairs)) or _is_lattice(pairs):
        raise InputError(
            "many of these cross peaks cannot join a proton to its own carbon, so this looks like "
            "an HMBC; if it is one, give it with --hmbc"
        )


def _is_lattice(pairs: Sequence[tuple[float, float]]) -> bool:
    """Whether most protons meet three carbons that each meet three protons, as in an HMBC."""
    distinct = list({(round(c, 1), round(h, 2)) for c, h in pairs})
    if len(distinct) > 600:
        return False
    crowded = sum(
        len({round(c2) for c2, h2 in distinct if h2 == h}) > 2
        and len({round(h2, 1) for c2, h2 in distinct if c2 == c}) > 2
        for c, h in distinct
    )
    return crowded > len(distinct) / 3


def whole_protons(integrals: Sequence[float | None]) -> Sequence[float | None]:
    """Integrals that are already counts of protons, or None for each if the scale is arbitrary."""
    known = [value for value in integrals if value is not None and value > 0]
    near_whole = sum(abs(v - round(v)) <= 0.1 + 0.05 * v and v > 0.7 for v in known)
    if known and min(known) < 6.5 and max(known) < 60 and near_whole >= 0.6 * len(known):
        return [value if value and value > 0 else None for value in integrals]
    return [None] * len(integrals)


def unread_note(pieces: Sequence[str]) -> list[str]:
    """A note of what was passed over, if anything was."""
    shown = [quoted(piece.strip(" .,;:\n")) for piece in pieces if re.search(r"\w", piece)]
    more = f" and {len(shown) - 12} more" if len(shown) > 12 else ""
    return [f"Not read: {', '.join(shown[:12])}{more}."] if shown else []


def quoted(text: str, limit: int = 60) -> str:
    """Some of the user's text, fit for a one-line message."""
    line = " ".join(text.split())
    return repr(line if len(line) <= limit else line[: limit - 3] + "...")
