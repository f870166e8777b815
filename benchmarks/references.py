"""What reference spectra gain where the answer has one, and cost where only its rivals have.

python benchmarks/references.py SHARED_FOLDER FULL.lib WORK_FOLDER

The in-house library holds one measurement of every molecule in the tables, apart from the queries.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from cases import carbon_lists, evidence_of, ir_curves

import molsleuth
from molsleuth.chem.structure import parse_smiles
from molsleuth.library.entries import entry_of
from molsleuth.library.spectra import as_stored
from molsleuth.library.store import write_library
from molsleuth.parallel import parallel_map

MOST_MASS, ALONE = 250, 300
"""Light molecules have the most measured isomers. So many queries have no reference."""


def differ(a, b):
    """Tables repeat some measurements, and a copy is no test."""
    if "ir" in a:
        return a["phase"] == b["phase"] and not np.array_equal(
            *(r["ir"]["absorbance"] for r in (a, b))
        )
    return not np.allclose(*(np.percentile(r["c13"], range(0, 101, 10)) for r in (a, b)), atol=0.03)


def compare(technique, rows, full, path):
    repeats = defaultdict(list)
    for row in rows:
        if row[technique] and row["mw"] < MOST_MASS + 250 * (technique == "ir"):
            repeats[row["skeleton"]].append(row)
    tests = [own for own in repeats.values() if own[0]["split"] == "test"]
    alone = [own[0] for own in tests if len(own) == 1]
    queries = {
        "with a reference": [own[1] for own in tests if len(own) > 1 and differ(*own[:2])],
        "with none": alone[:: 1 + len(alone) // ALONE],
    }
    for row in queries["with none"]:
        del repeats[row["skeleton"]]
    entries = [
        entry_of(parse_smiles(row["smiles"])).to_row()
        | {"spectra": [as_stored(evidence_of(row, technique))]}
        for row, *_ in repeats.values()
    ]
    write_library(sorted(entries, key=lambda entry: entry["exact_mass"]), path)
    for kind, cases in queries.items():
        for name, library in {"predictions": [full], "references": [full, path]}.items():

            def first(case, library=library):
                evidence = evidence_of(case, technique, "formula")
                found = molsleuth.identify(evidence, library=library, top=1).candidates
                right = bool(found) and found[0].entry.skeleton == case["skeleton"]
                return right, found[0].probability if found else 0

            right, chance = np.transpose(list(parallel_map(first, cases)))
            print(
                f"{technique}, {len(cases)} answers {kind}, {len(entries):,} {name}: "
                f"top-1 {right.mean():.1%}, mean probability {chance.mean():.2f}, "
                f"sure and wrong {np.mean((chance >= 0.9) & (right == 0)):.1%}",
                flush=True,
            )


def main(shared, full, work):
    lists = carbon_lists(shared, "nmrshiftdb2_assigned", "nmrshiftdb2_unassigned")
    compare("c13", lists, full, work / "c13_references.lib")
    compare("ir", ir_curves(shared), full, work / "ir_references.lib")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
