"""Term sets from a `set_id`/`term_id` table, an HPOA or GAF file, HPO's gene association file, or phenopackets."""

import os
import re
from pathlib import Path
from typing import TypedDict

import polars as pl

from ontogauge.errors import FormatError, emit_warning
from ontogauge.formats.association_qualifiers import normalize_qualifiers
from ontogauge.formats.frames import (
    FRAME_SOURCE_NAME,
    TableSource,
    attach_result,
    get_attached_result,
    standardize_columns,
    to_polars,
)
from ontogauge.formats.phenopackets import parse_phenopackets, read_phenopacket_directory
from ontogauge.formats.tables import parse_table, read_table_text, validate_required_cells
from ontogauge.runtime.formatting import format_list
from ontogauge.runtime.output import PathLike
from ontogauge.runtime.validation import (
    StringList,
    split_list,
    validate_keywords,
)

# Before 2023, HPOA's column names were in camel case.
_HPOA_ALIASES = {
    "database_id": "set_id",
    "databaseid": "set_id",
    "disease_name": "set_label",
    "diseasename": "set_label",
    "hpo_id": "term_id",
}
_GENE_FILE_ALIASES = {"ncbi_gene_id": "set_id", "gene_symbol": "set_label", "hpo_id": "term_id"}
_GAF_FIELD_INDICES = {"set_label": 2, "qualifier": 3, "term_id": 4, "evidence": 6, "aspect": 8}
_GAF_SIGNATURE = r"(?mi)^!\s*gaf-version|\A(?:!.*\n)*(?:[^\t\n]*\t){4}\w+:\d+\t(?:[^\t\n]*\t){3}[A-Z]\t"
_GENE_FILE_SIGNATURE = r"(?mi)^(?!.*\bset.id\b)(?=.*\bncbi.gene.id\b).*\bhpo.id\b"
_JSON_SIGNATURE = r'\s*(?:\[\s*)?\{\s*["}]'
_TAR_SIGNATURE = "ustar"
_TAR_SIGNATURE_OFFSET = 257
_SNIFF_LENGTH = 65_536  # Characters.
_NO_DATA_EVIDENCE_CODE = "ND"  # GO's code for a gene with no biological data available.
_REQUIRED_COLUMNS = ["set_id", "term_id"]
_OUTPUT_COLUMNS = (*_REQUIRED_COLUMNS, "set_label", "frequency", "disease_id", "from_packet", "excluded")


class AssociationFilters(TypedDict, total=False):
    """Filters on the rows of a table of term sets. Each applies only if the table has its column.

    Attributes:
        aspect: the aspects to keep, such as `"P,F"`; by default all.
        evidence: the evidence codes to keep; by default all.
        without_evidence: the evidence codes to drop, such as `"IEA"`.
    """

    aspect: StringList | None
    evidence: StringList | None
    without_evidence: StringList | None


def read_sets(
    path: PathLike,
    *,
    aspects: StringList = (),
    evidence: StringList = (),
    without: StringList = (),
    exclusions: bool = False,
) -> pl.DataFrame:
    """Return `set_id` and `term_id` in file order, with `set_label`, `frequency` and `disease_id` if the file has them.

    Args:
        path: a table of `set_id` and `term_id`, an HPOA, GAF or genes_to_phenotype file, or phenopackets.
        aspects: the aspects to keep; by default all. Each filter applies only if the file has its column.
        evidence: the evidence codes to keep; by default all.
        without: the evidence codes to drop.
        exclusions: whether to keep negated associations, flagged in the column `excluded`.
    """
    table = load_associations(path, {"aspect": aspects, "evidence": evidence, "without_evidence": without})
    if not exclusions:
        table = table.filter(~pl.col("excluded")).drop("excluded")
    return attach_result(table.drop("from_packet", strict=False), table)


def load_associations(source: TableSource, filters: AssociationFilters) -> pl.DataFrame:
    """Return the rows of a file or an in-memory table that pass `filters`, in `_OUTPUT_COLUMNS`.

    `from_packet` marks the rows of phenopackets, whose unknown terms are skipped.
    """
    validate_keywords(filters, AssociationFilters.__annotations__)
    if isinstance(source, str | os.PathLike):
        return _filter_associations(_read_associations(source), source, filters)
    table = get_attached_result(source)
    if not isinstance(table, pl.DataFrame):
        table = to_polars(source, _REQUIRED_COLUMNS)
        has_required_columns = set(_REQUIRED_COLUMNS) <= set(table.columns)
        table = standardize_columns(table, _REQUIRED_COLUMNS, None if has_required_columns else _HPOA_ALIASES)
    if table["set_id"].has_nulls():
        raise FormatError(f"{FRAME_SOURCE_NAME}: set_id is empty at row index {table['set_id'].is_null().arg_max()}")
    table = table.with_columns(pl.col(name).cast(pl.String) for name in ("aspect", "evidence") if name in table.columns)
    return _filter_associations(table, FRAME_SOURCE_NAME, filters)


def _filter_associations(table: pl.DataFrame, path: PathLike, filters: AssociationFilters) -> pl.DataFrame:
    table = normalize_qualifiers(table, path)
    if "evidence" in table.columns:
        table = table.filter(pl.col("evidence").str.to_uppercase().ne_missing(_NO_DATA_EVIDENCE_CODE))
    if table["excluded"].all():
        raise FormatError(f"{path}: contains no associations, or only negated ones")
    for column, codes, should_keep in (
        ("aspect", split_list(filters.get("aspect")), True),
        ("evidence", split_list(filters.get("evidence")), True),
        ("evidence", split_list(filters.get("without_evidence")), False),
    ):
        if codes and column not in table.columns:
            emit_warning(f"{path}: has no {column} column; the {column} filter is ignored")
        elif codes:
            row_codes = table[column].fill_null("").str.to_uppercase()
            table = table.filter(row_codes.is_in([code.upper() for code in codes]) == should_keep)
            if table.is_empty():
                available_codes = ", ".join(row_codes.unique().sort())
                raise FormatError(f"{path}: the {column} filter removes all rows; their values are {available_codes}")
    return table.select(column for column in _OUTPUT_COLUMNS if column in table.columns)


def _read_associations(path: PathLike) -> pl.DataFrame:
    """Detect the format of `path`, and return its rows unfiltered."""
    if Path(path).is_dir():
        return _drop_empty_packets(read_phenopacket_directory(Path(path)), path)
    text = read_table_text(path, _REQUIRED_COLUMNS)
    head = text[:_SNIFF_LENGTH]
    if head.startswith(_TAR_SIGNATURE, _TAR_SIGNATURE_OFFSET):
        raise FormatError(f"{path}: is a tar archive; extract it and specify the directory")
    if re.match(_JSON_SIGNATURE, head) or Path(path).suffix.lower() == ".json":
        return _drop_empty_packets(parse_phenopackets(text, path), path)
    if re.search(_GAF_SIGNATURE, head):
        table = _parse_gaf(text, path)
    elif re.search(_GENE_FILE_SIGNATURE, head):
        table = parse_table(text, path, _REQUIRED_COLUMNS, aliases=_GENE_FILE_ALIASES)
        table = table.with_columns(pl.col("set_id").str.replace(r"^(\d+)$", "NCBIGene:$1"))
    else:
        table = parse_table(text, path, _REQUIRED_COLUMNS, aliases=_HPOA_ALIASES)
    validate_required_cells(table, _REQUIRED_COLUMNS, path)
    return table


def _drop_empty_packets(features: pl.DataFrame, source: PathLike) -> pl.DataFrame:
    if empty_ids := features.filter(pl.col("term_id").is_null())["set_id"].to_list():
        emit_warning(
            f"{source}: skipped {len(empty_ids):,} phenopacket(s) with no phenotypic feature: {format_list(empty_ids)}"
        )
    return features.drop_nulls("term_id").with_columns(from_packet=True)


def _parse_gaf(text: str, source: PathLike) -> pl.DataFrame:
    """Parse GAF by splitting on tabs: it has no header and no quoting, so `parse_table` does not apply."""
    lines = pl.Series("text", text.split("\n")).to_frame().with_row_index("line", 1)
    rows = lines.filter(pl.col("text").str.contains(r"^\s*[^!\s]")).with_columns(pl.col("text").str.split("\t"))
    if (short_rows := rows.filter(pl.col("text").list.len() <= max(_GAF_FIELD_INDICES.values()))).height:
        raise FormatError(f"{source}: line {short_rows['line'][0]}: too few tab-separated columns for a GAF file")

    def get_field(index: int) -> pl.Expr:
        return pl.col("text").list.get(index).str.strip_chars().replace("", None)

    fields = {name: get_field(index) for name, index in _GAF_FIELD_INDICES.items()}
    return rows.select("line", set_id=get_field(0) + ":" + get_field(1), **fields)
