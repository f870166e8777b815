"""The molecules that nothing may be fitted on."""

import zlib

import pyarrow.parquet as pq


class Barred:
    """The benchmarks' test molecules, and the validation molecules that the scorer is tuned on."""

    def __init__(self, folder):
        self.listed = set((folder / "held_out.txt").read_text().split())
        for table in ("nmr", "ir"):
            rows = pq.read_table(folder / f"{table}.parquet", filters=[("split", "!=", "train")])
            self.listed |= set(rows["skeleton"].to_pylist())

    def __contains__(self, skeleton):
        return skeleton in self.listed or zlib.crc32(skeleton.encode()) % 10 < 2
