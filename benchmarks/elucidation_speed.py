"""The time and the memory that one `molsleuth elucidate` command takes on np-2d, start-up included.

python benchmarks/elucidation_speed.py CASES_FOLDER NOVEL.lib [EVERY_NTH]
"""

import gzip
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from molsleuth.chem.formula import Formula


def seconds_for(case, library):
    query = {name: case[name] for name in ("c13", "hsqc", "hmbc", "cosy", "formula")}
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "query.json")).write_text(json.dumps(query))
        command = ["molsleuth", "elucidate", path, "--library", library, "--json"]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start


def main(folder, library, step=1):
    with gzip.open(Path(folder, "np-2d.jsonl.gz"), "rt") as lines:
        cases = sorted(
            map(json.loads, lines), key=lambda c: -Formula.parse(c["formula"]).heavy_atoms
        )
    seconds_for(cases[-1], library)  # Compiles and indexes, if nothing has yet.
    times = [seconds_for(case, library) for case in cases[:: int(step)]]
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(
        f"{len(times)} compounds: a median of {median(times):.1f} s, at most {max(times):.1f} s "
        f"and {megabytes:.0f} MB"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
