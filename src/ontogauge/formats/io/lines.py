"""Decoding of text into a series of lines."""

import polars as pl

from ontogauge.formats.io.source import Source, decode_utf8


def decode_lines(block: bytes, source: Source, first_line_number: int) -> pl.Series:
    """Return the lines of the UTF-8 `block`, without terminators. Raise `FormatError` if it is not UTF-8."""
    try:
        # The dummy first line keeps polars from mistaking the start of `block` for a compression header.
        return pl.read_lines(b"#\n" + block)["line"][1:]
    except pl.exceptions.ComputeError:
        decode_utf8(block, source.name, first_line_number)  # Raises an error that has the line number.
        raise
