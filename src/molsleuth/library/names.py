"""Choose, from all that the sources call a molecule, the name that a chemist would say first."""

import re
from collections import Counter
from collections.abc import Sequence

_REGISTRY_CODE = re.compile(
    r"^(nsc|einecs|lsm|cid|chebi|chembl|schembl|ac1|akos|zinc|ccris|hsdb|unii|brn|ai3|mls|smr|dtxsid"
    r"|mfcd|bdbm|ncgc|oprea1|cbdive|maybridge|chemdiv|nciopen|ctk|sbb|stk|mcule|molport|bas|fema"
    r"|epa|rcra|caswell|wln|ec|un|bgc|hmdb|q)[a-z]?[-_ :.]*(no\.? ?)?[a-z]?\d"
    r"|^\d+-\d\d-\d$|^[a-z]{14}-[a-z]{10}|^inchi=|^(mona|respect|massbank):|^[\W\d]*$",
    re.IGNORECASE,
)
_ISOTOPE = re.compile(
    r"deuteri?o|tritio|-d\d*$|(ane|ene|one|ol) d\d+$|[-(\[](13c|14c|15n|18o|2h)\d*[)\]]?$"
)
_STEREO_PREFIX = re.compile(
    r"^(\((\+|-|±|\+-|\+/-|[\d'RSEZrsez,a]*)\)-|(dl|[dl]|rac|cis|trans)-)+", re.I
)


def tidy(name: str) -> str:
    """Undo what databases do to names: shouting, underscores and stray spaces."""
    name = " ".join(name.split())
    name = re.sub(r"(?<=[a-z])_(?=[A-Z0-9]{1,3}$)", " ", name)
    if (
        name.isupper()
        and re.search("[A-Z]{6}|^[A-Z]{3}IN$", name)
        and not _REGISTRY_CODE.search(name)
    ):
        # Lone letters are locants, descriptors or series letters, and stay capitals.
        name = re.sub(r"[A-Z]{2,}", lambda word: word[0].lower(), name)
    return name


def is_name(text: str) -> bool:
    return not (_REGISTRY_CODE.search(text) or is_labelled(text))


def is_labelled(name: str) -> bool:
    return bool(_ISOTOPE.search(name))


def _awkwardness(name: str) -> float:
    """Low for "quercetin", high for a systematic name, highest for a registry code."""
    marks = len(re.findall(r"[\d,()\[\]{};|]", name))
    inverted = ", " in name
    terse = not re.search("[a-z]{4}", name)
    return 0.08 * len(name) + 0.25 * marks + 2 * inverted + 2.5 * terse + 100 * (not is_name(name))


def _stem(name: str) -> str:
    return _STEREO_PREFIX.sub("", name).casefold()


def best_name(names: Sequence[str], synonyms: Sequence[str], one_isomer: bool) -> str | None:
    """`names` head their rows, in order of preference; `synonyms` only follow them."""
    votes = Counter(map(_stem, names))

    def cost(name: str, penalty: float) -> float:
        return _awkwardness(name) + penalty - 0.45 * min(votes[_stem(name)], 6)

    # Spectra do not tell (+)- from (-)-menthol, so a name that stands for both must not either.
    shown = names if one_isomer else [_STEREO_PREFIX.sub("", name) or name for name in names]
    options = [(cost(name, 0.01 * place), name) for place, name in enumerate(shown)]
    options += [(cost(name, 3 + 0.4 * place), name) for place, name in enumerate(synonyms)]
    if not options:
        return None
    best = min(options)[1]
    # Some sources are all in lower case, which loses "N-methyl" and "taxol A".
    spellings = [name for _, name in options if name.casefold() == best.casefold()]
    return max(spellings, key=lambda name: (not name.isupper(), name[1:] != name[1:].lower()))
