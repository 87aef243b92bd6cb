"""Inputs that excite a plant for identification.

Each function returns `n` samples between `low` and `high`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .binding import checks

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["chirp", "multisine", "prbs", "random_steps"]

_MOST_SAMPLES = 100_000_000


def prbs(
    n: int, low: float = -1.0, high: float = 1.0, hold: int = 1, seed: int = 0
) -> NDArray[np.float64]:
    """A maximum-length binary sequence, each bit held for `hold` samples.

    It has the most power for its range, so it suits linear plants. Two levels cannot show a
    nonlinear gain. Make `hold` about a third of the plant's time constant.
    """
    from scipy.signal import max_len_seq

    n, hold = _count("n", n), _count("hold", hold)
    bits = -(-n // hold)
    register = max(bits.bit_length(), 2)
    state = _rng(seed).integers(1, 2**register) >> np.arange(register) & 1
    sequence = max_len_seq(register, state, bits)[0]
    return _between(sequence[np.arange(n) // hold], low, high)


def random_steps(
    n: int,
    low: float = -1.0,
    high: float = 1.0,
    hold: int | tuple[int, int] = (5, 20),
    seed: int = 0,
) -> NDArray[np.float64]:
    """Steps to random levels, each held for `hold` samples, or for (least, most) at random.

    It suits nonlinear plants. Let the longest hold be about the plant's settling time.
    """
    n, rng = _count("n", n), _rng(seed)
    holds = np.atleast_1d(hold)
    if holds.shape not in ((1,), (2,)):
        raise ValueError(f"hold must be one number or (least, most), not {hold}")
    least = _count("hold", holds[0])
    most = checks.count("the longest hold", holds[-1], least, _MOST_SAMPLES)
    ends = np.cumsum(rng.integers(least, most, n // least + 1, endpoint=True))
    return _between(rng.random(len(ends))[np.searchsorted(ends, np.arange(n), "right")], low, high)


def chirp(
    n: int,
    low: float = -1.0,
    high: float = 1.0,
    band: tuple[float, float] | None = None,
    dt: float = 1.0,
) -> NDArray[np.float64]:
    """A sine whose frequency rises exponentially across `band`, in cycles per unit of time.

    The default band runs from one cycle in the whole signal to a quarter of the sampling rate.
    """
    from scipy.signal import chirp as sweep

    n = _count("n", n)
    first, last = _cycles_per_sample(band, n, dt)
    wave = sweep(np.arange(n), first, max(n - 1, 1), last, "logarithmic", phi=-90)
    return _between((wave + 1) / 2, low, high)


def multisine(
    n: int,
    low: float = -1.0,
    high: float = 1.0,
    band: tuple[float, float] | None = None,
    dt: float = 1.0,
    seed: int = 0,
) -> NDArray[np.float64]:
    """One period of equal sines with random phases, at each multiple of 1 / (n dt) in `band`.

    The default band is that of `chirp`. Repeat the signal with `numpy.tile`.
    """
    n = _count("n", n)
    first, last = _cycles_per_sample(band, n, dt)
    cycles = np.arange(n // 2 + 1)
    lines = (cycles >= first * n * (1 - 1e-9)) & (cycles <= last * n * (1 + 1e-9)) & (cycles > 0)
    if not lines.any():
        raise ValueError(f"band holds no multiple of 1 / (n dt) = {1 / (n * dt):g}; raise n")
    wave = np.fft.irfft(lines * np.exp(2j * np.pi * _rng(seed).random(len(lines))), n)
    return _between((wave - wave.min()) / np.ptp(wave), low, high)


def _count(name: str, value: object) -> int:
    return checks.count(name, value, 1, _MOST_SAMPLES)


def _rng(seed: int) -> np.random.Generator:
    return np.random.default_rng(checks.count("seed", seed, 0, 2**64))


def _cycles_per_sample(band: tuple[float, float] | None, n: int, dt: float) -> tuple[float, float]:
    dt = checks.positive("dt", dt)
    if band is None:
        return min(1 / n, 0.25), 0.25
    edges = checks.finite("band", band) * dt
    if edges.shape != (2,) or not 0 < edges[0] <= edges[1] <= 0.5 * (1 + 1e-12):
        raise ValueError(
            f"band must be (first, last) with 0 < first <= last <= 1 / (2 dt) = {0.5 / dt:g}, "
            f"not {band}"
        )
    return float(edges[0]), float(edges[1])


def _between(shares: NDArray[np.float64], low: float, high: float) -> NDArray[np.float64]:
    low, high = checks.number("low", low), checks.number("high", high)
    if not -np.inf < low < high < np.inf:
        raise ValueError(f"low and high must be finite with low < high, not {low} and {high}")
    return np.clip(low * (1.0 - shares) + high * shares, low, high)
