"""Where an RBF network's units go, and how wide they are."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from .scaling import Scaling, spread_rows

if TYPE_CHECKING:
    from numpy.typing import NDArray

_ROWS_PER_UNIT = 50


def overlapping_widths(centres: NDArray[Any]) -> NDArray[Any]:
    """For each unit, the root-mean-square distance to its 2 * inputs + 2 nearest others."""
    from scipy.spatial import KDTree

    distinct = np.unique(centres, axis=0)
    if len(distinct) == 1:
        return np.ones(len(centres))
    neighbours = min(2 * centres.shape[1] + 2, len(distinct) - 1)
    distances = KDTree(distinct).query(centres, neighbours + 1)[0][:, 1:]
    return np.asarray(np.sqrt(np.mean(distances**2, 1)))


def _cluster_means(rows: NDArray[Any], units: int, random: np.random.Generator) -> NDArray[Any]:
    from scipy.cluster.vq import kmeans2

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # a cluster that empties keeps its centre
        return np.asarray(kmeans2(rows, spread_rows(rows, units, random), minit="matrix")[0])


def on_data(x: NDArray[Any], units: int, seed: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Centres at the means of clusters of the rows, and the scale of each input."""
    scaling, random = Scaling.of(x), np.random.default_rng(seed)
    # Repeats are dropped, or a log that is mostly at rest would leave few rows to sample.
    rows = random.permutation(np.unique(x, axis=0))[: max(2000, _ROWS_PER_UNIT * units)]
    means = _cluster_means(scaling.standard(rows), units, random)
    return scaling.centre + scaling.spread * means, scaling.spread


def in_box(low: NDArray[Any], high: NDArray[Any], units: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Centres spread evenly from edge to edge of a box, and the scale of each input."""
    middle, half = (low + high) / 2, (high - low) / 2
    if units == 1:
        return middle[None], half
    if len(low) == 1:
        return np.linspace(low, high, units), half
    random = np.random.default_rng(0)
    rows = random.uniform(-1, 1, (max(2000, _ROWS_PER_UNIT * units), len(low)))
    means = _cluster_means(rows, units, random)
    return middle + half * means / np.abs(means).max(), half
