"""What the screen loses and saves, against matching every molecule of a library in full.

python benchmarks/screen_loss.py SHARED_FOLDER FULL.lib [CASES_TIMED]

The screen can only lose an answer that outscores the molecule which it puts first. So the whole
library is matched for those cases, and for a few more to time it: of one thread, peaks to best hit.
"""

import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "scripts"))

import numpy as np
from molsleuth.propose.allowed import allowed_rows
from molsleuth.propose.search import search
from valid_cases import bench_cases, evidence_of

import molsleuth
from molsleuth.chem.formula import Formula
from molsleuth.library.installed import open_indexes
from molsleuth.models.predictors import load_predictors
from molsleuth.parallel import parallel_map
from molsleuth.score import fitted
from molsleuth.score.scorer import Predicted, Scorer

SETS = {"np-hsqc": "hsqc", "np-c13": "c13"}


def best(scorer, tallies, records):
    """The highest score, with the prior that `identify` adds, and its position."""
    prior = fitted.weigh("prior identify", {"log_records": 1}) * np.log(records)
    scores = scorer.scores(tallies) + prior
    return scores.max(), int(scores.argmax())


def screened(scorer, index):
    found = search(scorer, [index], [allowed_rows(index.library, scorer.evidence)])
    score, number = best(scorer, found.tallies, found.values("records"))
    return found.entry(number).skeleton, score


def exact(scorer, index):
    winners = []
    for shard in range(len(index.library.shards)):
        tallies = scorer.tallies(Predicted(index.sites(shard), None))
        winners.append((*best(scorer, tallies, index.library.numbers(shard, "records")), shard))
    score, row, shard = max(winners)
    return index.library.entry(shard, row).skeleton, score


def score_of(case, scorer, index):
    for shard, rows in index.library.with_formula(Formula.parse(case["formula"])).items():
        for row in rows:
            if (entry := index.library.entry(shard, row)).skeleton == case["skeleton"]:
                sites = index.sites(shard).take(np.array([row]))
                return best(scorer, scorer.tallies(Predicted(sites, None)), [entry.records])[0]
    return -np.inf


def main(folder, full, count=8):
    (index,) = open_indexes(full, load_predictors())
    for name, technique in SETS.items():
        cases = bench_cases(Path(folder), name, "cases")
        scorers = [Scorer(evidence_of(case, [technique]), index.predictors) for case in cases]
        firsts, _ = timed(screened, scorers, index)
        right = [first == case["skeleton"] for (first, _), case in zip(firsts, cases, strict=True)]
        lost = [
            exact(scorer, index)[0] == case["skeleton"]
            for case, scorer, (_, score), found in zip(cases, scorers, firsts, right, strict=True)
            if not found and score_of(case, scorer, index) > score
        ]
        sample = scorers[:: len(scorers) // int(count)][: int(count)]
        (_, quick_s), (_, slow_s) = (timed(way, sample, index) for way in (screened, exact))
        print(
            f"{name}, {len(cases)} cases: top-1 {np.mean(right):.1%} screened, and {sum(lost)} "
            f"answers ({sum(lost) / len(cases):.2%}) lost that exact scoring puts first; "
            f"{quick_s * 1000:.0f} ms against {slow_s:.1f} s, {slow_s / quick_s:.0f} times faster",
            flush=True,
        )
        seconds = [warm_query_s(scorer.evidence, full) for scorer in scorers[::5]]
        print(f"a whole query takes {1000 * np.median(seconds):.0f} ms")


def warm_query_s(evidence, library):
    start = time.perf_counter()
    molsleuth.identify(evidence, library=library)
    return time.perf_counter() - start


def timed(way, scorers, index):
    """The answers, and the mean seconds that each took."""

    def answer(scorer):
        start = time.thread_time()
        return way(scorer, index), time.thread_time() - start

    answers, seconds = zip(*parallel_map(answer, scorers), strict=True)
    return answers, np.mean(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
