"""A block of rows with nothing unusual in it, parsed by one call to pandas."""

import io
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...extras import require
from .cells import VALUES, Kind
from .rows import SPACES
from .stamps import StampColumn

Columns = dict[int, NDArray[np.float64]]


class Parsed(NamedTuple):
    line_ends: int
    columns: Columns | None  # None if the block has to be read row by row


@dataclass(frozen=True)
class CleanParser:
    """What is known of the table so far. Parsing changes nothing, so threads can share one."""

    separator: str
    decimal: str
    kinds: tuple[Kind, ...]
    stamps: dict[int, StampColumn]

    def parse(self, text: str) -> Parsed:
        data = text.encode(errors="replace")
        line_ends = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        return Parsed(int(line_ends), self._columns(data))

    def _columns(self, data: bytes) -> Columns | None:
        kinds = self.kinds
        numbers = [k for k, kind in enumerate(kinds) if kind in (Kind.NUMBER, Kind.EMPTY)]
        dense = [k for k, kind in enumerate(kinds) if kind in VALUES]
        dates = [k for k, stamps in self.stamps.items() if stamps.is_iso and not stamps.has_zone]
        has_text = Kind.TEXT in kinds  # pandas would take a comment or a stray quote for such text
        if b"\0" in data or (has_text and re.search(rb"\n(#|%|//)", b"\n" + data)):
            return None
        try:
            frame = require("pandas").read_csv(
                io.BytesIO(data),
                sep=r"\s+" if self.separator == SPACES else self.separator,
                header=None,
                dtype={k: object for k in range(len(kinds)) if k not in dates}
                | dict.fromkeys(numbers, np.float64),
                parse_dates=dates,
                date_format="ISO8601",
                decimal=self.decimal,
                skipinitialspace=b" " in data,  # it slows pandas down
                low_memory=False,
            )
        except (ValueError, TypeError, IndexError):
            return None
        width = frame.shape[1]
        if width <= dense[-1] or any(frame[k].notna().any() for k in range(len(kinds), width)):
            return None
        if has_text and b'"' in data and len(frame) != data.rstrip(b"\n").count(b"\n") + 1:
            return None
        columns = {
            k: frame[k].to_numpy() if k < width else np.full(len(frame), np.nan) for k in numbers
        }
        for k, stamps in self.stamps.items():
            if frame[k].dtype.kind == "M":
                columns[k] = stamps.since_first_day(frame[k].to_numpy(f"M8[{frame[k].dt.unit}]"))
            else:
                columns[k] = stamps.parse(frame[k].astype(object).fillna("").astype(str).to_numpy())
            if np.isnan(columns[k]).all(axis=0).any():
                return None
        blank = np.logical_and.reduce([np.isnan(np.atleast_2d(columns[k])[0]) for k in dense])
        return None if blank.any() else columns
