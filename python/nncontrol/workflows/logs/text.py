"""A file as blocks of whole lines, so that memory does not grow with the text."""

import io
from collections.abc import Iterator
from typing import Any, TextIO

from ...extras import require

BLOCK = 1 << 20  # characters parsed at a time, and the longest line accepted
SAMPLE = 1 << 16  # bytes from which the encoding is told
HEAD = 2048  # characters that are judged

# A header is little text, and often reads equally well in several code pages; the earlier in this
# list then wins. Others, such as Big5 and Central European, would take Western text for their own.
UNICODE = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
CODE_PAGES = ["cp1252", "cp1251", "gb2312", "euc_kr", "cp1253", "cp932"]
ENCODINGS = UNICODE + CODE_PAGES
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
            sample, steps=1, chunk_size=HEAD, threshold=1.0, cp_isolation=ENCODINGS
        )
        if not matches:
            raise ValueError("this is not text in a common encoding; name one with `encoding`")
        encoding = min(matches, key=_doubt).encoding
    try:
        return io.TextIOWrapper(file, encoding=encoding, errors="replace")
    except LookupError:
        raise ValueError(f"encoding is {encoding!r}, which is no known text encoding") from None


def _doubt(match: Any) -> tuple[bool, bool, float, int]:
    return (
        match.encoding != "utf_8",  # which other text hardly ever is by chance
        match.encoding == "cp932" and not match.multi_byte_usage,  # ° and µ, as half-width kana
        match.chaos,
        ENCODINGS.index(match.encoding),
    )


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
