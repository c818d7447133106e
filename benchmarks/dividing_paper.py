"""The multi-dividing paper's two experiments, on the pairs of small ontologies in `examples/`.

Its P@N is the overlap of a concept's N nearest in the other ontology with N expected ones, averaged over the concepts
of both. The expected ones are the model-labelled counterpart, then that one's nearest neighbours in the hierarchy.
"""

from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import shortest_path

import ontogauge as og
from benchmarks.harness import print_table

EXAMPLES = Path(__file__).parents[1] / "examples"
CUTOFFS = (1, 3, 5)


def precision_at(source, target, counterparts, measure):
    """A row for each source concept. Concepts as near to the counterpart as the Nth are all accepted."""
    hops = shortest_path(target.adjacency.to_csr_matrix(), unweighted=True)
    rows = {iri: row for row, iri in enumerate(target.iris)}
    ranked = og.match(source, target, top=max(CUTOFFS), measure=measure).evidence
    for iri in source.iris:
        distances = hops[rows[counterparts[iri]]]
        found = distances[[rows[other] for other in ranked.filter(subject_iri=iri)["object_iri"]]]
        yield [(found[:cutoff] <= np.sort(distances)[cutoff - 1]).sum() / cutoff for cutoff in CUTOFFS]


def experiment(name):
    first, second = (og.load(EXAMPLES / f"{name}-{side}.ttl") for side in "ab")
    pairs = og.read_mappings(EXAMPLES / f"{name}.sssom.tsv").verdicts().select("subject", "object").rows()
    counterparts = dict(pairs) | {target: source for source, target in pairs}
    for measure in ("dividing", "deep", "mahalanobis", "kernel", None):
        rows = [
            *precision_at(first, second, counterparts, measure),
            *precision_at(second, first, counterparts, measure),
        ]
        yield name, measure or "default", *np.mean(rows, axis=0).tolist()


if __name__ == "__main__":
    results = (row for name in ("university", "mathematics") for row in experiment(name))
    print_table(["Ontologies", "Measure", *(f"P@{cutoff}" for cutoff in CUTOFFS)], results)
