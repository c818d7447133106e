"""The commands `similar`, `score`, `rank` and `train`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ontogauge.cli import options
from ontogauge.cli.output import emit_table, print_diagnostic
from ontogauge.errors import OntogaugeError
from ontogauge.runtime.output import validate_output_paths

if TYPE_CHECKING:
    from ontogauge.similarity.measure import Measure

_DEFAULT_TOP = 10


def run_similar(
    loading: options.LoadingOptions,
    settings: options.MeasureOptions,
    file: options.OntologyFile,
    term: Annotated[str, typer.Argument(metavar="TERM", help="An id, a name or free text.")],
    output: options.Output = None,
    top: options.Top = _DEFAULT_TOP,
    model: options.Model = None,
    explain: options.Explain = False,
) -> None:
    """List the concepts that are most similar to an id, a name or free text.

    --measure defaults to blend.
    """
    validate_output_paths([output], [file, model, settings.annotations, settings.vectors])
    measure = _build_measure(file, loading, settings, model)
    table = measure.nearest(term, top, explain=explain)
    if "text search" not in table["measure"]:
        for term_id in measure.ontology.ids.filter(measure.ontology.labels == term):
            print_diagnostic(f"{term!r} is {term_id}")
        print_diagnostic(measure.definition)
    emit_table(table, output)


def run_score(
    loading: options.LoadingOptions,
    settings: options.MeasureOptions,
    file: options.OntologyFile,
    output: options.Output = None,
    pairs: options.Pairs = None,
    sets: options.Sets = None,
    distances: options.Distances = False,
    model: options.Model = None,
    explain: options.Explain = False,
) -> None:
    """Score pairs of concepts, or every pair of sets in a cohort.

    --pairs has the columns subject_id and object_id, and its rows are returned in order. --measure defaults to blend
    for --pairs, and to simgic for --sets.
    """
    validate_output_paths([output], [file, pairs, sets, model, settings.annotations, settings.vectors])
    if sets is not None and pairs is None and not explain:
        if settings.measure is None and model is None:
            settings = replace(settings, measure="simgic")
        measure = _build_measure(file, loading, settings, model)
        cohort = measure.cohort(sets, skip_unknown=settings.skip_unknown, **settings.filters)
        print_diagnostic(cohort.definition)
        emit_table(cohort.table(distances=distances), output)
        return
    if pairs is None or sets is not None or distances:
        raise typer.BadParameter("expected either --pairs (optionally --explain) or --sets (optionally --distances)")
    measure = _build_measure(file, loading, settings, model)
    table = measure.score_table(pairs, skip_unknown=settings.skip_unknown, explain=explain)
    print_diagnostic(measure.definition)
    emit_table(table, output)


def run_rank(
    loading: options.LoadingOptions,
    settings: options.MeasureOptions,
    file: options.OntologyFile,
    queries: options.Queries,
    targets: options.Targets,
    output: options.Output = None,
    top: options.Top = _DEFAULT_TOP,
    model: options.Model = None,
    reverse_weight: options.ReverseWeight = None,
    target_prefix: options.TargetPrefix = None,
) -> None:
    """Rank sets of concepts for each query set, with the terms that explain each result.

    Targets are ranked by likelihood ratio, or with --measure by that measure's best-match average.
    """
    validate_output_paths([output], [file, queries, targets, model, settings.annotations, settings.vectors])
    measure = _build_measure(file, loading, settings, model)
    table = measure.rank(
        queries,
        targets,
        top,
        reverse_weight=reverse_weight,
        target_prefix=target_prefix,
        skip_unknown=settings.skip_unknown,
        **settings.filters,
    )
    print_diagnostic(measure.set_definition)
    emit_table(table, output)


def run_train(
    loading: options.LoadingOptions,
    settings: options.MeasureOptions,
    file: options.OntologyFile,
    output: options.RequiredOutput,
    pairs: options.Pairs = None,
    export_vectors: options.ExportVectors = None,
    branches: options.Branches = None,
    layers: options.Layers = None,
    kernel: options.Kernel = None,
    basis: options.Basis = None,
    sparsity: options.Sparsity = None,
) -> None:
    """Train a measure and store it at --output, for --model on similar, score and rank.

    --pairs has the columns subject_id, object_id, and label or rating. --measure defaults to blend.
    """
    validate_output_paths([output, export_vectors], [file, pairs, settings.annotations, settings.vectors])
    measure = _build_measure(
        file,
        loading,
        settings,
        pairs=pairs,
        branches=branches,
        layers=layers,
        kernel=kernel,
        basis=basis,
        sparsity=sparsity,
    )
    if export_vectors is not None:
        measure.export_vectors(export_vectors)
    measure.save(output)
    print_diagnostic(measure.definition)


def _build_measure(
    path: str,
    loading: options.LoadingOptions,
    settings: options.MeasureOptions,
    model_path: Path | None = None,
    *,
    pairs: Path | None = None,
    branches: Sequence[str] | None = None,
    layers: Sequence[str] | None = None,
    kernel: str | None = None,
    basis: str | None = None,
    sparsity: float | None = None,
) -> "Measure":
    """Return the measure stored at `model_path`, or a new one built from `settings`."""
    from ontogauge.similarity.factory import load_measure, measure

    if model_path is not None:
        for name in ("measure", "relations", "information", "annotations", "vectors", "encoder"):
            if getattr(settings, name):
                raise OntogaugeError(f"--{name} cannot be combined with --model, which has its own settings")
        return load_measure(path, model_path, root=loading.root, **loading.keywords)
    annotation_filters = settings.filters if settings.annotations else {}
    return measure(
        path,
        settings.measure,
        root=loading.root,
        relations=settings.relations or (),
        information=settings.information,
        annotations=settings.annotations,
        vectors=settings.vectors,
        encoder=settings.encoder,
        skip_unknown=settings.skip_unknown,
        seed=settings.seed,
        pairs=pairs,
        branches=branches or (),
        layers=",".join(layers or ()),
        kernel=kernel,
        basis=basis,
        sparsity=sparsity,
        **annotation_filters,
        **loading.keywords,
    )
