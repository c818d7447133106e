"""Writing results to a file or to standard output: aligned on a terminal, as TSV in a pipe."""

import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ontogauge.runtime.output import write_atomically

if TYPE_CHECKING:
    import polars as pl

_MAX_ALIGNED_ROWS = 1000  # Alignment measures every row before it prints the first.


def strip_control_characters(value: object) -> str:
    """Return `value` as one line without control characters, so that a label cannot inject escape sequences."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(value))


def emit_text(text: str, output_path: Path | None = None) -> None:
    if output_path is not None:
        write_atomically(output_path, text)
    else:
        sys.stdout.write(text)
        sys.stdout.flush()


def emit_json(value: object, output_path: Path | None = None) -> None:
    emit_text(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n", output_path)


def emit_table(table: "pl.DataFrame", output_path: Path | None = None) -> None:
    from ontogauge.formats.tables import format_table, write_table

    if output_path is not None:
        write_table(table, output_path)
    elif not sys.stdout.isatty():
        emit_text(format_table(table))
    elif table.height > _MAX_ALIGNED_ROWS:
        emit_text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", format_table(table)))
    else:
        _print_aligned_table(table)


def print_diagnostic(message: str) -> None:
    """Print one line to standard error, where it does not mix with the result."""
    print(strip_control_characters(message), file=sys.stderr)


def _print_aligned_table(table: "pl.DataFrame") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rich_table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, dtype in table.schema.items():
        rich_table.add_column(Text(name), justify="right" if dtype.is_numeric() else "left", overflow="fold")
    for row in table.iter_rows():
        rich_table.add_row(*(Text(_format_cell(cell)) for cell in row))
    Console().print(rich_table)


def _format_cell(cell: object) -> str:
    if cell is None:
        return ""
    return f"{cell:.3f}" if isinstance(cell, float) else strip_control_characters(cell)
