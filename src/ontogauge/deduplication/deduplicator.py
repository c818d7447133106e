"""`duplicates`: validate the arguments and rank the duplicate candidates of an ontology."""

from typing import Unpack

from ontogauge.deduplication.detection import Duplicates, detect_duplicates
from ontogauge.linkage.entities import Entities
from ontogauge.linkage.names.variants import drop_abbreviations
from ontogauge.loading.coercion import LoadOptions, OntologySource, as_ontology
from ontogauge.runtime.validation import StringList, split_list


def duplicates(
    ontology: OntologySource,
    *,
    root: StringList | None = None,
    abbreviations: bool = True,
    ignore_xrefs: StringList = (),
    seed: int = 0,
    **load_options: Unpack[LoadOptions],
) -> Duplicates:
    """Rank the concept pairs of `ontology` that may be duplicates, training only on the ontology itself.

    Args:
        ontology: an `Ontology`, or the path or URL of one.
        root: the ids or names of terms. Use only these terms and their descendants.
        abbreviations: whether synonyms that are abbreviations count as names.
        ignore_xrefs: the prefixes of cross-references to ignore.
        seed: the seed of all random choices.
        **load_options: how to load an ontology that is given as a path or URL; see `LoadOptions`.
    """
    ontology = as_ontology(ontology, load_options, root)
    ontology.require_concepts()
    entities = Entities.from_ontologies([ontology], include_properties=False)
    entities = entities.drop_xrefs(split_list(ignore_xrefs))
    return detect_duplicates(entities if abbreviations else drop_abbreviations(entities), seed)
