"""Later merges and generated copies that `duplicates` finds, beside two plain baselines; and the redundancy figure.

python -m benchmarks.duplicates [merges] [copies] [--seed N]
"""

import argparse
import warnings

import numpy as np
import polars as pl

import ontogauge as og
from benchmarks.harness import DATA, print_table
from ontogauge.ontology.arrays import merge_unique_pairs
from ontogauge.retrieval.sparse_search import compute_rowwise_dot, find_sparse_neighbors
from ontogauge.retrieval.tfidf import compute_tfidf
from ontogauge.text.normalization import normalize_texts

TOP = 5000
NEIGHBOURS = 5


def recalled(table, truth):
    def pairs(rows):
        return set(map(frozenset, rows.iter_rows()))

    return len(pairs(table.select("subject_id", "object_id")) & pairs(truth.select("merged_id", "kept_id")))


def baselines(ontology):
    """Pairs by the TF-IDF cosine of their labels' n-grams; and is-a edges by fewest siblings, then by that cosine."""
    ids, parents = ontology.prefixes.compress_iris(ontology.iris), ontology.hierarchy.parents
    vectors = compute_tfidf(normalize_texts(ontology.labels), (3, 4))[1]

    def table(first, second):
        return pl.DataFrame(
            {
                "subject_id": ids.gather(first),
                "object_id": ids.gather(second),
                "cosine": compute_rowwise_dot(vectors, first, vectors, second),
                "is_edge": parents.contains_values(first, second) | parents.contains_values(second, first),
            }
        )

    alike = table(*merge_unique_pairs(find_sparse_neighbors(vectors, vectors, NEIGHBOURS + 1)[:2])).sort(
        -pl.col("cosine"), maintain_order=True
    )
    edges = table(parents.row_indices, parents.indices).with_columns(
        family=np.bincount(parents.indices)[parents.indices]
    )
    return alike, edges.sort("family", -pl.col("cosine"), maintain_order=True)


def merges(seed):
    for name in ("hp-2020", "go-2013"):
        ontology = og.load(DATA / "ontologies" / f"{name}.obo.gz")
        found, (alike, edges) = og.duplicates(ontology, seed=seed), baselines(ontology)
        truth = pl.read_csv(DATA / "merges" / f"{name}.tsv", separator="\t")
        rows = found.table.height
        by_baseline = max(recalled(table.head(rows), truth) for table in (alike, edges))
        yield name, "default", rows, recalled(found.table, truth), by_baseline, truth.height
        for kind, baseline in (("parent-child", edges), ("other", alike.filter(~pl.col("is_edge")))):
            own = truth.filter(pl.col("kind") == kind)
            yield name, kind, TOP, recalled(found.top(TOP, kind), own), recalled(baseline.head(TOP), own), own.height


def copies(seed):
    truth = pl.read_csv(DATA / "merges" / "hp-2025-copies.tsv", separator="\t")
    for path in ("ontologies/hp-2025", "merges/hp-2025-pruned", "merges/hp-2025-copies"):
        ontology = og.load(DATA / f"{path}.obo.gz")
        found = og.duplicates(ontology, seed=seed)
        tables = (found.table, found.top(TOP), baselines(ontology)[0].head(TOP)) if "copies" in path else ()
        yield (
            path.partition("/")[2],
            found.redundancy,
            found.table.height,
            *([recalled(table, truth) for table in tables] or [""] * 3),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["merges", "copies"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if "merges" in options.parts:
        print_table(["Ontology", "List", "Rows", "Later merges found", "Baseline", "Of"], merges(options.seed))
    if "copies" in options.parts:
        header = ["Ontology", "Redundancy", "Rows listed", "Copies listed", f"In the top {TOP}", "Baseline"]
        print_table(header, copies(options.seed))


if __name__ == "__main__":
    main()
