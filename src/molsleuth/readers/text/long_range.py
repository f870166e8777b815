"""HMBC, COSY and NOESY written out: "171.1/4.12", "4.12 → 171.1, 14.2" or "H-2 to C-1 and C-3"."""

import re
from dataclasses import dataclass
from itertools import pairwise

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.readers.correlations import (
    LAST_PROTON_PPM,
    Pair,
    experiment_of,
    joins_protons,
    on_axes,
)
from molsleuth.readers.labels import LABEL, POSITION, Labels, names_carbon, names_proton
from molsleuth.readers.lists import pairs_needed
from molsleuth.readers.text.cross_peaks import unbracket_pairs
from molsleuth.readers.text.items import Item, with_decimal_points

_SHIFT = r"(?:(?<![\w.)'])-)?\d{1,3}(?:\.\d+)?(?![\w'%]|\.\d| ?(?:[MK]?Hz|ms|°))"
_DELTA = r"(?:δ ?[HC]? ?)?"
_TOKEN = re.compile(
    rf"(?<![\w'])(?P<label>{LABEL})(?![\w'])(?: ?\({_DELTA}(?P<stated>\d+\.\d+)[^()]*\))?"
    rf"|(?<![\w.]){_DELTA}(?P<shift>{_SHIFT})"
    rf"|(?<![\w.])(?P<position>{POSITION})(?![\w']|\.\d| ?(?:[MK]?Hz|ms))"
    r"|(?P<link>[/→↔⇒>:-]|\b(?:to|with)\b)|(?P<end>[;\n]|\.(?=\s|$))"
    r"|(?P<aside>\([^()]*\))|(?P<word>[^\W\d_][\w-]*)"
)
_PARTNERS_IN_BRACKETS = re.compile(rf"\(((?:(?:C-{POSITION}|\d+\.\d+)(?:, ?)?)+)\)")


@dataclass
class _Atom:
    text: str
    shift: float | None
    nucleus: str = ""
    """Where the text or the value shows it."""
    linked: bool = False
    """Whether a slash, an arrow or the like ties it to the atom before."""
    starts: bool = False
    """Whether it opens a line or a clause."""


def labels_in(items: list[Item], nucleus: str, labels: Labels) -> None:
    """Note the assignments of a 1D list, as in "4.12 (q, 2H, H-2)" and "128.1 (C-2', 6')"."""
    more = rf"(?:\s?(?:[,/]|and)\s?{POSITION}(?![\w.-]| ?H))*"
    for item in items:
        for found in re.finditer(rf"(?<![\w'-])(?:{LABEL})(?![\w']){more}", item.tail):
            labels.add(found[0].replace("and", ","), nucleus, [item.value])


def read_pairs(
    text: str, technique: TechniqueName, labels: Labels, unread: list[str]
) -> list[Pair]:
    """Pairs of shifts, in the order of the technique's axes."""
    text = unbracket_pairs(text)
    text = text if re.search(r"[HC]-\d", text) else with_decimal_points(text)[0]
    if not re.search(r"\d\.\d+ ?/|→", text):
        text = re.sub(rf"(?<=\d\.\d)(\d*) ?{_PARTNERS_IN_BRACKETS.pattern}", r"\1/\2;", text)
    atoms = _atoms(text)
    if any(atom.linked for atom in atoms):
        couples = _linked(atoms, technique, unread)
    elif not atoms or re.search(r"[A-Za-z]{3}", re.sub(r"\([^()]*\)|ppm", "", text)):
        return []
    elif len(atoms) % 2:
        raise InputError(f"{pairs_needed(technique)}, and one shift is left over")
    else:
        couples = list(zip(atoms[::2], atoms[1::2], strict=True))
    numbers = [(a.shift, b.shift) for a, b in couples if a.shift and b.shift]
    if numbers:
        experiment_of(numbers, technique)
    carbon_first = bool(numbers) and on_axes(technique, numbers)[0] == numbers[0]
    pairs = []
    for a, b in couples:
        if joins_protons(technique):
            sides = _shifts(a, "1H", labels, unread), _shifts(b, "1H", labels, unread)
        else:
            is_carbon = a.nucleus == "13C" or (not a.nucleus and b.nucleus == "1H")
            if not (is_carbon or (not a.nucleus and not b.nucleus and carbon_first)):
                a, b = b, a
            sides = _shifts(a, "13C", labels, unread), _shifts(b, "1H", labels, unread)
        pairs += [(first, second) for first in sides[0] for second in sides[1]]
    return pairs


def _atoms(text: str) -> list[_Atom]:
    atoms: list[_Atom] = []
    before = "end"
    for token in _TOKEN.finditer(text):
        if label := token["label"]:
            nucleus = "13C" if names_carbon(label) else "1H" * names_proton(label)
            atom = _Atom(label, float(token["stated"]) if token["stated"] else None, nucleus)
        elif token["position"] and atoms:
            atom = _Atom(token["position"], None, atoms[-1].nucleus)
        elif token["shift"]:
            shift = float(token["shift"])
            atom = _Atom(token["shift"], shift, "13C" * (shift > LAST_PROTON_PPM))
            # "C-2, 3" goes on with positions, and "Table 2" is no shift.
            if "." not in atom.text and atoms and not re.match(r"-?[\d.]+$", atoms[-1].text):
                atom = _Atom(atom.text, None, atoms[-1].nucleus)
            elif "." not in atom.text and before == "word":
                continue
        else:
            if token.lastgroup != "aside" and (token.lastgroup, before) != ("end", "link"):
                before = before if token[0] in ("the", "both") else str(token.lastgroup)
            continue
        atom.linked, atom.starts = before == "link" and bool(atoms), before == "end"
        atoms.append(atom)
        before = "atom"
    return atoms


def _linked(
    atoms: list[_Atom], technique: TechniqueName, unread: list[str]
) -> list[tuple[_Atom, _Atom]]:
    """An atom with no link of its own is one more partner, or one more source of the next link."""
    runs: list[list[_Atom]] = []
    for atom in atoms:
        if atom.linked:
            runs[-1].append(atom)
        else:
            runs.append([atom])
    couples: list[tuple[_Atom, _Atom]] = []
    sources: list[_Atom] = []
    waiting: list[_Atom] = []
    for first, *partners in runs:
        if first.starts:
            unread += [atom.text for atom in waiting]
            sources, waiting = [], []
        if not partners:
            if sources and (joins_protons(technique) or not _alike(first, sources[0])):
                couples += [(source, first) for source in sources]
            else:
                waiting.append(first)
            continue
        sources, waiting = [*waiting, first], []
        if joins_protons(technique):
            # "H-1/H-2/H-3" is a chain of neighbours.
            couples += [(source, partners[0]) for source in sources] + list(pairwise(partners))
        elif len(partners) > 1 and _alike(first, partners[0]):
            *sources, last = *sources, *partners
            couples += [(source, last) for source in sources]
        else:
            couples += [(source, partner) for source in sources for partner in partners]
    unread += [atom.text for atom in waiting]
    return couples


def _alike(a: _Atom, b: _Atom) -> bool:
    """Whether both are carbons, or both protons. A small shift with two decimals is a proton's."""
    first, second = (
        atom.nucleus or "1H" * bool(re.fullmatch(r"-?\d\.\d\d+", atom.text)) for atom in (a, b)
    )
    return first == second != ""


def _shifts(atom: _Atom, nucleus: str, labels: Labels, unread: list[str]) -> list[float]:
    if atom.nucleus in ("", nucleus):
        if atom.shift is not None:
            return [atom.shift]
        if shifts := labels.shifts(atom.text, nucleus):
            return shifts
    unread.append(atom.text)
    return []
