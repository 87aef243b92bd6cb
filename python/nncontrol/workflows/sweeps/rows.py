"""The rows of a sweep: every point of the grid, with every draw."""

from __future__ import annotations

import math
import numbers
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...binding import checks

Columns: TypeAlias = dict[str, NDArray[Any]]

MOST_ROWS = 20_000_000


def _axis(name: str, values: Any) -> NDArray[Any]:
    """Numbers as a numeric array; anything else, such as names or pairs, as objects."""
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Collection):
        raise TypeError(f"grid[{name!r}] must be a list of values, not {values!r}")
    checks.count(f"the length of grid[{name!r}]", len(values), 1, MOST_ROWS)
    listed = list(values)
    if all(isinstance(value, numbers.Real) for value in listed):
        return np.array(listed)
    return np.fromiter(listed, object, len(listed))


def _drawn(name: str, source: Any, count: int, seed: int) -> NDArray[Any]:
    # Each name has its own stream, so adding a parameter leaves the others' draws as they were.
    random = np.random.default_rng([seed, *name.encode()])
    if hasattr(source, "rvs"):
        values = source.rvs(size=count, random_state=random)
    elif callable(source):
        values = source(random, count)
    elif np.shape(source) == (2,):
        low, high = checks.finite(f"draws[{name!r}]", source)
        checks.require(low <= high, f"draws[{name!r}] must have low <= high", low=low, high=high)
        values = random.uniform(low, high, count)
    else:
        raise TypeError(
            f"draws[{name!r}] must be (low, high), a scipy.stats distribution, "
            f"or a function of (generator, count); not {source!r}"
        )
    if len(values) != count:
        raise ValueError(f"draws[{name!r}] gave {len(values)} values, not {count}")
    return _axis(name, values)


def laid_out(
    grid: Mapping[str, Any], draws: Mapping[str, Any], count: int, seed: int
) -> tuple[Columns, Columns]:
    """Each parameter's own values, and for each row its position among them.

    The grid is in C order. The draws vary fastest, and all points of the grid get the same ones.
    """
    values = {name: _axis(name, axis) for name, axis in grid.items()}
    shape = [*map(len, values.values()), checks.count("count", count, 1, MOST_ROWS) if draws else 1]
    checks.count("the number of rows", math.prod(shape), 1, MOST_ROWS)
    *of_grid, of_draws = np.unravel_index(np.arange(math.prod(shape)), shape)
    positions: Columns = dict(zip(grid, of_grid, strict=True))
    for name, source in draws.items():
        values[name], positions[name] = _drawn(name, source, count, seed), of_draws
    return values, positions


def labels(positions: Iterable[NDArray[Any]], rows: int) -> NDArray[np.intp]:
    """A number for each row, equal where all these positions are."""
    label = np.zeros(rows, np.intp)
    for position in positions:
        label = np.unique(label * (position.max() + 1) + position, return_inverse=True)[1]
    return label


def row_of(columns: Columns, index: int) -> dict[str, Any]:
    """One row, with Python's own numbers."""
    return {name: column.item(index) for name, column in columns.items()}
