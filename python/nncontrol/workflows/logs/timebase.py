"""Find the column that is the clock, and read it in seconds."""

import re

import numpy as np
from numpy.typing import NDArray

from .clean import Columns
from .layout import Layout
from .names import SECONDS, fold, says_time, split_unit, words
from .stamps import DAY, StampColumn

PERIOD_NAME = re.compile(r"ts|dt|increment|delta x|sampl(e|ing) ?(time|interval|period)")
LOGGER_PERIODS = (0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 300, 600, 3600)
GLANCE = 10_000  # rows that show whether a column behaves as a clock


def resolve_stamps(
    columns: Columns, stamps: dict[int, StampColumn], layout: Layout, day_first: bool | None
) -> None:
    """Turn columns of stamps into seconds since the first row, joining a date to its clock."""
    dates = [k for k, column in stamps.items() if not column.has_clock]
    clocks = [k for k, column in stamps.items() if not column.has_date]
    joined = dates[:1] + clocks[:1] if dates and clocks else []
    if joined:
        seconds = stamps[dates[0]].choose(columns[dates[0]] + columns[clocks[0]], day_first)
        columns.update(dict.fromkeys(joined, seconds))
    for k, column in stamps.items():
        if k not in joined:
            columns[k] = column.choose(column.unwrapped(columns[k]), day_first)
        # PLC trends keep the thousandths of a second in the next column.
        if (
            k + 1 in columns
            and k + 1 not in stamps
            and SECONDS.get(fold(layout.names[k + 1])) == 1e-3
        ):
            millis = columns[k + 1]
            if len(millis) and millis.max() < 1000 and not (columns[k] % 1).any():
                columns[k] += (millis - millis[0]) / 1000


def find_clock(columns: Columns, stamps: dict[int, StampColumn], layout: Layout) -> int | None:
    """Return the column that best serves as the clock, if any does."""
    first = next((k for k, values in columns.items() if np.isfinite(values[:2]).all()), None)
    candidates = []
    for k, values in columns.items():
        name, unit = split_unit(layout.names[k])[0], fold(layout.units[k])
        steps = np.abs(np.diff(values[:GLANCE]))
        steps = steps[np.isfinite(steps)]
        if not len(steps) or not (k in stamps or steps.any()):
            continue
        parts = words(name)
        in_time_units = unit in SECONDS or (
            parts[-1:] != ["d"] and any(p in SECONDS for p in parts[-1:])
        )
        signs = np.sign(np.diff(values[:GLANCE]))
        one_way = abs(np.nansum(signs)) >= 0.5 * np.count_nonzero(steps)
        typical = np.median(steps)
        steady = one_way and typical > 0 and np.mean(abs(steps - typical) <= 0.1 * typical) > 0.7
        if k in stamps:
            named = stamps[k].has_clock or bool(steps.any())
        elif unit and unit not in SECONDS and not says_time(name):
            named = False
        elif says_time(name) or name == "t" or (parts[:1] == ["t"] and in_time_units):
            named = one_way or k == first
        else:  # "T" may be a temperature, and a name in another script may be anything
            unknown = k == first and (not name or not name.isascii())
            hinted = in_time_units or fold(name) in ("t", "ts") or unknown
            named = hinted and (steady or (in_time_units and one_way and k == first))
        if named:
            sure = k in stamps or says_time(name) or name == "t"
            candidates.append((not sure, not steps.all(), k in stamps, k))
    return min(candidates)[-1] if candidates else None


def seconds_per_unit(name: str, unit: str, values: NDArray[np.float64]) -> float:
    """Read a clock's unit from its header, or from the size of a Unix or spreadsheet date."""
    for word in (fold(unit), *reversed(words(name))):
        if word in SECONDS:
            return SECONDS[word]
    start = float(values[np.isfinite(values).argmax()])
    step = np.median(np.diff(values[:GLANCE])) * DAY if len(values) > 1 else 0
    if 36_526 < start < 73_050 and np.isclose(step, LOGGER_PERIODS, rtol=0.005).any():
        return DAY  # a day of this century, counted from 1900
    return next((scale for scale in (1e-3, 1e-6, 1e-9) if 1e9 < start * scale < 4e9), 1.0)


def stated_period(columns: Columns, layout: Layout) -> float | None:
    """Return a sample time that the file states: in a column such as Ts, or above the table."""
    stated = [
        (layout.names[k], layout.units[k], str(known[0]))
        for k, values in columns.items()
        if PERIOD_NAME.fullmatch(" ".join(words(split_unit(layout.names[k])[0])))
        and len(known := np.unique(values[np.isfinite(values)])) == 1
    ]
    for row in layout.preamble:
        stated += [(name, "", cell) for name, cell in zip(layout.names, row.cells, strict=False)]
        stated += [(row.cells[0], "", cell) for cell in row.cells[1:2]]
    for label, unit, cell in stated:
        name, bracketed = split_unit(label)
        is_number = re.fullmatch(r"\+?\d+([.,]\d+)?([eE][-+]?\d+)?", cell)
        if is_number and PERIOD_NAME.fullmatch(" ".join(words(name))):
            period = float(cell.replace(",", ".")) * SECONDS.get(fold(unit or bracketed or "s"), 0)
            if 0 < period < np.inf:
                return period
    return None
