"""Bruker TopSpin data: one experiment or a sample's set of them, in a folder or a zip."""

from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np

from molsleuth.errors import InputError, damaged
from molsleuth.evidence import TechniqueName
from molsleuth.processing import fid, spectra
from molsleuth.processing.spectra import Experiment, Floats, Plane, Trace, nucleus_named
from molsleuth.readers.contents import Contents
from molsleuth.readers.instruments import BRUKER_FILES, records
from molsleuth.readers.instruments.binary import check_count, numbers
from molsleuth.readers.instruments.folders import Files, open_files
from molsleuth.readers.instruments.nmr import nmr_contents
from molsleuth.readers.instruments.records import Block

_EXPORT = "process it in TopSpin with efp and apk, and give the folder again"
_MAX_FID_VALUES = 2**21


def read(path: Path, technique: TechniqueName | None) -> Contents:
    root, chosen = _root(path)
    with open_files(root, BRUKER_FILES) as files:
        folders = sorted({name.parent for name in files if name.name == "acqus"}, key=_in_order)
        if not folders and any(name.name == "procpar" for name in files):
            raise spectra.raw_data("process this Varian or Agilent data and export it as JCAMP-DX")
        if not folders:
            raise InputError("the Bruker file acqus is missing; give the whole experiment folder")
        loaders = {f"experiment {each}": partial(_load, files, each, chosen) for each in folders}
        return nmr_contents(loaders, technique)


def _root(path: Path) -> tuple[Path, str | None]:
    """The experiment that a file such as 1r belongs to, and the processing number it picks."""
    if path.is_file() and path.name not in BRUKER_FILES:
        return path, None
    folder = path.absolute() if path.is_dir() else path.absolute().parent
    if folder.parent.name == "pdata":
        return folder.parent.parent, folder.name
    return folder.parent if folder.name == "pdata" else folder, None


def _in_order(folder: PurePosixPath) -> list[tuple[int, str]]:
    """Sorts 2 before 10."""
    return [(len(part), part) for part in folder.parts]


def _parameters(files: Files, name: PurePosixPath) -> Block:
    if name not in files:
        raise InputError(
            f"the Bruker file {name.name} is missing; give the whole experiment folder"
        )
    return records.parse(files[name]())[0]


def _load(files: Files, folder: PurePosixPath, chosen: str | None) -> Trace | Plane:
    acqus = _parameters(files, folder / "acqus")
    experiment = Experiment(acqus.text("$PULPROG"), acqus.text("$SOLVENT"))
    nucleus = nucleus_named(acqus.text("$NUC1"))
    processed = [
        file
        for file in files
        if file.name in ("1r", "2rr")
        and file.parts[:-2] == (*folder.parts, "pdata")
        and chosen in (None, file.parent.name)
    ]
    is_2d = folder / "acqu2s" in files or folder / "ser" in files
    planes = sorted((file.parent for file in processed if file.name == "2rr"), key=_in_order)
    if is_2d or planes:
        return _plane(files, folder, planes, acqus, experiment)
    spectra.check_nucleus(nucleus)
    if processed:
        pdata = min((file.parent for file in processed), key=_in_order)
        procs = _parameters(files, pdata / "procs")
        ppm = _ppm(procs)
        values = _values(files[pdata / "1r"](), procs, len(ppm))
        return Trace(ppm, values, nucleus, procs.number("$SF"), experiment)
    if folder / "fid" not in files:
        raise spectra.UnusableExperiment("it holds no 1r or fid file; copy the whole experiment")
    # The reference lives with the processing parameters, which outlast the spectrum.
    procs_name = folder / "pdata" / (chosen or "1") / "procs"
    zero_mhz = _parameters(files, procs_name).number("$SF", 0) if procs_name in files else 0
    ppm, values = _fid_spectrum(files[folder / "fid"](), acqus, zero_mhz, nucleus)
    note = f"There is no processed {nucleus} spectrum, so its FID was transformed and phased."
    return Trace(ppm, values, nucleus, acqus.number("$SFO1"), replace(experiment, notes=(note,)))


def _fid_spectrum(
    data: bytes, acqus: Block, zero_mhz: float, nucleus: str
) -> tuple[Floats, Floats]:
    """The ppm axis and the real spectrum. `zero_mhz` is the frequency of 0 ppm, if known."""
    count = int(acqus.number("$TD")) // 2 * 2
    # Modes 0 and 2 sample one channel at a time, so their points are not complex pairs.
    if acqus.number("$AQMOD", 3) not in (1, 3) or count > _MAX_FID_VALUES:
        raise spectra.raw_data(_EXPORT)
    order = ">" if acqus.number("$BYTORDA", 0) else "<"
    values = numbers(order + ("f8" if acqus.number("$DTYPA", 0) == 2 else "i4"), data, 0, count)
    width_hz, carrier_mhz, base_mhz = (acqus.number(name) for name in ("$SWH", "$SFO1", "$BF1"))
    if not (count >= 512 and 10 < width_hz < 1e7 and base_mhz > 1 and np.abs(values).max() < 1e100):
        raise damaged("its FID or its spectral width is impossible")
    if abs(zero_mhz / base_mhz - 1) > 2e-5:
        zero_mhz = base_mhz
    hz, spectrum = fid.transform(values.view(complex), width_hz, _group_delay(acqus), nucleus)
    return (hz + (carrier_mhz - zero_mhz) * 1e6) / zero_mhz, spectrum


def _group_delay(acqus: Block) -> float:
    """How many points the digital filter holds the signal back."""
    delay, firmware = acqus.number("$GRPDLY", -1), acqus.number("$DSPFVS", 0)
    if 0 < delay < 1000:
        return delay
    if acqus.number("$DIGMOD", 1) == 0 or acqus.number("$DECIM", 1) <= 1:
        return 0.0
    # Consoles before 2005 do not record it.
    from nmrglue.fileio.bruker import bruker_dsp_table

    known = bruker_dsp_table.get(firmware, {}).get(acqus.number("$DECIM"))
    if known is None:
        raise spectra.raw_data(_EXPORT)
    return float(known)


def _plane(
    files: Files,
    folder: PurePosixPath,
    planes: list[PurePosixPath],
    acqus: Block,
    experiment: Experiment,
) -> Plane:
    direct = nucleus_named(acqus.text("$NUC1"))
    indirect = ""
    if folder / "acqu2s" in files:
        indirect = nucleus_named(_parameters(files, folder / "acqu2s").text("$NUC1"))
    if indirect in ("", "OFF"):
        indirect = nucleus_named(acqus.text("$NUC2"))
    spectra.check_one_bond((indirect, direct), experiment.pulse_program)
    if not planes:
        raise spectra.raw_data("process it in TopSpin with xfb and give the folder again")
    procs, proc2s = (_parameters(files, planes[0] / name) for name in ("procs", "proc2s"))
    across, down = _ppm(procs), _ppm(proc2s)
    values = _values(files[planes[0] / "2rr"](), procs, len(down) * len(across))
    # The plane is stored in tiles of XDIM points.
    height, width = int(proc2s.number("$XDIM", 0)) or len(down), int(procs.number("$XDIM", 0))
    width = width or len(across)
    if min(height, width) < 1 or len(down) % height or len(across) % width:
        raise damaged("its XDIM does not divide its size")
    tiles = values.reshape(len(down) // height, len(across) // width, height, width)
    values = tiles.swapaxes(1, 2).reshape(len(down), len(across))
    if direct == "13C":
        return Plane(across, down, values.T, proc2s.number("$SF"), experiment)
    return Plane(down, across, values, procs.number("$SF"), experiment)


def _ppm(procs: Block) -> Floats:
    points, mhz = procs.number("$SI"), procs.number("$SF")
    check_count(points)
    if mhz <= 0:
        raise damaged("its spectrometer frequency is impossible")
    return procs.number("$OFFSET") - np.arange(int(points)) * (procs.number("$SWP") / mhz / points)


def _values(data: bytes, procs: Block, count: int) -> Floats:
    order = ">" if procs.number("$BYTORDP", 0) else "<"
    dtype = order + ("f8" if procs.number("$DTYPP", 0) == 2 else "i4")
    values = numbers(dtype, data, 0, count)
    if len(data) >= 2 * count * np.dtype(dtype).itemsize:
        raise damaged("it holds more values than its parameters declare")
    return values
