"""What a larger library costs, and what a second core gains. Linux only.

pip install --no-deps molsets
python benchmarks/scale.py FOLDER [--sizes 193696 1936962] [--queries 50] [--batch 3000]

The structures are MOSES's. The folder takes the libraries and their indexes.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from importlib.metadata import files
from pathlib import Path

import numpy as np
import psutil

import molsleuth
from molsleuth.library.lookup import look_up
from molsleuth.library.sources import read_source


def moses():
    """Shuffled, so that a small library has the same spread of masses as a large one."""
    tables = sorted(Path(f.locate()) for f in files("molsets") if f.name.endswith(".csv.gz"))
    smiles = [row.structure for table in tables for row in read_source(table)]
    np.random.default_rng(0).shuffle(smiles)
    return smiles


def run(cores, *words):
    """Seconds, and the peak in MB of the memory of the command and its workers together."""
    allowed, peak, start = sorted(os.sched_getaffinity(0))[:cores], 0, time.perf_counter()
    process = psutil.Popen(
        [Path(sys.executable).with_name("molsleuth"), *map(str, words)],
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(one.memory_info().rss for one in family))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"molsleuth {words[0]} {words[1]} failed")
    return time.perf_counter() - start, peak / 1e6


def query_of(smiles):
    """Its predicted 13C shifts: the time of a search does not depend on their being exact."""
    (found,) = look_up(smiles, [])
    shifts = {peak["shift"] for peak in molsleuth.predict(smiles).to_json()["c13"]}
    return {"c13": sorted(shifts), "formula": found[0].formula}


def warm_ms(queries, library):
    """The median of a second pass, when all that the queries need is open."""
    times = []
    for query in queries * 2:
        start = time.perf_counter()
        molsleuth.identify(query, library=library)
        times.append(time.perf_counter() - start)
    return 1000 * np.median(times[len(queries) :])


def main(folder, sizes, queries, batch):
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["MOLSLEUTH_CACHE"] = str(folder / "cache")
    smiles = moses()[: max(sizes)]
    with_formula = [query_of(one) for one in smiles[:queries]]
    plain = [{"c13": query["c13"]} for query in with_formula]
    builds, figures = [], []
    for size in sizes:
        source, library = folder / f"{size}.smi", folder / f"{size}.lib"
        source.write_text("\n".join(smiles[:size]))
        builds.append(("library", "build", source, "--output", library))
        build_s, build_mb = run(2, *builds[-1])
        print(f"{size:,}: built in {build_s:.1f} s and {build_mb:.0f} MB", flush=True)
        index_s, index_mb = run(2, "library", "index", "--library", library)
        print(f"{size:,}: indexed in {index_s:.1f} s and {index_mb:.0f} MB, less if cached before")
        figures.append((size, build_s, warm_ms(plain, library), warm_ms(with_formula, library)))
        print("{0:,}: a query takes {2:.1f} ms, with a formula {3:.1f}".format(*figures[-1]))
    ratios = np.divide(figures[1], figures[0])
    print("{:.1f} times the size: build {:.1f}, query {:.1f}, with formula {:.1f}".format(*ratios))

    lines = [json.dumps(plain[i % len(plain)]) for i in range(batch)]
    (path := folder / "batch.jsonl").write_text("\n".join(lines))
    search = ("identify", "--batch", path, "--json", "--library", builds[0][-1])
    times = {
        "building": (run(1, *builds[0])[0], run(2, *builds[0])[0]),
        f"a batch of {batch}": (run(1, *search)[0], run(2, *search)[0]),
    }
    for job, (one, two) in times.items():
        print(f"{job}: {one:.1f} s on one core, {two:.1f} s on two, a gain of {one / two:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs=2, default=[193_696, 1_936_962])
    parser.add_argument("--queries", type=int, default=50)
    parser.add_argument("--batch", type=int, default=3000)
    main(**vars(parser.parse_args()))
