"""Build the bundled library from the catalog: its organic single molecules, without metals.

python scripts/build_bundled.py DATA_FOLDER
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.compute as pc
import pyarrow.parquet as pq

from molsleuth import build_library
from molsleuth.library.installed import BUNDLED_LIBRARY

if __name__ == "__main__":
    catalog = pq.read_table(Path(sys.argv[1], "catalog.parquet"))
    metallic = pc.match_substring_regex(catalog["smiles"], r"\[\d*(Al|Ga|In|Tl|Sn|Pb|Bi|Zn|Cd|Hg)")
    with TemporaryDirectory() as scratch:
        pq.write_table(
            catalog.filter(pc.invert(metallic)), source := Path(scratch, "catalog.parquet")
        )
        built = build_library([source], BUNDLED_LIBRARY)
    print(f"{built.molecules:,} molecules from {built.rows:,} rows")
