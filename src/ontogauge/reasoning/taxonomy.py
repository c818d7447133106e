"""The inferred hierarchy as a table."""

import numpy as np
import polars as pl

from ontogauge.ontology import vocabulary
from ontogauge.ontology.model import Ontology
from ontogauge.reasoning.manchester import get_entity_labels

SUBCLASS_OF_CURIE = "rdfs:subClassOf"
EQUIVALENT_CLASS_CURIE = "owl:equivalentClass"
NOTHING_CURIE = "owl:Nothing"
_EDGE_SCHEMA = pl.Schema({"source": pl.UInt32(), "target": pl.UInt32()})


def reason(ontology: Ontology) -> pl.DataFrame:
    """Return the entailed direct parents and equivalents of each class in `ontology`.

    The columns are `subject_id`, `subject_label`, `predicate_id` (`rdfs:subClassOf` or `owl:equivalentClass`),
    `object_id`, `object_label` and `asserted`, which is true if an axiom asserts the row explicitly. The only parent of
    an unsatisfiable class is `owl:Nothing`. The asserted edges of deprecated classes come last. `ontology.inference`
    reports whether the ontology is consistent, and the number of axioms that the reasoner does not fully support.
    """
    rows = build_taxonomy_table(ontology)
    table = rows.select(
        subject_id=ontology.ids.gather(rows["source"]),
        subject_label=ontology.labels.gather(rows["source"]),
        predicate_id="predicate",
        object_id=ontology.ids.gather(rows["target"]).fill_null(NOTHING_CURIE),
        object_label=ontology.labels.gather(rows["target"]).fill_null("Nothing"),
        asserted="asserted",
    )
    deprecated_edges = ontology.deprecated_edges.filter(kind="is_a")
    if deprecated_edges.is_empty():
        return table
    endpoints = {"subject": deprecated_edges["source"], "object": deprecated_edges["target"]}
    ids = {f"{side}_id": ontology.prefixes.compress_iris(iris) for side, iris in endpoints.items()}
    labels = {
        f"{side}_label": get_entity_labels(ontology, iris).fill_null(ids[f"{side}_id"])
        for side, iris in endpoints.items()
    }
    deprecated_rows = pl.DataFrame(ids | labels).with_columns(predicate_id=pl.lit(SUBCLASS_OF_CURIE), asserted=True)
    return pl.concat([table, deprecated_rows], how="diagonal")


def summarize_taxonomy(ontology: Ontology, table: pl.DataFrame) -> str:
    """Return a prose summary of `table`, the result of `reason(ontology)`."""
    parent_rows = table.filter(pl.col("object_id") != NOTHING_CURIE, predicate_id=SUBCLASS_OF_CURIE)
    inference = ontology.inference
    if inference is None:
        return f"Direct parents: {parent_rows.height:,}, as asserted."
    equivalence_rows = table.filter(predicate_id=EQUIVALENT_CLASS_CURIE)
    count_text = (
        f"Direct parents: {parent_rows.height:,}, of which inferred: {(~parent_rows['asserted']).sum():,}. "
        f"Classes with an equivalent: {equivalence_rows['subject_id'].n_unique():,}. "
        f"Unsatisfiable classes: {len(inference.unsatisfiable):,}. "
        f"Axioms beyond the reasoner, wholly or in part: {inference.unsupported_axiom_count:,}."
    )
    if not inference.is_consistent:
        return f"{count_text} The ontology is inconsistent, which this hierarchy ignores; `check` says why."
    return count_text + " `check` says why classes are unsatisfiable." * (len(inference.unsatisfiable) > 0)


def build_taxonomy_table(ontology: Ontology) -> pl.DataFrame:
    """Return the rows of `reason` with concept indices, sorted.

    The columns are `source`, `target` (null for `owl:Nothing`), `predicate` and `asserted`.
    """
    hierarchy = ontology.hierarchy
    representatives, scc_members = hierarchy.scc_representatives, hierarchy.listed_scc_members
    listed_concepts = scc_members.indices
    child_positions, parent_sccs = hierarchy.transitive_reduction.gather_rows(representatives[listed_concepts])
    edge_positions, parents = scc_members.gather_rows(parent_sccs)
    asserted_parents = ontology.asserted_hierarchy.parents
    # The members of an SCC that is too large to be listed still appear in their asserted edges.
    is_direct = hierarchy.transitive_reduction.contains_values(
        representatives[asserted_parents.row_indices], representatives[asserted_parents.indices]
    )
    children = np.concatenate(
        [listed_concepts[child_positions][edge_positions], asserted_parents.row_indices[is_direct]]
    )
    parents = np.concatenate([parents, asserted_parents.indices[is_direct]])
    subclasses = pl.DataFrame([children, parents], _EDGE_SCHEMA, orient="col").with_columns(
        predicate=pl.lit(SUBCLASS_OF_CURIE), asserted=asserted_parents.contains_values(children, parents)
    )
    inferred_pairs = pl.DataFrame(scc_members.gather_rows(representatives), _EDGE_SCHEMA, orient="col").filter(
        pl.col("source") != pl.col("target")
    )
    asserted_pairs = ontology.equivalences.select(source="first", target="second")
    equivalents = _add_reversed_pairs(
        pl.concat([inferred_pairs.with_columns(asserted=False), asserted_pairs.with_columns(asserted=True)])
    )
    rows = pl.concat([subclasses, equivalents.with_columns(predicate=pl.lit(EQUIVALENT_CLASS_CURIE))], how="diagonal")
    if ontology.inference and len(unsatisfiable := ontology.inference.unsatisfiable):
        unsatisfiable_rows = pl.DataFrame({"source": unsatisfiable.astype(np.uint32)})
        axioms = "SubClassOf(<" + ontology.iris.gather(unsatisfiable) + f"> <{vocabulary.OWL}Nothing>)"
        is_asserted = axioms.is_in(ontology.asserted_axioms.axiom_texts.implode())
        rows = pl.concat(
            [
                rows.join(unsatisfiable_rows, on="source", how="anti"),
                unsatisfiable_rows.with_columns(predicate=pl.lit(SUBCLASS_OF_CURIE), asserted=is_asserted),
            ],
            how="diagonal",
        )
    keys = ["source", "predicate", "target"]
    rows = rows.sort(*keys, "asserted", descending=[False, True, False, True])
    return rows.unique(keys, keep="first", maintain_order=True)


def _add_reversed_pairs(pairs: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([pairs, pairs.with_columns(source="target", target="source")])
