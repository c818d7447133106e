"""Assembly of an `Ontology` from triple tables. All syntaxes share this step, and so have the same semantics."""

from collections.abc import Iterable, Mapping, Sequence

from ontogauge.errors import emit_warning
from ontogauge.formats.io import limits
from ontogauge.formats.io.source import make_text_too_long_error
from ontogauge.formats.triples import TripleTable
from ontogauge.loading.builder.declarations import DeclarationGraph
from ontogauge.loading.builder.predicates import PredicateEncoder, resolve_text_properties
from ontogauge.loading.builder.tables import OntologyTableBuilder
from ontogauge.loading.statements.lazy_axioms import LazyAssertedAxioms
from ontogauge.ontology.header import OntologyCounts
from ontogauge.ontology.ids import OBO, PrefixMap
from ontogauge.ontology.model import Ontology


def build_ontology(
    files: Sequence[TripleTable],
    *,
    source: str,
    language: str | None,
    text_properties: Mapping[str, Iterable[str] | str],
    is_legacy_mode: bool,
) -> Ontology:
    """Build the ontology from `files`: the main file followed by its imports. See `loader` for the keywords."""
    main_file = files[0]
    declared_prefixes = {prefix: namespace for file in reversed(files) for prefix, namespace in file.prefixes.items()}
    custom_properties = resolve_text_properties(text_properties, files, PrefixMap(declared_prefixes), source)
    encoder = PredicateEncoder(files, custom_properties, is_legacy_mode)
    main_graph = merged_graph = DeclarationGraph(encoder.encode_statements(files), encoder, is_legacy_mode)
    if len(files) > 1:
        main_graph = DeclarationGraph(encoder.encode_statements([main_file]), encoder, is_legacy_mode, merged_graph)
    if merged_graph.object_texts.str.len_bytes().to_numpy().max(initial=0) > limits.MAX_TEXT_BYTES:
        raise make_text_too_long_error(source)
    prefixes = _build_prefix_map(declared_prefixes, merged_graph)
    builder = OntologyTableBuilder(merged_graph, main_graph, prefixes, language)
    if language:
        _warn_if_language_missing(language, builder.text_index.languages, source)
    text_predicates = [predicate for group in encoder.properties_by_role.values() for predicate in group]
    return Ontology(
        concepts=builder.build_concepts(),
        texts=builder.text_index.select_texts(builder.is_concept, "concept"),
        edges=builder.build_edges(),
        equivalences=builder.build_equivalences(),
        disjoint_sets=builder.build_disjoint_sets(),
        instances=builder.build_instances(),
        alternative_ids=builder.build_alternative_ids(),
        deprecated=builder.build_deprecated_classes(),
        deprecated_edges=builder.build_deprecated_edges(),
        properties=builder.build_properties(),
        property_texts=builder.text_index.select_texts(merged_graph.property_kinds >= 0, "property"),
        header=main_graph.header,
        counts=OntologyCounts(
            triples=main_file.count_triples(),
            classes=int(main_graph.is_class.sum()),
            deprecated=int((main_graph.is_class & main_graph.is_deprecated).sum()),
            is_a_edges=main_graph.is_a_edges.shape[1],
            individuals=int(main_graph.mask_nodes(main_graph.class_assertions[0]).sum()),
            imported_classes=int(merged_graph.is_class.sum() - main_graph.is_class.sum()),
        ),
        asserted_axioms=LazyAssertedAxioms(files, source, *builder.build_individuals(), text_predicates),
        text_properties=builder.text_index.properties_by_role,
        problems=tuple(diagnostic for file in files for diagnostic in file.diagnostics),
        files=tuple(file.path for file in files if file.path),
        prefixes=builder.prefixes,
        source=source,
        syntax=main_file.syntax,
        language=language,
    )


def _build_prefix_map(declared_prefixes: dict[str, str], graph: DeclarationGraph) -> PrefixMap:
    """Return `declared_prefixes` without those that would shadow a conventional OBO id, such as GO:0008150."""
    return PrefixMap(
        {
            prefix: namespace
            for prefix, namespace in sorted(declared_prefixes.items())
            if not (OBO.startswith(namespace) and namespace != OBO)
            and not (
                (obo_id_count := graph.count_nodes_in_namespace(f"{OBO}{prefix}_"))
                and obo_id_count > graph.count_nodes_in_namespace(namespace)
            )
        }
    )


def _warn_if_language_missing(language: str, available_tags: list[str], source: str) -> None:
    primary_subtag = language.lower().partition("-")[0]
    if not any(
        tag.partition("-")[0] == primary_subtag or (not tag and primary_subtag == "en") for tag in available_tags
    ):
        tag_list = ", ".join(tag or "untagged" for tag in available_tags) or "none"
        emit_warning(f"{source}: no text has language {language!r}; using the default. Available languages: {tag_list}")
