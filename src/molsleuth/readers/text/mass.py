"""The neutral formula, or failing that the m/z, from a line of mass-spectrometry data."""

import re
from collections import Counter
from contextlib import suppress

from molsleuth.chem.formula import Formula
from molsleuth.errors import InputError
from molsleuth.readers.contents import Contents
from molsleuth.readers.lists import contents_of, quoted

_FORMULA = re.compile(
    r"(?<![A-Za-z])C ?\d{0,3} ?H ?\d{0,5}(?: ?(?:\d\d)?[A-Z][a-z]? ?\d{0,4}(?![\d.a-z]))*"
)
_ISOTOPE = re.compile(r"(?:35|37)(?=Cl)|(?:79|81)(?=Br)|23(?=Na)|1[01](?=B(?!r))|28(?=Si)|80(?=Se)")
_ION = re.compile(
    r"(?<![A-Za-z\d])(2)?M(?![a-zS])"
    r"((?:\+? ?[+-] ?\d?[A-Z][A-Za-z\d]{0,7}|H|Na){0,3}|Na)(?![A-Za-z]) ?[\])]? ?(\d?[+-])?"
)
_COMMON_IONS = {"+H": "+", "+Na": "+", "+K": "+", "+NH4": "+", "-H": "-", "+Cl": "-"}
_MONOVALENT = ("H", "F", "Cl", "Br", "I", "Na", "K", "Li")


def read_mass(line: str) -> Contents:
    """Authors print the formula of the ion or of the molecule; the mass shows which."""
    line = " ".join(re.sub(r"(?<=\d\d),(?=\d{3,4}\b)", ".", line[:600]).split())
    line = re.sub(r"(?<=[(\[]M) ?([+-]) ?1(?=\+?[)\]])", r"\1H", line.replace("MNa", "M+Na"))
    ion = max(_ION.finditer(line), key=lambda found: len(found[2]), default=None)
    change = (
        re.sub(r"^\+(?=[+-])|^(?=H)", lambda m: "" if m[0] else "+", ion[2].replace(" ", ""))
        if ion
        else None
    )
    printed = _FORMULA.search(line)
    numbers = re.findall(r"(?<![\w.])\d{2,4}(?:\.\d+)?(?![\w%]| ?eV)", _FORMULA.sub(" ", line))
    masses = [float(number) for number in numbers]
    is_simple = not ion or not (ion[1] or (ion[3] or "")[:1].isdigit())
    if printed and is_simple:
        with suppress(InputError):
            if formula := _neutral(printed[0], change, masses, line):
                note = f"The formula {formula} is from {quoted(line, 90)}."
                return contents_of([note], formula=str(formula))
    adduct = _adduct(line, ion, change) if is_simple else None
    if adduct and (mz := _observed(line, masses, ion)):
        return contents_of([f"m/z {mz} was read as {adduct}."], mz=mz, adduct=adduct)
    return contents_of([f"No formula follows from {quoted(line, 90)}; give it with --formula."])


def _adduct(line: str, ion: re.Match[str] | None, change: str | None) -> str | None:
    if ion is None:  # An accurate mass by electron impact is that of the molecular ion.
        return "[M]+" if re.match(r"HR(?:-?|.{0,12}[^A-Za-z])EI", line) else None
    if change:
        return f"[M{change}]{_COMMON_IONS[change]}" if change in _COMMON_IONS else None
    # "M+ - 15" is a fragment, and "M+2" an isotope.
    if re.match(r"[.•·˙]? ?[+-]? ?\d\d?(?![\d.])", line[ion.end() :]):
        return None
    return "[M]-" if ion[3] == "-" else "[M]+"


def _observed(line: str, masses: list[float], ion: re.Match[str] | None) -> float | None:
    if found := re.search(r"(?:found|obs\w*)\W{1,4}(?:m/z\W{1,3})?(\d{2,4}(?:\.\d+)?)", line, re.I):
        return float(found[1])
    if ion and (beside := re.search(r"(\d{2,4}(?:\.\d+)?) ?[\[(]{1,2}$", line[: ion.start()])):
        return float(beside[1])
    return masses[0] if masses and max(masses) - min(masses) < 0.5 else None


def _neutral(printed: str, change: str | None, masses: list[float], line: str) -> Formula | None:
    plain = _ISOTOPE.sub("", printed)
    heavy = 1.998 * len(re.findall("37 ?Cl|81 ?Br", printed))
    for spelling, extra in ((printed, 0.0), (plain, heavy)):
        formula = Formula.parse(spelling)
        guessed = _likely_change(formula, line) if change is None else change
        added = _atoms(guessed)
        difference = sum(n * Formula.parse(symbol).exact_mass for symbol, n in added.items())
        if _among(formula.exact_mass + extra, masses):
            counts = Counter(dict(formula.counts))
            counts.subtract(added)
            if min(counts.values()) < 0:
                return None
            molecule = Formula.of(counts)
            if not _is_radical(molecule):
                return molecule
            # "[M]+" with an even number of electrons is a cation, such as a quaternary ammonium.
            return Formula.of(counts, charge=1) if change == "" else None
        # Some authors print the molecule's formula beside the ion's mass.
        if not _is_radical(formula) and _among(formula.exact_mass + extra + difference, masses):
            return formula
    return None


def _likely_change(formula: Formula, line: str) -> str:
    """The adduct of an ion that is given only by its formula."""
    if metal := next((symbol for symbol in ("Na", "K") if formula[symbol]), None):
        return f"+{metal}"
    if not _is_radical(formula):
        return ""
    return "-H" if re.search(r"neg|(?:ESI?|\d|[A-Z])\s?\(?-[\s),:]", line) else "+H"


def _atoms(change: str) -> Counter[str]:
    """The atoms that "+H-H2O" adds, with losses counted as negative."""
    atoms: Counter[str] = Counter()
    for sign, times, group in re.findall(r"([+-])(\d?)([A-Za-z\d]+)", change):
        for symbol, n in Formula.parse(group).counts:
            atoms[symbol] += int(sign + (times or "1")) * n
    return atoms


def _among(mass: float, masses: list[float]) -> bool:
    return any(abs(mass - m) < (0.45 if round(m, 1) == m else 0.02) for m in masses)


def _is_radical(formula: Formula) -> bool:
    return sum(formula[symbol] for symbol in (*_MONOVALENT, "N", "P", "B")) % 2 == 1
