"""HMBC."""

from molsleuth.techniques.nmr.fit import Assigned, NmrFit
from molsleuth.techniques.nmr.match import NmrMatch

MATCH = NmrMatch


def fit_of(assigned: Assigned) -> NmrFit:
    return NmrFit("hmbc", (), (0.0, 0.0), None)
