"""The EAPB paper's results, on the three of its four ontologies that are public: `python -m benchmarks.eapb_paper`."""

import dataclasses
import warnings

import numpy as np

import ontogauge as og
from benchmarks.assess import path
from benchmarks.harness import print_table
from ontogauge.ontology.lookup import resolve_term

PAIRS = [("dengue virus maturation", "virus maturation"), ("dengue virus maturation", "dengue virion")]


def with_texts_of(ontology, donors):
    """The same graph, where each concept has the label and definition of its donor, and no other text."""
    concepts = ontology.concepts.with_columns(ontology.concepts[donors].select("label", "definition"))
    return dataclasses.replace(ontology, concepts=concepts, texts=ontology.texts.clear())


def main():
    comparison = og.compare(og.assess(og.load(path(name))) for name in ("ido", "idoden", "doid-2017"))
    entropies = [each.entropy for each in comparison.assessments]
    rows = [[key, *(getattr(each, key) for each in entropies), *rest] for key, *rest in comparison.correlations.rows()]
    rows.append(["eapb minus maximum", *(each.eapb - each.maximum for each in entropies), "", ""])
    print_table(["Bits", "IDO", "IDODEN", "DO", "Pearson", "Spearman"], rows)
    print("\nIDO < IDODEN < DO:", entropies[0].eapb < entropies[1].eapb < entropies[2].eapb)

    original = comparison.assessments[1]
    idoden, size = original.ontology, len(original.ontology)
    pairs = [[resolve_term(idoden, name) for name in pair] for pair in PAIRS]
    donors = {"shuffled": np.random.default_rng(0).permutation(size), "one, repeated": np.full(size, pairs[0][0])}
    results = {"as published": original} | {
        name: og.assess(with_texts_of(idoden, each)) for name, each in donors.items()
    }
    print_table(
        ["IDODEN's texts", *(f"Gain from {second}" for _, second in PAIRS), "EAPB", "Without text"],
        (
            [name, *(each.gain(*pair) for pair in pairs), each.entropy.eapb, each.entropy.eapb_no_text]
            for name, each in results.items()
        ),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", og.OntogaugeWarning)
    main()
