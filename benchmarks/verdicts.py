"""How often `verify` calls the true structure consistent, and how often its nearest isomer.

python benchmarks/verdicts.py SHARED_FOLDER FULL.lib [EVERY_NTH]
"""

import sys
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "scripts"))

from decoys import nearest_isomer
from valid_cases import bench_cases, evidence_of

import molsleuth
from molsleuth.library.installed import open_libraries
from molsleuth.parallel import parallel_map


def main(folder, full, step=1):
    def verdicts(case):
        evidence, (library,) = evidence_of(case, ["c13"]), open_libraries(full)
        proposed = {"true": case["smiles"], "nearest isomer": nearest_isomer(case, library)}
        return [
            (kind, verdict(smiles, evidence, full)) for kind, smiles in proposed.items() if smiles
        ]

    cases = bench_cases(Path(folder), "np-c13", "cases")[:: int(step)]
    counts = Counter(
        pair
        for pairs in parallel_map(verdicts, cases, "either", count=len(cases))
        for pair in pairs
    )
    for (kind, found), count in sorted(counts.items()):
        total = sum(n for (other, _), n in counts.items() if other == kind)
        print(f"{kind:<15} {found:<13} {count / total:6.1%} of {total}")


def verdict(smiles, evidence, library):
    try:
        return molsleuth.verify(smiles, evidence, library=library).candidates[0].verdict
    except molsleuth.InputError:
        return "refused"


if __name__ == "__main__":
    main(*sys.argv[1:])
