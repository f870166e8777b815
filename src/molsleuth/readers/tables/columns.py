"""What each column of a table holds, from its name or else from its values."""

import re
from itertools import pairwise

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.readers.correlations import WORDS, is_long_range
from molsleuth.readers.lists import is_2d, one_bond_share, oriented
from molsleuth.readers.tables.cells import Row, number

_SHIFT = r"(?:δ|d|delta|ppm|(?:chem(?:ical)?)?shifts?)"
_AFTER = (
    rf"(?:nmr)?{_SHIFT}{{0,2}}(?:inppm)?(?:peaks?|type|mult[a-z]*|dept|j(?:in)?hz|j){{0,3}}[a-e]?"
)
_LONG = {name: words.lower() for name, words in WORDS.items() if is_long_range(name)}
_LONG["hmbc"] += r"|(?:23|[23n])j(?:ch|hc)"
_LONG["noesy"] += r"|[nr]oes?"
_NUCLEI = r"(?:key)?(?:1?h(?:1?h|13c|c))?g?"
_PARTNERS = r"(?:correlations?|corr|partners)?(?:(?:1?h|13c|c)(?:to)?(?:1?h|13c|c))?[a-e]?"
LONG_RANGE = tuple(_LONG)
"""The roles of an assignment table's columns of correlations."""
_ROLES: dict[str, str] = {
    "carbon": rf"(?:f[12])?{_SHIFT}?(?:13c|c13|c|carbon){_AFTER}",
    "proton": rf"(?:f[12])?{_SHIFT}?(?:1h|h1|h|proton){_AFTER}",
    "f1": rf"[νv]?{_SHIFT}?[fwω]1(?:ppm)?",
    "f2": rf"[νv]?{_SHIFT}?[fwω]2(?:ppm)?",
    "shift": rf"(?:peak)?{_SHIFT}{{1,2}}(?:inppm)?|(?:position|frequency|peak|x|[νv])ppm",
    "wavenumber": r"wave(?:number|no)s?[a-z]{0,2}(?:1|cm1?)?|cm1|1cm|wavelength|[μu]m|microns?",
    "height": r"(?:peak|rel(?:ative)?|abs)?(?:intensit[a-z]+|int|height|amplitude)(?:abs|rel)?",
    "volume": r"volume|vol",
    "ordinate": r"abs(?:orbance)?|a|%?(?:t|r|trans[a-z]*|reflect[a-z]*)%?|strength",
    "count": r"hs|#h|n|nh|protons|count|(?:no|number)?of(?:h[a-z]*|protons)|nuclides",
    "integral": r"integra(?:l|ls|tion)(?:rel)?",
    "multiplicity": r"class|mult[a-z]*|splitting|pattern",
    "couplings": r"js?(?:in)?(?:hz)?|coupling[a-z]*",
    "range": r"range(?:ppm)?",
    "type": r"(?:carbon)?type|dept(?:135)?|sign|phase|edit(?:ed|ing)",
    "remark": r"assignments?|annotations?|comments?|notes?|remarks?|shape",
    "position": r"position|pos|no|atom|atomno|[ch]no|number|label|#",
    **{name: rf"{_NUCLEI}(?:{words}){_PARTNERS}" for name, words in _LONG.items()},
    "other": r"mz|mass|ramanshift[a-z1]*|(?:retention)?time|2(?:theta|θ)|nm"
    rf"|{_SHIFT}?(?:19f|31p|11b|15n|29si){_AFTER}|δ[fp]|temp(?:erature)?",
}
AXES = ("carbon", "proton", "f1", "f2", "shift", "wavenumber")
_PEAK_TYPES = {"compound", "artifact", "artefact", "impurity", "solvent"}


def role_of(name: str) -> str:
    """The role that a column's name gives it, or ""."""
    name = re.sub(r"\((f[12])\)", r"\1", name[:80].lower())
    if name.count("(") != name.count(")"):
        return ""  # A piece of a sentence that was cut at its commas.
    units = " ".join(re.findall(r"[(\[]([^)\]]*)", name))
    key = re.sub(r"[(\[{][^)\]}]*[)\]}]|[^\w#%]|_", "", name.lstrip("#") or name)
    role = next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, key)), "")
    if role == "shift" and re.fullmatch(r"19f|31p|11b|15n|29si", units):
        return "other"
    if role in AXES and re.fullmatch(r"hz|pts?|points?", units):
        return ""
    if role in ("", "position") and not key.startswith(("width", "fwhm", "error")):
        nucleus = {"13c": "carbon", "1h": "proton"}.get(units, "")
        if key in ("", "x", "position", "peak", "frequency", "freq", "band", "ν", "v"):
            return {"ppm": "shift", "cm-1": "wavenumber", "1/cm": "wavenumber"}.get(units, role)
        return nucleus or role
    if role == "shift" and units in ("13c", "1h", "c", "h"):
        return "carbon" if "c" in units else "proton"
    return role


def is_index(values: list[float]) -> bool:
    """Whether these are row numbers."""
    return len(values) > 1 and values[0] in (0, 1) and all(b - a == 1 for a, b in pairwise(values))


def guess_roles(rows: list[Row], technique: TechniqueName | None) -> list[str]:
    """Roles for a table without a header. All its rows are equally long."""
    columns = list(zip(*rows, strict=True))
    roles = [_text_role(column) for column in columns]
    numeric: dict[int, list[float]] = {}
    for index, column in enumerate(columns):
        values = [value for cell in column if (value := number(cell)) is not None]
        if len(values) == len(column) and (numeric or not is_index(values)):
            numeric[index] = values
    if not numeric:
        return roles
    (first, x), *others = numeric.items()
    roles[first] = "shift"
    if not others:
        return roles
    second, y = others[0]
    is_pair = max(x + y) > 13 and one_bond_share(oriented(x, y)) >= 0.8
    is_whole = all(cell.isdigit() and 0 < int(cell) < 40 for cell in columns[second])
    is_count = is_whole and max(x) < 17 and not (is_pair and min(y) > 6)
    is_mnova = "type" in roles and len(others) >= 3
    if is_2d(technique) or (is_pair and not (is_count or is_mnova)):
        if technique in ("c13", "h1") and len(rows) < 4:
            roles[second] = "height"
            return roles
        roles[first], roles[second] = "f2", "f1"
        if len(others) > 1:
            signs = set(others[1][1]) <= {-1, 0, 1}
            roles[others[1][0]] = "type" if signs else "height"
    elif is_count:
        roles[second] = "count"
    elif technique or is_mnova or min(x) > 350 or max(map(abs, y)) > 250:
        roles[second] = "height"
    else:
        raise InputError(
            "cannot tell what these columns hold; add a header such as 1H,13C or ppm,intensity, "
            "or give the table with its option, such as --hsqc, --hmbc, --cosy, --c13 or --h1"
        )
    return roles


def _text_role(column: tuple[str, ...]) -> str:
    cells = [cell for cell in column if cell]
    # Dashes alone are bullets, or stand between the shifts of a pair.
    if set(cells) - {"-"} and all(
        c.lower() in _PEAK_TYPES or re.fullmatch("[+-]|C(H[23]?|q)?", c) for c in cells
    ):
        return "type"
    if cells and all(re.fullmatch(r"(br ?)?(s|m|[dtq]{1,4})", cell) for cell in cells):
        return "multiplicity"
    return ""
