"""The words and numbers that the terminal, the report and the page have in common."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from molsleuth.evidence import CarbonPeak, Evidence, ProtonPeak

if TYPE_CHECKING:
    from molsleuth.score.explain import IrFit, NmrFit
    from molsleuth.workflows.results import Candidate

TECHNIQUES = {"c13": "13C", "h1": "1H", "hsqc": "HSQC", "ir": "IR"}
STATUSES = {"fits": "fits", "misfit": "misfit", "stray": "left over", "missing": "not seen"}
DECIMALS = {"c13": (1,), "h1": (2,), "hsqc": (1, 2)}
CARBON_TYPES = ("C", "CH", "CH2", "CH3", "CH4")
# Controls, line separators, lone surrogates, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def one_line(text: object) -> str:
    """A user's text, unable to move a cursor or to start a new record."""
    return _UNPRINTABLE.sub(" ", str(text))


def percent(probability: float) -> str:
    """No spectrum proves a structure, so nothing is ever 100% or 0%."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def shifts(technique: str, ppm: Iterable[float] | None, sign: str = "") -> str:
    """One shift, or the two of a cross peak, to the places that journals print."""
    if ppm is None:
        return ""
    return "/".join(f"{x:{sign}z.{d}f}" for x, d in zip(ppm, DECIMALS[technique], strict=True))


def name_of(candidate: "Candidate") -> str:
    return candidate.name or ("Unnamed compound" if candidate.known else "Unnamed structure")


def fit_summary(fit: "NmrFit | IrFit", evidence: Evidence) -> str:
    """Such as "0.8 ppm, 1 left over": the mean error, then whatever is wrong."""
    from molsleuth.score.explain import IrFit

    if isinstance(fit, IrFit):
        if fit.correlation is None:
            return f"{fit.bands_found} of {counted(len(evidence.ir_bands), 'band')}"
        return f"correlation {fit.correlation:.2f}"
    error = f"{shifts(fit.technique, fit.error_ppm)} ppm" if fit.error_ppm else "no match"
    faults = [f"{n} {STATUSES[s]}" for s in ("misfit", "stray", "missing") if (n := fit.count(s))]
    return ", ".join([error, *faults])


def carbon_details(peak: CarbonPeak) -> list[str]:
    kinds = " or ".join(CARBON_TYPES[count] for count in peak.hydrogens)
    carbons = f"{peak.n}C" if peak.n and peak.n > 1 else ""
    return [part for part in (*_splitting(peak), kinds, carbons) if part]


def proton_details(peak: ProtonPeak) -> list[str]:
    return [part for part in (*_splitting(peak), peak.n and f"{round(peak.n, 1):g}H") if part]


def _splitting(peak: CarbonPeak | ProtonPeak) -> tuple[str, str]:
    couplings = ", ".join(f"{hz:.1f}" for hz in peak.couplings_hz)
    return peak.multiplicity or "", couplings and f"J = {couplings} Hz"


def carbon_positions(peaks: Iterable[CarbonPeak]) -> dict[float, str]:
    """To one decimal, or to two where two lines would otherwise read alike."""
    short = {peak.shift: f"{peak.shift:.1f}" for peak in peaks}
    counts = Counter(short.values())
    return {ppm: text if counts[text] == 1 else f"{ppm:.2f}" for ppm, text in short.items()}


def proton_position(peak: ProtonPeak) -> str:
    # A picked doublet has a width too, but only an unresolved multiplet is printed as a range.
    if peak.width < 0.01 or peak.multiplicity not in (None, "m", "br m"):
        return f"{peak.shift:.2f}"
    return f"{peak.shift + peak.width / 2:.2f}–{peak.shift - peak.width / 2:.2f}"


def with_details(position: str, details: Iterable[str]) -> str:
    listed = ", ".join(details)
    return f"{position} ({listed})" if listed else position
