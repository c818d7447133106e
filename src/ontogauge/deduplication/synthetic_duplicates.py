"""Synthetic duplicates, each created by turning a synonym of a concept into a new sibling.

They are the positive examples for the name model, and they estimate the recall of the duplicate search.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from ontogauge.linkage.entities import Entities
from ontogauge.linkage.names.variants import ACRONYM_PATTERN
from ontogauge.ontology.arrays import IntArray
from ontogauge.ontology.model import TEXT_ROLE

_SYNTHETIC_FRACTION = 0.25  # Of the concepts with an eligible synonym.
_MAX_SYNTHETIC_COUNT = 4000
_MIN_SYNTHETIC_COUNT = 50


def inject_synthetic_duplicates(entities: Entities, rng: np.random.Generator) -> tuple[Entities, IntArray]:
    """Return `entities` with synthetic duplicates appended, and the index of each one's original concept.

    Nothing is appended if there would be fewer than `_MIN_SYNTHETIC_COUNT`.
    """
    texts = entities.texts.with_row_index("row")
    label_languages = texts.filter(pl.col("role") == "label").select("entity", "language").unique()
    synonyms = texts.filter(
        pl.col("role").is_in(["exact", "related"]), ~pl.col("text").str.contains(ACRONYM_PATTERN)
    ).join(label_languages, on=["entity", "language"], how="semi", maintain_order="left")
    if (exact_synonyms := synonyms.filter(pl.col("role") == "exact")).height * 4 > synonyms.height:
        synonyms = exact_synonyms
    one_per_entity = synonyms[rng.permutation(synonyms.height)].unique("entity", keep="first").sort("entity")
    synthetic_count = min(int(one_per_entity.height * _SYNTHETIC_FRACTION), _MAX_SYNTHETIC_COUNT)
    if synthetic_count < _MIN_SYNTHETIC_COUNT:
        return entities, np.empty(0, np.int32)
    sample_indices = np.sort(rng.permutation(one_per_entity.height)[:synthetic_count])
    sample = one_per_entity[sample_indices].with_row_index("synthetic_entity", len(entities))
    origins = sample["entity"].to_numpy().astype(np.int32)

    synthetic_rows = entities.table[origins].with_columns(
        iri=pl.lit(""), label=sample["text"], definition=pl.lit(None, pl.String)
    )
    labels = sample.select(entity="synthetic_entity", role=pl.lit("label", TEXT_ROLE), text="text", language="language")
    parent_links = (
        entities.links.filter(pl.col("link_type") == "is_a")
        .join(sample.select("entity", "synthetic_entity"), on="entity")
        .select(entity="synthetic_entity", target="target", link_type="link_type")
    )
    augmented_entities = replace(
        entities,
        table=pl.concat([entities.table, synthetic_rows]),
        texts=pl.concat([texts.filter(~pl.col("row").is_in(sample["row"].implode())).drop("row"), labels]),
        links=pl.concat([entities.links, parent_links]),
        offsets=[0, len(entities) + synthetic_count],
    )
    return augmented_entities, origins
