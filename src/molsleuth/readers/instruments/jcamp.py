"""JCAMP-DX files: which block to read, and as what."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from molsleuth.errors import InputError
from molsleuth.evidence import Evidence, TechniqueName
from molsleuth.processing import infrared
from molsleuth.processing.infrared import WANTED
from molsleuth.readers.contents import Contents, StoredSpectrum
from molsleuth.readers.instruments import ir_curve, jcamp_tables, records
from molsleuth.readers.instruments.records import Block
from molsleuth.readers.others import other_technique

if TYPE_CHECKING:
    from molsleuth.readers.instruments.nmr import Loaders


def experiments(path: Path) -> "Loaders":
    """The NMR experiments of a file that holds nothing else."""
    blocks = records.parse(path.read_bytes())
    data = [b for b in blocks if jcamp_tables.has_curve(b) or jcamp_tables.has_peaks(b)]
    if {_kind(block) for block in data} != {"nmr"}:
        return {}
    from molsleuth.readers.instruments.jcamp_nmr import experiments_in

    return experiments_in(data, None)


def read(path: Path, technique: TechniqueName | None) -> Contents:
    blocks = records.parse(path.read_bytes())
    curves = [block for block in blocks if jcamp_tables.has_curve(block)]
    lists = [block for block in blocks if jcamp_tables.has_peaks(block)]
    if not curves and not lists:
        raise InputError("the JCAMP-DX file holds no spectrum or peak table; export it again")
    kinds = [(block, _kind(block)) for block in curves + lists]
    ir = [block for block, kind in kinds if kind == "ir"]
    nmr = [block for block, kind in kinds if kind == "nmr"]
    if nmr and not (ir and technique == "ir"):
        # Imported here so that reading an IR file does not wait for SciPy.
        from molsleuth.readers.instruments.jcamp_nmr import experiments_in
        from molsleuth.readers.instruments.nmr import nmr_contents

        contents = nmr_contents(experiments_in(nmr, technique), technique)
        if ir and technique is None:
            evidence = contents.evidence.replace("The file also holds IR; give it again with --ir.")
            return Contents(evidence, contents.spectra)
        return contents
    if not ir:
        block = kinds[0][0]
        kind = f"the data type is {block.text('DATATYPE')[:40]!r}"
        other = other_technique(_description(block))
        raise InputError(f"{kind}: {other}" if other else f"{kind}; {WANTED}")
    if not jcamp_tables.has_curve(ir[0]):
        return _band_list(ir[0])
    table = jcamp_tables.curve(ir[0])
    setup = [ir[0].text(label) for label in ("SAMPLINGPROCEDURE", "STATE", "SAMPLEDESCRIPTION")]
    return ir_curve.ir_contents(
        table.x,
        table.y,
        x_unit=table.x_unit,
        y_unit=table.y_unit,
        phase=ir_curve.phase_named(" ".join(setup[:2])) or ir_curve.phase_named(setup[2]),
        spectra_in_file=sum(map(jcamp_tables.has_curve, ir)),
    )


def _description(block: Block) -> str:
    return " ".join(block.text(label) for label in ("DATATYPE", "XUNITS", "YUNITS", "UNITS"))


def _kind(block: Block) -> str | None:
    data_type = block.text("DATATYPE", "NTUPLES").upper()
    if "NMR" in data_type or block.text(".OBSERVENUCLEUS"):
        return "nmr"
    if re.search(r"INTERFEROGRAM|RAMAN", data_type):
        return None
    if re.search(r"INFRA|IR\b", data_type):
        return "ir"
    # With no technique named, only the axis can vouch for the block.
    is_generic = re.fullmatch(r"(SPECTRUM|PEAK|TABLE|ASSIGNMENTS|UNKNOWN|\s)*", data_type)
    return "ir" if is_generic and "CM" in block.text("XUNITS").upper() else None


def _band_list(block: Block) -> Contents:
    table = jcamp_tables.peaks(block)
    notes: list[str] = []
    wavenumber = infrared.to_wavenumbers(table.x, table.x_unit or "cm-1", notes)
    low, high = infrared.KEPT_CM
    bands = [band for band in wavenumber.tolist() if low <= band <= high]
    if not bands:
        raise InputError("the peak table has no band in the mid-infrared; check its x unit")
    ends = float(wavenumber.min()), float(wavenumber.max())
    return Contents(
        Evidence.from_query({"ir_bands": bands, "notes": notes}),
        (StoredSpectrum("ir", None, *ends, peaks=len(wavenumber)),),
    )
