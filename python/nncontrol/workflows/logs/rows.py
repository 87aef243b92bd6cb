"""Lines of text as rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .cells import SPREADSHEET_ERROR

SPACES = " "  # as a separator: any run of white space
COMMENT = re.compile(rf"\s*(?!{SPREADSHEET_ERROR})(#+|//+|%+|```)(?![,;\t|])\s*")
INLINE_COMMENT = re.compile(r"\s(#|//)\s.*")
LABEL = re.compile(r"(?<![^\s,;|])([^\W\d]\w{0,40}) ?[:=] *(?=[-+.\d]|nan|inf)")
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

    def plain(self, text: str) -> str:
        """Return the text as a plain table, line for line."""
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

    def _ends_in_quotes(self, line: str) -> bool:
        if line.count('"') % 2 == 0:
            return False
        before = line[: line.rindex('"')]
        return not before or before.endswith(self.separator)


def serial_habits(lines: list[str]) -> tuple[tuple[str, ...], bool]:
    """Return the labels that most lines carry, and whether they start with a monitor's stamp."""
    lines = [line for line in lines if line.strip() and not COMMENT.match(line)] or [""]
    labels, count = Counter(tuple(LABEL.findall(line)) for line in lines).most_common(1)[0]
    stamped = sum(bool(MONITOR_STAMP.match(line)) for line in lines)
    return labels if 2 * count > len(lines) else (), 2 * stamped > len(lines)
