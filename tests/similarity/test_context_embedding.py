"""The EAPB embedding of an ontology, and its input texts."""

import numpy as np
import pytest

import ontogauge as og
from benchmarks.assess import held_out_auc
from ontogauge.learn.context import Settings
from ontogauge.similarity.context import embed
from ontogauge.similarity.context_texts import tokenize_concept_texts


@pytest.fixture(scope="module")
def embedding(kitchen):
    return embed(kitchen)


def test_concept_texts_select_description_by_source_precedence(load_obo):
    ontology = load_obo(
        "1|top",
        '2|far|1|def: "distant words" []|comment: unread',
        "3|middle|2",
        '4|near|1|def: "close words" []',
        "5|heir|3 4",
        "6|noted|4|comment: a remark",
        "7|famous|4",
        "8|???",
    )
    requested_labels = []

    def fetch_descriptions(labels):
        requested_labels.extend(labels)
        return {"famous": "Known to all."}

    texts = tokenize_concept_texts(ontology, 16, fetch_descriptions)
    assert [(" ".join(texts.get_tokens(concept)), source) for concept, source in enumerate(texts.sources)] == [
        ("top", "label"),
        ("far distant words", "definition"),
        ("middle distant words", "ancestor"),
        ("near close words", "definition"),
        ("heir close words", "ancestor"),
        ("noted a remark", "comment"),
        ("famous known to all", "wikipedia"),
        ("?", "label"),
    ]
    assert requested_labels == ["???", "famous", "heir", "middle", "top"]
    assert tokenize_concept_texts(ontology, 2).get_tokens(6) == ["famous", "close"]


def test_concept_texts_inherit_description_through_cycle(load_obo):
    texts = tokenize_concept_texts(load_obo('1|a|3|def: "loop" []', "2|b|1", "3|c|2", "4|d|5", "5|e|4"), 16)
    assert [texts.get_tokens(concept) for concept in (2, 3)] == [["c", "loop"], ["d"]]


def test_embed_is_deterministic_per_seed_regardless_of_stanza_order(embedding, examples_directory, write_file):
    header, *stanzas = (examples_directory / "kitchen.obo").read_text().strip().split("\n\n")
    reversed_ontology = og.load(write_file("backwards.obo", "\n\n".join([header, *stanzas[::-1]]) + "\n"))
    assert embedding.vectors.dtype == np.float32
    assert embedding.vectors.shape == (len(reversed_ontology), 200)
    assert embed(reversed_ontology).vectors.tobytes() == embedding.vectors.tobytes()
    assert embed(reversed_ontology, seed=1).vectors.tobytes() != embedding.vectors.tobytes()


def test_text_vector_equals_mean_over_incident_edges(embedding):
    pan = embedding.get_concept_index("pan")
    neighbours = embedding.ontology.adjacency[pan]
    text_vectors = embedding.joint_embedding.attention_encoder.encode_pairs(
        np.array([np.full(len(neighbours), pan), neighbours])
    )[0][0]
    np.testing.assert_allclose(embedding.vectors[pan, 100:], text_vectors.mean(0), atol=1e-5)


def test_attention_is_symmetric_and_depends_on_other_concept(embedding):
    attention = embedding.compute_attention("skillet", "KIT:12")
    assert attention.first_tokens[:3] == ["skillet", "a", "flat"]
    assert attention.matrix.shape == (len(attention.first_tokens), len(attention.second_tokens))
    assert attention.first_weights.sum() == pytest.approx(1, abs=1e-5)
    assert attention.table["attention"].sum() == pytest.approx(2, abs=1e-5)
    np.testing.assert_allclose(embedding.compute_attention("KIT:12", "skillet").matrix.T, attention.matrix, atol=1e-5)
    assert np.abs(embedding.compute_attention("skillet", "food").first_weights - attention.first_weights).max() > 1e-3
    assert embedding.compute_cosine_similarity("skillet", "frying pan") > embedding.compute_cosine_similarity(
        "skillet", "food"
    )


def test_embed_without_text_is_independent_of_labels(load_obo):
    first, second = (
        embed(load_obo("1|top", f"2|{name}|1", "3|c|1", "4|d|3"), text=False) for name in ("top thing", "z")
    )
    assert first.vectors.shape == (4, 100)
    assert first.vectors.tobytes() == second.vectors.tobytes()
    with pytest.raises(og.OntogaugeError, match="without text"):
        first.compute_attention(0, 1)
    with pytest.raises(og.OntogaugeError, match=r"concept index must be in \[0, 3\], got 4"):
        first.compute_cosine_similarity(0, 4)


@pytest.mark.filterwarnings("ignore::ontogauge.OntogaugeWarning")
def test_embedding_predicts_held_out_parents_of_disease_ontology(data_directory):
    assert held_out_auc(og.load(data_directory / "ontologies/doid-2017.owl.gz"), seed=0) > 0.95


def test_loss_weights_change_vectors_and_must_be_non_negative(kitchen):
    default_vectors = embed(kitchen).vectors
    for name in ("text_weight", "text_given_structure_weight", "structure_given_text_weight"):
        assert not np.allclose(embed(kitchen, settings=Settings(**{name: 2.0})).vectors, default_vectors, atol=1e-3)
        with pytest.raises(og.OntogaugeError, match=">= 0"):
            Settings(**{name: -1})
