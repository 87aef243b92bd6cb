"""Standard units for a table, and rows that are spread over it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Scaling(NamedTuple):
    """Each column is `centre + spread * standard`."""

    centre: NDArray[Any]
    spread: NDArray[Any]

    @classmethod
    def of(cls, table: NDArray[Any], centred: bool = True) -> Self:
        """Zero mean and unit variance; or, if not `centred`, unit mean square."""
        table = np.asarray(table, float)
        # Taking off the first row leaves a constant column exactly zero.
        centre = table[0] + (table - table[0]).mean(0) if centred else np.zeros(table.shape[1])
        spread = np.sqrt(np.mean((table - centre) ** 2, 0))
        return cls(centre, np.where(spread > 0, spread, np.where(centre, np.abs(centre), 1.0)))

    def standard(self, table: NDArray[Any]) -> NDArray[Any]:
        return np.asarray((table - self.centre) / self.spread)


def spread_rows(table: NDArray[Any], count: int, random: np.random.Generator) -> NDArray[Any]:
    """Distinct rows that lie far apart, by greedy k-means++ seeding."""
    from scipy.spatial.distance import cdist

    chosen = [random.integers(len(table))]
    gaps = cdist(table[chosen], table, "sqeuclidean")[0]
    while len(chosen) < count:
        if not gaps.any():
            raise ValueError(f"{count} units need as many distinct rows, but X has {len(chosen)}")
        candidates = random.choice(len(table), 4, p=gaps / gaps.sum())
        outcomes = np.minimum(gaps, cdist(table[candidates], table, "sqeuclidean"))
        best = outcomes.sum(1).argmin()
        chosen.append(candidates[best])
        gaps = outcomes[best]
    return table[chosen]
