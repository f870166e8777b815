"""Simulate many molecules into a folder of Parquet files, going on where a run stopped."""

import hashlib
import json
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from molsleuth.chem.structure import parse_smiles, require_organic
from molsleuth.errors import InputError
from molsleuth.files import replacing
from molsleuth.parallel import parallel_map
from molsleuth.progress import report
from molsleuth.simulate.layout import SCHEMA, Row
from molsleuth.simulate.spectrum import CONFORMERS, simulate_spectrum
from molsleuth.simulate.transfer import load_transfer, pseudo_experimental

MOLECULES_PER_FILE = 256


class Outcome(NamedTuple):
    simulated: int
    earlier: int
    """How many of the molecules the folder held already."""
    failed: dict[str, str]
    """Each SMILES that has no spectrum, and why."""


def simulate(
    smiles: Iterable[str],
    output: Path,
    conformers: int = CONFORMERS,
    transfer: Path | None = None,
    scheduler: str | None = None,
) -> Outcome:
    """Add to `output` the molecules that it lacks, each under its SMILES as given."""
    network = load_transfer(transfer) if transfer else None
    settings = json.dumps({"conformers": conformers, "transfer": network and network.digest})
    schema = SCHEMA.with_metadata({"molsleuth": settings})
    wanted, held = dict.fromkeys(smiles), _molecules_in(output, schema)
    missing = [one for one in wanted if one not in held]
    starts = range(0, len(missing), MOLECULES_PER_FILE)
    batches = (missing[start : start + MOLECULES_PER_FILE] for start in starts)
    simulated = 0
    failed: dict[str, str] = {}
    report("Simulating", 0, len(missing))
    for rows, reasons in parallel_map(
        partial(simulate_batch, conformers), batches, "processes", scheduler=scheduler
    ):
        if rows:
            _write(list(pseudo_experimental(rows, network)) if network else rows, schema, output)
        simulated += len(rows)
        failed |= reasons
        report("Simulating", simulated + len(failed), len(missing))
    return Outcome(simulated, len(wanted) - len(missing), failed)


def _molecules_in(folder: Path, schema: pa.Schema) -> set[str]:
    if folder.is_file():
        raise InputError(f"{folder} is a file; name a folder to write to")
    held: set[str] = set()
    for part in folder.glob("[!.]*.parquet"):
        try:
            if (pq.read_schema(part).metadata or {}) != schema.metadata:
                raise InputError(
                    f"{part} was not simulated with these settings; use the same, or a new folder"
                )
            held.update(pq.read_table(part, columns=["smiles"])["smiles"].to_pylist())
        except pa.ArrowException:
            raise InputError(f"{part} is damaged; delete it, and it is simulated again") from None
    return held


def simulate_batch(conformers: int, batch: list[str]) -> tuple[list[Row], dict[str, str]]:
    """The rows of the molecules that can be simulated, and for each other one the reason."""
    rows, failed = [], {}
    for smiles in batch:
        try:
            mol = require_organic(parse_smiles(smiles))
            spectrum = simulate_spectrum(mol, conformers)
        except InputError as error:
            failed[smiles] = str(error)
        else:
            formula = CalcMolFormula(mol)
            rows.append({"smiles": smiles, "molecular_formula": formula, "ir_spectra": spectrum})
    return rows, failed


def _write(rows: list[Row], schema: pa.Schema, folder: Path) -> None:
    """Named after its first molecule, which no other file in the folder holds."""
    name = hashlib.sha256(rows[0]["smiles"].encode()).hexdigest()[:16]
    with replacing(folder / f"{name}.parquet") as file:
        table = pa.Table.from_pylist(rows, schema)
        pq.write_table(table, file, compression="zstd", use_dictionary=False)
