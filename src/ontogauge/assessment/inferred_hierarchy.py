"""`reason`: the inferred hierarchy of an ontology or a file."""

from typing import Unpack

import polars as pl

from ontogauge.loading.coercion import LoadOptions, OntologySource, as_ontology
from ontogauge.reasoning import taxonomy
from ontogauge.runtime.validation import StringList


def reason(
    ontology: OntologySource, *, root: StringList | None = None, **load_options: Unpack[LoadOptions]
) -> pl.DataFrame:
    """Return the entailed direct parents and equivalents of each class.

    Args:
        ontology: an `Ontology`, or the path or URL of one.
        root: the ids or names of terms. Use only these terms and their descendants.
        **load_options: how to load an ontology that is given as a path or URL; see `LoadOptions`.

    Returns:
        The columns `subject_id`, `subject_label`, `predicate_id` (`rdfs:subClassOf` or `owl:equivalentClass`),
        `object_id`, `object_label` and `asserted`, which is true if an axiom states the row. The only parent of an
        unsatisfiable class is `owl:Nothing`.
    """
    return taxonomy.reason(as_ontology(ontology, load_options, root))
