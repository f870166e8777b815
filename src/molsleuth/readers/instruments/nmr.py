"""The NMR experiments of one sample, from any format, to evidence."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from molsleuth.chem.solvents import find_solvent
from molsleuth.errors import InputError
from molsleuth.evidence import MAX_PEAKS, Evidence, TechniqueName
from molsleuth.processing import carbon_types, correlations
from molsleuth.processing.carbon import sample_lines
from molsleuth.processing.carbon_types import APT, DEPT_135, EDITINGS, PLAIN, CarbonSpectrum
from molsleuth.processing.cross_peaks import cross_peaks, one_bond_maxima
from molsleuth.processing.fid import Fid, to_trace
from molsleuth.processing.fid_2d import to_plane
from molsleuth.processing.heights import typical_height
from molsleuth.processing.proton import pick_protons
from molsleuth.processing.spectra import Floats, Plane, Trace, UnusableExperiment
from molsleuth.readers.contents import Contents, PickedSpectrum, StoredSpectrum
from molsleuth.readers.lists import require_one_bond
from molsleuth.readers.merge import merge
from molsleuth.techniques import TECHNIQUES

Loaders = Mapping[str, Callable[[], Trace | Plane | Fid]]
"""Experiments by name. Each is read when it is called."""

MAX_EXPERIMENTS = 60
_MOST_DRAWN_POINTS = 1024
# These show only some of the protons, or show them with the wrong areas.
_SELECTIVE = r"^sel|noediff|^std|^led|^ste|cpmg|t1ir|(roesy|tocsy)_?1d|noesy_?1d(?!.*pr)|noe_1d"
_COUPLED, _MAYBE_COUPLED = r"^zggd|(?<!de)coupled|non_?decoupl", r"zg\d*$"


class NothingUsable(InputError):
    """No experiment gave any peaks."""


def nmr_contents(loaders: Loaders, technique: TechniqueName | None) -> Contents:
    """Pick the peaks of each experiment. Those of no use are skipped, if any is of use."""
    if len(loaders) > MAX_EXPERIMENTS:
        raise InputError(
            f"there are {len(loaders)} experiments; give one sample's, or run them with --batch"
        )
    sample = _Sample(technique)
    loaded = {}
    for name, load in loaders.items():
        with sample.reading(name):
            loaded[name] = load()
    # The 1H spectrum shows the solvent, and the 13C lines the direction of a 2D spectrum's axis.
    for name in sorted(loaded, key=lambda name: _turn(loaded[name])):
        with sample.reading(name):
            sample.add(name, loaded.pop(name))
    return sample.contents()


def _turn(spectrum: Trace | Plane | Fid) -> int:
    if isinstance(spectrum, Fid):
        return 2 if spectrum.indirect else spectrum.direct.nucleus != "1H"
    return 2 if isinstance(spectrum, Plane) else spectrum.nucleus != "1H"


@dataclass
class _Sample:
    """What has been picked so far."""

    wanted: TechniqueName | None
    solvent: str = ""
    """As the 1H spectrum shows it. Files often name that of an earlier sample."""
    parts: list[tuple[str, Contents]] = field(default_factory=list)
    carbons: list[tuple[str, CarbonSpectrum]] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        """A damaged file is passed over like a useless one, unless it is part of a data set."""
        prefix = f"{name}: " if name else ""
        try:
            # Overflow in a damaged file ends in a refusal, which NumPy's warnings would clutter.
            with np.errstate(all="ignore"):
                yield
        except InputError as error:
            if name.startswith("experiment ") and not isinstance(error, UnusableExperiment):
                raise InputError(f"{prefix}{error}") from None
            self.skipped.append(f"{prefix}{error}")

    def add(self, name: str, spectrum: Trace | Plane | Fid) -> None:
        is_raw = isinstance(spectrum, Fid)
        if isinstance(spectrum, Fid) and spectrum.indirect:
            spectrum = to_plane(spectrum, self._carbons_ppm())
        elif isinstance(spectrum, Fid):
            spectrum = to_trace(spectrum)
        if self.solvent and _turn(spectrum):
            spectrum = _in_solvent(spectrum, self.solvent)
        if isinstance(spectrum, Plane):
            self._add_plane(name, spectrum)
        elif spectrum.nucleus == "1H":
            self._check_wanted("h1")
            self.parts.append((name, self._proton_contents(spectrum, is_raw)))
        else:
            self._check_wanted("c13")
            if re.search(_COUPLED, spectrum.experiment.pulse_program.lower()):
                raise UnusableExperiment("this 13C spectrum is coupled; give the decoupled one")
            picked = carbon_types.pick_carbons(spectrum)
            _some(picked.lines)
            self.carbons.append((name, picked))

    def contents(self) -> Contents:
        parts = self.parts + self._carbon_parts()
        if not parts:
            others = len(self.skipped) - 1
            raise NothingUsable(
                self.skipped[0] + (f" (nor can the other {others} be used)" if others else "")
            )
        merged = merge(parts)
        notes = [f"Skipped {reason.partition(';')[0]}." for reason in self.skipped]
        evidence = merged.evidence.replace(notes=(*merged.evidence.notes, *notes))
        return Contents(evidence, merged.spectra)

    def _carbons_ppm(self) -> Floats:
        lines = (x for _, c in self.carbons for x in sample_lines(c.trace, c.lines))
        return np.array([line.ppm for line in lines])

    def _check_wanted(self, found: TechniqueName) -> None:
        if self.wanted not in (None, found):
            found_label, wanted_label = (TECHNIQUES[t].label for t in (found, self.wanted or found))
            raise UnusableExperiment(
                f"this is a {found_label} spectrum, not {wanted_label}; give it with --{found}"
            )

    def _proton_contents(self, trace: Trace, is_raw: bool) -> Contents:
        if re.search(_SELECTIVE, trace.experiment.pulse_program.lower()):
            raise UnusableExperiment(
                "this 1H experiment shows only some protons; give the plain one"
            )
        if trace.is_line_list:
            lines = zip(trace.ppm.tolist(), trace.intensity.tolist(), strict=True)
            peaks = [{"shift": ppm, "height": height} for ppm, height in lines]
            return _contents("h1", trace, h1=peaks)
        picked = pick_protons(trace)
        # Clean-up respects a small offset as the chemist's choice, but nobody has set a FID's.
        picked = picked.referenced() if is_raw else picked
        notes, named = picked.notes, trace.experiment.solvent
        if picked.solvent and any(peak.get("foreign") == "solvent" for peak in picked.peaks):
            self.solvent = named
            if picked.solvent != find_solvent(named):
                self.solvent = picked.solvent.name
                instead = f", although the file names {named[:30]}" if named else ""
                notes.append(f"The 1H signals show that the solvent is {self.solvent}{instead}.")
        shown = _in_solvent(picked.trace, self.solvent or named)
        return _contents("h1", shown, *notes, h1=_some(picked.peaks))

    def _add_plane(self, name: str, plane: Plane) -> None:
        notes: list[str] = []
        kind = plane.kind or self._kind_of_unnamed(plane)
        self._check_wanted(kind)
        if kind == "hsqc":
            peaks = cross_peaks(plane, self._carbons_ppm(), notes)
        elif kind == "hmbc":
            peaks = correlations.long_range_peaks(plane, self._carbons_ppm())
        else:
            peaks = correlations.proton_pairs(plane, is_noesy=kind == "noesy")
        self.parts.append((name, _contents(kind, plane, *notes, **{kind: _some(peaks)})))

    def _kind_of_unnamed(self, plane: Plane) -> TechniqueName:
        if plane.f1_nucleus == "1H":
            if self.wanted not in ("cosy", "noesy"):
                raise UnusableExperiment(
                    "this 1H-1H spectrum does not say whether it is a COSY, TOCSY or NOESY; "
                    "give it with --cosy or --noesy"
                )
            return self.wanted
        maxima = one_bond_maxima(plane)
        maxima = maxima.where(abs(maxima.height) > 0.1 * typical_height(maxima.height))
        try:
            require_one_bond(_some(list(zip(maxima.f1.tolist(), maxima.f2.tolist(), strict=True))))
        except UnusableExperiment:
            raise
        except InputError:
            return "hmbc"
        return "hmbc" if self.wanted == "hmbc" else "hsqc"

    def _carbon_parts(self) -> list[tuple[str, Contents]]:
        """The spectrum with the most carbons gives the list; clean-up types it from the rest."""

        def is_doubtful(picked: CarbonSpectrum) -> bool:
            return bool(re.match(_MAYBE_COUPLED, picked.trace.experiment.pulse_program))

        ranked = sorted(
            self.carbons, key=lambda c: (is_doubtful(c[1]), EDITINGS.index(c[1].editing))
        )
        has_dept = any(c.editing is DEPT_135 and not c.is_faint for _, c in ranked)
        parts = []
        for name, picked in ranked:
            base, trace = ranked[0][1], picked.trace
            is_whole = picked.editing in (PLAIN, APT)
            if is_doubtful(picked) and not is_doubtful(base):
                self.skipped.append(f"{name}: its pulse program does not decouple the protons")
            elif picked.editing is APT and picked is not base and has_dept:
                self.skipped.append(f"{name}: the DEPT-135 says more than the APT")
            # A lone DEPT stays one, since another file may hold its 13C spectrum.
            elif picked.editing is PLAIN or (picked is base and (is_whole or ranked[1:])):
                fields = {
                    "c13": picked.peaks(),
                    "c13_mhz": trace.mhz,
                    "c13_incomplete": not is_whole,
                }
                parts.append((name, _carbon_contents(picked, 0.0, **fields)))
            elif picked.is_faint and picked is not base:
                self.skipped.append(
                    f"{name}: the {picked.editing.name} is too noisy to type the carbons"
                )
            else:
                offset = picked.offset_from(base)
                parts.append((name, _carbon_contents(picked, offset, dept=picked.peaks(offset))))
        return parts


def _carbon_contents(picked: CarbonSpectrum, offset_ppm: float, **fields: Any) -> Contents:
    contents = _contents("c13", picked.trace, **fields)
    (stored,) = contents.spectra
    if isinstance(stored, PickedSpectrum):
        trace = replace(picked.trace, ppm=picked.trace.ppm - offset_ppm)
        stored = replace(stored, data=trace, label=picked.editing.name, is_dept="dept" in fields)
    return Contents(contents.evidence, (stored,))


def _in_solvent(spectrum: Any, solvent: str) -> Any:
    return replace(spectrum, experiment=replace(spectrum.experiment, solvent=solvent))


def _some(peaks: list[Any]) -> list[Any]:
    if not peaks:
        raise UnusableExperiment("no peak stands above the noise; record more scans")
    if len(peaks) > MAX_PEAKS:
        raise UnusableExperiment(f"it has {len(peaks):,} peaks; give a pure compound's spectrum")
    return peaks


def _stored(technique: TechniqueName, spectrum: Trace | Plane) -> StoredSpectrum:
    if isinstance(spectrum, Plane):
        return PickedSpectrum(technique, data=spectrum.thinned(_MOST_DRAWN_POINTS))
    ends, size = (float(spectrum.ppm.min()), float(spectrum.ppm.max())), len(spectrum.ppm)
    if spectrum.is_line_list:
        return StoredSpectrum(technique, None, *ends, peaks=size)
    return PickedSpectrum(technique, size, *ends, data=spectrum)


def _contents(
    technique: TechniqueName, spectrum: Trace | Plane, *notes: str, **fields: Any
) -> Contents:
    experiment = spectrum.experiment
    fields |= {"solvent": experiment.solvent[:60] or None, "notes": (*experiment.notes, *notes)}
    return Contents(Evidence.from_query(fields), (_stored(technique, spectrum),))
