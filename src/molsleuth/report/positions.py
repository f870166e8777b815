"""The one table of a paper: position, δC, type, δH, and a column for each kind of correlation."""

import re
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import TYPE_CHECKING, NamedTuple

from molsleuth.evidence import Evidence, ProtonPeak
from molsleuth.report import wording as w
from molsleuth.report.assignments import group_of, numbers
from molsleuth.techniques import TECHNIQUES
from molsleuth.techniques.nmr.fit import Assignment

if TYPE_CHECKING:
    from molsleuth.workflows.results import Candidate

# A proton's shifts in two lists differ by less than this.
_SAME_PROTON_PPM = 0.06
_UNSEEN = "n.o."


@dataclass
class Proton:
    shift: float
    peak: int | None = None
    """Its place in the 1H list."""
    label: str = ""


@dataclass
class Position:
    """Equivalent atoms, and the measured shifts that were assigned to them."""

    atoms: tuple[int, ...]
    group: str
    carbon: float | None = None
    protons: list[Proton] = field(default_factory=list)

    @property
    def is_carbon(self) -> bool:
        return self.group.rstrip("HD234") == "C"

    @property
    def label(self) -> str:
        return numbers(self.atoms, "/") if self.is_carbon else f"{self.atoms[0] + 1}-{self.group}"

    def proton_at(self, shift: float) -> Proton:
        return min(self.protons, key=lambda proton: abs(proton.shift - shift))


class Row(NamedTuple):
    atoms: tuple[int, ...]
    cells: list[str]


class Positions:
    """A candidate's assignment, by atom."""

    def __init__(self, candidate: "Candidate", evidence: Evidence) -> None:
        self.candidate, self.evidence = candidate, evidence
        self.of_atom: dict[int, Position] = {}
        assigned = [a for a in candidate.assignments if a.atoms]
        for a in assigned:
            if not a.partners:
                self._position(a.atoms)
        # The HSQC places a proton better than a multiplet that it shares; correlations fill gaps.
        for a in sorted(assigned, key=lambda a: (bool(a.partners), a.technique == "h1")):
            for position, nucleus, shift in self._ends(a):
                if nucleus == "1H":
                    self._add_proton(position, shift, a)
                elif position.carbon is None:
                    position.carbon = shift
        self.all = [self.of_atom[a] for a in sorted(self.of_atom) if self.of_atom[a].atoms[0] == a]
        for position in self.all:
            position.protons.sort(key=lambda proton: -proton.shift)
            for proton, letter in zip(position.protons, ascii_lowercase, strict=False):
                letter *= len(position.protons) > 1
                lettered = "/".join(f"{atom + 1}{letter}" for atom in position.atoms)
                proton.label = lettered if position.is_carbon else position.label + letter

    def labels(self, a: Assignment) -> list[str]:
        """Of the carbon or the proton on each axis of an assigned peak."""
        return [
            position.proton_at(shift).label if nucleus == "1H" else position.label
            for position, nucleus, shift in self._ends(a)
        ]

    def shifts(self, a: Assignment) -> list[float | None]:
        """Those that the labels of a peak stand for, which may differ a little from its own."""
        return [
            position.proton_at(shift).shift if nucleus == "1H" else position.carbon
            for position, nucleus, shift in self._ends(a)
        ]

    @property
    def header(self) -> list[str]:
        columns = [w.LABELS[name] for name in correlations_in(self.candidate)]
        return ["position", "δC", "type", "δH (J in Hz)", *columns]

    @property
    def footnote(self) -> str:
        cells = [cell for row in self.rows() for cell in row.cells]
        parts = ["Positions are the atoms' numbers."]
        has_pairs = any(len(position.protons) > 1 for position in self.all)
        parts += ["Of two protons, a has the higher shift."] * has_pairs
        parts += ["n.o.: not observed."] * (_UNSEEN in cells)
        marks = {mark for cell in cells for mark in re.findall(r"\*+", cell)}
        parts += ["* Over four or more bonds."] * ("*" in marks)
        parts += ["** Too many bonds apart."] * ("**" in marks)
        return " ".join(parts)

    def rows(self) -> list[Row]:
        """One for each proton, and for each carbon that has none."""
        partners = [self._partners(name) for name in correlations_in(self.candidate)]
        shifts = w.carbon_positions(p.carbon for p in self.all if p.carbon is not None)
        rows = []
        for position in self.all:
            shift = _UNSEEN if position.carbon is None else shifts[position.carbon]
            carbon = [shift, position.group] if position.is_carbon else ["", ""]
            for proton in position.protons:
                listed = [", ".join(column.get(proton.label, ())) for column in partners]
                cells = [proton.label, *carbon, self._text(proton), *listed]
                rows.append(Row(position.atoms, cells))
                carbon = ["", ""]
            if position.is_carbon and not position.protons:
                rows.append(
                    Row(position.atoms, [position.label, *carbon, "", *[""] * len(partners)])
                )
        return rows

    def _position(self, atoms: tuple[int, ...]) -> Position:
        if atoms[0] not in self.of_atom:
            atoms = tuple(sorted(set(atoms)))
            position = Position(atoms, group_of(self.candidate.structure, atoms[0]))
            self.of_atom |= dict.fromkeys(atoms, position)
        return self.of_atom[atoms[0]]

    def _ends(self, a: Assignment) -> list[tuple[Position, str, float]]:
        ends = (a.atoms, a.partners or a.atoms)
        return [
            (self._position(atoms), axis.nucleus, shift)
            for atoms, axis, shift in zip(
                ends, TECHNIQUES[a.technique].axes, a.measured or (), strict=False
            )
        ]

    def _add_proton(self, position: Position, shift: float, a: Assignment) -> None:
        peak = a.peak if a.technique == "h1" else None
        reach = _SAME_PROTON_PPM + (0 if peak is None else self.evidence.h1[peak].width / 2)
        near = [proton for proton in position.protons if abs(proton.shift - shift) <= reach]
        if a.technique == "hsqc":
            near = [proton for proton in near if abs(proton.shift - shift) < 0.005]
        is_full = len(position.protons) >= (2 if position.group.endswith("H2") else 1)
        if not near and not is_full:
            position.protons.append(Proton(shift, peak))
        elif peak is not None and not any(proton.peak is None for proton in near):
            # With no HSQC, two close signals are the two protons of a CH2.
            position.protons += [Proton(shift, peak)] * (not is_full)
        for proton in near if peak is not None else ():
            is_nearer = proton.peak is None or abs(shift - proton.shift) < abs(
                self.evidence.h1[proton.peak].shift - proton.shift
            )
            proton.peak = peak if is_nearer else proton.peak

    def _text(self, proton: Proton) -> str:
        peak = (
            ProtonPeak(shift=proton.shift) if proton.peak is None else self.evidence.h1[proton.peak]
        )
        shift = proton.shift if peak.width > 0.01 else peak.shift
        couplings = [f"{hz:.1f}" for hz in peak.couplings_hz if hz]
        return w.with_details(
            ", ".join(filter(None, [f"{shift:.2f}", peak.multiplicity])), couplings
        )

    def _partners(self, technique: str) -> dict[str, list[str]]:
        """For each proton's label, the labels of what it correlates with."""
        found = []
        for a in self.candidate.assignments:
            if a.technique == technique and a.partners and a.bonds != 1:
                first, second = self.labels(a)
                mark = "**" if a.status == "misfit" else "*" * w.is_remote(a)
                ends = [(a.atoms[0], second, first + mark)]
                if TECHNIQUES[technique].axes[0].nucleus == "1H":
                    ends.append((a.partners[0], first, second + mark))
                    ends *= first != second  # Or else these are two picks of one multiplet.
                found += ends
        partners: dict[str, list[str]] = {}
        for _, proton, partner in sorted(set(found)):
            if partner not in partners.setdefault(proton, []):
                partners[proton].append(partner)
        return partners


def correlations_in(candidate: "Candidate") -> list[str]:
    """The techniques, among its fits, that tie atoms together."""
    return [name for name in candidate.fits if TECHNIQUES[name].is_correlation]


def correlation_faults(positions: Positions) -> dict[str, list[str]]:
    """Under their titles, the correlations that speak against the structure."""
    faults: dict[str, list[str]] = {"Violated": [], "Unusually long": [], "Fit no atom": []}
    for a in positions.candidate.assignments:
        peak = f"{w.LABELS[a.technique]} {w.shifts(a.technique, a.measured)}"
        if a.partners and (a.status == "misfit" or w.is_remote(a)):
            nuclei = (axis.nucleus[-1] for axis in TECHNIQUES[a.technique].axes)
            first, second = (
                f"{nucleus}-{label}" if "-" not in label else label
                for nucleus, label in zip(nuclei, positions.labels(a), strict=True)
            )
            title = "Violated" if a.status == "misfit" else "Unusually long"
            faults[title].append(f"{peak} ({second} to {first}, {a.bonds} bonds)")
        elif TECHNIQUES[a.technique].is_correlation and a.status == "stray":
            faults["Fit no atom"].append(peak)
    return {title: listed for title, listed in faults.items() if listed}
