"""What the screen loses and saves, against matching every molecule of a library in full.

python benchmarks/screen_loss.py SHARED_FOLDER FULL.lib [CASES_TIMED]

The screen can only lose an answer that outscores the molecule which it puts first. So the whole
library is matched for those cases, and for a few more to time it: of one thread, peaks to best hit.
"""

import sys
import time
from pathlib import Path

import numpy as np
from cases import bench_cases, evidence_of

import molsleuth
from molsleuth.chem.formula import Formula
from molsleuth.library.allowed import allowed_in
from molsleuth.library.index import predicted_kind
from molsleuth.library.installed import open_indexed
from molsleuth.library.selection import entries_in, narrowed
from molsleuth.models.folder import Models
from molsleuth.parallel import parallel_map
from molsleuth.propose.library import search
from molsleuth.score.confidence import WEIGHED
from molsleuth.score.scorer import Scorer

SETS = {"np-hsqc": "hsqc", "np-c13": "c13"}


def screened(scorer):
    found = scorer.score(search(scorer, allowed_in(scorer.libraries, scorer.evidence), WEIGHED))
    best = found.best(1)
    return best.entries[0].skeleton, best.scores[0]


def scores_in(scorer, selection):
    (match,) = scorer.matches
    kind = predicted_kind(type(match), scorer.models.predictors)
    each = (match.indexed([(index.arrays(kind, shard), rows)]) for index, shard, rows in selection)
    return np.concatenate([match.log_likelihoods(match.penalties(own, None)) for own in each])


def exact(scorer):
    every = allowed_in(scorer.libraries, scorer.evidence)
    return entries_in(narrowed(every, scores_in(scorer, every).argmax(keepdims=True)))[0].skeleton


def score_of(case, scorer):
    formula = Formula.parse(case["formula"])
    isomers = scorer.libraries.select(lambda library: library.with_formula(formula))
    is_answer = [entry.skeleton == case["skeleton"] for entry in entries_in(isomers)]
    return scores_in(scorer, isomers)[is_answer].max() if any(is_answer) else -np.inf


def main(shared, full, count=8):
    for name, technique in SETS.items():
        cases = bench_cases(Path(shared), name)
        scorers = [
            Scorer(evidence_of(case, technique), Models(), open_indexed(full)) for case in cases
        ]
        firsts, _ = timed(screened, scorers)
        right = [first == case["skeleton"] for (first, _), case in zip(firsts, cases, strict=True)]
        lost = [
            exact(scorer) == case["skeleton"]
            for case, scorer, (_, score), found in zip(cases, scorers, firsts, right, strict=True)
            if not found and score_of(case, scorer) > score
        ]
        sample = scorers[:: len(scorers) // int(count)][: int(count)]
        (_, quick_s), (_, slow_s) = (timed(way, sample) for way in (screened, exact))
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


def timed(way, scorers):
    """The answers, and the mean seconds that each took."""

    def answer(scorer):
        start = time.thread_time()
        return way(scorer), time.thread_time() - start

    answers, seconds = zip(*parallel_map(answer, scorers), strict=True)
    return answers, np.mean(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
