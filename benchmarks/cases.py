"""The measured spectra that several benchmarks share."""

import numpy as np
import pyarrow.parquet as pq

from molsleuth.cleanup import clean
from molsleuth.evidence import Evidence
from molsleuth.training.scoring.cases import cases_in


def bench_cases(shared, name):
    return cases_in(shared / "bench" / "cases" / f"{name}.jsonl.gz")


def carbon_lists(shared, *sources):
    filters = [("source", "in", sources)]
    rows = pq.read_table(shared / "data" / "nmr.parquet", filters=filters).to_pylist()
    return [row | {"c13": sorted({peak["shift"] for peak in row["c13"]})} for row in rows]


def ir_curves(shared):
    """Those of a known phase."""
    table = pq.read_table(shared / "data" / "ir.parquet", filters=[("phase", "!=", "unknown")])
    rows, x = table.drop_columns("absorbance").to_pylist(), np.arange(400, 4001, 2.0)
    for row, y in zip(rows, table["absorbance"].to_numpy(), strict=True):
        kept = (x >= row["x_min"]) & (x <= row["x_max"])
        row["ir"] = {"wavenumber": x[kept], "absorbance": y[kept], "phase": row["phase"]}
    return rows


def evidence_of(case, *fields):
    query = {field: case[field] for field in (*fields, "solvent") if case.get(field)}
    return clean(Evidence.from_query(query))
