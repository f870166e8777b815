"""Copy real-2d with a fifth of each case's HMBC peaks replaced by artefacts, for the referee.

python benchmarks/artefacts.py CASES_FOLDER NEW_FOLDER
referee --cases NEW_FOLDER run real-2d --task elucidate --library novel.lib --given formula

An artefact joins one of the compound's own carbons with one of its protons, at random. That is the
hardest kind, since nothing but the structure shows it to be false.
"""

import gzip
import json
import random
import sys
from pathlib import Path

SHARE = 0.2


def spoiled(case):
    rng, peaks = random.Random(case["skeleton"]), list(case["hmbc"])
    known = peaks + case.get("hsqc", [])
    carbons, protons = (sorted({peak[axis] for peak in known}) for axis in "ch")
    for number in rng.sample(range(len(peaks)), round(SHARE * len(peaks))):
        peaks[number] = {"c": rng.choice(carbons), "h": rng.choice(protons)}
    return case | {"hmbc": peaks}


def main(source, target):
    Path(target).mkdir(parents=True, exist_ok=True)
    with (
        gzip.open(Path(source, "real-2d.jsonl.gz"), "rt") as lines,
        gzip.open(Path(target, "real-2d.jsonl.gz"), "wt") as output,
    ):
        for line in lines:
            print(json.dumps(spoiled(json.loads(line))), file=output)


if __name__ == "__main__":
    main(*sys.argv[1:])
