"""Varian and Agilent data: a folder that holds `fid` and `procpar`."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from molsleuth.errors import InputError, damaged
from molsleuth.processing import spectra
from molsleuth.processing.fid import Dimension, Fid, non_uniform
from molsleuth.processing.spectra import Complex, Experiment, UnusableExperiment, nucleus_named
from molsleuth.readers.instruments.binary import check_count, numbers, read_bytes, unpack
from molsleuth.readers.instruments.nmr import Loaders
from molsleuth.readers.instruments.records import Block, to_number

# A parameter is a line with its name and ten attributes, then a count and its values.
_PARAMETER = re.compile(r"^(\w+)(?: \S+){10} *\r?\n\d+ (.*)$", re.MULTILINE)
_FILE_HEADER_BYTES, _BLOCK_HEADER_BYTES = 32, 28
_IS_32_BITS, _IS_FLOAT = 0x4, 0x8


def experiments(path: Path) -> Loaders:
    return {"": partial(_load, path if path.is_dir() else path.parent)}


def _load(folder: Path) -> Fid:
    text = read_bytes(folder / "procpar").decode("latin-1")
    procpar = Block([(name, value.strip('" \r')) for name, value in _PARAMETER.findall(text)])
    program = f"{procpar.text('seqfil')} {procpar.text('pslabel')}".strip()
    direct = nucleus_named(procpar.text("tn"))
    if "dept" in program.lower():
        # The last pulse, as a multiple of 90 degrees.
        program += f" {90 * procpar.number('mult', 0):g}"
    elif direct == "13C" and procpar.text("dm").endswith("n"):
        program += " coupled"
    experiment = Experiment(program, procpar.text("solvent"))
    increments = int(procpar.number("ni", 0))
    if increments <= 1:
        spectra.check_nucleus(direct)
        rows = _rows(folder)
        if len(rows) > 1:
            raise UnusableExperiment(f"this is an array of {len(rows)} spectra; give a single one")
        # A negative left shift stands for points that were lost in the dead time.
        return Fid(rows[0], _dimension(procpar, direct, ""), experiment, procpar.number("lsfid", 0))
    is_homonuclear = abs(procpar.number("sw1") / procpar.number("sw") - 1) < 1e-3
    source = procpar.text("refsource1") or ("sfrq" if is_homonuclear else "dfrq")
    indirect = direct if source == "sfrq" else nucleus_named(procpar.text("dn"))
    spectra.correlation_kind((indirect, direct), program)
    if procpar.text("sampling").startswith("sp") or (folder / "sampling.sch").exists():
        raise non_uniform()
    if procpar.text("array") not in ("", "phase"):
        raise UnusableExperiment("this is an array of 2D spectra; give a single one")
    rows, phases = _rows(folder), max(len(procpar.text("phase").split()), 1)
    if phases > 2 or len(rows) > increments * phases:
        raise damaged(f"it holds {len(rows)} rows but declares {increments * phases}")
    axes = _dimension(procpar, direct, ""), _dimension(procpar, indirect, "1")
    weights = [to_number(each) or 0 for each in procpar.text("f1coef").split()]
    if phases == 1:
        is_mirrored = weights[3] < 0 if len(weights) == 4 else None
        return Fid(rows, axes[0], experiment, 0, axes[1], "magnitude", is_mirrored)
    if len(weights) != 8:
        return Fid(rows, axes[0], experiment, 0, axes[1], None, None)
    # f1coef mixes the real and imaginary parts of two rows into the cosine and the sine of t1.
    mixing = (np.array(weights[::2]) + 1j * np.array(weights[1::2])).reshape(2, 2)
    pairs = mixing @ rows[: len(rows) // 2 * 2].reshape(-1, 2, rows.shape[1])
    return Fid(pairs.reshape(-1, rows.shape[1]), axes[0], experiment, 0, axes[1], "states")


def _dimension(procpar: Block, nucleus: str, suffix: str) -> Dimension:
    """The reference line lies `rfl` Hz from the low edge, and stands for `rfp` Hz."""
    is_observed = nucleus == nucleus_named(procpar.text("tn"))
    mhz, width_hz = procpar.number("sfrq" if is_observed else "dfrq"), procpar.number("sw" + suffix)
    centre_hz = width_hz / 2 - procpar.number("rfl" + suffix) + procpar.number("rfp" + suffix)
    return Dimension(nucleus, mhz, width_hz, centre_hz / (mhz or 1))


def _rows(folder: Path) -> Complex:
    if not (folder / "fid").is_file():
        raise InputError("the Varian file fid is missing; give the whole .fid folder")
    data = read_bytes(folder / "fid")
    blocks, traces, count, _, _, block_bytes, _, status, headers = unpack(">6i2hi", data, 0)
    dtype = ">f4" if status & _IS_FLOAT else ">i4" if status & _IS_32_BITS else ">i2"
    check_count(blocks * traces * count)
    skipped = _BLOCK_HEADER_BYTES * headers
    if min(traces, count, skipped + 1) < 1 or count % 2:
        raise damaged("its header is impossible")
    if block_bytes != skipped + traces * count * np.dtype(dtype).itemsize:
        raise damaged("its block size disagrees with its number of points")
    starts = _FILE_HEADER_BYTES + skipped + block_bytes * np.arange(blocks)
    values = np.array([numbers(dtype, data, start, traces * count) for start in starts.tolist()])
    return values.view(complex).reshape(blocks * traces, -1).conj()
