"""Parse the rows of data, block by block.

A clean block is one call to pandas. A block that pandas does not take as it stands is read row by
row, which skips what is not data and names the line of what is wrong.
"""

import math
import os
import re
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from .cells import VALUES, Kind, Notation, infer_notation, kind_of
from .clean import CleanParser, Columns, Parsed
from .header import too_many_cells
from .layout import Layout
from .rows import Row
from .stamps import StampColumn

FOOTER_ROWS = 20
MOST_THREADS = 4
WORKING_BYTES = 16 << 20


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
        # A bytearray grows in place, so the data is never held twice.
        self.values = {k: bytearray() for k in sorted([*self.numbers, *self.stamps])}
        self.next_line = layout.rows[0].line
        self.notices: list[str] = []
        self.skipped: list[Row] = []
        self.skipped_count = 0
        for row in layout.preamble[-1:] if not any(layout.names) else []:
            if not row.is_comment and kind_of(row.cells[-1]) is Kind.NUMBER:
                self.notices.append(f"dropped line {row.line}, which is not a whole row")

    def read(self, blocks: Iterable[str]) -> None:
        """Take the blocks in order, while pandas works on the next few in other threads."""
        ahead: deque[tuple[str, CleanParser, Future[Parsed]]] = deque()
        threads = min(os.cpu_count() or 1, MOST_THREADS)
        # Once it has freed this much at once, glibc reuses pandas' buffers and stops remapping.
        np.empty(WORKING_BYTES, np.uint8)
        # pandas changes the warning filters as it goes, and in threads may not put them back.
        with warnings.catch_warnings(), ThreadPoolExecutor(threads) as pool:
            for block in blocks:
                text, parser = self.layout.dialect.plain(block), self._parser()
                ahead.append((text, parser, pool.submit(parser.parse, text)))
                if len(ahead) > 2 * threads:
                    self._add(*ahead.popleft())
            while ahead:
                self._add(*ahead.popleft())

    def _parser(self) -> CleanParser:
        decimal = self.notation.decimal if self.notation else "."
        separator, kinds = self.layout.dialect.separator, tuple(self.layout.kinds)
        return CleanParser(separator, decimal, kinds, self.stamps)

    def _add(self, text: str, parser: CleanParser, parsed: Future[Parsed]) -> None:
        (line_ends, columns), whole = parsed.result(), text
        if not text.endswith("\n"):
            whole = self._without_cut_line(text, self.next_line + line_ends)
        # An earlier block may have shown the decimal mark, or that a column holds notes.
        if whole is not text or parser != self._parser():
            columns = self._parser().parse(whole).columns
        columns = columns or self._parse_rows(whole)
        for k, values in self.values.items():
            values += np.ascontiguousarray(columns[k].T).data
        self.next_line += line_ends

    def finish(self) -> Columns:
        """The columns; one of stamps has a row for each reading."""
        if self.skipped:
            line, cells, _ = self.skipped[0]
            self.notices.append(
                f"skipped {self.skipped_count} line(s) that are not data, first line {line}: "
                f"{self.layout.dialect.separator.join(cells)[:60]!r}"
            )
        columns = {k: np.frombuffer(self.values.pop(k)) for k in list(self.values)}
        return columns | {k: columns[k].reshape(-1, s.readings).T for k, s in self.stamps.items()}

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
        names, cells = ([each for each in line if each] for line in (self.layout.names, row.cells))
        if cells != names and sorted(cells) == sorted(names):
            raise ValueError(
                f"line {row.line}: the header comes again with its columns in another order; "
                "split the file there"
            )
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
            del self.values[column]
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
