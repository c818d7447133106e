import numpy as np
import pytest

import ontogauge as og
from benchmarks.reasoning import NAMES, elk_links, entailed, our_links
from ontogauge.reasoning import reasoner

DEFINITION_AXIOMS = "eq(B and(C some(r D))) sub(A C) sub(A some(r E)) sub(E D)"


def get_taxonomy_rows(ontology):
    """Return the rows of `og.reason` as `A<B` or `A=B`, followed by `!` if the row is inferred."""
    operators = {"rdfs:subClassOf": "<", "owl:equivalentClass": "="}
    return {
        f"{row['subject_label']}{operators[row['predicate_id']]}{row['object_label']}{'' if row['asserted'] else '!'}"
        for row in og.reason(ontology).iter_rows(named=True)
    }


def get_hierarchy_edges(ontology):
    labels, edges = ontology.labels.to_list(), ontology.hierarchy.parents
    return {f"{labels[child]}<{labels[parent]}" for child, parent in zip(edges.row_indices, edges.indices, strict=True)}


def get_unsatisfiable_labels(ontology):
    return "".join(ontology.labels.gather(ontology.inference.unsatisfiable))


def is_subclass(ontology, child, parent):
    labels = ontology.labels.to_list()
    return labels.index(parent) in ontology.hierarchy.ancestors[labels.index(child)]


@pytest.mark.parametrize(
    "axioms",
    [
        DEFINITION_AXIOMS,
        "sub(some(r C) B) sub(A some(s C)) subrole(s r)",
        "sub(some(r C) B) sub(A some(s C)) EquivalentObjectProperties(r s)",
        "sub(some(r C) B) sub(A some(r some(r C))) TransitiveObjectProperty(r)",
        "sub(some(t C) B) sub(A some(p some(q some(r C)))) subrole(chain(p q r) t)",
        "ObjectPropertyDomain(r B) sub(A some(r C))",
        "ObjectPropertyDomain(r some(s D)) sub(A some(r C)) eq(B some(s D))",
        "ObjectPropertyRange(r some(s D)) sub(A some(r C)) eq(B some(r some(s D)))",
        "ReflexiveObjectProperty(r) subrole(r s) sub(A C) eq(B some(s C))",
        "ReflexiveObjectProperty(r) subrole(chain(r s) t) sub(A some(s C)) eq(B some(t C))",
        "eq(B or(A C))",
        "eq(A or(C D)) sub(C B) sub(D B)",
        "eq(B and(E some(r or(C D)))) sub(A E) sub(A some(r C))",
        "sub(A or(C D)) sub(or(C D) B)",
        "DisjointUnion(B A C)",
        "sub(A ObjectExactCardinality(2 r C)) eq(B ObjectMinCardinality(1 r C))",
        "sub(A only(r C)) sub(A D) eq(B and(D only(r C)))",
        "sub(A ObjectHasValue(r i)) ClassAssertion(C i) eq(B some(r C))",
        "sub(A ObjectHasValue(r i)) ObjectPropertyAssertion(s i j) eq(B some(r ObjectHasValue(s j)))",
        'sub(A DataHasValue(d "<1> %s")) DataPropertyDomain(d B)',
        "sub(owl:Thing B) sub(A C)",
        "sub(owl:Thing some(r C)) eq(B some(r C)) sub(A D)",
        "eq(B owl:Thing) sub(A D)",
        "sub(A and(B C))",
    ],
)
def test_hierarchy_contains_entailed_subsumption_unless_loaded_as_asserted(load_axioms, axioms):
    assert is_subclass(load_axioms(axioms), "A", "B")
    assert not is_subclass(load_axioms(axioms), "B", "A")
    assert not is_subclass(load_axioms(axioms, asserted=True), "A", "B")


@pytest.mark.parametrize(
    "axioms",
    [
        "sub(A or(B C))",
        "sub(A only(r C)) eq(B some(r C))",
        "sub(A ObjectMinCardinality(0 r C)) eq(B some(r C))",
        "sub(A some(r C)) eq(B ObjectMinCardinality(2 r C))",
        "sub(A some(ObjectInverseOf(r) C)) eq(B some(r C))",
        "sub(A ObjectHasValue(r i)) eq(B ObjectHasValue(r j))",
        'sub(A DataHasValue(d "1")) eq(B DataHasValue(d "2"))',
    ],
)
def test_hierarchy_excludes_non_entailed_subsumption(load_axioms, axioms):
    assert not is_subclass(load_axioms(axioms), "A", "B")


@pytest.mark.parametrize(
    ("axioms", "expected"),
    [
        ("disjoint(B C) sub(A B) sub(A C) sub(D A) sub(E D) sub(F some(r E)) sub(G B)", "ADEF"),
        ("disjoint(B C D) sub(B C)", "B"),
        ("sub(A owl:Nothing) sub(B A)", "AB"),
        ("disjoint(A owl:Thing) sub(B A) sub(B C)", "AB"),
        ("sub(A some(owl:bottomObjectProperty B))", "A"),
        ("sub(A not(B)) sub(C A) sub(C B)", "C"),
        ("sub(A ObjectMaxCardinality(0 r C)) sub(B A) sub(B some(r C))", "B"),
        ("disjoint(B C) ObjectPropertyRange(r B) sub(A some(r C))", "A"),
        ("disjoint(B some(r C)) sub(A B) sub(A some(r C))", "A"),
        ("DisjointUnion(A B C) DisjointUnion(A D E) sub(F B) sub(F D)", ""),
    ],
)
def test_inference_lists_unsatisfiable_classes(load_axioms, axioms, expected):
    ontology = load_axioms(axioms)
    assert get_unsatisfiable_labels(ontology) == expected
    assert ontology.inference.is_consistent


def test_inferred_parent_replaces_asserted_ancestor(load_axioms):
    ontology = load_axioms(f"{DEFINITION_AXIOMS} sub(F E) sub(F D)")
    assert get_taxonomy_rows(ontology) == {"A<B!", "B<C!", "E<D", "F<E"}
    assert get_hierarchy_edges(ontology) == {"A<B", "B<C", "E<D", "F<E", "F<D"}
    assert ontology.counts.is_a_edges == 4


def test_equivalent_classes_share_parents_and_children(load_axioms):
    ontology = load_axioms("eq(A some(r C)) eq(B some(r C)) sub(B D) sub(E A) eq(F C)")
    assert get_taxonomy_rows(ontology) == {"A=B!", "B=A!", "A<D!", "B<D", "E<A", "E<B!", "C=F", "F=C"}
    assert og.measure(ontology, "lin").score("A", "B") == 1


@pytest.mark.parametrize(
    "contradiction", ["sub(A F)", "ClassAssertion(A i) ClassAssertion(F i)", "sub(owl:Thing and(C F))"]
)
def test_hierarchy_with_contradiction_retains_structure(load_axioms, contradiction):
    ontology = load_axioms(f"{DEFINITION_AXIOMS} disjoint(C F) sub(G A) {contradiction}")
    assert {"A<B", "E<D", "G<A"} <= get_hierarchy_edges(ontology)
    assert not is_subclass(ontology, "A", "D")
    assert ontology.inference.is_consistent == (contradiction == "sub(A F)")
    assert (
        {row for row in get_taxonomy_rows(ontology) if row[0] == "G"} == {"G<Nothing!"}
    ) == ontology.inference.is_consistent


def test_branch_includes_inferred_descendants(load_axioms):
    branch = load_axioms(f"{DEFINITION_AXIOMS} disjoint(C F) sub(G A) sub(G F)", root="B")
    assert get_hierarchy_edges(branch) == {"A<B", "G<A"}
    assert get_unsatisfiable_labels(branch) == "G"


def test_stats_counts_unsupported_axioms(load_axioms):
    ontology = load_axioms(
        f"{DEFINITION_AXIOMS} sub(A only(r or(D E))) SymmetricObjectProperty(r) TransitiveObjectProperty(r)"
    )
    assert og.stats(ontology).unsupported_axiom_count == 2
    assert og.stats(load_axioms("sub(A only(r B))")).unsupported_axiom_count == 1


def test_reasoner_is_cached_by_content_and_skipped_for_taxonomy(load_axioms, monkeypatch, tmp_path):
    monkeypatch.setenv("ONTOGAUGE_CACHE", str(tmp_path / "cache"))
    calls, original_init = [], reasoner.Classification.__init__
    monkeypatch.setattr(
        reasoner.Classification, "__init__", lambda *arguments: calls.append(1) or original_init(*arguments)
    )
    load_axioms("sub(A B) sub(A C) sub(B some(r D))")
    assert not calls
    assert get_hierarchy_edges(load_axioms(DEFINITION_AXIOMS)) == get_hierarchy_edges(load_axioms(DEFINITION_AXIOMS))
    assert len(calls) == 1
    (cache_entry,) = (tmp_path / "cache" / "inferences").iterdir()
    cache_entry.write_bytes(cache_entry.read_bytes()[:-3])
    assert "A<B" in get_hierarchy_edges(load_axioms(DEFINITION_AXIOMS))
    chain_axioms = "sub(some(r C) B) sub(A some(r D)) sub(D some(r C))"
    assert get_hierarchy_edges(load_axioms(chain_axioms)) != get_hierarchy_edges(
        load_axioms(f"{chain_axioms} TransitiveObjectProperty(r)")
    )


def test_reasoner_rejects_intractable_cycle(load_axioms):
    axioms = " ".join(f"sub(C{index} C{(index + 1) % 2000})" for index in range(2000)) + " disjoint(C1 D)"
    with pytest.raises(og.OntogaugeError, match="a class has 2,000 ancestors; use --asserted"):
        load_axioms(axioms)


def test_union_above_operand_limit_still_subsumes_operands(load_axioms, monkeypatch):
    monkeypatch.setattr("ontogauge.reasoning.normalization._MAX_UNION_OPERAND_COUNT", 0)
    assert get_hierarchy_edges(load_axioms("eq(U or(V W)) sub(V X) sub(W X)")) == {"V<U", "W<U", "V<X", "W<X"}


def compute_subsumers(classes, subclasses, existentials, definitions, disjoint_pair):
    """Return the subsumers of each of `classes` by applying the EL completion rules until a fixed point."""
    subsumers_by_class = {name: {name} for name in classes}
    subclasses = subclasses + [(defined, genus) for defined, genus, _ in definitions]
    existentials = existentials + [(defined, filler) for defined, _, filler in definitions]
    while True:
        previous_count = sum(map(len, subsumers_by_class.values()))
        for subsumers in subsumers_by_class.values():
            subsumers |= {parent for child, parent in subclasses if child in subsumers}
            fillers = set().union(*(subsumers_by_class[filler] for name, filler in existentials if name in subsumers))
            subsumers |= {defined for defined, genus, filler in definitions if genus in subsumers and filler in fillers}
            subsumers |= {"Nothing"} if "Nothing" in fillers or set(disjoint_pair) <= subsumers else set()
        if previous_count == sum(map(len, subsumers_by_class.values())):
            return subsumers_by_class


@pytest.mark.parametrize("seed", range(15))
def test_hierarchy_of_random_ontology_matches_reference_completion(load_axioms, seed):
    rng, classes = np.random.default_rng(seed), [f"C{index}" for index in range(25)]
    subclasses = [(classes[child], classes[rng.integers(child)]) for child in [*range(1, 20), 12, 17]]
    existentials, definitions, (disjoint_pair,) = (
        [rng.choice(classes, arity, replace=False).tolist() for _ in range(count)]
        for count, arity in ((4, 2), (4, 3), (1, 2))
    )
    arguments_by_template = {
        "sub({} {})": subclasses,
        "sub({} some(r {}))": existentials,
        "eq({} and({} some(r {})))": definitions,
    }
    axioms = [
        template.format(*names)
        for template, argument_lists in arguments_by_template.items()
        for names in argument_lists
    ]
    ontology = load_axioms(" ".join([*axioms, "disjoint({} {})".format(*disjoint_pair)]))
    expected = compute_subsumers(classes, subclasses, existentials, definitions, disjoint_pair)
    for concept, label in enumerate(ontology.labels):
        assert set(ontology.labels.gather(ontology.hierarchy.ancestors[concept])) == expected[label] - {"Nothing"}
        assert (concept in ontology.inference.unsatisfiable) == ("Nothing" in expected[label])


@pytest.mark.parametrize("name", NAMES)
def test_hierarchy_contains_all_elk_entailments(data_directory, name):
    actual_links = our_links(og.load(data_directory / "reasoning" / f"{name}.ofn.gz"))
    expected_links = elk_links(data_directory / "reasoning" / f"{name}.elk.tsv.gz")
    assert entailed(expected_links) <= entailed(actual_links) if name == "obi-edit" else actual_links == expected_links
