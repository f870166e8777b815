"""Read what is said about one signal: multiplicity, couplings, integral, carbon type."""

import re

from molsleuth.evidence import Foreign
from molsleuth.readers.lists import Peak

# A coupling is a number that is not a count ("2H", "2 × CH") or part of a label ("2-H", "3J").
_HZ = r"-?\d{1,4}(?:\.\d{1,6})?(?![\d']|\.\d|-[A-Za-z]|\s?[×x]|\s?[HC](?!z)|\s?J)(?:\s?Hz)?"
COUPLINGS = re.compile(
    r"(?<![A-Za-z])\d?\s?J(?:[A-Za-z\d,'() -]{0,12}?\s?[=≈~:]\s{0,2}|[\w,'()-]{0,8}\s|)"
    rf"(?:{_HZ})(?:\s{{0,2}}(?:,|and|/|&)\s{{0,2}}{_HZ}){{0,8}}"
)
_PARTS = r"(?:quint?|qui|pent|sext?|sxt|hex|hept|sept?|spt|oct|non|[dtqph]){1,6}"
MULTIPLICITY = re.compile(
    r"(?<![A-Za-z'=-])(?:(?:app(?:arent)?|pseudo|ps)[. -]{0,2})?(?:(?:broad|br|b)[. -]{0,2})?"
    rf"(?:s|m|comp|{_PARTS})(?:[., ]{{1,2}}(?:broad|br)\b)?(?![\w']|-[A-Z])"
)
_SYNONYMS = {
    "comp": "m", "p": "quint", "pent": "quint", "quin": "quint", "qui": "quint", "sex": "sext",
    "sxt": "sext", "hex": "sext", "hept": "sept", "sep": "sept", "spt": "sept",
    "h": "m",  # Journals use it for both six and seven lines.
}  # fmt: skip
_IN_WORDS = {
    "singlet": "s", "doublet": "d", "triplet": "t", "quartet": "q", "quintet": "quint",
    "sextet": "sext", "septet": "sept", "heptet": "sept", "multiplet": "m",
}  # fmt: skip
_WORD = re.compile(rf"({'|'.join(_IN_WORDS)})s?(?: of )?", re.IGNORECASE)
_CAPITALS = re.compile(r"(?<![\w=-])(?:S|M|[DTQ]{1,4})(?=\s*(?:[,;)]|$))")
_PROTONS = re.compile(
    r"(?<![\w.'-])(?:(\d)\s?[×x]\s?)?(\d{1,3}(?:\.\d{1,3})?)\s{0,2}H(?:ar(?:om)?)?(?![\w']|-\w)"
    r"(?:\s?[×x]\s?(\d)\b(?!\s?[A-Z]))?"
)
_EXCHANGES = re.compile(r"(?<![A-Za-z])(?:Ar|Ph|CO|CO2|SO2|N)?-?[ON]H[23]?(?![A-Za-z])")
# Plain text has lost the italics that said which H of "CH(OH)" or "NH-CH3" is meant.
_EITHER_H = re.compile(r"CH\d?[()]?-?[ON]H|[ON]H[()]?-?CH")
# Not types: a group inside a longer formula, "C(CH3)3"; an atom's number, "C 7"; and "Ar-C",
# which authors write for any aromatic carbon.
_CARBON_TYPE = re.compile(
    r"(?:^|[,;]|(?<!Ar)\s|(?<![\w)])\()(?:\d\d?\s?[×x]?\s?)?(?:Ar[ -]?(?!C\b)|[ONS]-?|=)?"
    r"(CH ?[23]|CH|Me|Cq|qC|C ?quat|quat|C=O|C(?! \(?\d|ar|Ar))(?:ar(?:om)?|Ar)?\.?\s*"
    r"(?=[,;]|\)(?!\w)|-?$|\s[×x\d(])"
)
_HYDROGENS = {"CH": 1, "CH2": 2, "CH3": 3, "Me": 3}
_CARBONS = re.compile(
    r"(?<![\w.'-])(\d\d?)\s?(?:[×x]|C(?:H[23]?|q)?(?![\w-]))|[×x]\s?(\d\d?)(?![\w.])"
)
_FOREIGN: dict[Foreign, str] = {
    "water": r"H2O|HDO|HOD|water",
    "grease": r"(?:H[ -]|silicone? )?grease",
    "tms": r"TMS (?:ref\w*|standard)",
    "solvent": r"(?:residual )?(?:solvent|C[HD]Cl3|DMSO(?:-d[56])?|CD3OD|CHD2OD|MeOD|C6D6)",
    "impurity": r"impurity|imp\.?",
    "artefact": r"art[ei]fact",
}
_FOREIGN_FIELDS = {
    kind: re.compile(rf"(?:^|[(,;])\s*(?:{words})(?: peak| signal)?\s*(?:[,;)]|$)", re.IGNORECASE)
    for kind, words in _FOREIGN.items()
}


def foreign_in(description: str) -> Foreign | None:
    """What a signal is labelled as, if not the compound. "Under the water peak" is no label."""
    return next((k for k, pattern in _FOREIGN_FIELDS.items() if pattern.search(description)), None)


def multiplicity_in(description: str) -> str | None:
    """As `ProtonPeak.multiplicity` spells it."""
    if re.search(r"\bAA'|\bAB", description):
        return "d" if re.search(r"\bAB(?:q|\b)", description) else "m"
    description = _WORD.sub(lambda word: _IN_WORDS[word[1].lower()], description)
    found = MULTIPLICITY.search(_CAPITALS.sub(lambda word: word[0].lower(), description))
    if not found:
        return "br s" if re.search(r"\b(?:br|broad)\b", description) else None
    core = re.sub(r"^(?:app(?:arent)?|pseudo|ps(?=.))|broad|br|^b|[^a-z]", "", found[0])
    return "br " * ("b" in found[0]) + _SYNONYMS.get(core, core) if core else None


def _take_couplings(description: str) -> tuple[list[float], str]:
    """The couplings, and the description without them."""
    couplings = []
    for found in COUPLINGS.finditer(description):
        values = re.sub(r"^.*[=≈~:]|^\d?\s?J(?:[\w,'()-]{0,8}\s(?=-?\d))?", "", found[0], count=1)
        couplings += re.findall(r"\d+(?:\.\d+)?", values)
    rest = COUPLINGS.sub(",", description)
    # Tables leave the J out: "dd (15.2, 4.1)".
    bare = re.compile(rf"(?<=[(,\s])(?:{_HZ})(?=\s*[,;)]|\s*$)")
    if not couplings and re.search("[dtqpx]", multiplicity_in(rest) or ""):
        fields = bare.findall(rest)
        exact = [hz for hz in fields if "." in hz or "Hz" in hz]
        if not exact and not re.search(r"\(\s*\d[\d, ]*\)", rest):
            fields = []
        couplings = [hz.removesuffix("Hz") for hz in exact or fields]
    return [abs(float(hz)) for hz in couplings], rest


def proton_details(description: str) -> Peak:
    """The fields of a `ProtonPeak`, other than its position."""
    if not description:
        return {}
    # A remark such as "(NH not observed)" is about the list, not about the signal before it.
    couplings, rest = _take_couplings(re.sub(r"\([^()]*\bnot\b[^()]*\)$", "", description))
    count = _PROTONS.search(rest)
    n = float(count[2]) * int(count[1] or count[3] or 1) if count else None
    return {
        "n": n or None,
        "multiplicity": multiplicity_in(rest),
        "couplings_hz": couplings,
        "exchangeable": bool(
            re.search("exch|D2O", rest) or (_EXCHANGES.search(rest) and not _EITHER_H.search(rest))
        ),
        # A signal with an integral that also names a solvent is a real one that overlaps it.
        "foreign": None if n else foreign_in(rest),
    }


def carbon_details(description: str) -> Peak:
    """The fields of a `CarbonPeak`, other than its position.

    A letter without a coupling is left in "letter": only the whole list shows what it means.
    """
    if not description:
        return {}
    couplings, rest = _take_couplings(description)
    peak: Peak = {"foreign": foreign_in(rest)}
    if count := _CARBONS.search(rest):
        peak["n"] = int(count[1] or count[2]) or None
    # "2C" counts carbons of any type.
    if kind := _CARBON_TYPE.search(re.sub(r"\d\s?[×x]?\s?C(?![\w=])", "", rest)):
        peak["hydrogens"] = (_HYDROGENS.get(kind[1].replace(" ", ""), 0),)
    elif sign := re.search(r"(?:^|\()\s*([+-])\s*(?:[,;)]|$)", rest):
        peak["hydrogens"] = (1, 3) if sign[1] == "+" else (2,)
    if couplings:
        return peak | {"multiplicity": multiplicity_in(rest), "couplings_hz": couplings}
    return peak | {"letter": multiplicity_in(rest)}
