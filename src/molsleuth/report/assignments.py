"""Assignments as a table and as a journal's line.

People count atoms from 1, as a molfile does; JSON counts them from 0.
"""

from collections.abc import Iterable
from typing import NamedTuple

from rdkit import Chem

from molsleuth.evidence import Evidence
from molsleuth.report import wording as w
from molsleuth.score.explain import Assignment, NmrFit


class Row(NamedTuple):
    assignment: Assignment
    measured: str
    predicted: str
    difference: str
    atoms: str
    group: str
    status: str


def group_of(atom: Chem.Atom) -> str:
    """Such as CH2 or OH."""
    hydrogens = atom.GetTotalNumHs(includeNeighbors=True)
    return atom.GetSymbol() + "H" * (hydrogens > 0) + str(hydrogens) * (hydrogens > 1)


def numbers(atoms: Iterable[int], between: str = ", ") -> str:
    return between.join(str(atom + 1) for atom in atoms)


def numbered_smiles(mol: Chem.Mol) -> str:
    """A drawing program shows these numbers when the SMILES is pasted into it."""
    numbered = Chem.Mol(mol)
    for atom in numbered.GetAtoms():
        atom.SetAtomMapNum(atom.GetIdx() + 1)
    return Chem.MolToSmiles(numbered, canonical=False)


def status_text(assignment: Assignment) -> str:
    """An OH or NH moves with the solvent, so "fits" beside a large difference would puzzle."""
    if assignment.exchangeable and assignment.status == "fits":
        return "exchanges"
    return w.STATUSES[assignment.status]


def rows_of(fit: NmrFit, mol: Chem.Mol) -> list[Row]:
    rows = []
    for a in fit.assignments:
        difference = None
        if a.measured and a.predicted:
            difference = [m - p for m, p in zip(a.measured, a.predicted, strict=True)]
        rows.append(
            Row(
                a,
                w.shifts(fit.technique, a.measured),
                w.shifts(fit.technique, a.predicted),
                w.shifts(fit.technique, difference, sign="+"),
                numbers(a.atoms),
                group_of(mol.GetAtomWithIdx(a.atoms[0])) if a.atoms else "",
                status_text(a),
            )
        )
    return rows


def journal_line(fit: NmrFit, mol: Chem.Mol, evidence: Evidence) -> str:
    """The measured peaks with their atoms. A misfit carries its doubt as a question mark."""
    labels: dict[int, list[str]] = {}
    for a in fit.assignments:
        if a.peak is not None and a.atoms:
            kind = "C" if fit.technique != "h1" else "H"
            if a.exchangeable:
                kind = group_of(mol.GetAtomWithIdx(a.atoms[0]))
            label = f"{kind}-{numbers(a.atoms, '/')}{'?' * (a.status == 'misfit')}"
            labels.setdefault(a.peak, []).append(label)
    peaks: list[tuple[float, str, list[str]]]
    if fit.technique == "c13":
        positions = w.carbon_positions(evidence.c13)
        peaks = [(p.shift, positions[p.shift], w.carbon_details(p)) for p in evidence.c13]
    elif fit.technique == "h1":
        peaks = [(p.shift, w.proton_position(p), w.proton_details(p)) for p in evidence.h1]
    else:
        peaks = [(p.c, f"{p.c:.1f}/{p.h:.2f}", []) for p in evidence.hsqc]
    listed = ", ".join(
        w.with_details(position, [*details, *labels.get(number, ["unassigned"])])
        for number, (_, position, details) in sorted(enumerate(peaks), key=lambda p: -p[1][0])
    )
    mhz = [f"{evidence.c13_mhz:.0f} MHz"] if evidence.c13_mhz and fit.technique == "c13" else []
    title = w.TECHNIQUES[fit.technique] + " NMR" * (fit.technique != "hsqc")
    conditions = [*mhz, *filter(None, [evidence.solvent])]
    return f"{w.with_details(title, conditions)} δ {listed}."
