"""The NMR experiments of one sample, from any format, to evidence."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from molsleuth.chem.solvents import find_solvent
from molsleuth.errors import InputError
from molsleuth.evidence import MAX_PEAKS, Evidence, TechniqueName
from molsleuth.processing import carbon_types
from molsleuth.processing.carbon_types import APT, EDITINGS, PLAIN, CarbonSpectrum
from molsleuth.processing.cross_peaks import cross_peaks
from molsleuth.processing.proton import pick_protons
from molsleuth.processing.spectra import Plane, Trace, UnusableExperiment
from molsleuth.readers.contents import Contents, StoredSpectrum
from molsleuth.readers.lists import require_one_bond
from molsleuth.readers.merge import merge
from molsleuth.techniques import TECHNIQUES

MAX_EXPERIMENTS = 60
# These show only some of the protons, or show them with the wrong areas.
_SELECTIVE = r"^sel|noediff|^std|^led|^ste|cpmg|t1ir|(noesy|roesy|tocsy)_?1d|noe_1d"


def nmr_contents(
    loaders: Mapping[str, Callable[[], Trace | Plane]], technique: TechniqueName | None
) -> Contents:
    """Pick the peaks of each named experiment. Those of no use are skipped, if any is of use."""
    if len(loaders) > MAX_EXPERIMENTS:
        raise InputError(
            f"there are {len(loaders)} experiments; give one sample's, or run them with --batch"
        )
    parts: list[tuple[str, Contents]] = []
    carbons: list[tuple[str, CarbonSpectrum]] = []
    skipped: list[str] = []
    for name, load in loaders.items():
        prefix = f"{name}: " if loaders.keys() != {name} else ""
        try:
            spectrum = load()
            found = _technique(spectrum)
            if technique not in (None, found):
                raise UnusableExperiment(
                    f"this is a {TECHNIQUES[found].label} spectrum, "
                    f"not {TECHNIQUES[technique or found].label}; "
                    f"give it with --{found}"
                )
            if isinstance(spectrum, Plane):
                parts.append((name, _plane_contents(spectrum)))
            elif found == "h1":
                parts.append((name, _proton_contents(spectrum)))
            else:
                picked = carbon_types.pick_carbons(spectrum)
                _some(picked.lines)
                carbons.append((name, picked))
        except UnusableExperiment as error:
            skipped.append(f"{prefix}{error}")
        except InputError as error:
            raise InputError(f"{prefix}{error}") from None
    parts = _carbon_parts(carbons, skipped) + parts
    if not parts:
        others = f" (nor can the other {len(skipped) - 1} be used)" if skipped[1:] else ""
        raise InputError(skipped[0] + others)
    merged = merge(parts)
    notes = [f"Skipped {reason.partition(';')[0]}." for reason in skipped]
    return Contents(merged.evidence.replace(notes=(*merged.evidence.notes, *notes)), merged.spectra)


def _technique(spectrum: Trace | Plane) -> TechniqueName:
    if isinstance(spectrum, Plane):
        return "hsqc"
    return "h1" if spectrum.nucleus == "1H" else "c13"


def _some(peaks: list[Any]) -> list[Any]:
    if not peaks:
        raise UnusableExperiment("no peak stands above the noise; record more scans")
    if len(peaks) > MAX_PEAKS:
        raise UnusableExperiment(f"it has {len(peaks):,} peaks; give a pure compound's spectrum")
    return peaks


def _stored(spectrum: Trace | Plane) -> StoredSpectrum:
    if isinstance(spectrum, Plane):
        return StoredSpectrum("hsqc")
    ends, size = (float(spectrum.ppm.min()), float(spectrum.ppm.max())), len(spectrum.ppm)
    if spectrum.is_line_list:
        return StoredSpectrum(_technique(spectrum), None, *ends, peaks=size)
    return StoredSpectrum(_technique(spectrum), size, *ends)


def _contents(spectrum: Trace | Plane, *notes: str, **fields: Any) -> Contents:
    experiment = spectrum.experiment
    fields |= {"solvent": experiment.solvent[:60] or None, "notes": (*experiment.notes, *notes)}
    return Contents(Evidence.from_query(fields), (_stored(spectrum),))


def _plane_contents(plane: Plane) -> Contents:
    notes: list[str] = []
    peaks = _some(cross_peaks(plane, notes))
    if not re.search(r"h[sm]qc|hetcor", plane.experiment.pulse_program.lower()):
        require_one_bond([(peak["c"], peak["h"]) for peak in peaks])
    return _contents(plane, *notes, hsqc=peaks)


def _proton_contents(trace: Trace) -> Contents:
    if re.search(_SELECTIVE, trace.experiment.pulse_program.lower()):
        raise UnusableExperiment("this 1H experiment shows only some protons; give the plain one")
    if trace.is_line_list:
        lines = zip(trace.ppm.tolist(), trace.intensity.tolist(), strict=True)
        return _contents(trace, h1=[{"shift": ppm, "height": height} for ppm, height in lines])
    picked = pick_protons(trace)
    notes = picked.notes
    if picked.solvent and picked.solvent != find_solvent(named := trace.experiment.solvent):
        instead = f", although the file names {named[:30]}" if named else ""
        notes.append(f"The 1H signals show that the solvent is {picked.solvent.name}{instead}.")
        trace = replace(trace, experiment=replace(trace.experiment, solvent=picked.solvent.name))
    return _contents(trace, *notes, h1=_some(picked.peaks))


def _carbon_parts(
    carbons: list[tuple[str, CarbonSpectrum]], skipped: list[str]
) -> list[tuple[str, Contents]]:
    """The spectrum that shows the most carbons gives the list; clean-up types it from the rest."""
    ranked = sorted(carbons, key=lambda item: EDITINGS.index(item[1].editing))
    parts = []
    for name, picked in ranked:
        base = ranked[0][1]
        is_whole = picked.editing in (PLAIN, APT)
        # A lone DEPT stays one, since another file may hold the 13C spectrum that it belongs to.
        if picked.editing is PLAIN or (picked is base and (is_whole or ranked[1:])):
            fields = {"c13": picked.peaks(), "c13_mhz": picked.trace.mhz}
            parts.append((name, _contents(picked.trace, c13_incomplete=not is_whole, **fields)))
        elif picked.is_faint and picked is not base:
            skipped.append(f"{name}: the {picked.editing.name} is too noisy to type the carbons")
        else:
            parts.append(
                (name, _contents(picked.trace, dept=picked.peaks(picked.offset_from(base))))
            )
    return parts
