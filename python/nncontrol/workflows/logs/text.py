"""A file as blocks of whole lines, so that memory does not grow with the text."""

import io
from collections.abc import Iterator
from typing import TextIO

from ...extras import require

BLOCK = 1 << 20  # characters parsed at a time, and the longest line accepted
SAMPLE = 1 << 16  # bytes from which the encoding is told

# A header is too little text to choose among all code pages: "°C" is also valid Big5 and
# Shift JIS. These few can be told apart.
UNICODE = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
ENCODINGS = [*UNICODE, "cp1252", "cp1251", "gb2312"]
ARCHIVES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")


def as_text(file: "io.BufferedReader[io.FileIO]", encoding: str | None) -> TextIO:
    """Wrap an open file as text, with every kind of line end turned into a newline."""
    sample = file.peek(SAMPLE)[:SAMPLE]
    if sample.startswith(ARCHIVES):
        raise ValueError("this is a workbook or an archive, not text; save or unpack it as CSV")
    if encoding is None:
        while len(sample) > SAMPLE // 2 and sample[-1] > 127:  # do not end inside a character
            sample = sample[:-4]
        matches = require("charset_normalizer").from_bytes(
            sample, steps=1, threshold=1.0, cp_isolation=ENCODINGS
        )
        if not matches:
            raise ValueError("this is not text in a common encoding; name one with `encoding`")
        encoding = matches.best().encoding
    try:
        return io.TextIOWrapper(file, encoding=encoding, errors="replace")
    except LookupError:
        raise ValueError(f"encoding is {encoding!r}, which is no known text encoding") from None


def blocks(stream: TextIO) -> Iterator[str]:
    """Yield the text in pieces that end at the end of a row."""
    while block := stream.read(BLOCK):
        rest = stream.readline(BLOCK)
        if len(rest) == BLOCK and rest.strip("\0"):
            raise ValueError(f"a line is longer than the limit of {BLOCK} characters")
        block += rest
        if '"' in block and block.count('"') % 2:  # a quoted note may span lines
            for _ in range(100):
                block += (line := stream.readline(BLOCK))
                if line.count('"') % 2:
                    break
        # A logger that loses power leaves NULs; DOS tools end a file with Ctrl-Z.
        yield block.lstrip("\ufeff").rstrip("\0\x1a")
