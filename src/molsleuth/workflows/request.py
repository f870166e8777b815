"""What the workflows share: taking the evidence in any form, and saying what was used."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from molsleuth.cleanup import clean
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.library.index import Index
from molsleuth.models.ir_transformer import IrTransformer
from molsleuth.propose.fingerprint import FingerprintSearch
from molsleuth.score.scorer import Scorer
from molsleuth.workflows.read import Reading, read

Sample = Reading | Evidence | Mapping[str, Any] | str | Path | None
"""What `read` returned, evidence to take as it is, a query in its JSON form, or a file."""
MOST_CANDIDATES = 1000
_VERSION = version("molsleuth")


def evidence_of(sample: Sample, facts: dict[str, Any]) -> Evidence:
    """`facts` are the options of `read`; they add to the sample, or replace its own."""
    if sample is None or isinstance(sample, str | Path):
        return read(*filter(None, [sample]), **facts).evidence
    facts = {name: value for name, value in facts.items() if value is not None}
    keep, phase = facts.pop("keep", ()), facts.pop("phase", None)
    if spectra := {t: facts.pop(t) for t in ("c13", "h1", "hsqc", "ir") if t in facts}:
        added = read(**spectra, solvent=facts.get("solvent"), keep=keep).evidence
        facts |= {name: value for name, value in added if value and name != "notes"}
    if isinstance(sample, Reading | Evidence):
        evidence = sample.evidence if isinstance(sample, Reading) else sample
        evidence = evidence.replace(**facts) if facts else evidence
    else:
        evidence = Evidence.from_query(sample)
        evidence = clean(evidence.replace(**facts) if facts else evidence, keep)
    if phase:
        ir = evidence.ir and dict(evidence.ir) | {"phase": phase}
        evidence = evidence.replace(ir=ir, ir_bands_phase=phase if evidence.ir_bands else None)
    return evidence


def check_top(top: int) -> None:
    if not 1 <= top <= MOST_CANDIDATES:
        raise InputError(f"top is {top}; ask for 1 to {MOST_CANDIDATES} candidates")


def check_method(method: str, *known: str) -> None:
    if method not in known:
        raise InputError(f"there is no method {method[:40]!r}; choose {' or '.join(known)}")


def versions(
    scorer: Scorer,
    indexes: Sequence[Index],
    guide: FingerprintSearch | None = None,
    writer: IrTransformer | None = None,
) -> dict[str, str]:
    used = {"molsleuth": _VERSION}
    if guide:
        used["SPECTRE model"] = guide.spectre.network.digest
    if writer and scorer.evidence.ir and scorer.evidence.formula:
        used["IR transformer"] = writer.writer.digest
    if scorer.nmr:
        used["shift model"] = scorer.predictors.shifts.digest
    if scorer.ir:
        used["IR model"] = scorer.predictors.ir.digest
    return used | {f"library {i.library.name}": f"{i.library.size:,} molecules" for i in indexes}
