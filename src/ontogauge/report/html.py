"""Write a result object as a single HTML file that works offline."""

from collections.abc import Sequence

import polars as pl

from ontogauge.annotation.result import Annotations
from ontogauge.assessment.assessor import Assessment
from ontogauge.assessment.comparison import AssessmentComparison, compare
from ontogauge.changes.diff import OntologyDiff
from ontogauge.errors import OntogaugeError
from ontogauge.formats.frames import Frame, PandasData
from ontogauge.matching.result import Mappings
from ontogauge.report.annotate_page import render_annotate_page
from ontogauge.report.assess_page import render_assess_page
from ontogauge.report.batch_summary import BatchSummary, render_summary_page
from ontogauge.report.diff_page import render_diff_page
from ontogauge.report.match_page import render_match_page
from ontogauge.runtime.output import PathLike, validate_output_paths, write_atomically

ReportableResult = (
    Assessment
    | AssessmentComparison
    | Sequence[Assessment]
    | OntologyDiff
    | Mappings
    | Annotations
    | Frame
    | BatchSummary
)


def write_html(result: ReportableResult, path: PathLike) -> None:
    """Write a self-contained HTML page, as `--html` does.

    Args:
        result: a result of `assess` (or a sequence of them), `compare`, `diff`, `match`, `annotate` or a batch. The
            data frame from `annotate` must be unmodified.
        path: the output file.
    """
    validate_output_paths([path], [])
    write_atomically(path, render_page(result))


def render_page(result: ReportableResult) -> str:
    """Return the HTML that `write_html` writes for `result`."""
    match result:
        case Assessment():
            return render_assess_page(compare([result]))
        case AssessmentComparison():
            return render_assess_page(result)
        case [*items] if all(isinstance(item, Assessment) for item in items):
            return render_assess_page(compare(items))
        case OntologyDiff():
            return render_diff_page(result)
        case Mappings():
            return render_match_page(result)
        case Annotations():
            return render_annotate_page(result)
        case pl.DataFrame() | PandasData():
            return render_annotate_page(Annotations.from_frame(result))
        case BatchSummary():
            return render_summary_page(result)
    raise OntogaugeError(
        f"result must come from assess, compare, diff, match, annotate or a batch, got {type(result).__name__}"
    )
