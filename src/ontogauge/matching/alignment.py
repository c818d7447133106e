"""Choose the linkage task for two ontologies, and run it."""

import polars as pl

from ontogauge.errors import emit_warning
from ontogauge.linkage.encoder_features import TextEncoder, has_shared_language
from ontogauge.linkage.entities import Entities
from ontogauge.linkage.pipeline import STAGE_COUNT
from ontogauge.matching.anchors import find_initial_alignment
from ontogauge.matching.background import BackgroundMappings
from ontogauge.matching.constraints import MappingConstraints
from ontogauge.matching.prediction import ScoredCandidates
from ontogauge.matching.single_measure import SingleMeasureTask
from ontogauge.matching.task import AlignmentTask, MatchSettings, MatchTask
from ontogauge.runtime.progress import track_stages


def align_entities(
    entities: Entities,
    constraints: MappingConstraints,
    background_mappings: BackgroundMappings,
    encoder: TextEncoder | None,
    settings: MatchSettings,
) -> tuple[ScoredCandidates, pl.DataFrame]:
    """Return the scored candidates and the predictions among them; see `prediction` for the table's columns."""
    with track_stages("Matching", 1 + STAGE_COUNT) as advance:
        task = create_task(entities, constraints, background_mappings, encoder, settings)
        advance()
        return task.run(advance)


def create_task(
    entities: Entities,
    constraints: MappingConstraints,
    background_mappings: BackgroundMappings,
    encoder: TextEncoder | None,
    settings: MatchSettings,
) -> AlignmentTask:
    """Find the initial alignment, and return the task that completes it. Only a cross-lingual task uses `encoder`."""
    alignment = find_initial_alignment(entities, constraints, background_mappings, settings.top_k or 1)
    if settings.measure is not None:
        return SingleMeasureTask(alignment, settings)
    if encoder is not None and len(alignment.lexicon):
        if has_shared_language(alignment.lexicon):
            emit_warning("encoder is not used, because it improves only matches between different languages")
        else:
            alignment = alignment.with_translations(encoder)
    return MatchTask(alignment, settings)
