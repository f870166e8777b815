"""Names: cleaning them, choosing the one that a chemist would say first, and comparing them."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from molsleuth.errors import InputError
from molsleuth.library.stereoisomers import mirrored

# A short prefix could be a chemist's initials, so it takes a long number to make it a registry's.
_ID = re.compile(
    r"^(nsc|einecs|cid|chebi|s?chembl|surecn|pubchem|ac1|akos|zinc|ccris|hsdb|unii|ai3|dtxsid|mfcd"
    r"|bdbm|ncgc|oprea1|cbdive|cbmicro|maybridge|chemdiv|nciopen|ctk|mcule|molport|molmap|fema"
    r"|rcra|caswell|hmdb|tcmdc|ag-[a-l])[a-z]?[-_ :.]*(no\.? ?)?[a-z]?\d"
    r"|^(lsm|brn|mls|smr|sbb|st[kl]?|bas|epa|ec|un|bgc|q)[-_ :.]*(no\.? ?)?\d{4}[\d-]*$"
    r"|^\d{2,7}-\d\d-\d$|^[a-z]{14}-[a-z]{10}(-[a-z])?$|^inchi=|^(mona|respect|massbank|wln):",
    re.IGNORECASE,
)
_ISOTOPE = re.compile(
    r"deuteri?o|tritio|-d\d*$|(ane|ene|one|ol) d\d+$|[-(\[](13c|14c|15n|18o|2h)\d*[)\]]?$"
)
_LOCATED = r"(?:\d+[a-z]?'*|alpha|beta)?(?:[RS]{1,2}|[EZ])\*?"
_STEREO_DESCRIPTOR = re.compile(
    rf"(?<![a-z\d])(?:\((?:[+-]|±|\+/?-|{_LOCATED}(?:, ?{_LOCATED})*)\)"
    r"|(?:(?:alpha|beta|α|β)-)?(?:dl|d,l|(?<!,)[dl](?:-?\([+-]\))?)"
    r"|rac|rel|ent|meso|(?:all-)?(?:cis|trans)(?:,(?:cis|trans))*|erythro|threo|aldehydo|keto(?=-[dl]-))-"
    r"|(?-i:(?<=\d)[RSEZ](?=[-,)]))|(?:alpha|beta|α|β)-(?=[a-z]+ose$)| zwitterion$",
    re.IGNORECASE,
)
_GREEK = dict(zip("αβγδεωψ", "alpha beta gamma delta epsilon omega psi".split(), strict=True))  # noqa: SIM905
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_MARKUP = re.compile(r"[~^_<&$|]|\.[a-z+]")
_SUPERSCRIPT = re.compile(r"\^\{(.*?)\}|<sup>(.*?)</sup>|~([\d,']+)~|\^(\d+(?:,\d+(?=[]^.]))?)\^?")
_PLAIN_SPELLINGS = str.maketrans(
    dict.fromkeys("‐‑‒–—−", "-") | dict.fromkeys("′’‘`´ʹ", "'") | {'"': "''", "″": "''"} | _GREEK
)
_MOST_SHOWN = 4
_SYSTEMATIC = 3.5
"""The awkwardness from which a name is too long for a list; "cholest-5-en-3alpha-ol" has 2.3."""


def require_text(typed: str) -> str:
    """Python hands on a command line's undecodable bytes as lone surrogates."""
    if re.search("[\ud800-\udfff]", typed):
        raise InputError(f"{typed[:60]!a} has bytes that are not UTF-8 text; type it again")
    return typed


def without_markup(name: str) -> str:
    """The PDB writes "~{N}^{2}" and "N~2~", NIST ".alpha.", and others HTML."""
    if not _MARKUP.search(name):
        return name
    name = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), name)
    name = _SUPERSCRIPT.sub(lambda found: "".join(found.groups("")).translate(_RAISED), name)
    name = re.sub(r"[~_]\{(.*?)\}|</?(?:i|em|sub|small|stereo|ital)>", r"\1", name, flags=re.I)
    name = re.sub(rf"\.({'|'.join(_GREEK.values())}|\+/?-)\.", r"\1", name)
    name = re.sub(r"\|([ab])\b", lambda found: "alpha" if found[1] == "a" else "beta", name)
    return name.replace("$l", "λ")


def tidy(name: str) -> str:
    """Undo what databases do to names: markup, shouting, underscores and stray spaces."""
    name = " ".join(without_markup(name).split())
    name = re.sub(r"(?<=[a-z])_(?=([A-Z0-9]{1,3}|acid)$)", " ", name)
    if name.isupper() and re.search("[A-Z]{6}|^[A-Z]{3}IN$", name) and not is_id(name):
        # Lone letters are locants, descriptors or series letters, and stay capitals.
        name = re.sub(r"[A-Z]{2,}", lambda word: word[0].lower(), name)
    return name


def is_id(text: str) -> bool:
    """Whether it is a public registry's number."""
    return bool(_ID.search(text))


def is_name(text: str) -> bool:
    return any(map(str.isalpha, text)) and not (is_id(text) or is_labelled(text))


def is_labelled(name: str) -> bool:
    return bool(_ISOTOPE.search(name))


def without_stereo(name: str) -> str:
    """Both "(+)-menthol" and "(1R,2S,5R)-menthol" give "menthol"."""
    return _STEREO_DESCRIPTOR.sub("", name) or name


def spelling_key(name: str) -> str:
    """The same for "α-Pinene", "alpha pinene" and "a‐pinene"."""
    name = without_markup(name).casefold().translate(_PLAIN_SPELLINGS)
    name = unicodedata.normalize("NFKC", name)
    initials = {"a": "alpha", "b": "beta", "g": "gamma"}
    name = re.sub(r"(?<![a-z\d])[abg](?=-)", lambda found: initials[found[0]], name)
    name = re.sub(r"^\(([ez])\)-", lambda found: "trans-" if found[1] == "e" else "cis-", name)
    return re.sub(r"[\s-]+", " ", name).strip()


def stem(name: str) -> str:
    """The same for all spellings of a name, with any stereodescriptors or none."""
    return spelling_key(without_stereo(name.translate(_PLAIN_SPELLINGS)))


def loose_pattern(name: str) -> str:
    """A regular expression that finds, in any letter case, all names of this one's stem."""
    words = re.findall(r"[^\W\d_]+|\d+", re.sub("|".join(_GREEK.values()), " ", stem(name)))
    return ".*".join(words[:40])


def _awkwardness(name: str) -> float:
    """Low for "quercetin", high for a systematic name, highest for a registry code."""
    marks = len(re.findall(r"[\d,()\[\]{};|]", name))
    inverted = ", " in name
    terse = not re.search("[a-z]{4}", name)
    return 0.08 * len(name) + 0.25 * marks + 2 * inverted + 2.5 * terse + 100 * (not is_name(name))


def best_name(names: Sequence[str], synonyms: Sequence[str], one_isomer: bool) -> str | None:
    """`names` head their rows, in order of preference; `synonyms` only follow them."""
    if len(names) == 1 and not synonyms and one_isomer:
        return names[0]
    votes = Counter(map(stem, names))

    def cost(name: str, penalty: float) -> float:
        return _awkwardness(name) + penalty - 0.45 * min(votes[stem(name)], 6)

    # Spectra do not tell (+)- from (-)-menthol, so a name that stands for both must not either.
    shown = names if one_isomer else list(map(without_stereo, names))
    options = [(cost(name, 0.01 * place), name) for place, name in enumerate(shown)]
    options += [(cost(name, 3 + 0.4 * place), name) for place, name in enumerate(synonyms)]
    if not options:
        return None
    best = min(options)[1]
    # Some sources are all in lower case, which loses "N-methyl" and "taxol A".
    spellings = [name for _, name in options if name.casefold() == best.casefold()]
    return max(spellings, key=lambda name: (not name.isupper(), name[1:] != name[1:].lower()))


def covering_name(name: str | None, isomers: Sequence[str], smiles: Sequence[str]) -> str | None:
    """What to call an entry that stands for these stereoisomers: never by one of them alone.

    `name` is its best-known name. The isomers' SMILES may be unknown, or outnumber their names.
    """
    pairs = list(zip_longest(isomers, smiles, fillvalue=""))
    if not (name and pairs):
        return name
    if len(pairs) == 1 or stem(name) not in map(stem, isomers):
        return without_stereo(name)
    # "D-dopa" gives a name for both enantiomers, so "levodopa" needs no mention.
    covered = {
        mirrored(structure): _awkwardness(without_stereo(own))
        for own, structure in pairs
        if "@" in structure and own != without_stereo(own)
    }
    distinct: dict[str, str] = {}
    for own, structure in pairs:
        plain = without_stereo(own)
        if covered.get(structure, float("inf")) >= _awkwardness(plain):
            distinct.setdefault(stem(own).replace(" ", "") or structure, plain)
    if len(distinct) == 1:
        [only] = distinct.values()
        return without_stereo(name) if stem(name) == stem(only) else only
    named = [re.sub("^[A-Z](?=[a-z]{4})", lambda f: f[0].lower(), one) for one in distinct.values()]
    named = list(filter(None, named))
    shown = [one for one in named if _awkwardness(one) < _SYSTEMATIC] or named[:1]
    if len(distinct) > min(len(shown), _MOST_SHOWN):
        more = len(distinct) - len(shown := shown[: _MOST_SHOWN - 1])
        shown.append(f"{more} more stereoisomer{'s' * (more > 1)}")
    return f"{', '.join(shown[:-1])} or {shown[-1]}"
