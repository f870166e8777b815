"""Simulated spectra in Parquet, laid out as Alberts et al. publish theirs."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

Row = dict[str, Any]
WAVENUMBERS_CM = np.linspace(400, 4000, 1800)
SCHEMA = pa.schema(
    {"smiles": pa.string(), "molecular_formula": pa.string(), "ir_spectra": pa.list_(pa.float32())}
)


def up_to_one(absorbance: ArrayLike) -> np.ndarray:
    """float32, scaled so that the strongest band is 1. NaN stays."""
    values = np.asarray(absorbance, np.float32)
    return values / max(np.nanmax(values), np.float32(1e-30))
