"""NOESY and ROESY, whose peaks are put on their atoms but do not count in the score."""

from molsleuth.techniques.nmr.fit import Assigned, NmrFit
from molsleuth.techniques.nmr.links import through_space
from molsleuth.techniques.nmr.match import NmrMatch

MATCH = NmrMatch


def fit_of(assigned: Assigned) -> NmrFit:
    return through_space(assigned)
