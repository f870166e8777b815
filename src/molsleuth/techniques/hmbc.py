"""HMBC."""

from molsleuth.techniques.nmr.fit import Assigned, NmrFit
from molsleuth.techniques.nmr.links import through_bonds
from molsleuth.techniques.nmr.match import NmrMatch

MATCH = NmrMatch


def fit_of(assigned: Assigned) -> NmrFit:
    return through_bonds(assigned, "hmbc")
