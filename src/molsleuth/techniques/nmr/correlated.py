"""Pair observed carbons with a candidate's signals again, now that HMBC and COSY have a say.

Correlations tie the choices together, so this is a quadratic assignment. Belief propagation finds
the whole groups that shifts alone would confuse, such as two acetates, and swaps then finish it.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from molsleuth.models import sites as site
from molsleuth.techniques.nmr import observed as o
from molsleuth.techniques.nmr import pairing as p
from molsleuth.techniques.nmr import signals as s
from molsleuth.techniques.nmr.correlations import (
    ARTEFACT,
    COSY,
    HMBC,
    MOST_SITES,
    Couplings,
    best_pair,
)
from molsleuth.techniques.nmr.couplings import METHYLENE
from molsleuth.techniques.nmr.lap import assign
from molsleuth.techniques.nmr.ties import CHOICES, Ties

_LONGEST_SHOT = 12.0
"""A swap that costs more than this in shifts is not tried."""
# By judgement, what a loose proton costs: on an atom whose protons are all known, and on none.
_ONE_TOO_MANY, _LOOSE_ALONE = 2.0, 2.5
_USUAL_H_ERROR = 0.15


class _Search(NamedTuple):
    ties: Ties
    odds: np.ndarray
    kinds: np.ndarray
    signal_sites: np.ndarray
    costs: np.ndarray
    """[hidden or partner, rows + 1, signals]: of a signal's place; the last row is for none."""
    repeated: np.ndarray
    """The site that each row stands for if it has no partner, or -1."""
    loose_costs: np.ndarray
    """[loose protons, sites + 1]; the last is for none."""
    row_of: np.ndarray
    is_partner: np.ndarray
    held: np.ndarray
    """As in `Correlated`. The loose protons' sites are kept nowhere else."""


@njit(cache=True, nogil=True)
def correlate(
    pairing: p.Pairing,
    sites: np.ndarray,
    ties: Ties,
    couplings: Couplings,
    weights: np.ndarray,
    thorough: bool,
) -> tuple[p.Pairing, np.ndarray, float]:
    """The new pairing, the sites that each owner then holds, and what the loose protons cost."""
    rows, signals, offsets = pairing.rows, pairing.signals, pairing.offsets
    n, m = len(rows), len(signals)
    costs = p.costs_of(rows, signals, weights, offsets)
    signal_sites, repeated = signals[:, s.SITE].astype(np.int64), np.full(n, -1)
    for i in range(n):
        if rows[i, o.REQUIRED] and costs.repeated[i] >= 0:
            repeated[i] = signal_sites[costs.repeated[i]]
    search = _Search(
        ties,
        couplings.odds,
        couplings.kinds,
        signal_sites,
        _place_costs(pairing, costs, weights),
        repeated,
        _loose_costs(pairing, sites, ties.loose),
        costs.hiding_under.copy(),
        np.zeros(m, np.int64),
        np.full((n + len(ties.loose), MOST_SITES), -1),
    )
    gains = _propagate(search, 7 if thorough else 4)
    for i, j in enumerate(assign((costs.pairs - gains[:n][:, signal_sites]).astype(np.float32))):
        if j >= 0:
            search.row_of[j], search.is_partner[j] = i, 1
    for k in range(len(ties.loose)):
        best = _LOOSE_ALONE
        for b in range(len(sites)):
            cost = search.loose_costs[k, b] - gains[n + k, b]
            if cost < best and search.loose_costs[k, b] < _LONGEST_SHOT:
                best, search.held[n + k, 0] = cost, b
    for _ in range(4 if thorough else 1):
        if not _improve(search, thorough):
            break
    _cost(search)
    partners = np.full(n, -1)
    for j in range(m):
        if search.is_partner[j]:
            partners[search.row_of[j]] = j
        else:
            costs.hiding_under[j] = search.row_of[j]
    return (
        p.pairing_of(rows, signals, costs, partners, offsets),
        search.held,
        _cost_of_loose(search),
    )


@njit(cache=True, nogil=True, fastmath=True)
def _place_costs(pairing: p.Pairing, costs: p.Costs, weights: np.ndarray) -> np.ndarray:
    rows, signals = pairing.rows, pairing.signals
    places = np.full((2, len(rows) + 1, len(signals)), 1e4)
    for j in range(len(signals)):
        places[0, -1, j] = weights[p.MISSING_FAINT if signals[j, s.IS_FAINT] else p.MISSING]
        for i in range(len(rows)):
            places[0, i, j], places[1, i, j] = costs.hidden[i, j], costs.pairs[i, j]
        places[0, :, j] -= places[0, :, j].min()
    return places


@njit(cache=True, nogil=True, fastmath=True)
def _loose_costs(pairing: p.Pairing, sites: np.ndarray, loose: np.ndarray) -> np.ndarray:
    """A loose proton is an OH or NH, or one that the HSQC missed or puts a little elsewhere."""
    costs = np.full((len(loose), len(sites) + 1), 1e4)
    costs[:, -1] = _LOOSE_ALONE
    in_hsqc = np.zeros(len(sites))
    for j, i in enumerate(pairing.row_of):
        if i >= 0:
            in_hsqc[int(pairing.signals[j, s.SITE])] = pairing.rows[i, o.PROTONS]
    for b, row in enumerate(sites):
        error = row[site.H_ERROR] * site.H_UNIT + s.H_NOISE_PPM
        is_complete = in_hsqc[b] >= (2 if row[site.HYDROGENS] == 2 else 1)
        for k in range(len(loose) if row[site.HYDROGENS] else 0):
            shift = (loose[k] - pairing.offsets[1]) / site.H_UNIT
            miss = min(abs(shift - row[site.LOW_H]), abs(shift - row[site.HIGH_H])) * site.H_UNIT
            costs[k, b] = 2 * np.log1p((miss / error) ** 2 / 3) + _ONE_TOO_MANY * is_complete
            costs[k, b] += max(np.log(error / _USUAL_H_ERROR), 0)
    return costs


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _propagate(search: _Search, rounds: int) -> np.ndarray:
    """[owners, sites]: what the correlations would gain, in nats, if the owner had that site."""
    owners, n, count = len(search.held), len(search.repeated), search.odds.shape[1]
    prior = np.zeros((owners, count))
    for i in range(n):
        for j, b in enumerate(search.signal_sites):
            prior[i, b] = np.exp(-search.costs[1, i, j]) if search.costs[1, i, j] < 30 else 0
    for k in range(owners - n):
        for b in range(count):
            prior[n + k, b] = np.exp(_LOOSE_ALONE - min(search.loose_costs[k, b], 50))
    factors, free, beliefs = np.ones((owners, count)), np.ones((n, count)), np.zeros(prior.shape)
    for turn in range(rounds):
        weights = prior.copy()
        for i in range(owners):
            # Scaled down so that rounding does not swamp the messages.
            scale = min(1.0, 1e3 / factors[i].max()) if count else 1.0
            for b in range(count):
                weights[i, b] *= factors[i, b] * scale
        _exclude(weights[:n], free, 5)
        kept = 0.3 if turn else 0.0
        for i in range(owners):
            total = 1.0
            for b in range(count):
                weights[i, b] *= free[i, b] if i < n else 1.0
                total += weights[i, b]
            for b in range(count):
                beliefs[i, b] = kept * beliefs[i, b] + (1 - kept) * weights[i, b] / total
        _weigh_peaks(search, beliefs, factors)
    return np.log(factors)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _exclude(weights: np.ndarray, free: np.ndarray, rounds: int) -> None:
    """Update how far each site is left free for each row by the others (Williams and Lau, 2014)."""
    n, count = weights.shape
    for _ in range(rounds):
        claims = np.ones(count)
        for i in range(n):
            total = 1.0
            for b in range(count):
                total += weights[i, b] * free[i, b]
            for b in range(count):
                free[i, b] = weights[i, b] / max(total - weights[i, b] * free[i, b], 1.0)
                claims[b] += free[i, b]
        for i in range(n):
            for b in range(count):
                free[i, b] = 1 / max(claims[b] - free[i, b], 1.0)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _weigh_peaks(search: _Search, beliefs: np.ndarray, factors: np.ndarray) -> None:
    """How much likelier an owner's peaks are at each site than at none, given the beliefs."""
    ties, (owners, count) = search.ties, beliefs.shape
    # The odds of a peak with an owner: for a carbon at each site, a proton in HMBC, and in COSY.
    support = np.zeros((3, owners, count))
    for i in range(owners):
        for a in range(count):
            if beliefs[i, a] > 0.003:
                for b in range(count):
                    support[0, i, b] += beliefs[i, a] * search.odds[HMBC, b, a]
                    support[1, i, b] += beliefs[i, a] * search.odds[HMBC, a, b]
                    support[2, i, b] += beliefs[i, a] * search.odds[COSY, a, b]
    factors[:], mixed, explained = 1, np.zeros(count), np.zeros(CHOICES)
    for peak in range(len(ties.owners)):
        for end in range(2):
            kind = end if peak < ties.hmbc else 2
            mixed[:], explained[:] = 0, 0
            for k in range(CHOICES):
                other, share = ties.owners[peak, 1 - end, k], ties.shares[peak, 1 - end, k]
                for b in range(count if other >= 0 else 0):
                    mixed[b] += share * support[kind, other, b]
            for k in range(CHOICES):
                owner, share = ties.owners[peak, end, k], ties.shares[peak, end, k]
                for b in range(count if owner >= 0 else 0):
                    explained[k] += share * beliefs[owner, b] * mixed[b]
            for k in range(CHOICES):
                owner, share = ties.owners[peak, end, k], ties.shares[peak, end, k]
                # Peaks of one pair of atoms are not independent, so artefacts are overrated here.
                gain = share / (5 * ARTEFACT + explained.sum() - explained[k])
                for b in range(count if owner >= 0 else 0):
                    factors[owner, b] = min(factors[owner, b] * (1 + gain * mixed[b]), 1e100)


@njit(cache=True, nogil=True, fastmath=True)
def _cost(search: _Search) -> float:
    """Of shifts and peaks together. It brings `held` up to date."""
    held, n, cost = search.held, len(search.repeated), 0.0
    for i in range(n):
        held[i, 0] = search.repeated[i]
        for k in range(1, MOST_SITES):
            held[i, k] = -1
    for j in range(len(search.row_of)):
        cost += search.costs[search.is_partner[j], search.row_of[j], j]
        if search.is_partner[j]:
            held[search.row_of[j], 0] = search.signal_sites[j]
    for j in range(len(search.row_of)):
        for k in range(MOST_SITES if search.row_of[j] >= 0 and not search.is_partner[j] else 0):
            if held[search.row_of[j], k] < 0:
                held[search.row_of[j], k] = search.signal_sites[j]
                break
    cost, product = cost + _cost_of_loose(search), 1.0
    for peak in range(len(search.ties.owners)):
        product *= ARTEFACT + best_pair(search.ties, search.odds, held, peak)[0]
        if peak % 64 == 63:
            cost, product = cost - np.log(product), 1.0
    return cost - np.log(product)


@njit(cache=True, nogil=True, fastmath=True)
def _cost_of_loose(search: _Search) -> float:
    sites, cost = search.held[len(search.repeated) :, 0], 0.0
    for k in range(len(sites)):
        earlier = 0
        for other in range(k if sites[k] >= 0 else 0):
            earlier += sites[other] == sites[k]
        cost += search.loose_costs[k, sites[k]]
        cost += _ONE_TOO_MANY * (earlier > 0 and earlier > (search.kinds[sites[k]] == METHYLENE))
    return cost


@njit(cache=True, nogil=True)
def _improve(search: _Search, with_swaps: bool) -> bool:
    """One sweep of the moves that touch an owner of a badly explained peak."""
    row_of, is_partner, held, costs = search.row_of, search.is_partner, search.held, search.costs
    n, ties = len(search.repeated), search.ties
    first = best = _cost(search)
    troubled = np.zeros(len(held) + 1, np.bool_)
    for peak in range(len(ties.owners)):
        if best_pair(ties, search.odds, held, peak)[0] < 0.15:
            for owner in ties.owners[peak].ravel():
                troubled[owner] = owner >= 0
    for j in range(len(row_of)):
        for i in range(-1, n):
            is_free = i >= 0 and (troubled[i] or not is_partner[j])
            for k in range(len(row_of) if is_free else 0):
                is_free &= not (row_of[k] == i and is_partner[k])
            old = row_of[j], is_partner[j]
            if (is_free or (troubled[i] and not old[1])) and (
                costs[int(is_free), i, j] - costs[old[1], old[0], j] < _LONGEST_SHOT
            ):
                row_of[j], is_partner[j] = i, is_free
                cost = _cost(search)
                if cost < best:
                    best = cost
                else:
                    row_of[j], is_partner[j] = old
        for k in range(j if with_swaps else 0):
            a, b, u, v = row_of[j], row_of[k], is_partner[j], is_partner[k]
            change = costs[v, b, j] + costs[u, a, k] - costs[u, a, j] - costs[v, b, k]
            if change < (_LONGEST_SHOT if troubled[a] or troubled[b] else 0):
                row_of[j], row_of[k], is_partner[j], is_partner[k] = b, a, v, u
                cost = _cost(search)
                if cost < best:
                    best = cost
                else:
                    row_of[j], row_of[k], is_partner[j], is_partner[k] = a, b, u, v
    for k in range(n, len(held)):
        for b in range(-1, search.odds.shape[1] if troubled[k] and with_swaps else -1):
            if search.loose_costs[k - n, b] < _LONGEST_SHOT:
                old_site, held[k, 0] = held[k, 0], b
                cost = _cost(search)
                if cost < best:
                    best = cost
                else:
                    held[k, 0] = old_site
    return best < first
