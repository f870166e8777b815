"""The libraries that validation spectra are searched in."""

import random
from pathlib import Path

from molsleuth.library.build import build_library
from molsleuth.library.stereoisomers import without_configuration
from molsleuth.library.store import Library, write_library
from molsleuth.parallel import batches, parallel_map
from molsleuth.training.scoring.bench import LibraryName
from molsleuth.training.splits import HeldOut
from molsleuth.training.stages.job import read_table

_POOL_SIZE = 4000


def make_libraries(
    tables: list[Path], answers: dict[str, str], held_out: HeldOut, folder: Path
) -> dict[LibraryName, Path]:
    """`full` has every structure and answer; `novel` those for training; `pool` a few of `full`."""
    names: tuple[LibraryName, ...] = ("full", "novel", "pool")
    paths = {name: folder / f"{name}.lib" for name in names}
    if not paths["full"].exists():
        drawings: dict[str, str] = {}
        for table in tables:
            rows = read_table(table, ["skeleton", "smiles"]).to_pylist()
            drawings |= {
                r["skeleton"]: r["smiles"] for r in reversed(rows) if "." not in r["smiles"]
            }
        lines = parallel_map(_flat, batches((drawings | answers).values(), 2000), "processes")
        folder.mkdir(parents=True, exist_ok=True)
        (source := folder / "full.smi").write_text("".join(lines))
        build_library([source], paths["full"])
    full = Library(paths["full"])
    share, rng = _POOL_SIZE / full.size, random.Random(0)
    tests = {
        "novel": lambda key: key not in answers and held_out.split(key) == "train",
        "pool": lambda key: key in answers or rng.random() < share / 2,
    }
    for name in names[1:]:
        if not paths[name].exists():
            every = (row for shard in range(len(full.shards)) for row in full.rows(shard))
            write_library((row for row in every if tests[name](row["skeleton"])), paths[name])
    return paths


def _flat(smiles: list[str]) -> str:
    """An answer must not stand out from the rest by how it is drawn."""
    return "".join(f"{without_configuration(one)}\n" for one in smiles)
