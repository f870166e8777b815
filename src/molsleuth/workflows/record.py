"""Keep a compound's measured spectra as a reference."""

from pathlib import Path

from rdkit import Chem

from molsleuth.chem.structure import as_text
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.library.build import Built, add_row, reference_row
from molsleuth.library.installed import BUNDLED_LIBRARY
from molsleuth.workflows.verify import verify


def record_spectra(
    library: str | Path,
    structure: str | Chem.Mol,
    evidence: Evidence,
    name: str | None = None,
    *,
    force: bool = False,
) -> Built:
    """Add one molecule's measured spectra to a library, which is made if it does not exist.

    Spectra that are inconsistent with the structure are refused, unless `force` is set.
    """
    row = reference_row(as_text(structure), evidence, name)
    if not force:
        # The bundled library has no references, so an earlier mistake cannot vouch for this one.
        judged = verify(structure, evidence, library=BUNDLED_LIBRARY).candidates[0]
        if judged.verdict == "inconsistent":
            raise InputError(
                f"the spectra are inconsistent with {name or judged.smiles}, and a reference is "
                "trusted; see why with `molsleuth verify`, or record them anyway with --force"
            )
    return add_row(Path(library), row)
