"""Conversion of Excel sheets to TSV text, and of a table to an XLSX workbook."""

import io
from collections.abc import Iterator
from datetime import datetime

import polars as pl

from ontogauge.errors import FormatError, OntogaugeError
from ontogauge.runtime.output import PathLike

# Excel's limits.
_MAX_ROWS = 1_048_576
_MAX_COLUMNS = 16_384
_MAX_CELL_LENGTH = 32_767
# Numbers that a spreadsheet stores losslessly: no leading zero (as in the code 007), and at most 15 integer digits.
_NUMBER_PATTERN = r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?$"
_MAX_INTEGER_DIGITS = 15
# fastexcel pads a date-only cell with midnight, and a time-only cell with Excel's epoch.
_PADDED_DATETIME_PATTERN = r"^(?:(\d{4}-\d\d-\d\d) 00:00:00|1899-12-31 (\d\d:\d\d:\d\d))$"


def iterate_sheets_as_tsv(workbook: bytes, source_name: PathLike) -> Iterator[str]:
    """Yield each visible, non-empty sheet as TSV with one line per row. A formula cell yields its cached value."""
    import fastexcel

    try:
        reader = fastexcel.read_excel(workbook)
        for sheet_name in reader.sheet_names:
            sheet = reader.load_sheet(sheet_name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible" and sheet.width:
                numbers = reader.load_sheet(sheet_name, header_row=None, skip_rows=0, dtypes="float").to_polars()
                cells = pl.DataFrame(list(map(_restore_precision, sheet.to_polars(), numbers)))
                yield cells.write_csv(separator="\t", include_header=False)
    except fastexcel.FastExcelError as error:
        raise FormatError(f"{source_name}: the workbook cannot be read: {str(error).splitlines()[0]}") from error


def serialize_workbook(header: pl.DataFrame, cells: pl.DataFrame, output_path: PathLike) -> bytes:
    """Return an XLSX workbook with one sheet: the single row of `header`, then `cells`.

    Text is stored as text, never as a formula. A column that contains only numbers is stored as numbers.
    """
    import xlsxwriter  # type: ignore[import-untyped, unused-ignore]

    max_length = max((column.str.len_chars().max() or 0 for column in cells if column.dtype == pl.String), default=0)
    if cells.height >= _MAX_ROWS or cells.width > _MAX_COLUMNS or max_length > _MAX_CELL_LENGTH:  # type: ignore[operator]
        raise OntogaugeError(
            f"{output_path}: the table is too large for Excel (limits: {_MAX_ROWS:,} rows, {_MAX_COLUMNS:,} columns, "
            f"{_MAX_CELL_LENGTH:,} characters per cell); write .tsv or .csv"
        )
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        workbook.set_properties({"created": datetime(2000, 1, 1)})  # A fixed date makes the output reproducible.
        sheet = workbook.add_worksheet()
        for column_index, (name, column) in enumerate(zip(header.row(0), cells, strict=True)):
            for row_index, value in enumerate([name, *_cast_if_numeric(column)]):
                if value is not None:
                    write_cell = sheet.write_string if isinstance(value, str) else sheet.write_number
                    write_cell(row_index, column_index, value)
    return buffer.getvalue()


def _restore_precision(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """Replace rounded `texts` with `numbers`, and strip date padding.

    fastexcel formats numbers with nine decimals, which would turn a small p-value into 0.
    """
    is_rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    unpadded_texts = texts.str.replace(_PADDED_DATETIME_PATTERN, "$1$2")
    return numbers.cast(pl.String).zip_with(is_rounded, unpadded_texts).alias(texts.name)


def _cast_if_numeric(column: pl.Series) -> pl.Series:
    """Return `column` as floats if Excel can store all its values losslessly as numbers, else as strings."""
    texts = column.cast(pl.String)
    is_number = texts.str.contains(_NUMBER_PATTERN) & ~texts.str.contains(f"^-?[0-9]{{{_MAX_INTEGER_DIGITS + 1}}}")
    return texts.cast(pl.Float64) if is_number.all() else texts
