"""Speed and accuracy of `stats` and `assess`: `python -m benchmarks.assess [PART...]`."""

import dataclasses
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

import ontogauge as og
from benchmarks.harness import DATA, in_turn, ontogauge, print_table, python, run
from ontogauge.assessment.entropy.eapb import compute_eapb_entropies, get_default_sample_size
from ontogauge.learn.context import Settings
from ontogauge.retrieval.linear_algebra import normalize_rows_l2
from ontogauge.similarity.context import embed


def path(name):
    return next((DATA / "ontologies").glob(f"{name}.o*.gz"))


def held_out_auc(ontology, seed, **options):
    """Removes a tenth of the is-a edges, then trains; compares their cosines with those under shuffled parents."""
    random = np.random.default_rng(seed)
    is_a = np.flatnonzero(ontology.edges["kind"] == "is_a")
    children, parents = ontology.edges[random.choice(is_a, len(is_a) // 10, replace=False)]["source", "target"]
    # An edge of another kind between the same two concepts would give the answer away.
    held = set(zip(children, parents, strict=True)) | set(zip(parents, children, strict=True))
    kept = ontology.edges.filter([pair not in held for pair in ontology.edges["source", "target"].iter_rows()])
    vectors = normalize_rows_l2(embed(dataclasses.replace(ontology, edges=kept), seed=seed, **options).vectors)
    children, parents = vectors[children.to_numpy()], vectors[parents.to_numpy()]
    true = (children * parents).sum(1)[:, None]
    false = np.concatenate([(children * random.permutation(parents)).sum(1) for _ in range(5)])
    return float((true > false).mean() + (true == false).mean() / 2)


def speed():
    file = path("doid-2017")
    parse = f"import gzip, rdflib; rdflib.Graph().parse(gzip.open({str(file)!r}), format='xml')"
    commands = {"rdflib parse": python(parse), "stats": ontogauge("stats", file), "assess": ontogauge("assess", file)}
    with tempfile.TemporaryDirectory() as empty:
        first = run(commands["assess"], Path(empty))
    run(commands["assess"])
    timings = in_turn(commands) | {"assess, nothing compiled by JAX yet": first}
    base = timings["rdflib parse"].seconds
    rows = ((name, each.seconds, each.seconds / base, round(each.megabytes)) for name, each in timings.items())
    print_table(["doid-2017", "Seconds", "Against rdflib", "MB"], rows)


def auc():
    def rows():
        for name in ("doid-2017", "po-2026", "hp-2025"):
            ontology = og.load(path(name))
            scores = [held_out_auc(ontology, seed) for seed in range(3)]
            start = held_out_auc(ontology, 0, settings=Settings(max_edges=1))
            yield name, float(np.mean(scores)), min(scores), start, held_out_auc(ontology, 0, text=False)

    print_table(["Held-out is-a edges", "AUC, mean of 3", "Lowest", "After one step", "Without text"], rows())


def spread():
    def rows():
        for file in (path("idoden"), path("ido"), Path(__file__).parents[1] / "examples" / "kitchen.obo"):
            ontology = og.load(file)
            embeddings = [embed(ontology, seed=seed, text=text).vectors for text in (True, False) for seed in range(5)]
            bits = np.reshape([each.bits for each in compute_eapb_entropies(ontology.adjacency, embeddings)], (2, 5))
            yield file.name, *(f"{value:.4f}" for value in np.ptp(bits, axis=1))

    print_table(["Highest minus lowest of five seeds, in bits", "EAPB", "Without text"], rows())


def sampling():
    def rows():
        for name in ("go-2019", "wordnet-nouns"):
            ontology = og.load(path(name))
            inputs = ontology.adjacency, [embed(ontology).vectors]
            (exact,) = compute_eapb_entropies(*inputs)
            samples = [
                compute_eapb_entropies(*inputs, sample_size=get_default_sample_size(len(ontology)), seed=seed)[0]
                for seed in range(20)
            ]
            worst = max(abs(each.bits - exact.bits) for each in samples)
            inside = sum(each.interval[0] <= exact.bits <= each.interval[1] for each in samples)
            has_gain = exact.shares > 0
            shares = np.median(np.abs(samples[0].shares[has_gain] / exact.shares[has_gain] - 1))
            yield name, exact.bits, f"{worst:.4f}", f"{inside} of 20", f"{shares:.1%}"

    print_table(["Sampled", "Exact bits", "Worst error", "Inside the 95% interval", "Median error of a share"], rows())


if __name__ == "__main__":
    warnings.simplefilter("ignore", og.OntogaugeWarning)
    parts = {part.__name__: part for part in (speed, auc, spread, sampling)}
    for name in sys.argv[1:] or parts:
        parts[name]()
