"""The result of a sweep."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...extras import require
from .rows import Columns, labels, row_of
from .study import FIGURES, made_plant

_SHOWN_ROWS = 12


def _positions(column: Any) -> Any:
    keys = list(map(repr, column)) if column.dtype == object else column
    return np.unique(keys, return_inverse=True)[1]


class Table:
    """A column for each swept parameter and for each figure of a `Run`, and a row for each run.

    ``table["iae"]`` is a column, ``table[3]`` a row as a dict, and a slice or a mask gives a table
    of those rows. ``len(table)`` counts rows, and iteration gives the names.
    """

    def __init__(self, columns: Columns, plant: Any, plant_names: dict[str, str]) -> None:
        self._columns, self._plant, self._plant_names = columns, plant, plant_names

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._columns)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            if key not in self._columns:
                raise KeyError(f"there is no column {key!r}; the table has {list(self.names)}")
            return self._columns[key]
        if isinstance(key, int | np.integer):
            return row_of(self._columns, int(key))
        return self._with({name: column[key] for name, column in self._columns.items()})

    def _with(self, columns: Columns) -> Table:
        return Table(columns, self._plant, self._plant_names)

    def __len__(self) -> int:
        return len(self["iae"])

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def sorted(self, name: str = "iae") -> Table:
        """The rows from the least value of this column to the greatest, with NaN last."""
        return self[np.argsort(self[name], kind="stable")]  # type: ignore[no-any-return]

    def best(self, name: str = "iae") -> dict[str, Any]:
        """The row with the least value of this column."""
        return dict(self.sorted(name)[0])

    def by(self, *names: str, reduce: Callable[[Any], Any] = np.mean) -> Table:
        """A row for each combination of these parameters, with each figure reduced over the rest.

        ``table.by("kp", "ki", reduce=np.max).best()`` has the gains with the best worst case.
        """
        label = labels([_positions(self[name]) for name in names], len(self))
        order = np.argsort(label, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(label[order])) + 1)
        kept = {name: self[name][[rows[0] for rows in groups]] for name in names}
        figures = {f: np.array([reduce(self[f][rows]) for rows in groups]) for f in FIGURES}
        return self._with(kept | figures)

    def plants(self) -> list[Any]:
        """The plants of these rows, each once: the family to give to `tune`."""
        columns = {own: self[name] for name, own in self._plant_names.items()}
        label = labels(map(_positions, columns.values()), len(self))
        firsts = np.sort(np.unique(label, return_index=True)[1])
        return [made_plant(self._plant, row_of(columns, row)) for row in firsts]

    def to_pandas(self) -> Any:
        return require("pandas").DataFrame(self._columns)

    def __repr__(self) -> str:
        cells = [
            [name, *(f"{v:.4g}" if isinstance(v, float) else str(v) for v in column[:_SHOWN_ROWS])]
            for name, column in self._columns.items()
        ]
        padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in cells]
        lines = ["  ".join(row) for row in zip(*padded, strict=True)]
        return "\n".join(lines + [f"... {len(self)} rows in all"] * (len(self) > _SHOWN_ROWS))
