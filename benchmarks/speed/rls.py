"""RLS.learn beside Numba and padasip."""

from typing import Any

import numpy as np
import padasip
from numba import njit

import nncontrol as nc
from benchmarks.harness import best_times, heading, replay, report

FORGETTING = 0.99


@njit(fastmath=True, error_model="numpy")
def numba_learn(s: Any, x: Any, y: float) -> None:
    """The rows of `s` are the covariance, then the weights, then work space."""
    n = len(x)
    divisor = FORGETTING
    for i in range(n):
        total = 0.0
        for j in range(n):
            total += s[i, j] * x[j]
        s[n + 1, i] = total
        divisor += x[i] * total
        y -= s[n, i] * x[i]
    for i in range(n):
        s[n, i] += s[n + 1, i] / divisor * y
        for j in range(i + 1):
            s[i, j] = s[j, i] = (s[i, j] - s[n + 1, i] * s[n + 1, j] / divisor) / FORGETTING


def main() -> None:
    heading("RLS.learn")
    for n, over_numba, over_padasip in ((4, 4, 100), (11, None, None), (32, None, None)):
        X = np.random.default_rng(0).normal(size=(2000, n))
        samples = list(zip(X, (X @ np.arange(n)).tolist(), strict=True))
        ours, state = nc.RLS(n, forgetting=FORGETTING), np.eye(n + 2, n) * 1e3

        def theirs(n: int = n) -> Any:
            return padasip.filters.FilterRLS(n, mu=FORGETTING, w="zeros")

        fitted, numba, peer = ours.copy(), state.copy(), theirs()
        for x, y in samples:
            fitted.learn(x, y)
            numba_learn(numba, x, y)
            peer.adapt(y, x)
        for weights in (fitted.weights, numba[n], peer.w):
            np.testing.assert_allclose(weights, np.arange(n), atol=1e-6)

        times = best_times(
            {
                "ours": replay("c.learn(r, y)", samples, ours.copy),
                "Numba": replay("learn(c, r, y)", samples, state.copy, learn=numba_learn),
                "padasip": replay("c.adapt(y, r)", samples, theirs),
            }
        )
        report(f"{n} weights", times["ours"], "Numba", times["Numba"], over_numba)
        report(f"{n} weights", times["ours"], "padasip", times["padasip"], over_padasip)
