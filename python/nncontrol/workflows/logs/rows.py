"""Lines of text as rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from .cells import SPREADSHEET_ERROR, Kind, kind_of

SPACES = " "  # as a separator: any run of white space
COMMENT = re.compile(rf"\s*(?!{SPREADSHEET_ERROR})(#+|//+|%+|```)(?![,;\t|])\s*")
INLINE_COMMENT = re.compile(r"\s(#|//)\s.*")
LABEL = re.compile(
    r"""(?<![^\s,;|])(?:["'](?=\w{1,41}["']))?([^\W\d]\w{0,40})["']? ?[:=] *"""
    r"(?=[-+.\d]|nan|NaN|inf)"
)
# A row as a program prints a tuple, list, dict or bytes; or as a spreadsheet saves it in one cell.
WRAPPED = re.compile(
    r"""^(?:\(([^()\n]*)\)|\[([^][\n]*)\]|\{([^{}\n]*)\}"""
    r"""|b'([^'\\\n]*)(?:\\[rn])*'|"([^"\n]*)") *$""",
    re.M,
)
MONITOR_STAMP = re.compile(r"^(\d\d:\d\d:\d\d\.\d{3}) -> ", re.M)


class Row(NamedTuple):
    line: int
    cells: list[str]
    is_comment: bool = False


@dataclass(frozen=True)
class Dialect:
    """How a file writes its rows."""

    separator: str
    labels: tuple[str, ...] = ()  # of rows such as ``u:50 y:21.5``
    monitor_stamps: bool = False  # the Arduino serial monitor's ``10:00:00.123 -> ``
    wrapped: bool = False  # rows such as ``(50, 21.5)``

    def plain(self, text: str) -> str:
        """Return the text as a plain table, line for line."""
        if self.wrapped:
            text = _unwrapped(text)
        if self.labels:
            text = "\n".join(
                LABEL.sub("", line) if tuple(LABEL.findall(line)) == self.labels else line
                for line in text.split("\n")
            )
        if self.monitor_stamps:
            text = MONITOR_STAMP.sub(lambda match: match[1] + self.separator, text)
        return text

    def rows(self, text: str, first_line: int = 1) -> Iterator[Row]:
        """Yield the rows of plain text that are not blank; a comment comes without its marker."""
        lines = text.split("\n")
        index = 0
        while index < len(lines):
            start, line = index, lines[index]
            index += 1
            if comment := COMMENT.match(line):
                line = line[comment.end() :]
            elif self._ends_in_quotes(line):
                closing = (k for k in range(index, len(lines))[:100] if lines[k].count('"') % 2)
                index = next(closing, start) + 1
                line = " ".join(lines[start:index])
            cells = self.split(line if comment else INLINE_COMMENT.sub("", line, count=1))
            if any(cells):
                yield Row(first_line + start, cells, comment is not None)

    def split(self, line: str) -> list[str]:
        if '"' not in line:
            cells = line.split(None if self.separator == SPACES else self.separator)
        else:
            if self.separator == SPACES:
                line = " ".join(line.split())
            line = line[: csv.field_size_limit()]
            cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
        return [cell.strip().strip("\ufeff\u200b") for cell in cells]

    def labels_by_column(self, lines: list[str]) -> list[str]:
        """Return the label of each cell of a labelled row; empty for a cell that has none."""
        bare = map(replace(self, labels=()).plain, lines)
        line = next(line for line in bare if tuple(LABEL.findall(line)) == self.labels)
        cells = self.split(LABEL.sub("\1\\1\1", line))
        return [cell.split("\1")[1] if "\1" in cell else "" for cell in cells]

    def _ends_in_quotes(self, line: str) -> bool:
        if line.count('"') % 2 == 0:
            return False
        before = line[: line.rindex('"')]
        return not before or before.endswith(self.separator)


def _unwrapped(text: str) -> str:
    return WRAPPED.sub(lambda match: match[match.lastindex or 0], text)


def serial_habits(lines: list[str]) -> tuple[tuple[str, ...], bool, bool]:
    """Return what most lines have: their labels, a monitor's stamp, and a wrapping."""
    lines = [line for line in lines if line.strip() and not COMMENT.match(line)] or [""]
    # One number in quotes, such as "21,5", is a cell and not a row.
    rows = sum(bool(WRAPPED.match(k)) and kind_of(k.strip('" ')) is Kind.TEXT for k in lines)
    if wrapped := 2 * rows > len(lines):
        lines = [_unwrapped(line) for line in lines]
    labels, count = Counter(tuple(LABEL.findall(line)) for line in lines).most_common(1)[0]
    stamped = sum(bool(MONITOR_STAMP.match(line)) for line in lines)
    return labels if 2 * count > len(lines) else (), 2 * stamped > len(lines), wrapped
