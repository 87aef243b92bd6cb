"""Dates and clock times as seconds."""

import datetime
import functools
import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...extras import require

DAY = 86400.0
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]{{0,6}}\.?"
STAMP = re.compile(
    r"\[?(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
    r"(?P<date>\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    rf"|\d\d?[- ]{MONTH}[- ](?:\d{{4}}|\d\d)|{MONTH} \d\d?,? \d{{4}}|\d{{1,5}} days)?"
    r"(?:(?(date)(?:[T_-]|,? +))(?P<first>\d{1,4}):(?P<second>[0-5]?\d)(?::(?P<third>[0-6]?\d))?"
    r"(?:[.,](?P<fraction>\d{1,12})|:(?P<millis>\d{3}))? ?(?P<half>[ap]\.?m\.?)?"
    r" ?(?:Z|UTC|GMT)?(?P<zone>[-+]\d\d(?::?\d\d)?)?)?\]?",
    re.I,
)
ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")

CTIME = re.compile(rf"[a-z]{{3}} ({MONTH}) +(\d\d?) ([\d:.]+) (\d{{4}})", re.I)
COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)[T_ -](\d\d):?(\d\d):?(\d\d(?:\.\d+)?Z?)")


def _parts(cell: str) -> re.Match[str] | None:
    if other := CTIME.fullmatch(cell):
        cell = other.expand(r"\1 \2 \4 \3")
    elif other := COMPACT.fullmatch(cell):
        cell = other.expand(r"\1-\2-\3 \4:\5:\6")
    return STAMP.fullmatch(cell)


def is_stamp(cell: str) -> bool:
    match = _parts(cell)
    return bool(match and (match["date"] or match["first"]))


@functools.lru_cache(maxsize=1024)
def day_numbers(date: str) -> tuple[float, float]:
    """Return a date's ordinal read day first, and month first; NaN where there is no such day."""
    if date.lower().endswith("days"):  # a duration, as pandas writes it
        return float(date[:-4]), float(date[:-4])
    first, second, third = re.findall(r"\d+|[a-z]+", date.lower())
    if len(first) == 4 and first.isdigit():
        readings = [(first, second, third)] * 2
    elif first.isalpha():
        readings = [(third, str(MONTHS.index(first[:3]) + 1), second)] * 2
    elif second.isalpha():
        readings = [(third, str(MONTHS.index(second[:3]) + 1), first)] * 2
    else:
        readings = [(third, second, first), (third, first, second)]
    days = []
    for year, month, day in readings:
        try:
            century = 2000 if len(year) == 2 else 0
            days.append(float(datetime.date(int(year) + century, int(month), int(day)).toordinal()))
        except ValueError:
            days.append(math.nan)
    return days[0], days[1]


class StampColumn:
    """Turns a column's stamps into seconds, block by block.

    Both readings of a date such as 03/04/2026 are carried until the end, when later rows may have
    ruled one out.
    """

    def __init__(self, example: str, line: int, time_unit: float | None) -> None:
        match = _parts(example)
        assert match is not None
        self.example, self.line = example, line
        self.has_date, self.has_clock = bool(match["date"]), bool(match["first"])
        self.is_iso = bool(ISO.match(example)) and "," not in example
        self.has_zone = bool(match["zone"])
        two_parts = self.has_clock and not (match["third"] or match["half"] or self.has_date)
        self.in_minutes = two_parts and bool(match["fraction"] or time_unit == 1.0)
        self.unclear = two_parts and not self.in_minutes and time_unit is None
        self.readings = 2 if re.fullmatch(r"\d\d?\W\d\d?\W\d+", match["date"] or "") else 1
        self.first_day = np.nanmin([*day_numbers(match["date"]), 1e7]) if self.has_date else 0.0

    def parse(self, cells: Sequence[str]) -> NDArray[np.float64]:
        """Return seconds, a row for each reading, with NaN for a cell that is no stamp."""
        if self.is_iso:
            pandas = require("pandas")
            times = pandas.to_datetime(cells, format="ISO8601", utc=True, errors="coerce")
            if not times.hasnans:
                return self.since_first_day(times.tz_localize(None).to_numpy())
        return np.array([self.seconds(cell) for cell in cells]).reshape(-1, 2).T[: self.readings]

    def since_first_day(self, times: NDArray[np.datetime64]) -> NDArray[np.float64]:
        midnight = np.datetime64(datetime.date.fromordinal(int(self.first_day)))
        return np.atleast_2d((times - midnight) / np.timedelta64(1, "s"))

    def seconds(self, cell: str) -> tuple[float, float]:
        match = _parts(cell.strip())
        if not match or bool(match["date"]) != self.has_date or not match[0].strip("[]"):
            return math.nan, math.nan
        date, first, second, third, fraction, millis, half, zone = match.groups()
        hours = int(first or 0)
        if half:
            hours = hours % 12 + 12 * (half[0] in "pP")
        clock = (hours * 60.0 + int(second or 0)) * (1 if self.in_minutes and not third else 60)
        clock += int(third or 0) + float(f"0.{fraction or millis or 0}")
        if zone:
            clock -= int(zone[:3] + "00") * 36 + int(zone[0] + (zone[3:].strip(":") or "0")) * 60
        day_first, month_first = day_numbers(date) if date else (0.0, 0.0)
        return (
            (day_first - self.first_day) * DAY + clock,
            (month_first - self.first_day) * DAY + clock,
        )

    def unwrapped(self, seconds: NDArray[np.float64]) -> NDArray[np.float64]:
        """Carry a clock without a date over midnight, or over the hour if it shows minutes."""
        if self.unclear:
            raise ValueError(
                f"line {self.line}: {self.example!r} is ambiguous; set `time_unit` to 'min' for "
                "hours:minutes, or to 's' for minutes:seconds"
            )
        period = 3600.0 if self.in_minutes else DAY
        known = np.isfinite(seconds[0])
        if self.has_date or not known.any() or seconds[0, known].max() >= period:
            return seconds
        turns = np.zeros(seconds.shape[1])
        turns[known] = np.unwrap(seconds[0, known], period=period) - seconds[0, known]
        return np.asarray(seconds + np.round(turns / period) * period)

    def choose(self, readings: NDArray[np.float64], day_first: bool | None) -> NDArray[np.float64]:
        """Return the right reading, as seconds since the first row."""
        valid = np.isfinite(readings).any(axis=0)
        allowed = readings if day_first is None else readings[[0 if day_first else -1]]
        options = [
            np.round(row - row[valid.argmax()], 9)
            for row in allowed
            if np.isfinite(row[valid]).all()
        ]
        if len(options) == 2 and not np.allclose(
            options[0], options[1], rtol=0, atol=1, equal_nan=True
        ):
            # A log runs on through midnight; the wrong reading jumps by a month there.
            options = [row for row in options if np.abs(np.diff(row[valid])).max() < DAY]
        if not options:
            raise ValueError(
                f"line {self.line}: cannot tell the day from the month in dates such as "
                f"{self.example!r}; set `day_first`, and write all dates in one order"
            )
        return np.asarray(options[0])
