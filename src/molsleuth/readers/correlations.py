"""What the readers of 2D peak lists share: which experiment a list is, and which axis is which."""

import re
from collections.abc import Sequence

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName, require_few
from molsleuth.readers.lists import Peak, is_2d, oriented, pairs_needed, require_one_bond
from molsleuth.techniques import TECHNIQUES

Pair = tuple[float, float]
LAST_PROTON_PPM = 17.0
"""A larger shift is taken for a carbon's."""
# A picked peak lies within 0.01 ppm of its proton nine times in ten.
_DIAGONAL_PPM, _MIRRORED_PPM = 0.0099, 0.0199
WORDS: dict[TechniqueName, str] = {
    "hsqc": r"H[SM]QC|HETCOR",
    "hmbc": r"HMBC",
    "cosy": r"COSY",
    "noesy": r"[NR]OESY",
}
UNUSED = (
    r"(?:H[SM]QC\W?)?TOCSY|H[SM]QC\W?(?:COSY|[NR]OESY|MBC)|H2BC|HOESY|I?N?ADEQUATE|DOSY"
    r"|(?:1H\W)?(?:15N|19F|31P)(?:\W1H|\W13C)?[\W_]g?(?:H[SM]QC|HMBC|COSY)"
)
"""Experiments that would pass for one of those, and mean something else."""
_UNUSED_PROGRAM = r"mlev|dipsi|hsqc\w*(?:di|ml)(?:et|gp)|(?:HMBC|H[SM]QC)[\W_]?(?:15N|N15)"


def unused_experiment(description: str) -> str | None:
    """The 2D experiment that a title, a file's name or a pulse program names, if it is not read."""
    if found := re.search(UNUSED, description, re.IGNORECASE):
        rest = description[: found.start()] + description[found.end() :]
        return None if experiments_named(rest) and " and " in description else found[0].upper()
    found = re.search(_UNUSED_PROGRAM, description, re.IGNORECASE)
    return found[0] if found else None


def experiments_named(description: str) -> list[TechniqueName]:
    """The 2D techniques that a text names, in its order."""
    found = {name: re.search(words, description, re.IGNORECASE) for name, words in WORDS.items()}
    return [name for _, name in sorted((m.start(), name) for name, m in found.items() if m)]


def joins_protons(technique: str) -> bool:
    return [axis.nucleus for axis in TECHNIQUES[technique].axes] == ["1H", "1H"]


def is_long_range(technique: str | None) -> bool:
    """Whether its cross peaks join atoms that are not bonded to each other."""
    return is_2d(technique) and technique != "hsqc"


def experiment_of(
    pairs: Sequence[Pair], stated: TechniqueName | None, description: str = ""
) -> TechniqueName:
    """What the description names, or else the user did. Only an HSQC is known by its peaks."""
    if unused := unused_experiment(description):
        raise InputError(f"this is named as a {unused}, which is not used; leave it out")
    named = experiments_named(description)
    has_carbons = max(map(max, pairs)) > LAST_PROTON_PPM
    fitting = [name for name in named if joins_protons(name) != has_carbons] or named
    technique = fitting[0] if fitting and stated not in fitting else stated
    if technique is None or not is_long_range(technique):
        require_one_bond(oriented(*zip(*pairs, strict=True)))
        return "hsqc"
    lacks_carbons = len(pairs) > 2 and max(map(max, pairs)) < 13
    lacks_protons = max(map(min, pairs)) > 25
    if lacks_protons or (has_carbons if joins_protons(technique) else lacks_carbons):
        raise InputError(f"{pairs_needed(technique)}, and these are not; check what the list is")
    return technique


def peaks_at(
    technique: TechniqueName, pairs: Sequence[Pair], details: Sequence[Peak] = ()
) -> list[Peak]:
    """Peaks in the query's form, each once. Pairs are in the order of the axes.

    A COSY or NOESY shows each correlation on both sides of its diagonal, which shows none.
    """
    require_few(technique, len(pairs))
    attributes = [axis.attribute for axis in TECHNIQUES[technique].axes]
    kept: dict[Pair, Peak] = {}
    for (a, b), detail in zip(pairs, details or [{}] * len(pairs), strict=True):
        if joins_protons(technique):
            mirrored = (max(abs(a - y), abs(b - x)) for x, y in kept if (x < y) != (a < b))
            if abs(a - b) < _DIAGONAL_PPM or min(mirrored, default=1) < _MIRRORED_PPM:
                continue
        kept.setdefault((a, b), dict(zip(attributes, (a, b), strict=True)) | detail)
    return list(kept.values())


def on_axes(technique: TechniqueName, pairs: Sequence[Pair]) -> list[Pair]:
    """Two columns in the order of the technique's axes. The larger shifts are the carbons."""
    if joins_protons(technique):
        return list(pairs)
    return [(h, c) if c < 12 < 25 < h else (c, h) for c, h in oriented(*zip(*pairs, strict=True))]


def count_note(technique: TechniqueName, peaks: Sequence[Peak]) -> str:
    return f"Read {len(peaks)} {TECHNIQUES[technique].label} correlation{'s' * (len(peaks) != 1)}."
