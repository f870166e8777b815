"""Whether IR and 13C together beat either alone, on the test molecules that have both.

python benchmarks/ir_with_c13.py SHARED_FOLDER identify|elucidate LIBRARY [EVERY_NTH]

Only `elucidate` is given the formula.
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import molsleuth
from molsleuth.parallel import parallel_map


def cases(folder):
    def test_rows(name):
        return pq.read_table(folder / "data" / name, filters=[("split", "==", "test")]).to_pylist()

    carbons = {
        row["skeleton"]: sorted({peak["shift"] for peak in row["c13"]})
        for row in test_rows("nmr.parquet")
        if 0 < len(row["c13"]) == row["smiles"].upper().replace("CL", "").count("C")
    }
    x = np.arange(400, 4001, 2)
    for skeleton, row in {row["skeleton"]: row for row in test_rows("ir.parquet")}.items():
        if skeleton in carbons and 5 <= row["heavy_atoms"] <= 35 and row["phase"] != "unknown":
            known = (x >= row["x_min"]) & (x <= row["x_max"])
            y = np.array(row["absorbance"])[known]
            ir = {"wavenumber": x[known], "absorbance": y, "phase": row["phase"]}
            yield skeleton, {"formula": row["formula"], "c13": carbons[skeleton], "ir": ir}


def main(folder, task, library, step=1):
    both = list(cases(Path(folder)))[:: int(step)]
    for use in (["ir"], ["c13"], ["ir", "c13"]):

        def rank(case, use=use):
            skeleton, query = case
            try:
                fields = (*use, "formula") if task == "elucidate" else use
                result = getattr(molsleuth, task)({k: query[k] for k in fields}, library=library)
            except molsleuth.InputError:
                return 99
            keys = [candidate.entry.skeleton for candidate in result.candidates]
            return keys.index(skeleton) + 1 if skeleton in keys else 99

        ranks = np.array(list(parallel_map(rank, both)))
        first, tenth = np.mean(ranks == 1), np.mean(ranks <= 10)
        print(f"{' + '.join(use):<9} top-1 {first:.1%}  top-10 {tenth:.1%}  of {len(ranks)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
