"""What one cell holds: a number, a time stamp, nothing, or text."""

import enum
import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from .names import is_unit
from .stamps import is_stamp

SPREADSHEET_ERROR = r"#(?:N/A|NV|NA|DIV/0!|VALUE!|WERT!|REF!|NUM!|NULL!|NAME\?)"
MISSING = re.compile(rf"|-+|[\u2013\u2014?]|-?nan|n/?a|null|none|ovf|{SPREADSHEET_ERROR}", re.I)
WORDS = {"true": 1.0, "false": 0.0, "on": 1.0, "off": 0.0, "yes": 1.0, "no": 0.0}
WORDS |= {"wahr": 1.0, "falsch": 0.0}
WORDS |= {
    sign + word: float(sign + word) for sign in ("", "+", "-") for word in ("inf", "infinity")
}
NUMBER = re.compile(
    r"([-+]?(?:\d{1,3}(?:[ '\u2019.,]\d{3}){1,6}(?:[.,]\d*)?|\d+(?:[.,]\d*)?|[.,]\d+))"
    r"(?:[eEdD]([-+]?\d+))? ?([^\d\s.,+-]\S*)?"
)
GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
OTHER_MARK = {".": ",", ",": "."}
LONGEST_VALUE = 400  # characters; "%f" of the largest double fits


class Kind(enum.Enum):
    EMPTY = enum.auto()
    NUMBER = enum.auto()
    STAMP = enum.auto()
    TEXT = enum.auto()


VALUES = (Kind.NUMBER, Kind.STAMP)


def split_number(cell: str) -> tuple[str, str, str] | None:
    """Return the digits, exponent and unit of a cell such as ``-1,5e3 rpm``."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    match = NUMBER.fullmatch(cell) if len(cell) <= LONGEST_VALUE else None
    if match is None or (match[3] and not is_unit(match[3])) or match[1].endswith(","):
        return None
    return re.sub("[ '\u2019]", "", match[1]), match[2] or "0", match[3] or ""


def kind_of(cell: str) -> Kind:
    if MISSING.fullmatch(cell):
        return Kind.EMPTY
    if split_number(cell) or cell.lower() in WORDS:
        return Kind.NUMBER
    return Kind.STAMP if is_stamp(cell) else Kind.TEXT


@dataclass(frozen=True)
class Notation:
    """How a file writes numbers."""

    decimal: str
    grouped: bool  # whether the other mark is known to separate thousands

    def number(self, cell: str, unit: str) -> float | None:
        """Return the cell's value, NaN if it is missing, or None if it is no number."""
        parts = split_number(cell)
        if parts is None:
            return math.nan if MISSING.fullmatch(cell) else WORDS.get(cell.lower())
        digits, exponent, suffix = parts
        other = OTHER_MARK[self.decimal]
        if other in digits:
            certain = self.grouped or self.decimal in digits
            if not (certain and GROUPED[self.decimal].fullmatch(digits)):
                return None
        if suffix not in ("", unit) or digits.count(self.decimal) > 1:
            return None
        return float(f"{digits.replace(other, '').replace(',', '.')}e{exponent}")


def infer_notation(cells: Iterable[tuple[int, int, str]], separator: str) -> Notation | None:
    """Tell the decimal mark from (line, column, cell); None if all are whole numbers."""
    proven = {".": 0, ",": 0}
    doubtful: dict[str, tuple[int, str]] = {}  # such as 1,250: a fraction, or thousands
    hundreds, doubtful_columns = set(), set()
    for line, column, cell in cells:
        digits = (split_number(cell) or ("",))[0]
        mark = max(".,", key=digits.rfind)
        if mark not in digits:
            hundreds.update([column] if len(digits.lstrip("+-")) == 3 else [])
        elif digits.count(mark) > 1:
            proven[OTHER_MARK[mark]] += 1
        elif GROUPED[OTHER_MARK[mark]].fullmatch(digits):
            doubtful.setdefault(mark, (line, cell))
            doubtful_columns.add(column)
        else:
            proven[mark] += 1
    if proven[","] > proven["."]:
        return Notation(",", grouped=False)
    if proven["."]:
        return Notation(".", grouped=separator == ",")
    if not doubtful:
        return None
    like_thousands = hundreds & doubtful_columns  # 990, then 1.250
    if set(doubtful) == {"."} and (separator == "," or not like_thousands):
        return Notation(".", grouped=False)
    if set(doubtful) == {","} and separator == ";" and not like_thousands:
        return Notation(",", grouped=False)
    raise ambiguous_mark(*min(doubtful.values()))


def ambiguous_mark(line: int, text: str) -> ValueError:
    return ValueError(
        f"line {line}: {text!r} is ambiguous; set `decimal` to the file's decimal mark, ',' or '.'"
    )
