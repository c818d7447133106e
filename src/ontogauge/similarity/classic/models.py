"""The `Model` of a classic measure: its formula as text, and each concept's information content or depth."""

import numpy as np

from ontogauge.formats.model_files import StoredModel
from ontogauge.ontology.arrays import RaggedArray
from ontogauge.ontology.hierarchy import Hierarchy
from ontogauge.runtime.validation import validate_choice
from ontogauge.similarity.classic.formulas import COMMON_ANCESTOR_FORMULAS, FORMULAS_WITHOUT_INFORMATION_CONTENT
from ontogauge.similarity.classic.information_content import (
    INTRINSIC_IC_FORMULAS,
    compute_corpus_information_content,
    compute_intrinsic_information_content,
)
from ontogauge.similarity.classic.overlap import OVERLAP_FORMULAS

CLASSIC_FORMULAS = COMMON_ANCESTOR_FORMULAS | OVERLAP_FORMULAS
INFORMATION_CONTENT_MEASURES = tuple(
    name for name in CLASSIC_FORMULAS if name not in (*FORMULAS_WITHOUT_INFORMATION_CONTENT, "wang")
)


def build_classic_model(
    name: str, hierarchy: Hierarchy, ic_method: str | None = None, sets: RaggedArray | None = None
) -> StoredModel:
    """Build the model of measure `name`. Information content comes from `sets`, or else the intrinsic `ic_method`."""
    ic_method = ic_method or "leaves"
    if name not in INFORMATION_CONTENT_MEASURES:
        return StoredModel(
            name, CLASSIC_FORMULAS[name], {"information": hierarchy.depths + np.float32(1)}, {"choices": []}
        )
    if sets is not None:
        ic_method, information_content = "annotations", compute_corpus_information_content(hierarchy, sets)
        ic_formula = f"-ln(share of the {len(sets):,} annotated sets that hold the concept or a descendant)"
    else:
        validate_choice("information", ic_method, INTRINSIC_IC_FORMULAS)
        information_content = compute_intrinsic_information_content(hierarchy, ic_method)
        ic_formula = INTRINSIC_IC_FORMULAS[ic_method]
    definition = f"{CLASSIC_FORMULAS[name]}; IC = {ic_formula}"
    return StoredModel(name, definition, {"information": information_content}, {"choices": [f"IC by {ic_method}"]})
