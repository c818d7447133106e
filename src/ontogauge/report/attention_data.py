"""Select the concept pairs whose token attention the assessment page shows, and compute it."""

from typing import Any

import numpy as np

from ontogauge.assessment.assessor import Assessment
from ontogauge.ontology.arrays import FloatArray
from ontogauge.ontology.lookup import resolve_terms
from ontogauge.similarity.context_texts import ConceptTexts

_MAX_PAIRS_PER_GROUP = 10


def build_attention_data(assessment: Assessment) -> list[dict[str, Any]]:
    """Return one record per concept pair for `attention.js`, or [] if the embedding was trained without text.

    The pairs are the top duplicate candidates, and the edges with median, highest and lowest text agreement. A record
    has `group`, two `concepts`, the information `gain`, and the token-by-token correlation `matrix`.
    """
    embedding = assessment.embedding
    if embedding.joint_embedding is None or embedding.texts is None:
        return []
    duplicates = assessment.duplicates.table.head(_MAX_PAIRS_PER_GROUP).select("subject_id", "object_id")
    ranked_edges = embedding.edges.T[np.argsort(-embedding.joint_embedding.edge_cosines, kind="stable")]
    group_size = min(_MAX_PAIRS_PER_GROUP, len(ranked_edges) // 3)
    median_start = (len(ranked_edges) - group_size) // 2
    pairs_by_group = {
        "Possible duplicates": np.stack([resolve_terms(assessment.ontology, ids) for ids in duplicates], 1),
        "Typical edges": ranked_edges[median_start : median_start + group_size] if group_size else ranked_edges,
        "Edges that read most alike": ranked_edges[:group_size],
        "Edges that read least alike": ranked_edges[::-1][:group_size],
    }
    pairs = np.concatenate(list(pairs_by_group.values()))
    if not len(pairs):
        return []
    # One batch of all pairs costs no more than a single pair.
    _, weights, matrices = embedding.joint_embedding.attention_encoder.encode_pairs(pairs.T)
    pair_groups = [group for group, group_pairs in pairs_by_group.items() for _ in group_pairs]
    records = []
    for pair_index, pair in enumerate(pairs.tolist()):
        concepts = [
            _build_concept_attention(assessment, embedding.texts, concept, weights[side, pair_index])
            for side, concept in enumerate(pair)
        ]
        matrix = matrices[pair_index, : len(concepts[0]["tokens"]), : len(concepts[1]["tokens"])]
        gain = round(assessment.gain(*pair), 3)
        records.append(
            {"group": pair_groups[pair_index], "concepts": concepts, "gain": gain, "matrix": _to_rounded_list(matrix)}
        )
    return records


def _build_concept_attention(
    assessment: Assessment, texts: ConceptTexts, concept: int, weights: FloatArray
) -> dict[str, Any]:
    """Return the `id`, `label` and `tokens` of `concept`, with its attention `weights` stripped of padding."""
    ontology, tokens = assessment.ontology, texts.get_tokens(concept)
    id_and_label = {"id": ontology.ids[concept], "label": ontology.labels[concept]}
    return id_and_label | {"tokens": tokens, "weights": _to_rounded_list(weights[: len(tokens)])}


def _to_rounded_list(values: FloatArray) -> Any:
    return values.astype(np.float64).round(3).tolist()
