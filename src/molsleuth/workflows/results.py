"""What `identify`, `elucidate` and `verify` return."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import pyarrow as pa

from molsleuth.evidence import Evidence
from molsleuth.library.store import Entry
from molsleuth.score.explain import Assignment, Fits, NmrFit

Verdict = Literal["consistent", "doubtful", "inconsistent"]


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    probability: float
    score: float
    """A log-likelihood; only its differences within one result mean anything."""
    fits: Fits
    library: str | None = None
    """The library that has it; None for a structure that is in none of those searched."""
    verdict: Verdict | None = None
    rivals: tuple["Candidate", ...] = ()
    """From `verify`: close isomers that fit about as well, or better."""

    @property
    def smiles(self) -> str:
        return self.entry.smiles

    @property
    def name(self) -> str | None:
        return self.entry.name

    @property
    def formula(self) -> str:
        return self.entry.formula

    @property
    def known(self) -> bool:
        return self.library is not None

    @property
    def assignments(self) -> list[Assignment]:
        return [a for fit in self.fits.values() if isinstance(fit, NmrFit) for a in fit.assignments]

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "smiles": self.smiles,
            "name": self.name,
            "probability": round(self.probability, 4),
            "formula": self.formula,
            "mw": self.entry.average_mass,
            "skeleton": self.entry.skeleton,
            "known": self.known,
            "library": self.library,
            "score": round(self.score, 2),
            "fit": {technique: fit.to_json() for technique, fit in self.fits.items()},
        }
        for name in ("stereoisomers", "synonyms", "cas", "ids"):
            fields[name] = list(getattr(self.entry, name))
        if self.verdict:
            fields["verdict"] = self.verdict
            fields["assignments"] = [asdict(assignment) for assignment in self.assignments]
            fields["rivals"] = [rival.to_json() for rival in self.rivals]
        return fields


@dataclass(frozen=True)
class Result:
    task: Literal["identify", "elucidate", "verify"]
    evidence: Evidence
    candidates: tuple[Candidate, ...]
    """The most probable first; from `verify`, in the order given."""
    notes: tuple[str, ...]
    versions: dict[str, str]
    """Of the program, and of the models and libraries that were used."""

    @property
    def not_listed(self) -> float:
        """The probability that the answer is none of the candidates."""
        by_skeleton = {c.entry.skeleton: c.probability for c in self.candidates}
        return max(0.0, 1 - sum(by_skeleton.values()))

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.evidence.id,
            "candidates": [candidate.to_json() for candidate in self.candidates],
            "not_listed": round(self.not_listed, 4),
            "notes": list(self.notes),
        }

    def to_table(self) -> pa.Table:
        """One row a candidate, with the columns of the CSV export."""
        from molsleuth.report.export import COLUMNS, candidate_rows

        return pa.Table.from_pylist(candidate_rows(self.to_json()), pa.schema(COLUMNS))

    def _repr_html_(self) -> str:
        from molsleuth.report.document import to_cards

        return to_cards(self)
