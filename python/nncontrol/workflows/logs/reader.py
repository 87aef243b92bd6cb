"""`read_log`: from a path to a `Log`."""

import io
import os
import warnings
from itertools import chain

import numpy as np

from .cells import Kind
from .clean import Columns
from .layout import Layout, find_layout
from .log import Array, Log, LogWarning
from .names import SECONDS, fold, says_time
from .table import Table
from .text import SAMPLE, as_text, blocks
from .timebase import (
    find_clock,
    resolve_stamps,
    seconds_per_unit,
    stated_period,
)


def read_log(
    path: str | os.PathLike[str],
    *,
    time: str | int | None = None,
    time_unit: str | None = None,
    resample: bool | float = False,
    separator: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    encoding: str | None = None,
) -> Log:
    """Read a table of measurements from a text file.

    The separator, decimal mark, header, units and clock are found from the file. The options are
    for a file that leaves one of them open.

    Parameters
    ----------
    path : path
        A CSV, tab-separated or space-aligned file.
    time : str or int, optional
        The column that is the clock.
    time_unit : {"ns", "us", "ms", "s", "min", "h", "d"}, optional
        The clock's unit. By default it is read from the header, or else is seconds.
    resample : bool or float
        True puts an uneven log on an even grid; a number is that grid's step in seconds.
    separator : str, optional
        One character; a space stands for any run of white space.
    decimal : {".", ","}, optional
        The decimal mark. The other mark may then separate thousands.
    day_first : bool, optional
        Whether 03/04/2026 is the third of April.
    encoding : str, optional
        Such as ``"cp1250"``.

    Returns
    -------
    Log

    Raises
    ------
    ValueError
        If the file is ambiguous or damaged. The message gives the line and the cause.

    Warns
    -----
    LogWarning
        For lines that were dropped, missing values, and uneven timing.
    """
    _check_options(time_unit, separator, decimal)
    scale = SECONDS[fold(time_unit)] if time_unit else None
    try:
        with (
            io.BufferedReader(io.FileIO(os.fspath(path)), SAMPLE) as file,
            np.errstate(all="ignore"),
        ):
            pieces = blocks(stream := as_text(file, encoding))
            head = next(pieces, "")
            table = Table(find_layout(head, separator, decimal), decimal, scale)
            table.read(chain([head.split("\n", table.next_line - 1)[-1]], pieces))
            stream.close()
            log = _assemble(table, time, scale, day_first)
            notices = table.notices + _missing_values(log, table.layout)
            if resample is not True and resample:
                log = log.resample(resample)
            elif resample and not log.even:
                log = log.resample()
            elif not log.even:
                notices.append(_unevenness(log))
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None
    for notice in notices:
        warnings.warn(f"{os.fspath(path)}: {notice}", LogWarning, stacklevel=2)
    return log


def _check_options(time_unit: str | None, separator: str | None, decimal: str | None) -> None:
    if time_unit is not None and fold(time_unit) not in SECONDS:
        raise ValueError(f"time_unit is {time_unit!r}, but must be ns, us, ms, s, min, h or d")
    if separator is not None and (
        len(separator) != 1 or separator in '"\r\n' or not separator.isascii()
    ):
        raise ValueError(f"separator is {separator!r}, but must be one character such as ';'")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal is {decimal!r}, but must be '.' or ','")


def _assemble(
    table: Table, time: str | int | None, scale: float | None, day_first: bool | None
) -> Log:
    layout, columns = table.layout, table.finish()
    if not columns[table.dense[0]].size:
        raise ValueError("found no complete row of numbers")
    resolve_stamps(columns, table.stamps, layout, day_first)
    names = _column_names(layout, columns)
    units = layout.units[: len(names)]

    def by_name() -> dict[str, Array | None]:
        return {name: columns.get(k) for k, name in enumerate(names)}

    log = Log(by_name(), units, dt=stated_period(columns, layout))
    if time is None:
        clock = find_clock(columns, table.stamps, layout)
    else:
        clock = names.index(log.name_of(time))
    for name in set(names) - set(log.numeric) if clock is None else ():
        if says_time(name) or name == "t":
            table.notices.append(
                f"column {name!r} is in no known form of time, so is not the clock"
            )
    if clock is None or (time is None and log.dt and not layout.names[clock]):
        return log
    values = log[clock]
    if values[-1] < values[0] and (np.diff(values) <= 0).all():
        table.notices.append("the newest row came first; the rows have been reversed")
        columns = {k: column[::-1].copy() for k, column in columns.items()}
        for k in table.stamps:
            columns[k] = np.round(columns[k] - columns[k][0], 9)
        values = columns[clock]
    if clock in table.stamps:
        scale = 1.0
    scale = scale or seconds_per_unit(names[clock], units[clock], values)
    return Log(by_name(), units, values if scale == 1 else values * scale, names[clock])


def _column_names(layout: Layout, columns: Columns) -> list[str]:
    """Give each column a name of its own, leaving out those that a trailing separator makes."""
    given = list(layout.names)
    while not given[-1] and (last := columns.get(len(given) - 1)) is not None:
        if layout.kinds[len(given) - 1] is not Kind.EMPTY or not np.isnan(last).all():
            break
        del columns[len(given) - 1], given[-1]
    names: dict[str, None] = {}
    for position, name in enumerate(given, start=1):
        name = name or f"column {position}"
        while name in names:
            name = f"{name} #{position}"
        names[name] = None
    return list(names)


def _missing_values(log: Log, layout: Layout) -> list[str]:
    notices = []
    for name, kind in zip(log.names, layout.kinds, strict=False):
        if kind in (Kind.NUMBER, Kind.STAMP) and not (known := np.isfinite(log[name])).all():
            notices.append(
                f"column {name!r} has {len(known) - known.sum()} missing or infinite value(s), "
                f"the first in row {known.argmin() + 1} of the data"
            )
    return notices


def _unevenness(log: Log) -> str:
    assert log.time is not None
    steps = np.diff(log.time)
    if log.dt is None:
        return f"the time stamps in {log.time_name!r} do not advance, so there is no sample time"
    row = int(np.argmax(abs(steps - log.dt)))
    return (
        f"the time stamps are uneven: the typical step is {log.dt:g} s, but row {row + 2} of the "
        f"data comes {steps[row]:g} s after the one before; `resample` gives an even log"
    )
