"""How alike a measured IR spectrum or band list is to predicted spectra."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from molsleuth.errors import InputError
from molsleuth.evidence import Band, IrSpectrum, Phase
from molsleuth.models.ir_grid import BINS, CENTRES_CM, MEDIA, media_of, on_grid
from molsleuth.models.network import model_file, read_arrays

_FEWEST_BINS = 40
# Centre and half width in cm-1 of what the air or the preparation may add, in any amount.
_AIR = ((2340, 14), (2362, 14), (2350, 40), (668, 5))
_DAMP = ((3440, 130), (1635, 30))
_NUJOL = ((2924, 28), (2854, 16), (1462, 14), (1377, 7), (722, 7))
_SOLVENTS = ((775, 22), (1550, 14), (1216, 10), (3020, 12), (668, 10), (1520, 30), (2165, 25))
_FOREIGN_BANDS = {"solid": _DAMP, "mull": _DAMP + _NUJOL, "solution": _SOLVENTS}


def unit(curves: np.ndarray) -> np.ndarray:
    centred = curves - curves.mean(-1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-9)


class CurveSimilarity:
    """Correlation, after whitening by the errors that are usual between measured and predicted.

    What often goes wrong (a curved baseline, the height of a broad band, CO2) then counts for
    little, and the sharp detail that tells isomers apart counts for much.
    """

    def __init__(self, spectrum: IrSpectrum, models_folder: Path | None = None) -> None:
        x, y = np.array(spectrum.wavenumber), np.array(spectrum.absorbance)
        self.measured = on_grid(x, y)
        self.usable = np.isfinite(self.measured) & ~_saturated(x, y)
        if self.usable.sum() < _FEWEST_BINS:
            raise InputError(
                f"the IR spectrum runs from {x.min():g} to {x.max():g} cm-1, which covers too "
                "little of 440 to 3800; give a wider range, in wavenumbers"
            )
        self.media = media_of(spectrum.phase)
        self.part = "ir_gas" if spectrum.phase == "gas" else "ir"
        errors, bins = model_file("ir_errors.npz", models_folder), self.usable.tobytes()
        self._whiteners = [_whitener(errors, MEDIA[medium], bins) for medium in self.media]

    def correlations(self, spectra: np.ndarray) -> np.ndarray:
        """[candidates, allowed media, 2]: whitened and plain."""
        measured, found = unit(self.measured[self.usable]), []
        for medium, whitener in zip(self.media, self._whiteners, strict=True):
            predicted = unit(spectra[:, medium, self.usable])
            ours, theirs = predicted @ whitener, measured @ whitener
            sizes = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs)
            found.append([ours @ theirs / np.maximum(sizes, 1e-9), predicted @ measured])
        return np.transpose(found, (2, 0, 1))

    def misfits(self, spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[candidates, 2], whitened and plain, in the medium that suits each; and those media."""
        found = self.correlations(spectra)
        best = found.sum(2).argmax(1)
        misfits = np.log(1.01 - found[np.arange(len(found)), best].astype(float))
        return misfits, np.array(self.media)[best]

    def template(self) -> np.ndarray:
        """[BINS]: a curve whose product with a predicted one is high where they fit."""
        return self.measured


class BandSimilarity:
    """Lists name only some bands, so each counts for a candidate and no unlisted one against it."""

    part = "ir_bands"

    def __init__(self, bands: Sequence[Band], phase: Phase | None) -> None:
        self.bands = bands
        self.media = media_of(phase) if phase else [i for i, m in enumerate(MEDIA) if m != "gas"]
        centres = np.array([band.wavenumber for band in bands])
        widths = np.array(
            [50 if band.broad else 20 if band.wavenumber > 2000 else 7 for band in bands]
        )
        self.shapes = np.exp(-0.5 * ((CENTRES_CM[:, None] - centres) / widths) ** 2)
        self.shapes /= np.maximum(self.shapes.sum(0), 1)
        # A band called weak is as likely wherever there is one; a strong one, where it is strong.
        self.powers = np.array(
            [{"weak": 1.5, "strong": 3.5}.get(b.strength or "", 3) for b in bands]
        )

    def misfits(self, spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[candidates, 1], in the medium that suits each; and those media."""
        total = np.zeros((len(spectra), len(self.media)))
        for power in set(self.powers):
            density = spectra[:, self.media] ** power
            density /= density.mean(2, keepdims=True)
            total -= np.log(0.1 + density @ self.shapes[:, self.powers == power]).sum(2)
        return total.min(1, keepdims=True), np.array(self.media)[total.argmin(1)]

    def template(self) -> np.ndarray:
        return np.sqrt(self.shapes.sum(1))


def _saturated(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """[BINS]: where the curve lies flat against its ceiling, and its height says nothing."""
    at_ceiling = x[y >= y.max() - 1e-3 * np.ptp(y)]
    near = np.abs(CENTRES_CM[:, None] - at_ceiling[:: 1 + len(at_ceiling) // 2000]).min(1) < 3
    return near if near.sum() > 3 else np.zeros(BINS, bool)


@lru_cache(maxsize=24)  # One instrument's spectra all cover the same bins.
def _whitener(errors: Path, medium: str, bins: bytes) -> np.ndarray:
    """`errors` holds a root of the covariance of measured less predicted spectra."""
    kind = "gas" if medium == "gas" else "condensed"
    root, usable = read_arrays(errors, kind)[kind].astype(float), np.frombuffer(bins, bool)
    covariance = root @ root.T
    along = (CENTRES_CM - CENTRES_CM.mean()) / np.ptp(CENTRES_CM)
    free = [along**power for power in range(3)]
    for centre, width in _AIR + _FOREIGN_BANDS.get(medium, ()):
        free.append(np.exp(-0.5 * ((CENTRES_CM - centre) / width) ** 2))
    covariance = covariance + 10 * covariance.diagonal().mean() * np.transpose(free) @ free
    lower = np.linalg.cholesky(covariance[np.ix_(usable, usable)])
    return np.linalg.inv(lower).T.astype(np.float32)
