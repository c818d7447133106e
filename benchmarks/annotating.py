"""The figures of docs/benchmarks/annotating.md. Each set is measured with weights that were fitted without it."""

import argparse
import tempfile
import warnings
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import polars as pl

import ontogauge as og
from benchmarks import annotation_sets as sets
from benchmarks.fit import annotate as fit
from benchmarks.fit import parents as fit_parents
from benchmarks.harness import DATA, Timing, ontogauge, print_table, run
from ontogauge.annotation.annotator import DEFAULT_THRESHOLD
from ontogauge.annotation.parent_task import CALIBRATION_FEATURES
from ontogauge.learn.logistic import compute_calibration_error
from ontogauge.retrieval.encoder import load_encoder

BINS = 10
TIMED_ONTOLOGY = DATA / "ontologies" / "hp-2025.obo.gz"
# text2term's mapper alone, on names that are ready for it, since its own reader wants OWL and the network.
PEER = """
import csv, sys
from text2term.term import OntologyTerm
from text2term.tfidf_mapper import TFIDFMapper
names, texts = ([*csv.reader(open(path), delimiter="\\t")][1:] for path in sys.argv[1:])
terms = {}
for iri, role, name in names:
    term = terms.setdefault(iri, OntologyTerm(iri, set(), synonyms=set()))
    (term.labels if role == "label" else term.synonyms).add(name)
texts = [row[0] for row in texts]
TFIDFMapper(terms).map(texts, list(map(str, range(len(texts)))), max_mappings=1)
"""


def first_hits(task, weights, encoder=None, learn=True) -> pl.DataFrame:
    """`confidence` and `is_right` for each text; 0 and false for one without a candidate."""
    retriever = fit.create_retriever(task, encoder, learn)
    retriever.model = replace(retriever.model, weights=weights)
    found = retriever.search_concepts(task.texts)
    first = found.filter(pl.col("rejection_reason").is_null()).unique("row", keep="first")
    first = first.select("row", "confidence", is_right=task.is_right(first))
    rows = task.texts.to_frame().with_row_index("row").join(first, on="row", how="left")
    return rows.select(pl.col("confidence").fill_null(0), pl.col("is_right").fill_null(False))


def accuracy(encoder=None, learn=True):
    lessons, rows, pooled = fit.build_training_sets(encoder, learn), [], []
    for name in fit.get_set_names(encoder):
        weights = fit.fit_weights(lessons, held_out_set=name)
        pooled.append(hits := first_hits(sets.mapped(name), weights, encoder, learn))
        row = [name, hits["is_right"].mean()]
        if learn:
            kept = hits.filter(pl.col("confidence") >= DEFAULT_THRESHOLD)
            known = name in sets.WITH_KNOWN and first_hits(sets.with_known(name), weights, encoder)["is_right"].mean()
            strangers = {other: first_hits(sets.foreign(name, other), weights, encoder) for other in sets.FOREIGN[name]}
            refused = ", ".join(
                f"{(each['confidence'] < DEFAULT_THRESHOLD).mean():.3f} `{other}`" for other, each in strangers.items()
            )
            row += [known or "", len(kept) / len(hits), kept["is_right"].mean(), refused]
        rows.append(row)
    header = ["Set", "First hit", "With known", "Given a term", "Of those, right", "Another field's texts given none"]
    print_table(header[: len(rows[0])], [*rows, ["Mean", np.mean([row[1] for row in rows])]])
    hits = pl.concat(pooled)
    bins = hits.group_by(bin=(pl.col("confidence") * BINS).floor()).agg(pl.len(), pl.all().mean()).sort("bin")
    print_table(["Texts", "Confidence", "Accuracy"], bins.drop("bin").iter_rows())
    print(f"\nMean gap: {compute_calibration_error(*hits, BINS):.3f}")


def parents():
    ranker = fit_parents.fit_scorer()
    firsts = {name: fit_parents.predict_top_parents(name, ranker) for name in sets.NEW_TERMS}
    rows = []
    for name, first in firsts.items():
        calibration = fit_parents.fit_calibrator([each for other, each in firsts.items() if other != name])
        gap = compute_calibration_error(
            calibration.predict_probability(CALIBRATION_FEATURES.compute(first)), first["label"], BINS
        )
        rows.append([name, first["label"].sum() / len(sets.new_terms(name)[1]), gap])
    print_table(["Ontology", "First suggestion", "Mean gap of confidence"], rows)


def write_texts(folder: Path, count: int = 100_000) -> None:
    """Distinct texts, each a name with a slip, with a word of another name, or turned round; and the names."""
    ontology, rng, texts = og.load(TIMED_ONTOLOGY), np.random.default_rng(0), {}
    names = ontology.names["text"].to_list()
    while len(texts) < count:
        name, other = (names[number] for number in rng.integers(len(names), size=2))
        changed = [sets.misspelt(name, rng), f"{other.split()[0]} {name}", ", ".join(name.split(" ", 1)[::-1])]
        texts[changed[rng.integers(len(changed))]] = None
    table = pl.DataFrame({"text": list(texts)})
    table.write_csv(folder / "many.tsv", separator="\t")
    table.head(100).write_csv(folder / "few.tsv", separator="\t")
    listed = ontology.names.select(ontology.iris.gather(ontology.names["concept"]), "role", "text")
    listed.write_csv(folder / "names.tsv", separator="\t")


def once_trained(texts: Path, cache: Path, rounds: int = 5) -> dict[str, Timing]:
    """The median runs of `annotate`, which finds its model in the cache, and of `stats`, in turn."""
    commands = {"100 texts, trained": ("annotate", TIMED_ONTOLOGY, texts), "stats": ("stats", TIMED_ONTOLOGY)}
    runs = [{name: run(ontogauge(*command), cache) for name, command in commands.items()} for _ in range(rounds)]
    return {name: sorted((each[name] for each in runs), key=astuple)[rounds // 2] for name in commands}


def speed(peer_python):
    with tempfile.TemporaryDirectory() as scratch:
        write_texts(folder := Path(scratch))
        timings = {"100,000 texts": run(ontogauge("annotate", TIMED_ONTOLOGY, folder / "many.tsv"), folder / "cache")}
        if peer_python:
            timings["text2term"] = run([peer_python, "-c", PEER, folder / "names.tsv", folder / "many.tsv"])
        timings |= once_trained(folder / "few.tsv", folder / "cache")
    print_table(
        ["Run", "Seconds", "MB"], ([name, each.seconds, round(each.megabytes)] for name, each in timings.items())
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["accuracy", "untrained", "parents", "speed"])
    parser.add_argument("--encoder")
    parser.add_argument("--peer", help="A Python that has text2term.")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.part == "speed":
        speed(arguments.peer)
    elif arguments.part == "parents":
        parents()
    else:
        accuracy(arguments.encoder and load_encoder(arguments.encoder), learn=arguments.part == "accuracy")


if __name__ == "__main__":
    main()
