"""Texts with the terms that they should get: the sets that people mapped, and sets made from other ontologies."""

import re
import string
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import polars as pl

import ontogauge as og
from benchmarks.harness import DATA
from ontogauge.linkage.search.index import NO_KNOWN_TEXTS
from ontogauge.ontology.lookup import extract_branch, resolve_terms
from ontogauge.ontology.model import Ontology
from ontogauge.text.normalization import STOP_WORDS

SETS = ("bb4", "craft-cl", "esco-de", "esco-en", "gsc-plus", "ncbi-disease", "ukb-efo")
NEW_TERMS = ("hp-2020", "go-2013")
WITH_KNOWN = ("ncbi-disease", "bb4")
# For each set, two whose texts are of another field and so have no term in its ontology.
FOREIGN = {
    "bb4": ("esco-en", "gsc-plus"),
    "craft-cl": ("esco-en", "ncbi-disease"),
    "esco-de": ("ncbi-disease", "bb4"),
    "esco-en": ("ukb-efo", "bb4"),
    "gsc-plus": ("esco-en", "craft-cl"),
    "ncbi-disease": ("esco-en", "craft-cl"),
    "ukb-efo": ("esco-en", "esco-de"),
}
# Ontologies of none of the sets, whole or a branch, since users also have small ones.
GENERATED_FROM = (
    ("po-2026.obo.gz", None),
    ("po-2026.obo.gz", "leaf"),
    ("po-2026.obo.gz", "plant cell"),
    ("doid-2024.obo.gz", "disease by infectious agent"),
    ("doid-2024.obo.gz", "disease of mental health"),
    ("doid-2024.obo.gz", "heart disease"),
    ("doid-2024.obo.gz", "anemia"),
    ("doid-2024.obo.gz", "pancreas disease"),
)
_DROPPED = " (?:disease|syndrome|disorder|cell)$"
STRANGERS = "wordnet-nouns.obo.gz"  # Hardly any of its names is a term of those.


@dataclass(frozen=True, eq=False)
class Task:
    """`expected` holds each text's right concepts, if any. `sets` names those whose texts or terms it uses."""

    ontology: Ontology
    texts: pl.Series
    expected: list[set[int]]
    sets: tuple[str, ...] = ()
    known: pl.DataFrame | None = None

    def is_right(self, found: pl.DataFrame) -> np.ndarray:
        return np.array([concept in self.expected[row] for row, concept in found["row", "concept"].iter_rows()], bool)


def table(*path: str) -> pl.DataFrame:
    return pl.read_csv(DATA.joinpath("annotation", *path), separator="\t", infer_schema=False)


def ontology_file(name: str):
    return DATA / ("ontologies/hp-2020.obo.gz" if name == "gsc-plus" else f"annotation/{name}/ontology.obo.gz")


@cache
def mapped(name: str) -> Task:
    ontology, rows = og.load(ontology_file(name)), table(name, "strings.tsv")
    return Task(ontology, rows["text"], _expected(ontology, rows), (name,))


def new_terms(name: str) -> tuple[Task, pl.DataFrame]:
    """Terms that curators later added, and their `text` and `definition`."""
    ontology, rows = loaded(f"{name}.obo.gz"), table("new-terms", f"{name}.tsv")
    return Task(ontology, rows["text"], _expected(ontology, rows)), rows.drop("expected")


def with_known(name: str) -> Task:
    task, known = mapped(name), table(name, "known.tsv")
    known = known.select("text", concept=resolve_terms(task.ontology, known["object_id"]))
    return replace(task, known=known.filter(pl.col("concept") >= 0).cast(NO_KNOWN_TEXTS.schema))


def foreign(name: str, other: str, most: int | None = None) -> Task:
    texts = mapped(other).texts
    texts = texts.sample(min(most or len(texts), len(texts)), seed=0)
    return Task(mapped(name).ontology, texts, [set()] * len(texts), (name, other))


def generated(file: str, root: str | None, count: int = 60) -> Task:
    """Names, misspelt, cut or as initials; parts of definitions; synonyms and leaves taken out; and strangers."""
    rng, whole = np.random.default_rng(0), loaded(file)
    ontology = extract_branch(whole, root) if root else whole

    def some(rows: pl.DataFrame, most: int) -> pl.DataFrame:
        return rows[rng.permutation(len(rows))[: min(most, len(rows) // 4)]]

    labels = ontology.labels.to_frame("text").with_row_index("concept")
    leaves = some(
        labels.filter((ontology.hierarchy.children.row_lengths == 0) & (ontology.hierarchy.depths > 0)), count // 2
    )
    kept = ~np.isin(np.arange(len(ontology)), leaves["concept"])
    renumbered = np.cumsum(kept) - 1
    cases = [(text, set(renumbered[ontology.hierarchy.parents[leaf]])) for leaf, text in leaves.iter_rows()]
    ontology = ontology.select_concepts(kept)
    hidden = some(ontology.names.filter(pl.col("role") == "exact"), count)
    ontology = replace(ontology, texts=ontology.texts.join(hidden, on=["concept", "role", "text"], how="anti"))
    names = ontology.names.filter(pl.col("role").is_in(["label", "exact"]))["concept", "text"]
    definitions = ontology.definitions.to_frame("text").with_row_index("concept").drop_nulls()
    for rows, change in (
        (hidden["concept", "text"], lambda text: text),
        (some(names, count), lambda text: rng.choice([text, text.upper(), f"{text}, unspecified", f"{text}s"])),
        (some(names, count), lambda text: misspelt(text, rng)),
        (some(names.filter(pl.col("text").str.count_matches(" ") > 1), count // 6), _initials),
        (some(names, count // 3), lambda text: misspelt(misspelt(text, rng), rng)),
        (
            some(names.filter(pl.col("text").str.contains(_DROPPED)), count // 4),
            lambda text: re.sub(_DROPPED, "", text),
        ),
        (some(definitions, count // 2), lambda text: _described(text, rng)),
    ):
        cases += [(str(change(text)), {concept}) for concept, text in rows.iter_rows()]
    strangers = loaded(STRANGERS).labels.sample(count // 2, seed=len(ontology))
    cases += [(text, set()) for text in strangers]
    return Task(ontology, pl.Series([text for text, _ in cases]), [expected for _, expected in cases])


def misspelt(text: str, rng: np.random.Generator) -> str:
    """With one letter dropped, doubled, replaced, or exchanged with the next."""
    place = int(rng.integers(1, max(len(text), 2)))
    before, letter, after = text[:place], text[place : place + 1], text[place + 1 :]
    slips = [
        after,
        letter * 2 + after,
        rng.choice(list(string.ascii_lowercase)) + after,
        after[:1] + letter + after[1:],
    ]
    return before + slips[rng.integers(len(slips))]


def _expected(ontology: Ontology, rows: pl.DataFrame) -> list[set[int]]:
    concepts = {identifier: concept for concept, identifier in enumerate(ontology.ids)}
    return [{concepts[identifier] for identifier in cell.split("|")} for cell in rows["expected"]]


def _initials(text: str) -> str:
    return "".join(word[0] for word in text.split() if word not in STOP_WORDS).upper()


def _described(definition: str, rng: np.random.Generator) -> str:
    words = definition.replace("_", " ").split()[1:20]
    start = rng.integers(max(len(words) - 8, 0) + 1)
    return " ".join(words[start : start + 8]) or definition


@cache
def loaded(file: str) -> Ontology:
    return og.load(DATA / "ontologies" / file)
