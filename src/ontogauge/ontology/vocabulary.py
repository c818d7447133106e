"""IRIs of the RDF, OWL, SKOS and OBO vocabularies that the loader interprets."""

from ontogauge.ontology.ids import OBO, WELL_KNOWN_PREFIXES

RDF = WELL_KNOWN_PREFIXES["rdf"]
RDFS = WELL_KNOWN_PREFIXES["rdfs"]
OWL = WELL_KNOWN_PREFIXES["owl"]
SKOS = WELL_KNOWN_PREFIXES["skos"]
XSD = WELL_KNOWN_PREFIXES["xsd"]
OBO_IN_OWL = WELL_KNOWN_PREFIXES["oboInOwl"]
DC = WELL_KNOWN_PREFIXES["dc"]
DCTERMS = WELL_KNOWN_PREFIXES["dcterms"]
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
SWRL = "http://www.w3.org/2003/11/swrl#"
NCIT = "http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#"

TYPE = RDF + "type"
LABEL = RDFS + "label"
SUBCLASS_OF = RDFS + "subClassOf"
EQUIVALENT_CLASS = OWL + "equivalentClass"
DEFINITION = OBO + "IAO_0000115"
REPLACED_BY = OBO + "IAO_0100001"
OBSOLESCENCE_REASON = OBO + "IAO_0000231"
TERMS_MERGED = OBO + "IAO_0000227"

CLASS_TYPES = (OWL + "Class", RDFS + "Class", SKOS + "Concept")
TOP_AND_BOTTOM = (OWL + "Thing", OWL + "Nothing")
PROPERTY_TYPES = {
    OWL + "ObjectProperty": "object",
    OWL + "TransitiveProperty": "object",
    OWL + "SymmetricProperty": "object",
    OWL + "InverseFunctionalProperty": "object",
    OWL + "DatatypeProperty": "data",
    OWL + "AnnotationProperty": "annotation",
    OWL + "FunctionalProperty": "plain",
    RDF + "Property": "plain",
}

# The properties of each text role, in priority order. If a term has values for several, its lower-priority labels
# become exact synonyms and its lower-priority definitions become comments.
TEXT_PROPERTIES = {
    "label": (LABEL, SKOS + "prefLabel", SKOS_XL + "prefLabel", NCIT + "P108", OBO + "IAO_0000111"),
    "exact": (
        OBO_IN_OWL + "hasExactSynonym",
        SKOS + "altLabel",
        SKOS_XL + "altLabel",
        OBO + "IAO_0000118",
        NCIT + "P90",
        "http://www.ebi.ac.uk/efo/alternative_term",
        "http://purl.org/sig/ont/fma/synonym",
    ),
    "related": (
        OBO_IN_OWL + "hasRelatedSynonym",
        OBO_IN_OWL + "hasSynonym",
        SKOS + "hiddenLabel",
        SKOS_XL + "hiddenLabel",
    ),
    "narrow": (OBO_IN_OWL + "hasNarrowSynonym",),
    "broad": (OBO_IN_OWL + "hasBroadSynonym",),
    "definition": (DEFINITION, SKOS + "definition", NCIT + "P97", OBO_IN_OWL + "hasDefinition", OBO + "IAO_0000600"),
    "comment": (RDFS + "comment", SKOS + "scopeNote"),
    "xref": (OBO_IN_OWL + "hasDbXref", SKOS + "exactMatch"),
}
TEXT_PREDICATES = frozenset(predicate for group in TEXT_PROPERTIES.values() for predicate in group)
# If the object of a text property is a resource, these predicates give the text of that resource.
RESOURCE_TEXT_PREDICATES = (LABEL, RDF + "value", SKOS_XL + "literalForm")

HEADER_TYPES = (OWL + "Ontology", SKOS + "ConceptScheme")
HEADER_PROPERTIES = {
    "version": (OWL + "versionIRI", OWL + "versionInfo"),
    "title": (DCTERMS + "title", DC + "title"),
    "description": (DCTERMS + "description", DC + "description"),
    "license": (DCTERMS + "license", DC + "license", "http://creativecommons.org/ns#license"),
}

INTERSECTION_OF = OWL + "intersectionOf"
UNION_OF = OWL + "unionOf"
ON_PROPERTY = OWL + "onProperty"
SOME_VALUES_FROM = OWL + "someValuesFrom"
ALL_VALUES_FROM = OWL + "allValuesFrom"
ON_CLASS = OWL + "onClass"
CARDINALITY_PREDICATES = {
    "Min": (OWL + "minQualifiedCardinality", OWL + "minCardinality"),
    "Max": (OWL + "maxQualifiedCardinality", OWL + "maxCardinality"),
    "Exact": (OWL + "qualifiedCardinality", OWL + "cardinality"),
}
LOWER_BOUND_PREDICATES = (*CARDINALITY_PREDICATES["Min"], *CARDINALITY_PREDICATES["Exact"])
LIST_PREDICATES = (RDF + "first", RDF + "rest")
DISJOINT_WITH = OWL + "disjointWith"
DISJOINT_UNION_OF = OWL + "disjointUnionOf"
MEMBERS = OWL + "members"
SUBPROPERTY_OF = RDFS + "subPropertyOf"
PROPERTY_CHAIN_AXIOM = OWL + "propertyChainAxiom"
# These link a reification node to the subject, predicate and object of the annotated statement.
REIFICATION_PREDICATES = (OWL + "annotatedSource", OWL + "annotatedProperty", OWL + "annotatedTarget")
ENTITY_TYPES = {
    "Class": OWL + "Class",
    "ObjectProperty": OWL + "ObjectProperty",
    "DataProperty": OWL + "DatatypeProperty",
    "AnnotationProperty": OWL + "AnnotationProperty",
    "NamedIndividual": OWL + "NamedIndividual",
    "Datatype": RDFS + "Datatype",
}
PROPERTY_CHARACTERISTICS = {
    characteristic: f"{OWL}{characteristic}Property"
    for characteristic in (
        "Functional",
        "InverseFunctional",
        "Transitive",
        "Symmetric",
        "Asymmetric",
        "Reflexive",
        "Irreflexive",
    )
}
# For each kind of SWRL atom, its RDF type followed by the predicates of its arguments.
SWRL_ATOMS = {
    name: tuple(SWRL + suffix for suffix in suffixes.split())
    for name, suffixes in {
        "ClassAtom": "ClassAtom classPredicate argument1",
        "DataRangeAtom": "DataRangeAtom dataRange argument1",
        "ObjectPropertyAtom": "IndividualPropertyAtom propertyPredicate argument1 argument2",
        "DataPropertyAtom": "DatavaluedPropertyAtom propertyPredicate argument1 argument2",
        "SameIndividualAtom": "SameIndividualAtom argument1 argument2",
        "DifferentIndividualsAtom": "DifferentIndividualsAtom argument1 argument2",
        "BuiltInAtom": "BuiltinAtom builtin arguments",
    }.items()
}
# Internal predicate with which a reader records the kind of an undeclared property, as implied by the syntax.
IMPLIED_PROPERTY_TYPE = "urn:ontogauge:used-as"

# The builder derives the concepts and their edges from the statements with these predicates.
CORE_PREDICATES = sorted(
    {
        *(predicate for group in (*TEXT_PROPERTIES.values(), *HEADER_PROPERTIES.values()) for predicate in group),
        *RESOURCE_TEXT_PREDICATES,
        *LOWER_BOUND_PREDICATES,
        *LIST_PREDICATES,
        *(
            TYPE,
            SUBCLASS_OF,
            EQUIVALENT_CLASS,
            REPLACED_BY,
            OBSOLESCENCE_REASON,
            INTERSECTION_OF,
            UNION_OF,
            ON_PROPERTY,
            SOME_VALUES_FROM,
            ALL_VALUES_FROM,
            ON_CLASS,
        ),
        *(OWL + name for name in ("imports", "deprecated", "inverseOf", "disjointWith", "disjointUnionOf", "members")),
        *(RDFS + name for name in ("subPropertyOf", "domain", "range")),
        *(SKOS + name for name in ("broader", "narrower", "broaderTransitive", "narrowerTransitive", "related")),
        *(OBO_IN_OWL + "hasAlternativeId", OBO_IN_OWL + "consider", DCTERMS + "isReplacedBy"),
    }
)
