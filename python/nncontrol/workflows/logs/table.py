"""Parse the rows of data, block by block.

A clean block is one call to pandas. A block that pandas does not take as it stands is read row by
row, which skips what is not data and names the line of what is wrong.
"""

import io
import math
import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...extras import require
from .cells import VALUES, Kind, Notation, infer_notation, kind_of
from .header import too_many_cells
from .layout import Layout
from .rows import SPACES, Row
from .stamps import StampColumn

Columns = dict[int, NDArray[np.float64]]
FOOTER_ROWS = 20


class Table:
    """The columns read so far."""

    def __init__(self, layout: Layout, decimal: str | None, time_unit: float | None) -> None:
        self.layout = layout
        self.notation = Notation(decimal, grouped=True) if decimal else self._infer(layout.rows)
        self.numbers = [
            k for k, kind in enumerate(layout.kinds) if kind in (Kind.NUMBER, Kind.EMPTY)
        ]
        self.dense = [k for k, kind in enumerate(layout.kinds) if kind in VALUES]
        self.stamps = {
            k: StampColumn(*self._example(k), time_unit)
            for k, kind in enumerate(layout.kinds)
            if kind is Kind.STAMP
        }
        self.pieces: dict[int, list[NDArray[np.float64]]] = {
            k: [] for k in (*self.numbers, *self.stamps)
        }
        self.next_line = layout.rows[0].line
        self.notices: list[str] = []
        self.skipped: list[Row] = []
        self.skipped_count = 0
        for row in layout.preamble[-1:] if not any(layout.names) else []:
            if not row.is_comment and kind_of(row.cells[-1]) is Kind.NUMBER:
                self.notices.append(f"dropped line {row.line}, which is not a whole row")

    def add(self, text: str) -> None:
        text = self.layout.dialect.plain(text)
        lines = text.count("\n")
        if not text.endswith("\n"):
            text = self._without_cut_line(text, self.next_line + lines)
        columns = self._parse_clean(text) or self._parse_rows(text)
        for k, pieces in self.pieces.items():
            pieces.append(columns[k])
        self.next_line += lines

    def finish(self) -> Columns:
        """Join the blocks, a column at a time so that the data is never held twice."""
        if self.skipped:
            line, cells, _ = self.skipped[0]
            self.notices.append(
                f"skipped {self.skipped_count} line(s) that are not data, first line {line}: "
                f"{self.layout.dialect.separator.join(cells)[:60]!r}"
            )
        return {k: np.concatenate(self.pieces.pop(k), axis=-1) for k in sorted(self.pieces)}

    def _example(self, column: int) -> tuple[str, int]:
        rows = (row for row in self.layout.rows if column < len(row.cells))
        for row in rows:
            if kind_of(row.cells[column]) is Kind.STAMP:
                return row.cells[column], row.line
        raise ValueError(f"column {column + 1} mixes time stamps with other things")

    def _infer(self, rows: list[Row]) -> Notation | None:
        cells = (
            (row.line, k, cell)
            for row in rows[:: 1 + len(rows) * len(self.layout.kinds) // 10_000]
            for k, (cell, kind) in enumerate(zip(row.cells, self.layout.kinds, strict=False))
            if kind in (Kind.NUMBER, Kind.EMPTY)
        )
        return infer_notation(cells, self.layout.dialect.separator)

    def _without_cut_line(self, text: str, line: int) -> str:
        """Drop an unfinished last line: it lacks cells, or digits that all before it have."""
        before, _, last = text.rpartition("\n")
        split = self.layout.dialect.split
        cells, column = split(last), self.dense[-1]
        earlier = [row for row in map(split, before.rsplit("\n", 20)[-20:]) if len(row) > column]
        if self.layout.dialect.wrapped and last.startswith(("(", "[", "{", "b'", '"')):
            pass  # a whole row would have lost its wrapping
        elif not earlier or not re.match(r"\W*\d|\s*-$", last) or len(cells) > column + 1:
            return text
        elif len(cells) == column + 1 and kind_of(cells[column]) in VALUES:
            shapes = {_fraction_length(row[column]) for row in earlier}
            if (
                len(earlier) < 10
                or len(shapes) > 1
                or _fraction_length(cells[column]) >= min(shapes)
            ):
                return text
        elif len(cells) == column + 1 and not re.fullmatch(r"[-+\d.,:eE]*", cells[column]):
            return text
        self.notices.append(f"dropped the last line ({line}), which is cut short: {last[:60]!r}")
        return before + "\n"

    def _parse_clean(self, text: str) -> Columns | None:
        kinds, separator = self.layout.kinds, self.layout.dialect.separator
        has_text = Kind.TEXT in kinds  # pandas would take a comment or a stray quote for such text
        if "\0" in text or (has_text and re.search(r"^(#|%|//)", text, re.M)):
            return None
        try:
            frame = require("pandas").read_csv(
                io.BytesIO(text.encode(errors="replace")),
                sep=r"\s+" if separator == SPACES else separator,
                header=None,
                dtype={k: np.float64 if k in self.numbers else object for k in range(len(kinds))},
                decimal=self.notation.decimal if self.notation else ".",
                skipinitialspace=True,
                low_memory=False,
            )
        except (ValueError, TypeError):
            return None
        if frame.shape[1] <= self.dense[-1] or frame.iloc[:, len(kinds) :].notna().any(axis=None):
            return None
        if has_text and '"' in text and len(frame) != text.rstrip("\n").count("\n") + 1:
            return None
        columns = {
            k: frame[k].to_numpy(copy=True) if k in frame else np.full(len(frame), np.nan)
            for k in self.numbers
        }
        for k, stamps in self.stamps.items():
            columns[k] = stamps.parse(frame[k].fillna("").to_numpy())
            if np.isnan(columns[k]).all(axis=0).any():
                return None
        blank = np.logical_and.reduce([np.isnan(np.atleast_2d(columns[k])[0]) for k in self.dense])
        return None if blank.any() else columns

    def _parse_rows(self, text: str) -> Columns:
        rows = list(self._data_rows(text))
        self.notation = self.notation or self._infer(rows)
        columns = {k: self._numbers(rows, k) for k in list(self.numbers)}
        for k, stamps in self.stamps.items():
            columns[k] = stamps.parse([row.cells[k] for row in rows])
            for index in np.flatnonzero(np.isnan(columns[k]).all(axis=0)):
                if kind_of(rows[index].cells[k]) is not Kind.EMPTY:
                    raise self._bad_cell(rows[index], k, f"a time like {stamps.example!r}")
        return columns

    def _data_rows(self, text: str) -> Iterator[Row]:
        kinds, dialect = self.layout.kinds, self.layout.dialect
        rows = [row for row in dialect.rows(text, self.next_line) if not row.is_comment]
        footer = math.inf  # from this line on, rows start with a word: "Total", "Samples"
        for row in reversed(rows[-FOOTER_ROWS:] if kinds[0] in VALUES else []):
            if kind_of(row.cells[0]) is not Kind.TEXT or re.search(r"\d", row.cells[0][:8]):
                break
            footer = row.line
        for row in rows:
            cells = row.cells + [""] * (len(kinds) - len(row.cells))
            is_message = dialect.monitor_stamps and kind_of(cells[1]) is Kind.TEXT
            has_value = any(kind_of(cells[k]) is kinds[k] for k in self.dense)
            if not has_value and all(kind_of(cell) is Kind.EMPTY for cell in cells):
                has_value = True  # a sample of nothing but NaN keeps its place
            if row.line >= footer or is_message or not has_value:
                self._skip(row)
            elif any(cells[len(kinds) :]):
                raise too_many_cells(row, len(kinds), dialect)
            else:
                yield Row(row.line, cells)

    def _skip(self, row: Row) -> None:
        """Pass over a message or a footer, but never over a row of numbers that went wrong."""
        if re.fullmatch(r"[-+\d.,;:|\seE]*\d[-+\d.,;:|\seE]*", " ".join(row.cells)[:200]):
            raise self._bad_cell(row, 0, "a row like those before it")
        self.skipped = self.skipped or [row]
        self.skipped_count += 1

    def _numbers(self, rows: list[Row], column: int) -> NDArray[np.float64]:
        notation = self.notation or Notation(".", grouped=False)
        values = [notation.number(row.cells[column], self.layout.suffixes[column]) for row in rows]
        if None not in values:
            return np.array(values, dtype=np.float64)
        row = rows[values.index(None)]
        is_number = kind_of(row.cells[column]) is Kind.NUMBER
        if self.layout.kinds[column] is Kind.EMPTY and not is_number:  # a column of sparse notes
            self.layout.kinds[column] = Kind.TEXT
            self.numbers.remove(column)
            del self.pieces[column]
            return np.full(len(rows), math.nan)
        if is_number and re.fullmatch(r"[-+\d]+[.,][\d.,]+", row.cells[column]):
            raise self._bad_cell(
                row,
                column,
                f"a number with the decimal mark {notation.decimal!r} of the others (if its own "
                f"mark separates thousands, set `decimal` to {notation.decimal!r})",
            )
        raise self._bad_cell(row, column, "a number like those around it")

    def _bad_cell(self, row: Row, column: int, wanted: str) -> ValueError:
        name = self.layout.names[column] or column + 1
        return ValueError(
            f"line {row.line}, column {name!r}: {row.cells[column][:60]!r} is not {wanted}"
        )


def _fraction_length(cell: str) -> int:
    match = re.search(r"[.,].*", cell)
    return len(match[0]) if match else 0
