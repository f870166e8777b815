"""The nearest known molecules to a compound that is probably in no library."""

from molsleuth.library.allowed import between_masses, stated_mass
from molsleuth.propose.library import nearest_by_fingerprint
from molsleuth.score.candidates import Candidates
from molsleuth.score.scorer import Scorer
from molsleuth.score.terms import kinship
from molsleuth.workflows.explain import completed
from molsleuth.workflows.results import Relative

_SHOWN, _PROPOSED = 5, 60
_MASS_SHARE = 0.25
"""With a mass, relatives are sought this far around it, so only that part is ever indexed."""


def nearest_known(scorer: Scorer, hits: Candidates) -> Candidates:
    """The distinct molecules that the spectra point to, whatever their formulas, the best first.

    With no mass those are the hits. With one, SPECTRE proposes others for the scorer to judge.
    """
    if mass := stated_mass(scorer.evidence) or scorer.evidence.mz:
        near = between_masses(scorer.libraries, mass * (1 - _MASS_SHARE), mass * (1 + _MASS_SHARE))
        others = scorer.score(nearest_by_fingerprint(scorer, near, _PROPOSED))
        hits = Candidates.join([hits.first(_SHOWN), others])
    return scorer.score(scorer.by_fit(hits), kinship).best(_PROPOSED)


def relatives_of(scorer: Scorer, nearest: Candidates) -> tuple[Relative, ...]:
    shown = nearest.first(_SHOWN)
    return tuple(
        Relative(entry, library or "", float(cosine))
        for own, cosine in zip(shown.entries, scorer.cosines(shown.graphs), strict=True)
        for entry, library in [completed(scorer, own)]
    )
