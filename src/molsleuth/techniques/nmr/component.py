"""The match of one compound among several that share a tube."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from molsleuth.evidence import Evidence
from molsleuth.models.folder import Models
from molsleuth.models.sites import Sites
from molsleuth.techniques import TECHNIQUES
from molsleuth.techniques.nmr import observed as o
from molsleuth.techniques.nmr import pairing as p
from molsleuth.techniques.nmr.assignment import PASSES, assign_one
from molsleuth.techniques.nmr.match import NmrMatch
from molsleuth.techniques.nmr.screen import Screen, screens_of

LEFT_OVER = [p.STRAY_CARBON, p.STRAY_PROTON, p.REPEAT, p.SURPLUS]
"""The penalties for peaks that another compound may yet explain."""
_SHARE, _SCREEN_SHARE = 0.6, 0.5
"""Set by judgement: how much of their cost those keep while that one is not found."""


class ComponentMatch(NmrMatch):
    """Peaks that the `others` explain may be shared, and cost nothing if they are not.

    Unless the compound `is_last`, the rest cost little. Only 13C and HSQC count: the 1H integrals
    of a mixture are in no whole ratio.
    """

    def __init__(
        self, evidence: Evidence, models: Models, others: Sequence[Sites], is_last: bool
    ) -> None:
        unused: dict[str, Any] = dict.fromkeys(TECHNIQUES.keys() - {"c13", "hsqc", "ir"}, ())
        super().__init__(evidence.replace(**unused), models)
        self.is_last, (self.part,) = is_last, self.weights
        whole = self._pairing_weights[0].copy()
        self._pairing_weights[0, LEFT_OVER] *= (_SHARE, _SHARE, _SHARE, 0)
        self.versions = [self._beside(seen, others) for seen in self.versions]
        if is_last:
            self._pairing_weights[0] = whole
        # The terms that let faults come together would not add up over compounds.
        self.weights[self.part] = np.zeros_like(self.weights[self.part])
        self.weights[self.part][: p.N_PENALTIES] = self._pairing_weights[0]

    @property
    def peaks_left(self) -> int:
        """The observed carbons that the others do not explain."""
        return min(sum(carbon.required for carbon in seen.carbons) for seen in self.versions)

    def _beside(self, seen: o.Observed, others: Sequence[Sites]) -> o.Observed:
        seen = replace(seen, carbon_table=seen.carbon_table.copy())
        for other in others:
            rows = assign_one(self._lists(seen), other.rows, PASSES)[0].row_of
            seen.carbon_table[rows[rows >= 0], o.REQUIRED] = 0
        each = zip(seen.carbons, seen.carbon_table[:, o.REQUIRED].tolist(), strict=True)
        return replace(seen, carbons=tuple(replace(one, required=left > 0) for one, left in each))

    @cached_property
    def _screens(self) -> list[Screen]:
        screens, share = screens_of(self.versions[0]), 1 if self.is_last else _SCREEN_SHARE
        for screen in screens:
            # More signals than there are peaks left may be shared ones.
            screen.weights *= (share, share, share, 0, self.is_last)
        return screens
