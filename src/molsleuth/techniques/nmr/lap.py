"""Optimal assignment that compiled loops can call, which SciPy's cannot be."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, fastmath=True)
def assign(cost: np.ndarray) -> np.ndarray:
    """The column of each row, or -1, in the pairing of least total cost.

    Leaving a row or a column alone costs nothing, so only pairs of negative cost are made.
    This is the shortest augmenting path method, with a private idle column for each row.
    """
    n, m = cost.shape
    column_of, row_of = np.full(n, -1, np.int64), np.full(m, -1, np.int64)
    row_price, column_price = np.zeros(n, np.float32), np.zeros(m, np.float32)
    distance, came_from = np.zeros(m, np.float32), np.zeros(m, np.int64)
    settled = np.zeros(m, np.bool_)
    for start in range(n):
        for j in range(m):
            distance[j], settled[j] = 1e30, False
        row, reach, idle_row, idle_reach, end = start, np.float32(0), start, np.float32(1e30), -1
        while True:
            base = reach - row_price[row]
            if base < idle_reach:
                idle_row, idle_reach = row, base
            reach, end = idle_reach, -1
            for j in range(m):
                if not settled[j]:
                    through = base + cost[row, j] - column_price[j]
                    if through < distance[j]:
                        distance[j], came_from[j] = through, row
                    if distance[j] < reach or (distance[j] == reach and end >= 0 > row_of[j]):
                        reach, end = distance[j], j
            if end < 0 or row_of[end] < 0:
                break
            settled[end], row = True, row_of[end]
        row_price[start] += reach
        for j in range(m):
            if settled[j]:
                row_price[row_of[j]] += reach - distance[j]
                column_price[j] -= reach - distance[j]
        if end < 0:
            end, column_of[idle_row] = column_of[idle_row], -1
        while end >= 0:
            row = came_from[end]
            row_of[end] = row
            end, column_of[row] = column_of[row], end
    return column_of
