"""Validation spectra as evidence, both as published and as a hurried pick would have them."""

import gzip
import json

import numpy as np
import pyarrow.parquet as pq

from molsleuth.cleanup import clean
from molsleuth.evidence import Evidence

NMR = ("c13", "h1", "hsqc")


def bench_cases(folder, name, part="valid"):
    with gzip.open(folder / "bench" / part / f"{name}.jsonl.gz", "rt") as lines:
        cases = [json.loads(line) for line in lines]
    for ir in (case["ir"] for case in cases if "ir" in case):
        ir["wavenumber"] = ir.pop("start") + ir.pop("step") * np.arange(len(ir["absorbance"]))
    return cases


def table_cases(folder, *sources, split="valid"):
    """Rows of the sources that are real peak lists, with one line a signal."""
    filters = [("split", "==", split), ("source", "in", sources)]
    rows = pq.read_table(folder / "data" / "nmr.parquet", filters=filters).to_pylist()
    for row in rows:
        row["c13"] = [peak["shift"] for peak in row["c13"]]
        row["h1"] = [{"shift": peak["shift"], "n": peak["n"] or None} for peak in row["h1"]]
    return rows


def ir_rows(folder, *splits):
    """Those of a known phase, as cases."""
    filters = [("split", "in", splits), ("phase", "!=", "unknown")]
    table = pq.read_table(folder / "data" / "ir.parquet", filters=filters)
    rows, x = table.drop_columns("absorbance").to_pylist(), np.arange(400, 4001, 2.0)
    for row, y in zip(rows, table["absorbance"].to_numpy(), strict=True):
        kept = (x >= row["x_min"]) & (x <= row["x_max"])
        row["ir"] = {"wavenumber": x[kept], "absorbance": y[kept], "phase": row["phase"]}
    return rows


def evidence_of(case, use, given=None, rng=None):
    """With `rng`, the lists are spoiled."""
    query = {field: case[field] for field in (*use, "solvent", given) if case.get(field)}
    if "mw" in query:
        query["mw"] = round(query["mw"])
    if "ir_bands" in use:
        query |= band_list(case["ir"])
    return clean(Evidence.from_query(spoiled(query, rng) if rng else query))


def spoiled(query, rng):
    """A wrong reference, lost peaks (quaternary carbons first), strays, and often no signs."""
    dc, dh, lost = rng.normal(0, 1.0), rng.normal(0, 0.06), rng.uniform(0, 0.2)
    strays, plain = rng.integers(4), rng.random() < 0.7

    def thin(peaks, faint=lambda peak: False):
        return [p for p in peaks if rng.random() > lost * (1.5 if faint(p) else 0.9)] or peaks

    query = dict(query)
    if "c13" in query:
        kept = thin(query["c13"], lambda c: c > 133)
        query["c13"] = [c + dc for c in (*kept, *rng.uniform(10, 180, strays))]
    if "h1" in query:
        peaks = thin(query["h1"]) + [{"shift": h, "n": 1} for h in rng.uniform(0.8, 8, strays)]
        query["h1"] = [{"shift": p["shift"] + dh, "n": None if plain else p["n"]} for p in peaks]
    if "hsqc" in query:
        extra = [
            {"c": c, "h": c / 19 + rng.normal(0.4, 0.4), "sign": 1}
            for c in rng.uniform(10, 140, strays)
        ]
        query["hsqc"] = [
            {
                "c": p["c"] + dc + rng.normal(0, 0.05),
                "h": p["h"] + dh,
                "sign": 0 if plain else p["sign"],
            }
            for p in thin(query["hsqc"]) + extra
        ]
    return query


def band_list(ir):
    """The most prominent bands of a spectrum, as a paper would list them."""
    from scipy.signal import find_peaks

    places, about = find_peaks(np.sqrt(ir["absorbance"]), prominence=1)
    chosen = places[np.argsort(-about["prominences"])[: 5 + len(places) % 10]]
    return {"ir_bands": ir["wavenumber"][chosen].tolist(), "ir_bands_phase": ir["phase"]}
