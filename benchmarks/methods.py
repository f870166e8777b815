"""What the referee does not measure of the two published methods.

python benchmarks/methods.py SHARED_FOLDER FOLDER_OF_LIBRARIES [scan|decoding|classes|absent]...
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from cases import bench_cases, evidence_of
from rdkit import Chem, DataStructs
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

import molsleuth
from molsleuth.chem.formula import Formula
from molsleuth.chem.graph import graphs_of, starts_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.library.allowed import allowed_in
from molsleuth.library.index import fingerprint_kind
from molsleuth.library.installed import open_indexed
from molsleuth.library.libraries import Libraries
from molsleuth.models.fingerprints import Bits
from molsleuth.models.folder import Models
from molsleuth.models.ir_transformer import IrTransformer
from molsleuth.parallel import parallel_map
from molsleuth.propose.beams import write_structures
from molsleuth.propose.library import search
from molsleuth.score.confidence import WEIGHED
from molsleuth.score.scorer import Scorer


def timed(work, items):
    work(items[0])
    start = time.process_time()
    return [work(item) for item in items], 1000 * (time.process_time() - start) / len(items)


def scorer_of(case, use, libraries=None):
    return Scorer(evidence_of(case, use), Models(), libraries or Libraries([]))


def scan(shared, libraries):
    """The sparse scan of `full` against a dense float32 product, which takes 9 GB."""
    (index,) = open_indexed(libraries / "full.lib").indexes
    cases = bench_cases(shared, "np-hsqc")[:20]
    queries = [scorer_of(case, "hsqc").inferred().bits for case in cases]
    kind, size = fingerprint_kind(Models().spectre.fingerprint), len(queries[0])
    index.require(kind, shards := range(len(index.library.shards)))
    parts = [Bits(*index.arrays(kind, shard)) for shard in shards]
    dense = np.empty((index.library.size, size), np.float32)
    for part, start in zip(parts, starts_of(len(p.starts) - 1 for p in parts), strict=False):
        lengths = np.sqrt(np.diff(part.starts).clip(1), dtype=np.float32)
        dense[start : start + len(lengths)] = part.dense(size) / lengths[:, None]
    ours, quick = timed(lambda query: np.concatenate([p.cosines(query) for p in parts]), queries)
    theirs, slow = timed(lambda query: dense @ (query / np.linalg.norm(query)), queries)
    # Molecules with the same bits tie, so the two top tens are compared by their cosines.
    same = sum(
        np.allclose(b[np.argsort(-a)[:10]], np.sort(b)[:-11:-1], atol=1e-6)
        for a, b in zip(ours, theirs, strict=True)
    )
    print(f"scan: {quick:.1f} ms against {slow:.0f} ms dense, {slow / quick:.0f} times as fast;")
    print(f"the same top ten in {same} of {len(queries)}")


def decoding(shared, _):
    model, cases = IrTransformer(), bench_cases(shared, "ir-gas-6-13")[:40]
    jobs = [(evidence_of(case, "ir").ir, Formula.parse(case["formula"])) for case in cases]
    (ours, quick), (theirs, slow) = (
        timed(lambda job, cached=cached: write_structures(model, *job, cached=cached), jobs)
        for cached in (True, False)
    )
    same = sum(
        np.allclose(a.scores[:10], b.scores[:10], atol=1e-3)
        for a, b in zip(ours, theirs, strict=True)
    )
    print(
        f"decoding: {quick:.0f} ms against {slow:.0f} ms with no cache, {slow / quick:.1f} times;"
    )
    print(f"the same top ten in {same} of {len(jobs)}")


def classes(shared, libraries):
    """With the answer in no library, and with it listed. A class not shown counts as wrong."""
    table = pq.read_table(shared / "data" / "natural_products.parquet").to_pylist()
    labels = {row["skeleton"]: row for row in table if row["np_pathway"]}
    for name, use in (("np-hsqc", "hsqc"), ("np-c13", "c13"), ("journal-1d", "c13")):
        tallies = defaultdict(list)
        for case in bench_cases(shared, name):
            if (label := labels.get(case["skeleton"])) is None and name != "journal-1d":
                continue
            scorer, spectre = scorer_of(case, use), Models().spectre
            evidence = scorer.evidence
            hints = molsleuth.identify(evidence, library=libraries / "novel.lib").hints
            bits = spectre.fingerprint(graphs_of([parse_smiles(case["smiles"])])).on
            present = {spectre.fragments[bit] for bit in bits}
            tallies["substructures right"] += [g.name in present for g in hints.substructures]
            tallies["class shown"].append(hints.pathway is not None)
            for key in ("pathway", "superclass"):
                if name != "journal-1d" and label[f"np_{key}"]:
                    guess = getattr(hints, key)
                    tallies[key].append(bool(guess) and guess.name == label[f"np_{key}"])
            if name != "journal-1d":
                listed = molsleuth.identify(evidence, library=libraries / "full.lib").hints.pathway
                tallies["pathway, listed"].append(
                    bool(listed) and listed.name == label["np_pathway"]
                )
                own = scorer.inferred().classes.pathways
                tallies["SPECTRE's own pathway"].append(
                    max(own, key=own.get) == label["np_pathway"]
                )
        print(name, {key: f"{np.mean(own):.1%} of {len(own)}" for key, own in tallies.items()})


def absent(shared, libraries):
    """The first hit's similarity to an answer that is in no library, as the referee measures it."""
    library, morgan = libraries / "novel.lib", GetMorganGenerator(radius=2, fpSize=4096)

    def similarities(case):
        scorer = scorer_of(case, "hsqc", open_indexed(library))
        found = search(scorer, allowed_in(scorer.libraries, evidence := scorer.evidence), WEIGHED)
        firsts = [scorer.score(found).best(1).entries[0].smiles]
        for method in ("spectre", "best"):
            result = molsleuth.identify(evidence, library=library, method=method, top=1)
            firsts.append(result.candidates[0].smiles)
        prints = [
            morgan.GetCountFingerprint(Chem.MolFromSmiles(s)) for s in (case["smiles"], *firsts)
        ]
        return DataStructs.BulkTanimotoSimilarity(prints[0], prints[1:])

    means = np.mean(list(parallel_map(similarities, bench_cases(shared, "np-hsqc"))), 0)
    print("similarity: peak matching {:.3f}, SPECTRE {:.3f}, both {:.3f}".format(*means))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scan, decoding, classes, absent)}
    for name in sys.argv[3:] or parts:
        parts[name](Path(sys.argv[1]), Path(sys.argv[2]))
