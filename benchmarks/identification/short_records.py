"""Short noisy records of simulated plants: our test error over that of ARX."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import lfilter

import nncontrol as nc

from . import peers, plants

SEEDS, NOISE, TEST, KNOWN = 5, 0.15, 1000, 10


def ratios(sizes: Sequence[int] = (150, 500), colour: float = 0.0) -> dict[str, list[float]]:
    """For each plant and size, one ratio for each seed of the input, the noise and the fit.

    The noise has 15% of the output's deviation, and neighbouring samples correlate by `colour`.
    """
    results: dict[str, list[float]] = {}
    for name, (plant, hold) in plants.SHORT.items():
        for size in sizes:
            for seed in range(SEEDS):
                u = nc.signals.random_steps(100 + size + TEST, hold=(2, hold), seed=seed)
                y, white = plant(u), np.random.default_rng([seed, size]).normal(size=len(u))
                y += NOISE * y.std() * lfilter([np.sqrt(1 - colour**2)], [1, -colour], white)
                train = u[100:-TEST, None], y[100:-TEST, None]
                test = u[-TEST:, None], y[-TEST:, None], KNOWN
                ours = peers.rmse(nc.identify(*train, seed=seed).simulate, *test)
                arx = peers.rmse(peers.validated(peers.ARX_SIZES, *train)(*train), *test)
                results.setdefault(f"{name}, {size} samples", []).append(ours / arx)
    return results
