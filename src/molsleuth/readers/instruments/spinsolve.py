"""Magritek Spinsolve data: a folder that holds `acqu.par`, and Prospa's .1d or .2d files."""

from functools import partial
from pathlib import Path

import numpy as np

from molsleuth.errors import InputError, damaged
from molsleuth.processing import spectra
from molsleuth.processing.fid import Dimension, Fid, non_uniform
from molsleuth.processing.phase import phased
from molsleuth.processing.spectra import Complex, Experiment, Floats, Trace, nucleus_named
from molsleuth.readers.instruments import jcamp
from molsleuth.readers.instruments.binary import numbers, read_bytes, unpack
from molsleuth.readers.instruments.nmr import Loaders
from molsleuth.readers.instruments.records import Block

# In order of preference: the stored spectrum is often not phased.
_FILES = ("data.2d", "*FID.2d", "data.1d", "fid.1d", "spectrum_processed.1d", "spectrum.1d")
_HEADER_BYTES = 32
_COMPLEX, _AXIS_AND_REAL, _AXIS_AND_COMPLEX = 501, 503, 504


def experiments(path: Path) -> Loaders:
    folder = path if path.is_dir() else path.parent
    if (folder / "nmr_fid.dx").is_file() and not any(folder.glob("*.[12]d")):
        return jcamp.experiments(folder / "nmr_fid.dx")
    return {"": partial(_load, folder)}


def _load(folder: Path) -> Fid | Trace:
    if not (folder / "acqu.par").is_file():
        raise InputError("the Spinsolve file acqu.par is missing; give the whole experiment folder")
    lines = read_bytes(folder / "acqu.par").decode("latin-1").splitlines()
    pairs = (line.partition("=") for line in lines)
    par = Block([(name.strip(), value.strip('" \t')) for name, _, value in pairs])
    experiment = Experiment(par.text("Protocol", "experiment"), par.text("Solvent", "solvent"))
    file = next((found for name in _FILES for found in sorted(folder.glob(name))), None)
    if file is None:
        raise InputError("the Spinsolve file data.1d is missing; give the whole experiment folder")
    nucleus = nucleus_named(par.text("rxChannel", "nucleus"))
    if file.suffix == ".2d":
        indirect = spectra.nucleus_at(
            par.number("b1Freq2", par.number("b1Freq")), par.number("b1Freq")
        )
        if spectra.correlation_kind((indirect, nucleus), experiment.pulse_program) is None:
            raise spectra.UnusableExperiment("this is a series of spectra; give a single one")
        if "nus" in experiment.pulse_program.lower() or any(folder.glob("nuslist*")):
            raise non_uniform()
        axes = _dimension(par, nucleus, ""), _dimension(par, indirect, "2")
        return Fid(_values(file)[1], axes[0], experiment, 0, axes[1], None, None)
    spectra.check_nucleus(nucleus)
    (x, (values, *_)), axis = _values(file), _dimension(par, nucleus, "")
    if not file.name.startswith("spectrum"):
        return Fid(values, axis, experiment)
    if len(x) < 16:
        raise damaged("its spectrum has no axis")
    intensity = phased(values, axis.width_hz / len(x)) if values.imag.any() else values.real
    return Trace(np.linspace(x[0], x[-1], len(x)), intensity, nucleus, axis.mhz, experiment)


def _dimension(par: Block, nucleus: str, suffix: str) -> Dimension:
    """A homonuclear experiment may leave out whatever its second axis shares with the first."""
    mhz, width_khz, lowest_hz = (
        par.number(name + suffix if par.text(name + suffix) else name)
        for name in ("b1Freq", "bandwidth", "lowestFrequency")
    )
    return Dimension(nucleus, mhz, 1000 * width_khz, (lowest_hz + 500 * width_khz) / (mhz or 1))


def _values(file: Path) -> tuple[Floats, Complex]:
    """The x values, if the file has them, and [rows, points]."""
    data = read_bytes(file)
    kind, points, rows = unpack("<12x3I", data, 0)
    if kind not in (_COMPLEX, _AXIS_AND_REAL, _AXIS_AND_COMPLEX):
        raise damaged(f"its data type is {kind}")
    x = np.empty(0) if kind == _COMPLEX else numbers("<f4", data, _HEADER_BYTES, points)
    parts = 1 if kind == _AXIS_AND_REAL else 2
    values = numbers("<f4", data, _HEADER_BYTES + 4 * len(x), parts * points * rows)
    return x, (values.view(complex).conj() if parts == 2 else values).astype(complex).reshape(
        rows, points
    )
