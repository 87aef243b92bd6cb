"""Names and units, from the rows above the data."""

import re
from typing import NamedTuple

from .cells import VALUES, Kind, kind_of
from .names import is_unit, says_time, split_unit
from .rows import COMMENT, SPACES, Dialect, Row

REACH = 8  # rows above the data in which a header may stand


class Header(NamedTuple):
    names: list[str]
    units: list[str]
    damaged_rows: int = 0  # rows under the header that are data, though not well formed


def read_header(
    above: list[Row], first: Row, kinds: list[Kind], dialect: Dialect, lines: list[str]
) -> Header:
    width = len(kinds)
    if dialect.labels:
        return _header(dialect.labels_by_column(lines), [], width)
    rows = [_aligned(row, kinds, dialect, lines[row.line - 1]) for row in above[-REACH:]]
    rows = [row for row in rows if not re.fullmatch(r"[-=_+:*]*", "".join(row.cells))]
    plain = [row for row in rows if not row.is_comment]
    for candidates in (plain, rows):
        for index in reversed(range(len(candidates))):
            row = candidates[index]
            before = candidates[index - 1] if index else None
            if before and _holds_units(row, kinds) and _covers(before, kinds):
                return _header(before.cells, row.cells, width)
            if before and _holds_units(before, kinds) and not all(row.cells[:2]):
                continue  # a data logger's row of "Avg" and "Smp", under its units
            if _covers(row, kinds) and not _values(row, kinds):
                damaged = [k for k in above if k.line > row.line and _is_damaged(k, kinds)]
                count = len(above) - above.index(damaged[0]) if damaged else 0
                return _header(row.cells, [], width)._replace(damaged_rows=count)
    if plain and not _values(plain[-1], kinds):
        _refuse_short_header(plain[-1], first, dialect)
    if plain and _covers(plain[-1], kinds) and 2 * _values(plain[-1], kinds) > width:
        return _header([], [], width)._replace(
            damaged_rows=len(above) - sum(k.line < plain[-1].line for k in above)
        )
    return _header([], [], width)


def _header(names: list[str], units: list[str], width: int) -> Header:
    width = max([width, *(k + 1 for k, name in enumerate(names) if name)])
    names = [" ".join(name.split()) for name in (names + [""] * width)[:width]]
    units = [unit if kind_of(unit) is Kind.TEXT else "" for unit in (units + [""] * width)]
    return Header(
        names, [units[k].strip("[]()") or split_unit(name)[1] for k, name in enumerate(names)]
    )


def _aligned(row: Row, kinds: list[Kind], dialect: Dialect, line: str) -> Row:
    """Put names over their columns where white space alone cannot."""
    filled = [k for k, kind in enumerate(kinds) if kind is not Kind.EMPTY]
    cells = row.cells
    if dialect.monitor_stamps and kind_of(cells[0]) is Kind.STAMP:
        return row._replace(cells=["time", *cells[1:]])
    if dialect.separator == SPACES and len(cells) != len(kinds):
        line = line[comment.end() :] if (comment := COMMENT.match(line)) else line
        for gap in (r"\s{2,}|\t", r"\s+(?![\s\[(])", r"[,;]"):
            if len(parts := re.split(gap, line.strip())) == len(kinds):
                return row._replace(cells=parts)
        if len(cells) == len(kinds) - 1 and kinds[:2] == [Kind.STAMP] * 2:
            return row._replace(cells=["date", *cells])
        if len(cells) > len(kinds):
            return row._replace(cells=[line])  # a sentence
    names = [cell for cell in cells if cell]
    if dialect.separator == "\t" and len(names) == len(filled) and not _covers(row, kinds):
        placed = dict(zip(filled, names, strict=True))
        return row._replace(cells=[placed.get(k, "") for k in range(len(kinds))])
    return row


def _values(row: Row, kinds: list[Kind]) -> int:
    pairs = zip(kinds, row.cells, strict=False)
    return sum(kind in VALUES and kind_of(cell) is kind for kind, cell in pairs)


def _covers(row: Row, kinds: list[Kind]) -> bool:
    """Whether the row has a cell over each column of values; an index column may have none."""
    needed = [k for k, kind in enumerate(kinds) if kind in VALUES]
    named = [k for k in needed if k < len(row.cells) and row.cells[k]]
    return len(row.cells) > needed[-1] and (
        named == needed or len(named) > 1 or named == needed[1:] != []
    )


def _holds_units(row: Row, kinds: list[Kind]) -> bool:
    return (
        not _values(row, kinds)
        and any(map(is_unit, row.cells))
        and not any(cell == "t" or (says_time(cell) and not is_unit(cell)) for cell in row.cells)
    )


def _is_damaged(row: Row, kinds: list[Kind]) -> bool:
    """Whether a row is data with a flaw, rather than a setting such as ``Interval,0.01``."""
    is_setting = len(row.cells) <= 2 and not re.search(r"\d", row.cells[0])
    return not row.is_comment and _values(row, kinds) > 0 and not is_setting


def _refuse_short_header(row: Row, first: Row, dialect: Dialect) -> None:
    """Fewer names than cells: a title over a bare table, or numbers split at their commas."""
    names = [cell for cell in row.cells if cell]
    whole = all(re.fullmatch(r"-?\d*", cell) for cell in first.cells)
    is_title = len(names) == 1 and not (whole and len(first.cells) == 2)
    if dialect.separator != SPACES and not is_title and not re.search("[:=]", names[0]):
        raise too_many_cells(first, len(names), dialect)


def too_many_cells(row: Row, expected: int, dialect: Dialect) -> ValueError:
    cause = "two rows may have run together, or a name may be missing"
    if dialect.separator == ",":
        cause = f"a comma inside a number is ambiguous unless the number is in quotes; or {cause}"
    text = dialect.separator.join(row.cells)[:80]
    return ValueError(
        f"line {row.line}: {text!r} has {len(row.cells)} cells for {expected} columns ({cause})"
    )
