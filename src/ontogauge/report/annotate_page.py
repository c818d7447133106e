"""Render the result of `annotate` as a review page."""

from ontogauge.annotation.result import Annotations
from ontogauge.report.review_page import ReviewInput, render_review_page


def render_annotate_page(annotations: Annotations) -> str:
    """Return the review page of `annotations`, with several candidates per text."""
    result = annotations.with_review_candidates()
    file_names = (result.source, result.ontology.source)
    return render_review_page(
        ReviewInput(result.history, result.candidates, file_names, result.summary, is_ranked=True, texts=result.texts)
    )
