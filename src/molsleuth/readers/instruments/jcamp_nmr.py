"""NMR blocks of a JCAMP-DX file, on a ppm axis."""

from functools import partial

import numpy as np

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.processing import spectra
from molsleuth.processing.spectra import Experiment, Floats, Plane, Trace, nucleus_named
from molsleuth.readers.contents import Contents
from molsleuth.readers.instruments import jcamp_tables
from molsleuth.readers.instruments.nmr import nmr_contents
from molsleuth.readers.instruments.records import Block, to_number

_EXPORT = "process it in the spectrometer's software or Mnova and export the spectrum as JCAMP-DX"


def read_blocks(blocks: list[Block], technique: TechniqueName | None) -> Contents:
    """Read the spectra, or the peak tables where there is no spectrum."""
    curves = [block for block in blocks if jcamp_tables.has_curve(block)]
    nuclei = {_nucleus(block) for block in curves if not _is_raw(block)}
    lists = [
        block
        for block in blocks
        if not jcamp_tables.has_curve(block)
        and _nucleus(block) not in nuclei
        and (_nucleus(block) or not nuclei)
    ]
    loaders = {
        f"block {place}": partial(_load, block, technique)
        for place, block in enumerate(curves + lists, 1)
    }
    return nmr_contents(loaders, technique)


def _nucleus(block: Block) -> str:
    return nucleus_named(block.text(".OBSERVENUCLEUS", "$NUC1", ".NUCLEUS"))


def _is_raw(block: Block) -> bool:
    described = " ".join(block.text(label) for label in ("DATATYPE", "XUNITS", "UNITS")).upper()
    return "FID" in described or "SECONDS" in described


def _load(block: Block, technique: TechniqueName | None) -> Trace | Plane:
    if _is_raw(block):
        raise spectra.raw_data(_EXPORT)
    reference = block.columns(".SHIFTREFERENCE")
    experiment = Experiment(
        pulse_program=block.text(".PULSESEQUENCE", "$PULPROG"),
        solvent=block.text(".SOLVENTNAME", "$SOLVENT") or "".join(reference[1:2]),
    )
    if block.number("NUMDIM", 1) > 1 or block.text("DATATYPE").upper().startswith(("ND", "2D")):
        return _plane(block, experiment)
    is_list = not jcamp_tables.has_curve(block)
    table = jcamp_tables.peaks(block) if is_list else jcamp_tables.curve(block)
    nucleus = _nucleus(block) or {"h1": "1H", "c13": "13C"}.get(technique or "", "")
    if not nucleus:
        raise InputError("the file names no nucleus; give it with --h1 or --c13")
    mhz = _frequency(block, is_needed="PPM" not in table.x_unit.upper() and not is_list)
    mhz = mhz or (400.0 if nucleus == "1H" else 100.0)
    if is_list:
        in_hz = "HZ" in table.x_unit.upper()
        ppm = table.x / _frequency(block, is_needed=True) if in_hz else table.x
        return Trace(ppm, table.y, nucleus, mhz, experiment, is_line_list=True)
    ppm, intensity = _direct_ppm(block, table.x, table.x_unit, mhz), np.nan_to_num(table.y)
    # (XY..XY) tables may be uneven, and picking counts in points.
    order = np.argsort(ppm)
    even = np.linspace(ppm.min(), ppm.max(), len(ppm))
    return Trace(even, np.interp(even, ppm[order], intensity[order]), nucleus, mhz, experiment)


def _frequency(block: Block, is_needed: bool) -> float:
    mhz = block.number(".OBSERVEFREQUENCY", 0) or block.number("$SF", 0)
    if mhz <= 0 and is_needed:
        raise InputError("the axis is in Hz but no frequency is given; export it in ppm")
    return mhz / 1e6 if mhz > 1e6 else mhz


def _direct_ppm(block: Block, x: Floats, unit: str, mhz: float) -> Floats:
    if "PPM" in unit.upper():
        return x
    if "HZ" not in unit.upper():
        raise InputError(f"the NMR axis is in {unit[:20]!r}, not ppm or Hz; export it in ppm")
    ppm = x / mhz
    # Bruker counts hertz from the edge of the spectrum and gives the reference apart.
    starts_at_zero = np.abs(x[[0, -1]]).min() <= np.ptp(x) / len(x) * 1.5
    reference = [to_number(entry.strip("()")) for entry in block.columns(".SHIFTREFERENCE")[2:4]]
    point, shift = [*reference, None, None][:2]
    if point and shift is not None and 1 <= point <= len(x) and (shift or starts_at_zero):
        return ppm + shift - np.interp(point - 1, np.arange(len(x)), ppm)
    if starts_at_zero and block.text("$OFFSET"):
        return ppm + block.number("$OFFSET") - ppm.max()
    if starts_at_zero:
        return ppm - block.number("$REFERENCEPOINT", 0) / mhz
    return ppm


def _plane(block: Block, experiment: Experiment) -> Plane:
    observed = _nucleus(block)
    listed = [nucleus_named(name) for name in [*block.columns(".NUCLEUS"), ""][:2]]
    # Bruker appends the parameters of the indirect axis under the same labels.
    indirect = [nucleus_named(name) for name in block.every("$NUC1")[1:]]
    unnamed = indirect[-1] if indirect else nucleus_named(block.text("$NUC2"))
    nuclei = (listed[0] or unnamed, listed[1] or observed)
    spectra.check_one_bond(nuclei, experiment.pulse_program)
    down, across, values = jcamp_tables.plane(block)
    in_hz = not all("PPM" in axis.unit.upper() for axis in (down, across))
    mhz = _frequency(block, is_needed=in_hz) or 400.0
    proton_mhz = mhz / spectra.CARBON_PER_PROTON_MHZ if observed == "13C" else mhz
    ppm = {}
    for axis in (down, across):
        nucleus = nuclei[min(axis.column, 1)]
        axis_mhz = proton_mhz * (1 if nucleus == "1H" else spectra.CARBON_PER_PROTON_MHZ)
        offsets = [to_number(offset) for offset in block.every("$OFFSET")]
        if nucleus == observed or "PPM" in axis.unit.upper():
            ppm[nucleus] = _direct_ppm(block, axis.values, axis.unit, axis_mhz)
        elif len(offsets) == 2 and offsets[1] is not None:
            ppm[nucleus] = (axis.values - axis.values.max()) / axis_mhz + offsets[1]
        else:
            ppm[nucleus] = axis.values / axis_mhz
    if len(ppm) != 2:
        raise InputError("the 2D file's axes cannot be told apart; export it again")
    values = np.nan_to_num(values if nuclei[min(down.column, 1)] == "13C" else values.T)
    return Plane(ppm["13C"], ppm["1H"], values, proton_mhz, experiment)
