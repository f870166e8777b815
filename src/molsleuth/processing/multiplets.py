"""The lines of a 1H spectrum, grouped into multiplets and measured."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from molsleuth.processing import picking
from molsleuth.processing.picking import Line
from molsleuth.processing.spectra import Floats, UnusableExperiment

# Trans alkenes and geminal protons couple by up to about 18 Hz, and most others by under 9.
MAX_COUPLING_HZ = 19.0
USUAL_COUPLING_HZ = 9.3
_MAX_LINES = 5000
_PATTERNS = {"d": (1, 1), "t": (1, 2, 1), "q": (1, 3, 3, 1), "quint": (1, 4, 6, 4, 1)}


@dataclass(frozen=True)
class Profile:
    """A 1H spectrum on a rising axis, with its baseline at zero."""

    ppm: Floats
    intensity: Floats
    mhz: float
    noise: float

    @property
    def hz_per_point(self) -> float:
        return float(self.ppm[1] - self.ppm[0]) * self.mhz

    def valley(self, left: Line, right: Line) -> int:
        return left.index + int(self.intensity[left.index : right.index + 1].argmin())


@dataclass(frozen=True)
class Multiplet:
    """Lines, and the points from `start` to `stop` over which they are integrated."""

    profile: Profile
    lines: list[Line]
    start: int
    stop: int

    @property
    def area(self) -> float:
        return float(self.profile.intensity[self.start : self.stop].sum())

    @property
    def area_above_neighbours(self) -> float:
        """The area less what the tail of a larger signal has put under it."""
        floor = self.profile.intensity[[self.start, self.stop - 1]].clip(0).mean()
        return self.area - float(floor) * (self.stop - self.start)

    @property
    def height(self) -> float:
        return max(line.height for line in self.lines)

    @property
    def main_lines(self) -> list[Line]:
        return [line for line in self.lines if line.height > 0.06 * self.height]

    @property
    def ends_ppm(self) -> tuple[float, float]:
        return self.main_lines[0].ppm, self.main_lines[-1].ppm

    @property
    def line_width_hz(self) -> float:
        """The mean full width of the lines, if they are Lorentzian."""
        heights = sum(line.height for line in self.lines)
        return 2 / np.pi * self.area / heights * self.profile.hz_per_point

    def split(self, before: int) -> tuple["Multiplet", "Multiplet"]:
        cut = self.profile.valley(self.lines[before - 1], self.lines[before])
        return (
            Multiplet(self.profile, self.lines[:before], self.start, cut),
            Multiplet(self.profile, self.lines[before:], cut, self.stop),
        )

    def pattern(self) -> tuple[str, tuple[float, ...]]:
        """The multiplicity and couplings, where the lines leave no doubt; otherwise "m"."""
        lines = self.main_lines
        if len(lines) == 1:
            return ("br s" if self.line_width_hz > 6 else "s"), ()
        if self.line_width_hz > 6:
            return "m", ()
        gaps = np.diff([line.ppm for line in lines]) * self.profile.mhz
        heights = np.array([line.height for line in lines])

        def fits(ratios: tuple[int, ...]) -> bool:
            # Strong coupling tilts a multiplet, so one side may be well under the other.
            scaled = heights / ratios if len(ratios) == len(heights) else np.array([0, 1])
            return bool(scaled.min() > 0.55 * scaled.max())

        for name, ratios in _PATTERNS.items():
            if fits(ratios) and np.ptp(gaps) < 0.8:
                return name, (round(float(gaps.mean()), 1),)
        if fits((1, 1, 1, 1)) and abs(gaps[0] - gaps[2]) < 0.5 and gaps[:2].sum() < MAX_COUPLING_HZ:
            small = (gaps[0] + gaps[2]) / 2
            return "dd", (round(float(small + gaps[1]), 1), round(float(small), 1))
        return "m", ()


def find_multiplets(profile: Profile) -> list[Multiplet]:
    """Runs of lines that may belong together; each may still hold several signals."""
    lines = _lines(profile)
    if len(lines) > _MAX_LINES:
        raise UnusableExperiment(f"it has {len(lines):,} lines; give a pure compound's spectrum")
    runs: list[list[Line]] = [[line] for line in lines[:1]]
    for left, right in pairwise(lines):
        if _belong_together(profile, left, right):
            runs[-1].append(right)
        else:
            runs.append([right])
    cuts = [0, *(profile.valley(a[-1], b[0]) for a, b in pairwise(runs)), len(profile.ppm)]
    return [
        Multiplet(
            profile,
            run,
            max(start, run[0].index - _tail(profile, run[0], -1)),
            min(stop, run[-1].index + _tail(profile, run[-1], 1) + 1),
        )
        for run, (start, stop) in zip(runs, pairwise(cuts), strict=False)
    ]


def _lines(profile: Profile) -> list[Line]:
    ppm, intensity, noise = profile.ppm, profile.intensity, profile.noise
    lines = picking.pick_lines(
        ppm, intensity, noise, 1.2 * picking.MIN_SIGNAL_TO_NOISE * noise, 0.05
    )
    # Ripples, sidebands and the 0.55% satellites of 13C all ride beside a taller line.
    near, far = (picking.tallest_within(intensity, hz / profile.hz_per_point) for hz in (20, 115))
    return [
        line
        for line in lines
        if line.height > max(0.015 * near[line.index], 0.007 * far[line.index])
        and -5 < line.ppm < 20
    ]


def _belong_together(profile: Profile, left: Line, right: Line) -> bool:
    gap_hz = (right.ppm - left.ppm) * profile.mhz
    lower, higher = sorted((left.height, right.height))
    if gap_hz < USUAL_COUPLING_HZ:
        return True
    if gap_hz < MAX_COUPLING_HZ and lower > 0.25 * higher:
        return True
    # Broad humps that run into each other cannot be integrated apart.
    return bool(profile.intensity[profile.valley(left, right)] > 0.7 * higher)


def _tail(profile: Profile, line: Line, direction: int) -> int:
    """How many points past an outer line to integrate: enough for 96% of a Lorentzian's side."""
    ahead = profile.intensity[line.index :: direction][: round(300 / profile.hz_per_point) + 2]
    under_half = np.flatnonzero(ahead < line.height / 2)
    half_width = under_half[0] if len(under_half) else len(ahead)
    return int(min(16 * half_width, max(4 * half_width, 40 / profile.hz_per_point)))
