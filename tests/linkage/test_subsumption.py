import numpy as np
import polars as pl
import pytest

import ontogauge as og
from ontogauge.linkage.blocking import find_similar_names
from ontogauge.linkage.entities import Entities
from ontogauge.linkage.names.lexicon import Lexicon
from ontogauge.linkage.subsumption import DirectionModel, parent_ranking, rank_broader_entities
from ontogauge.ontology.arrays import merge_unique_pairs

FRUITS = ["apple", "pear", "plum", "cherry", "quince", "fig"]


@pytest.fixture
def build_ontology(tmp_path):
    def build_from_parents(prefix, parents):
        ids = {name: f"{prefix}:{index}" for index, name in enumerate(dict.fromkeys([*parents, *parents.values()]))}
        stanzas = (
            f"[Term]\nid: {ids[name]}\nname: {name}\n" + (f"is_a: {ids[parents[name]]}\n" if name in parents else "")
            for name in ids
        )
        (tmp_path / f"{prefix}.obo").write_text("\n".join(stanzas))
        return og.load(tmp_path / f"{prefix}.obo")

    return build_from_parents


def predict_broader_labels(*ontologies):
    lexicon = Lexicon.from_entities(Entities.from_ontologies(ontologies, include_properties=False))
    name_pairs = find_similar_names(lexicon, 8)
    entity_pairs, is_equal = (
        (lexicon.entity_indices[name_pairs[0]], lexicon.entity_indices[name_pairs[1]]),
        lexicon.are_equal(*name_pairs),
    )
    ranking = rank_broader_entities(
        lexicon, merge_unique_pairs(entity_pairs), (entity_pairs[0][is_equal], entity_pairs[1][is_equal])
    )
    labels = lexicon.entities.table["label"]
    top_rows = ranking.unique("narrow", keep="first").filter(pl.col("confidence") > 0.5)
    return dict(zip(labels.gather(top_rows["narrow"]), labels.gather(top_rows["broad"]), strict=True))


def test_direction_model_learns_narrower_token_from_edges(build_ontology):
    pastry_ontology = build_ontology("A", {f"{fruit} tart": f"{fruit} pastry" for fruit in FRUITS})
    texts = (
        pl.Series(["lemon tart", "lemon pastry", "lemon cake"]),
        pl.Series(["lemon pastry", "lemon tart", "lemon bun"]),
    )
    model = DirectionModel.fit([pastry_ontology])
    forward_log_odds, reverse_log_odds, unseen_log_odds = model.score_text_pairs(*texts)
    assert forward_log_odds > 1
    assert reverse_log_odds == pytest.approx(-forward_log_odds)
    assert unseen_log_odds == 0
    assert np.array_equal(DirectionModel(model.weights.copy()).score_text_pairs(*texts), model.score_text_pairs(*texts))


def test_direction_model_unseen_tokens_predicts_superset_is_narrower(build_ontology):
    model = DirectionModel.fit([build_ontology("A", {"tart": "pastry"})])
    assert model.score_text_pairs(pl.Series(["acute sialadenitis"]), pl.Series(["sialadenitis"])).item() > 2


def test_rank_broader_entities_uses_names_and_hierarchy(build_ontology):
    first = build_ontology(
        "A", {"tart": "pastry", "lemon tart": "tart", "strudel": "pastry", "soup": "dish", "pastry": "dish"}
    )
    second = build_ontology(
        "B", {"tart": "pastry", "pastry": "dish", "soup": "dish", "onion soup": "soup", "flan": "tart"}
    )
    assert predict_broader_labels(first, second) == {
        "lemon tart": "tart",
        "strudel": "pastry",
        "onion soup": "soup",
        "flan": "tart",
    }


def test_rank_broader_entities_with_many_matches_trains_own_model(build_ontology, monkeypatch):
    """Each term is a sibling, not a child, of the term contained in its name, contrary to the default weights."""
    species_names = [f"{first}{second}" for first in ("bal", "cor", "dun", "fen", "gil") for second in FRUITS]
    parents = {
        f"{size} {species}": f"group {species[::-1]}"
        for species in species_names
        for size in ("red", "wild", "dwarf", "sweet")
    }
    parents |= {species: f"group {species[::-1]}" for species in species_names}
    flat_ontology = build_ontology("A", dict.fromkeys([*parents, "giant balfig"], "plant"))
    ontologies = flat_ontology, build_ontology("B", parents)
    assert predict_broader_labels(*ontologies)["giant balfig"] == "group giflab"
    monkeypatch.setattr(parent_ranking, "_MIN_TRAINING_ENTITIES", 10**6)
    assert predict_broader_labels(*ontologies).get("giant balfig") != "group giflab"
