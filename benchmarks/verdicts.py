"""How often `verify` calls the true structure consistent, and how often its nearest isomer.

python benchmarks/verdicts.py SHARED_FOLDER FULL.lib [EVERY_NTH]
"""

import sys
from collections import Counter
from pathlib import Path

from cases import bench_cases, evidence_of

import molsleuth
from molsleuth.chem.structure import parse_smiles
from molsleuth.library.entries import entry_of
from molsleuth.library.installed import open_indexed
from molsleuth.parallel import parallel_map
from molsleuth.training.scoring.decoys import nearest_isomers


def main(folder, full, step=1):
    def verdicts(case):
        isomers = nearest_isomers(entry_of(parse_smiles(case["smiles"])), open_indexed(full))
        proposed = zip(("true", "nearest isomer"), [case["smiles"], *isomers], strict=False)
        return [(kind, verdict(one, evidence_of(case, "c13"), full)) for kind, one in proposed]

    cases = bench_cases(Path(folder), "np-c13")[:: int(step)]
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
