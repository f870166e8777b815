"""The verb that simulates IR spectra for pretraining."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from molsleuth.cli.console import answer, say, showing_progress

_FAILURES_SHOWN = 20


def simulate(
    smiles_file: Annotated[Path, Argument(help="A .smi file, or a table with a smiles column.")],
    output: Annotated[Path, Option(metavar="FOLDER", help="Where the Parquet files go.")],
    conformers: Annotated[int, Option(min=1, max=100, help="Starting geometries a molecule.")] = 3,
    transfer: Annotated[
        Path | None, Option(metavar="MODEL", help="Pass the spectra through this transfer.onnx.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
) -> None:
    """Simulate IR spectra with a force field. Run it again to resume."""
    from molsleuth.errors import InputError
    from molsleuth.library.sources import read_source
    from molsleuth.simulate.run import simulate

    smiles = [row.structure for row in read_source(smiles_file)]
    if not smiles or "\n" in smiles[0]:
        raise InputError(f"{smiles_file.name} holds no SMILES; give a file with one a line")
    with showing_progress():
        simulated, earlier, failed = simulate(smiles, output, conformers, transfer, scheduler)
    reasons = [f"{one[:60]}: {why}" for one, why in failed.items()]
    if not simulated + earlier:
        raise InputError(f"nothing in {smiles_file.name} could be simulated ({reasons[0]})")
    for reason in reasons[:_FAILURES_SHOWN]:
        say(f"Left out {reason}")
    answer(
        f"{output}: {simulated:,} simulated, {earlier:,} there already, {len(failed):,} left out"
    )
