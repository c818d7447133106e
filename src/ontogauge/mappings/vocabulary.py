"""The SSSOM slots, predicates and justifications, and the extension slots of ontogauge."""

from ontogauge.ontology.ids import OBO, WELL_KNOWN_PREFIXES

TOOL_NAME = "ontogauge"
ENDPOINTS = ("subject", "object")
EXACT_MATCH = "skos:exactMatch"
BROAD_MATCH = "skos:broadMatch"
NARROW_MATCH = "skos:narrowMatch"
DIFFERENT_FROM = "owl:differentFrom"
UNKNOWN_RELATION = "skos:mappingRelation"
NO_TERM_FOUND = "sssom:NoTermFound"
LITERAL_TYPE = "rdfs literal"
UNSPECIFIED_LICENSE = "https://w3id.org/sssom/license/unspecified"
ORCID_PATTERN = r"\d{4}(?:-\d{4}){2}-\d{3}[\dX]"

BUILT_IN_PREFIXES = {prefix: WELL_KNOWN_PREFIXES[prefix] for prefix in ("owl", "rdf", "rdfs", "skos", "xsd")} | {
    "linkml": "https://w3id.org/linkml/",
    "semapv": "https://w3id.org/semapv/vocab/",
    "sssom": "https://w3id.org/sssom/",
}
# The namespaces of these prefixes if a file uses them without declaring them.
DEFAULT_PREFIXES = {
    "obo": OBO,
    "orcid": "https://orcid.org/",
    "ror": "https://ror.org/",
    TOOL_NAME: f"urn:{TOOL_NAME}:",
}

# The relation of the object to the subject, by predicate. ontogauge writes the first predicate of each relation.
RELATION_BY_PREDICATE = {
    **dict.fromkeys([EXACT_MATCH, "owl:equivalentClass", "owl:equivalentProperty", "owl:sameAs"], "exact"),
    **dict.fromkeys([BROAD_MATCH, "rdfs:subClassOf"], "broad"),
    **dict.fromkeys([NARROW_MATCH, "sssom:superClassOf"], "narrow"),
    **dict.fromkeys([DIFFERENT_FROM, "owl:disjointWith"], "different"),
}
PREDICATE_BY_SYMBOL = {
    "=": EXACT_MATCH,
    "<": BROAD_MATCH,
    ">": NARROW_MATCH,
    "%": DIFFERENT_FROM,
    "?": UNKNOWN_RELATION,
}
_UNDETERMINED_PREDICATES = ["skos:closeMatch", "skos:relatedMatch", UNKNOWN_RELATION]
INVERSE_PREDICATES = {
    **{
        predicate: predicate
        for predicate, relation in RELATION_BY_PREDICATE.items()
        if relation in ("exact", "different")
    },
    **{predicate: predicate for predicate in _UNDETERMINED_PREDICATES},
    BROAD_MATCH: NARROW_MATCH,
    NARROW_MATCH: BROAD_MATCH,
    "rdfs:subClassOf": "sssom:superClassOf",
    "sssom:superClassOf": "rdfs:subClassOf",
}
# The predicate spellings of users and of EDOAL, in lower case and without prefix or spaces.
PREDICATE_ALIASES = {
    **{predicate.partition(":")[2].lower(): predicate for predicate in INVERSE_PREDICATES},
    **{curie.partition(":")[2].removesuffix("Match"): curie for curie in INVERSE_PREDICATES if curie.endswith("Match")},
    **PREDICATE_BY_SYMBOL,
    "equivalence": EXACT_MATCH,
    "subsumedby": BROAD_MATCH,
    "subsumes": NARROW_MATCH,
    "incompatible": DIFFERENT_FROM,
}

MANUAL_CURATION = "semapv:ManualMappingCuration"
UNSPECIFIED_MATCHING = "semapv:UnspecifiedMatching"
MANUAL_JUSTIFICATIONS = [MANUAL_CURATION, "semapv:MappingReview"]
TOOL_JUSTIFICATIONS = ["semapv:CompositeMatching", "semapv:SemanticSimilarityThresholdMatching"]
JUSTIFICATIONS = [
    *MANUAL_JUSTIFICATIONS,
    *TOOL_JUSTIFICATIONS,
    UNSPECIFIED_MATCHING,
    *(f"semapv:{kind}Matching" for kind in ("Lexical", "LexicalSimilarityThreshold", "Structural", "InstanceBased")),
    *(f"semapv:{kind}" for kind in ("BackgroundKnowledgeBasedMatching", "LogicalReasoning")),
    *(f"semapv:Mapping{kind}" for kind in ("Chaining", "Inversion")),
]

# The slots of a mapping, in schema order.
SLOTS = """record_id subject_id subject_label subject_category predicate_id predicate_label predicate_modifier object_id
object_label object_category mapping_justification author_id author_label reviewer_id reviewer_label creator_id
creator_label license subject_type subject_source subject_source_version object_type object_source object_source_version
predicate_type mapping_provider mapping_source mapping_cardinality cardinality_scope mapping_tool mapping_tool_id
mapping_tool_version mapping_date publication_date review_date confidence reviewer_agreement curation_rule
curation_rule_text subject_match_field object_match_field match_string subject_preprocessing object_preprocessing
similarity_score similarity_measure see_also issue_tracker_item other comment""".split()  # noqa: SIM905
NUMERIC_SLOTS = ["confidence", "reviewer_agreement", "similarity_score"]
DATE_SLOTS = ["mapping_date", "publication_date", "review_date"]
# The slots whose values are CURIEs.
REFERENCE_SLOTS = [
    *(slot for slot in SLOTS if slot.endswith(("_id", "_source", "_match_field", "_preprocessing"))),
    "curation_rule",
    "issue_tracker_item",
]
# In the metadata, these slots apply to every row, unless the table has values for them.
PROPAGATED_SLOTS = [
    *(
        f"{endpoint}_{slot}"
        for endpoint in ENDPOINTS
        for slot in ("type", "source", "source_version", "match_field", "preprocessing")
    ),
    *(f"mapping_{slot}" for slot in ("provider", "tool", "tool_id", "tool_version", "date")),
    *("predicate_type", "cardinality_scope", "similarity_measure", "curation_rule", "curation_rule_text"),
]

REVIEWED_AT = "reviewed_at"
REVIEW_NEEDED = "review_needed"
WITHDRAWN_MAPPINGS = "withdrawn_mappings"
MALFORMED_MAPPINGS = "malformed_mappings"
EXTENSION_COLUMNS = [REVIEWED_AT, REVIEW_NEEDED, "subject_fingerprint", "object_fingerprint"]
# A value that is invalid for its slot is moved to a column with this prefix.
INVALID_VALUE_COLUMN_PREFIX = "stated_"
# The column of a row in `withdrawn_mappings` that records who withdrew it and when.
WITHDRAWAL = "withdrawal"
# The start of `curation_rule_text` in a row that was accepted by a confidence threshold, without individual review.
BULK_ACCEPTANCE_RULE = "accepted in bulk"
