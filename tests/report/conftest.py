"""Results made by hand, so that what is shown can be checked against known values."""

from dataclasses import replace

import numpy as np
import pytest

from molsleuth.api import Result
from molsleuth.evidence import Evidence
from molsleuth.library.store import Entry
from molsleuth.techniques.infrared.match import IrFit
from molsleuth.techniques.nmr.fit import Assignment, NmrFit
from molsleuth.workflows.results import Candidate, Guess, Hints, Relative

ENTRY = Entry("XEKOWRVHYACXOJ", "CCOC(C)=O", "C4H8O2", 88.106, 88.0524, 88, name="ethyl acetate")


@pytest.fixture
def result():
    """Ethyl acetate, with a misfit, a peak left over and a carbon not seen."""
    evidence = Evidence.from_query(
        {
            "id": "flask 7",
            "c13": [14.2, 171.1, 70.4, 128.4],
            "h1": [{"shift": 4.12, "n": 2, "multiplicity": "q", "couplings_hz": [7.1]}],
            "hsqc": [{"c": 14.2, "h": 1.26, "sign": 1}],
            "ir_bands": [1742],
            "solvent": "CDCl3",
            "notes": ["Removed as CDCl3: 13C 77.16."],
        }
    )
    carbons = (
        Assignment("c13", "fits", 1, (171.1,), (3,), (170.6,), 0.4, 0),
        Assignment("c13", "stray", 3, (128.4,)),
        Assignment("c13", "misfit", 2, (70.4,), (1,), (60.3,), 9.0, 2),
        Assignment("c13", "missing", None, None, (4,), (21.0,), None, 3),
        Assignment("c13", "fits", 0, (14.2,), (0,), (14.3,), 0.1, 3),
    )
    proton = Assignment("h1", "fits", 0, (4.12,), (1,), (4.1,), 0.2, 2)
    cross = Assignment("hsqc", "fits", 0, (14.2, 1.26), (0,), (14.3, 1.2), 0.5, 3)
    wavenumber = np.linspace(450, 3800, 50)
    fits = {
        "c13": NmrFit("c13", carbons, (0.1,), (3.56,)),
        "h1": NmrFit("h1", (proton,), (0.0,), (0.02,)),
        "hsqc": NmrFit("hsqc", (cross,), (0.0, 0.0), (0.1, 0.06)),
        "ir": IrFit("liquid", None, 1, wavenumber, np.linspace(0, 1, 50), None),
    }
    other = replace(ENTRY, skeleton="RJUFJBKOKNCXHH", smiles="CCC(=O)OC", name=None)
    candidates = (Candidate(ENTRY, 0.9996, 5.0, fits, "small"), Candidate(other, 0.0001, 0.0, {}))
    notes = (*evidence.notes, "Stereochemistry is not determined.")
    return Result("identify", evidence, candidates, notes, {"molsleuth": "9.9.9"})


@pytest.fixture
def verified(result):
    first, second = result.candidates
    judged = replace(first, verdict="doubtful", probability=0.3, rivals=(second,))
    return replace(result, task="verify", candidates=(judged,))


@pytest.fixture
def hinted(result):
    relative = replace(ENTRY, smiles="CCCOC(C)=O", name="propyl acetate", formula="C5H10O2")
    hints = Hints(
        (Guess("ester", 0.97), Guess("alkane", 0.8)),
        (Guess("*C(=O)OC", 0.91), Guess("*c(:*)O", 0.6)),
        Guess("Fatty acids", 0.75),
        Guess("Fatty esters", 0.5),
        (Relative(relative, "small", 0.8312),),
    )
    return replace(result, hints=hints)


@pytest.fixture
def saying(result):
    """The result, with this text wherever a user or a library can put some."""

    def make(text):
        first = result.candidates[0]
        lists = dict.fromkeys(("synonyms", "stereoisomers", "cas", "ids"), (text,))
        lists |= dict.fromkeys(("organisms", "classes", "references"), (text,))
        guess = Guess(text, 0.5)
        entry = replace(first.entry, name=text, **lists)
        proton = result.evidence.h1[0].model_copy(update={"multiplicity": text})
        facts = {"id": text, "solvent": text, "adduct": text, "mz": 89.0, "h1": (proton,)}
        return replace(
            result,
            evidence=result.evidence.model_copy(update=facts),
            candidates=(replace(first, entry=entry, library=text),),
            notes=(text,),
            versions={text: text},
            hints=Hints((guess,), (), guess, guess, (Relative(entry, text, 0.5),)),
        )

    return make
