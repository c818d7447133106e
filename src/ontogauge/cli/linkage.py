"""The commands `match`, `annotate`, `duplicates` and `evaluate`."""

import importlib
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Annotated

import typer

from ontogauge.cli import options
from ontogauge.cli.output import emit_json, emit_table, emit_text, print_diagnostic
from ontogauge.errors import OntogaugeError
from ontogauge.runtime.output import validate_output_paths, write_atomically


def run_match(
    loading: options.LoadingOptions,
    metadata: options.SssomOptions,
    source: Annotated[str, typer.Argument(help="An ontology, in any syntax.")],
    target: Annotated[str, typer.Argument(help="The ontology to map it to.")],
    output: options.Output = None,
    predicates: options.Predicates = None,
    top: options.OptionalTop = None,
    train: options.Train = None,
    update: options.Update = None,
    changes: options.Changes = None,
    background: options.Background = None,
    measure: options.MeasureName = None,
    branches: options.Branches = None,
    encoder: options.Encoder = None,
    cardinality: options.Cardinality = "auto",
    threshold: options.Threshold = None,
    repair: options.Repair = False,
    individuals: options.Individuals = True,
    abbreviations: options.Abbreviations = True,
    ignore_xrefs: options.IgnoreXrefs = None,
    format: options.Format = None,
    rejections: options.Rejections = True,
    html: options.Html = None,
    seed: options.Seed = 0,
) -> None:
    """Find the terms that are the same in two ontologies.

    --threshold defaults to 0.35. --top lists ranked candidates for each source term instead of selecting mappings.
    --root restricts whichever ontology has the term. --measure matches by one research measure alone: deep,
    mahalanobis, kernel or dividing. --encoder is for ontologies without a common language.
    """
    validate_output_paths([output, html, changes], [source, target, update, *(train or ()), *(background or ())])
    if changes is not None and update is None:
        raise OntogaugeError("--changes requires --update, which names the previous version")
    from ontogauge.mappings.curation.provenance import build_user_metadata
    from ontogauge.matching.matcher import match
    from ontogauge.matching.selection import DEFAULT_THRESHOLD

    build_user_metadata(**asdict(metadata))  # Validates the metadata before the matching starts.
    mappings = match(
        source,
        target,
        root=loading.root,
        predicates=predicates or "exact",
        top=top,
        train=train,
        update=update,
        background=background or (),
        measure=measure,
        branches=branches or (),
        encoder=encoder,
        cardinality=cardinality,
        threshold=DEFAULT_THRESHOLD if threshold is None else threshold,
        repair=repair,
        individuals=individuals,
        abbreviations=abbreviations,
        ignore_xrefs=ignore_xrefs or (),
        seed=seed,
        **loading.keywords,
    ).with_header(**asdict(metadata))
    if changes is not None and mappings.changes is not None:
        emit_table(mappings.changes, changes)
    if html is not None:
        from ontogauge.report.html import write_html

        write_html(mappings, html)
    if output is not None:
        mappings.write(output, format, rejections=rejections)
    elif format is None and sys.stdout.isatty():
        has_one_predicate = mappings.table["predicate_id"].n_unique() <= 1
        emit_table(mappings.table.drop("mapping_justification", *["predicate_id"] * has_one_predicate))
    else:
        emit_text(mappings.to_text(format or "sssom", rejections=rejections))
    print_diagnostic(mappings.summary)


def run_annotate(
    loading: options.LoadingOptions,
    file: options.OntologyFile,
    table: Annotated[str, typer.Argument(metavar="TABLE", help="The texts: TSV, CSV, XLSX, or a list in a .txt file.")],
    output: options.Output = None,
    column: options.Column = None,
    top: options.OptionalTop = None,
    threshold: options.Threshold = None,
    known: options.Known = None,
    parents: options.Parents = False,
    encoder: options.Encoder = None,
    sssom: options.Sssom = False,
    html: options.Html = None,
    seed: options.Seed = 0,
) -> None:
    """Map each text in a table to an ontology term, with a confidence and a reason.

    --top lists ranked terms for each text. --threshold defaults to 0.4, or to 0 with --top or --parents.
    """
    validate_output_paths([output, html], [file, table, *(known or ())])
    from ontogauge.annotation.input_table import InputTable

    texts = InputTable.from_path(table, column, with_definitions=parents)
    # Loading releases the GIL for about as long as SciPy takes to import.
    with ThreadPoolExecutor(1) as executor:
        executor.submit(importlib.import_module, "scipy.sparse")
        ontology = loading.load(file, use_root=False)
    from ontogauge.annotation.annotator import create_annotations

    result = create_annotations(
        ontology,
        texts,
        top=top,
        threshold=threshold,
        known=known,
        parents=parents,
        encoder=encoder,
        root=loading.root,
        seed=seed,
    )
    if html is not None:
        from ontogauge.report.annotate_page import render_annotate_page

        result = result.with_review_candidates()  # One search serves both the page and the table.
        write_atomically(html, render_annotate_page(result))
    if sssom or re.search(r"(?i)\.sssom\.", output.name if output else ""):
        from ontogauge.mappings.formats.writer import write_mappings

        write_mappings(result, output or "-")
    else:
        emit_table(result.table, output)
    print_diagnostic(result.summary)


def run_duplicates(
    loading: options.LoadingOptions,
    file: options.OntologyFile,
    output: options.Output = None,
    top: options.OptionalTop = None,
    only: options.Only = None,
    abbreviations: options.Abbreviations = True,
    ignore_xrefs: options.IgnoreXrefs = None,
    seed: options.Seed = 0,
) -> None:
    """List pairs of terms that may be duplicates, for review.

    Without --top, the pairs with a score of 0.3 or more are listed, at most 1,000.
    """
    validate_output_paths([output], [file])
    from ontogauge.deduplication.deduplicator import duplicates
    from ontogauge.deduplication.detection import REVIEW_NOTICE

    result = duplicates(
        file,
        root=loading.root,
        abbreviations=abbreviations,
        ignore_xrefs=ignore_xrefs or (),
        seed=seed,
        **loading.keywords,
    )
    table = result.top(top, only)
    emit_table(table, output)
    print_diagnostic(REVIEW_NOTICE if table.height else "No likely duplicates were found.")


def run_evaluate(
    mappings: Annotated[str, typer.Argument(help="SSSOM/TSV, Alignment RDF or Bio-ML TSV.")],
    reference: Annotated[str, typer.Argument(help="The correct mappings, in any of these formats.")],
    output: options.Output = None,
    as_json: options.Json = False,
    partial: options.Partial = False,
    ignore: options.Ignore = None,
) -> None:
    """Compute the precision, recall and F1 of mappings against a reference."""
    validate_output_paths([output], [mappings, reference, ignore])
    from ontogauge.matching.evaluation import evaluate

    evaluation = evaluate(mappings, reference, partial=partial, ignore=ignore)
    if as_json:
        emit_json(evaluation.to_dict(), output)
    else:
        emit_table(evaluation.table, output)
