"""Find the table in the first block of a file: its separator, columns and first row."""

import re
from collections import Counter
from dataclasses import dataclass

from .cells import VALUES, Kind, ambiguous_mark, kind_of, split_number
from .header import Header, read_header
from .rows import SPACES, Dialect, Row, serial_habits

SEPARATORS = ("\t", ";", ",", "|", SPACES)  # in order of preference
HEAD_LINES = 2000  # the table is looked for in these
BODY_LINES = 60  # the last of them show what a row of data looks like
HEADINGS = 20
MOST_COLUMNS = 10_000


@dataclass
class Layout:
    dialect: Dialect
    kinds: list[Kind]  # what each column mostly holds
    names: list[str]  # empty where the file gives none
    units: list[str]
    suffixes: list[str]  # the unit written after each of a column's numbers
    rows: list[Row]  # the first rows of data
    preamble: list[Row]


def find_layout(block: str, separator: str | None, decimal: str | None) -> Layout:
    lines = block.split("\n", HEAD_LINES)[:HEAD_LINES]
    if not block.strip():
        raise ValueError("the file is empty")
    with_digits = [line for line in lines if re.search(r"\d", line)]
    body = with_digits[len(with_digits) // 2 :][-BODY_LINES:]
    dialect = _best_dialect(lines, body, separator, decimal)
    kinds = _column_kinds(_data_rows(dialect, "\n".join(body)))
    rows = list(dialect.rows(dialect.plain("\n".join(lines))))
    start = next((k for k, row in enumerate(rows) if _is_data(row, kinds)), None)
    if start is None:
        raise ValueError(f"found no rows of numbers in the first {HEAD_LINES} lines")
    if len(rows) > 1 and len(kinds) > 1 and rows[0].cells == ["", *map(str, range(len(kinds) - 1))]:
        start, header = 1, Header(rows[0].cells, [""] * len(kinds))  # pandas numbers its columns
    else:
        header = read_header(rows[:start], rows[start], kinds, dialect, lines)
    data = [row for row in rows[start - header.damaged_rows :] if not row.is_comment]
    if not data:
        raise ValueError("found no rows of numbers under the header")
    if dialect.separator == "," and decimal is None and not any(header.names):
        _refuse_split_numbers(data)
    kinds += [Kind.EMPTY] * (len(header.names) - len(kinds))
    suffixes = [_suffix(data, column) for column in range(len(kinds))]
    units = [unit or suffix for unit, suffix in zip(header.units, suffixes, strict=True)]
    return Layout(
        dialect, kinds, header.names, units, suffixes, data, rows[: start - header.damaged_rows]
    )


def _best_dialect(
    lines: list[str], body: list[str], separator: str | None, decimal: str | None
) -> Dialect:
    text, habits = "\n".join(body), serial_habits(body)
    dialects = [Dialect(candidate, *habits) for candidate in separator or SEPARATORS]
    best, *others = sorted(dialects, key=lambda one: _merit(one, text, decimal), reverse=True)
    if best.separator == SPACES and Kind.TEXT in _column_kinds(_data_rows(best, text)):
        # Spaces also find the numbers inside notes such as "step 12"; a header knows better.
        headings = [line for line in lines if not re.search(r"\d", line)][:HEADINGS]
        for other in others:
            width = len(_column_kinds(_data_rows(other, text)))
            if width > 1 and any(len(other.split(line)) == width for line in headings):
                return other
    return best


def _data_rows(dialect: Dialect, text: str) -> list[list[str]]:
    rows = [row.cells for row in dialect.rows(dialect.plain(text)) if not row.is_comment]
    if any(len(cells) > MOST_COLUMNS for cells in rows):
        raise ValueError(f"a row has more cells than the limit of {MOST_COLUMNS}")
    return [cells for cells in rows if any(kind_of(cell) in VALUES for cell in cells)]


def _merit(dialect: Dialect, text: str, decimal: str | None) -> tuple[int, bool]:
    """The right separator leaves the most digits inside well-formed values."""
    rows = _data_rows(dialect, text)
    values = "".join(cell for cells in rows for cell in cells if kind_of(cell) in VALUES)
    splits = 2 * sum(len(cells) > 1 for cells in rows) > len(rows)
    return sum(map(str.isdigit, values)), splits and dialect.separator != decimal


def _column_kinds(rows: list[list[str]]) -> list[Kind]:
    if not rows:
        return []
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda width: (widths[width], width))
    kinds = []
    for column in range(width):
        found = Counter(kind_of(cells[column]) for cells in rows if len(cells) == width)
        empty = found.pop(Kind.EMPTY, 0)
        kind = max((*VALUES, Kind.TEXT), key=lambda kind: found[kind])
        kinds.append(Kind.EMPTY if empty > found.total() else kind)
    return kinds


def _is_data(row: Row, kinds: list[Kind]) -> bool:
    cells = row.cells + [None] * (len(kinds) - len(row.cells))
    found = [
        (kind, None if cell is None else kind_of(cell))
        for kind, cell in zip(kinds, cells, strict=False)
        if kind in VALUES
    ]
    return (
        not row.is_comment
        and any(kind == seen for kind, seen in found)
        and all(seen in (kind, Kind.EMPTY) for kind, seen in found)
    )


def _suffix(rows: list[Row], column: int) -> str:
    cells = (row.cells[column] for row in rows[:BODY_LINES] if column < len(row.cells))
    found = Counter(parts[2] for cell in cells if (parts := split_number(cell)))
    return max(found, key=found.__getitem__, default="")


def _refuse_split_numbers(rows: list[Row]) -> None:
    """With no header to count, ``1,250`` or ``3,07`` may be one number or two."""
    if not all(re.fullmatch(r"-?\d*", cell) for row in rows for cell in row.cells):
        return
    padded = [row for row in rows if any(re.match(r"0\d", cell) for cell in row.cells[1:])]
    if padded or all(re.fullmatch(r"-?\d{1,3},\d{3}", ",".join(row.cells)) for row in rows):
        row = (padded or rows)[0]
        raise ambiguous_mark(row.line, ",".join(row.cells))
