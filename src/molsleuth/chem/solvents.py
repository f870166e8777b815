"""NMR solvents: their many names, and the signals that they add to a spectrum."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

# Carbon-deuterium couplings split a solvent's 13C signal into this many evenly spaced lines.
CD, CD2, CD3 = 3, 5, 7


@dataclass(frozen=True)
class Solvent:
    """A solvent's own signals, in ppm from TMS near room temperature."""

    name: str
    c13_ppm: tuple[float, ...]
    h1_ppm: tuple[float, ...]
    water_ppm: tuple[float, ...]
    hsqc_ppm: tuple[tuple[float, float], ...]
    """(13C, 1H) of each cross peak of the residual, partly protonated solvent."""
    protic: bool
    """Whether it exchanges OH and NH protons away."""
    c13_splitting: tuple[tuple[int, float], ...] = ()
    """For each of `c13_ppm`, the number of lines and their spacing in Hz."""


def _solvent(
    name: str,
    sites: list[tuple[float, int, float, float | None]],
    water_ppm: float | None,
    protic: bool = False,
) -> Solvent:
    """`sites` holds, for each kind of carbon: its shift, lines, spacing and residual 1H shift."""
    pairs = tuple((c, h) for c, _, _, h in sites if h is not None)
    return Solvent(
        name,
        c13_ppm=tuple(site[0] for site in sites),
        h1_ppm=tuple(h for _, h in pairs),
        water_ppm=() if water_ppm is None else (water_ppm,),
        hsqc_ppm=pairs,
        protic=protic,
        c13_splitting=tuple((lines, hz) for _, lines, hz, _ in sites),
    )


HEAVY_WATER = Solvent("D2O", (), (4.79,), (4.79,), (), True)
# Each pattern is matched against a name in lower case, with only its letters and digits left.
_SPELLINGS = {
    r"cdcl3|chcl3|cdc13|cdci3|chloroform|trichloromethane": _solvent(
        "CDCl3", [(77.16, CD, 32.0, 7.26)], 1.56
    ),
    r"dmso|dim?eth[yl]+sul(?:f|ph)oxide?|cd32so|cd3socd3|c2d6so|c2d6os|me2so": _solvent(
        "DMSO-d6", [(39.52, CD3, 21.0, 2.50)], 3.33
    ),
    r"cd3o[dh]|ch3o[dh]|meo[dh]|methanol|cd4o": _solvent(
        "CD3OD", [(49.00, CD3, 21.4, 3.31)], 4.87, protic=True
    ),
    r"cd3cn|ch3cn|mecn|acetonitrile?|acn(?![a-ce-z])": _solvent(
        "CD3CN", [(1.32, CD3, 20.8, 1.94), (118.26, 1, 0, None)], 2.13
    ),
    r"aceton(?!itr)|cd32co|cd3cocd3?|c3d6o|me2co": _solvent(
        "acetone-d6", [(29.84, CD3, 19.4, 2.05), (206.26, 1, 0, None)], 2.84
    ),
    r"c6d6|benz(?:ene|ol)": _solvent("C6D6", [(128.06, CD, 24.3, 7.16)], 0.40),
    r"c5d5n|pyridin|pyr?d5|pyr$": _solvent(
        "pyridine-d5",
        [(149.90, CD, 27.5, 8.74), (135.50, CD, 24.5, 7.58), (123.50, CD, 25.0, 7.22)],
        4.96,
    ),
    r"cd2cl2|ch2cl2|dichloromethane?|methylene?(?:di)?chlorid|dcm": _solvent(
        "CD2Cl2", [(53.84, CD2, 27.2, 5.32)], 1.52
    ),
    r"thf|tetrahydrofuran|c4d8o(?!2)": _solvent(
        "THF-d8", [(67.21, CD2, 22.2, 3.58), (25.31, CD2, 20.2, 1.72)], 2.46
    ),
    r"tolu(?:ene|ol)|c7d8|c6d5cd3|told8|tol$": _solvent(
        "toluene-d8",
        [
            (137.48, 1, 0, None),
            (128.87, CD, 23.0, 6.97),
            (127.96, CD, 24.0, 7.09),
            (125.13, CD, 24.0, 7.01),
            (20.43, CD3, 19.0, 2.08),
        ],
        0.43,
    ),
    r"dmf|dimethylformamide?": _solvent(
        "DMF-d7",
        [(163.15, CD, 29.4, 8.03), (34.89, CD3, 21.0, 2.92), (29.76, CD3, 21.1, 2.75)],
        3.50,
    ),
    r"tfa|trifluoroacetic|cf3co(?:o|2)[dh]": Solvent(
        "TFA-d", (164.2, 116.6), (11.50,), (), (), True, ((4, 44.0), (4, 283.0))
    ),
    r"aceticacid|cd3co(?:o|2)d|aco[dh]": _solvent(
        "acetic acid-d4", [(20.00, CD3, 20.0, 2.04), (178.99, 1, 0, None)], 11.6, protic=True
    ),
    r"dioxane?|c4d8o2": _solvent("dioxane-d8", [(66.66, CD2, 21.9, 3.53)], 2.40),
    r"c2d2cl4|tetrachloroethane|tced2": _solvent("C2D2Cl4", [(73.78, CD, 27.5, 6.00)], 1.60),
    r"c6d12|cyclohexane": _solvent("C6D12", [(26.43, CD2, 19.0, 1.38)], 0.80),
    r"ccl4|tetrachloromethane|carbontetrachloride": _solvent("CCl4", [(96.1, 1, 0, None)], None),
    r"d2o|deuteriumoxide?|h2o|water|d20$": HEAVY_WATER,
}
SOLVENTS = tuple(_SPELLINGS.values())
_PATTERNS = [
    (re.compile(rf"(?:(?:per)?deuter(?:o|io|ated)|d\d\d?)?(?:{pattern})"), solvent)
    for pattern, solvent in _SPELLINGS.items()
]


@lru_cache(maxsize=512)
def find_solvent(name: str | None) -> Solvent | None:
    """The solvent under any usual spelling. A mixture has the signals of all its parts."""
    words = re.findall(r"[a-z0-9]+", unicodedata.normalize("NFKC", (name or "")[:400]).lower())
    found: dict[str, Solvent] = {}
    for start in range(len(words)):
        # Spaces and hyphens fall anywhere in a name, but it starts where a word does.
        letters = "".join(words[start : start + 5])
        if words[start - 1 : start] not in (["trifluoro"], ["chloro"], ["nitro"]):
            found |= {s.name: s for pattern, s in _PATTERNS if pattern.match(letters)}
    parts = list(found.values())
    if len(parts) < 2:
        return parts[0] if parts else None
    return Solvent(
        " + ".join(found),
        c13_ppm=sum((part.c13_ppm for part in parts), ()),
        h1_ppm=sum((part.h1_ppm for part in parts), ()),
        water_ppm=sum((part.water_ppm for part in parts), ()),
        hsqc_ppm=sum((part.hsqc_ppm for part in parts), ()),
        protic=any(part.protic for part in parts),
        c13_splitting=sum((part.c13_splitting for part in parts), ()),
    )
