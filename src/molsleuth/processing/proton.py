"""The signals of a 1H spectrum: shifts, proton counts and multiplicities."""

from typing import Any

import numpy as np

from molsleuth.chem.solvents import find_solvent
from molsleuth.evidence import Foreign
from molsleuth.processing import fid, integrals, picking
from molsleuth.processing.multiplets import (
    USUAL_COUPLING_HZ,
    Multiplet,
    Profile,
    find_multiplets,
)
from molsleuth.processing.spectra import Floats, Trace

# Without a named solvent, these residual and water signals are the likeliest.
_COMMON_RESIDUES_PPM, _COMMON_WATER_PPM = (7.26, 2.50), (1.56, 3.33)


def proton_peaks(trace: Trace, notes: list[str]) -> list[dict[str, Any]]:
    """Fields of a `ProtonPeak` for each signal, from high shift to low."""
    profile, is_rephased = _profile(trace)
    if is_rephased:
        notes.append("The 1H spectrum was out of phase, and has been phased.")
    multiplets = [found for found in find_multiplets(profile) if found.area > 0]
    suspects = _suspects(multiplets, trace)
    own = [found for found in multiplets if found.start not in suspects]
    own = own or [found for found in multiplets if suspects[found.start] not in ("tms", "grease")]
    if not own:
        return []
    sharp = np.array([found.area for found in own if _can_set_scale(found, trace)])
    can_integrate = not is_rephased and _negative_share(profile) < 0.1
    unit = integrals.area_of_one_proton(sharp) if can_integrate else None
    if unit:
        smallest = integrals.IMPURITY_PROTONS * unit
        multiplets = [
            part
            for found in multiplets
            for part in ([found] if found.start in suspects else _split(found, unit))
        ]
        notes.append("Proton counts are the simplest whole numbers that fit the integrals.")
    else:
        areas = sharp if len(sharp) else np.array([found.area for found in own])
        smallest = 0.04 * picking.typical_height(areas)
        notes.append("The 1H integrals give no reliable proton counts.")
    peaks, dropped = [], 0
    for found in reversed(multiplets):
        suspect = suspects.get(found.start)
        is_on_a_tail = found.area < 2.2 * smallest and found.area_above_neighbours < 0.6 * smallest
        if found.area >= smallest and not is_on_a_tail:
            peaks.append(_fields(found, unit, suspect))
        elif suspect == "solvent" or (suspect == "tms" and abs(found.ends_ppm[0]) < 0.02):
            # However small, this is the line that clean-up corrects the reference from.
            peaks.append(_fields(found, None, suspect) | {"foreign": suspect})
        else:
            dropped += found.area > 0.25 * smallest
    if dropped:
        notes.append(f"Small 1H signals left out as impurities: {dropped}.")
    return peaks


def _profile(trace: Trace) -> tuple[Profile, bool]:
    """The levelled spectrum, and whether it had to be phased."""
    rising = slice(None, None, 1 if trace.ppm[-1] > trace.ppm[0] else -1)
    ppm, intensity = trace.ppm[rising], trace.intensity[rising]

    def levelled(values: Floats) -> Profile:
        flat = picking.above_quiet_stretches(values)
        upright = flat if flat.max() > -0.3 * flat.min() else -flat
        return Profile(ppm, upright, trace.mhz, picking.noise_level(flat))

    stored = levelled(intensity)
    if _negative_share(stored) > 0.1:
        rephased = levelled(fid.phased(fid.with_imaginary_part(intensity), stored.hz_per_point))
        if _negative_share(rephased) < 0.5 * _negative_share(stored):
            return rephased, True
    return stored, False


def _negative_share(profile: Profile) -> float:
    """How much of the signal lies under the baseline, which none does in a phased spectrum."""
    signal = profile.intensity[np.abs(profile.intensity) > 4 * profile.noise]
    return float(-signal[signal < 0].sum() / (np.abs(signal).sum() or 1))


def _can_set_scale(found: Multiplet, trace: Trace) -> bool:
    """Not a broad OH or NH, nor a signal that lies on another's tail or hides the solvent's."""
    solvent = find_solvent(trace.experiment.solvent)
    hides_solvent = len(found.lines) > 1 and any(
        abs(line.ppm - ppm) < 0.03 and line.height == found.height
        for line in found.lines
        for ppm in (solvent.h1_ppm if solvent else ())
    )
    is_clear = found.area_above_neighbours > 0.5 * found.area
    return found.line_width_hz < 8 and is_clear and not hides_solvent


def _suspects(multiplets: list[Multiplet], trace: Trace) -> dict[int, Foreign]:
    """By first point, the likeliest solvent, water and TMS, whose areas must not set the scale."""
    solvent = find_solvent(trace.experiment.solvent)
    residues = solvent.h1_ppm if solvent else _COMMON_RESIDUES_PPM
    water = solvent.water_ppm if solvent else _COMMON_WATER_PPM
    expected: list[tuple[Foreign, float, float]] = [("tms", 0.0, 0.05), ("grease", 0.08, 0.04)]
    expected += [("water", ppm, 0.12) for ppm in water]
    expected += [("solvent", ppm, 0.06) for ppm in residues]
    suspects: dict[int, Foreign] = {}
    for kind, ppm, reach in expected:
        near = [
            found
            for found in multiplets
            if abs(np.mean(found.ends_ppm) - ppm) < reach
            and np.ptp(found.ends_ppm) * trace.mhz < (3 if kind == "water" else 10)
            and found.height > 15 * found.profile.noise
        ]
        lines = (line for found in multiplets for line in found.lines)
        tallest = max((line.height for line in lines if abs(line.ppm - ppm) < reach), default=0)
        # A small molecule tumbles fast, so its lines are the narrowest.
        if near := [found for found in near if found.height > 0.03 * tallest]:
            key = (lambda m: -m.area) if kind == "water" else (lambda m: m.line_width_hz)
            suspects[min(near, key=key).start] = kind
    return suspects


def _split(found: Multiplet, unit: float) -> list[Multiplet]:
    """Part a run of lines where a clear gap leaves a whole number of protons on each side."""
    if found.area < 1.6 * unit or len(found.lines) > 200:
        return [found]
    options = []
    for before in range(1, len(found.lines)):
        left, right = found.split(before)
        gap_hz = (right.lines[0].ppm - left.lines[-1].ppm) * found.profile.mhz
        floor = found.profile.intensity[left.stop] / min(left.height, right.height)
        protons = np.array([left.area, right.area]) / unit
        whole = protons.round()
        if floor > 0.25 or whole.min() < 1 or (abs(protons - whole) > 0.15 + 0.03 * whole).any():
            continue
        # Equal halves are as likely a doublet, unless they are methyls too far apart for one.
        if whole[0] == whole[1] and len(left.main_lines) == len(right.main_lines):
            is_apart = gap_hz > USUAL_COUPLING_HZ and whole[0] % 3 == 0
        else:
            is_apart = gap_hz > USUAL_COUPLING_HZ or _is_between_multiplets(found, before, gap_hz)
        if is_apart:
            options.append((gap_hz, left, right))
    if not options:
        return [found]
    _, left, right = max(options, key=lambda option: option[0])
    return _split(left, unit) + _split(right, unit)


def _is_between_multiplets(found: Multiplet, before: int, gap_hz: float) -> bool:
    """A multiplet is tallest in its middle, so low lines on both sides of a gap mark two ends."""
    left, right = found.split(before)
    ends = left.lines[-1].height / left.height, right.lines[0].height / right.height
    return gap_hz > 3 and max(ends) < 0.7


def _fields(found: Multiplet, unit: float | None, suspect: Foreign | None) -> dict[str, Any]:
    low, high = found.ends_ppm
    multiplicity, couplings_hz = found.pattern()
    n = integrals.count(found.area / unit) if unit else None
    # Water, or an acid that exchanges with it, can have any area.
    if (
        n
        and unit
        and (suspect or "br" in multiplicity)
        and (n > 6 or abs(found.area / unit - n) > 0.15)
    ):
        n = None
    if n is None and suspect in ("tms", "grease"):
        # The sharpest line of a spectrum is the first to ring or to split with poor shims.
        low = high = max(found.lines, key=lambda line: line.height).ppm
        multiplicity, couplings_hz = "s", ()
    return {
        "shift": round((low + high) / 2, 3),
        "n": n,
        "width": round(high - low, 3) if multiplicity == "m" else 0.0,
        "multiplicity": multiplicity,
        "couplings_hz": couplings_hz,
        "height": found.height,
    }
