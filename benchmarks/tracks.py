"""The matching tasks, real and generated, and how each track is scored."""

import csv
import functools
import runpy
from dataclasses import dataclass
from pathlib import Path

import polars as pl

import ontogauge as og
from benchmarks import generated, translated
from benchmarks.generated_terms import SOURCES
from benchmarks.harness import DATA

FOLDER = DATA / "matching"
TITLES = {
    "anatomy": "Anatomy",
    "conference": "Conference",
    "biodiv": "ENVO-SWEET",
    "commonkg": "NELL-DBpedia",
    "dh": "Digital humanities",
    "bioml": "NCIT-DOID",
    "jc3iedm": "JC3IEDM-mIO",
    "buildings": "Brick",
    "mp-hp": "MP-HP",
    "biblio": "Bibliography",
    "mse": "Materials",
    "archaeology": "Archaeology",
    "multifarm": "MultiFarm",
    "languages": "Ten languages",
}
VIEWED = ("hp", "go", "doid", "po", "wordnet")
_VIEWS_OF_SIZE = {30: 12, 300: 4}
_GENERATED_FROM_EACH, _TRANSLATED_FROM_EACH = 50, 15
# Tracks that have an ontology in common, or its translation, are left out of a fit together.
_FAMILIES = {"bioml": "doid", "mp-hp": "hp", "multifarm": "conference", "languages": "conference", "archaeology": "dh"}
_FAMILIES |= {"unesco": "dh", "idai": "dh"}
_WITH_INDIVIDUALS = ("jc3iedm", "buildings")
_RELATIONS = {"skos:broadMatch": "broad", "skos:narrowMatch": "narrow"}
_PAIR = ["subject", "object"]
load = functools.cache(og.load)


@dataclass(frozen=True)
class Task:
    """`track` is a key of `TITLES`, "views" or "generated"; for the last two, `task` starts with the ontology."""

    track: str
    task: str
    source: str
    target: str
    reference: str

    @property
    def family(self):
        name = self.track if self.track in TITLES else self.task.partition("-")[0]
        return _FAMILIES.get(name, name)

    @property
    def ontologies(self):
        return load(FOLDER / self.source), load(FOLDER / self.target)

    @functools.cached_property
    def truth(self):
        """`subject` and `object` as IRIs, and `relation`: exact, broad, narrow, or null where it is left open."""
        if self.track == "languages":
            rows = _table(self.reference).filter(source=Path(self.source).name, target=Path(self.target).name)
            return rows.select(subject="subject_id", object="object_id", relation=pl.lit("exact")).unique()
        reference = og.read_mappings(FOLDER / self.reference)
        stated = reference.table["predicate_id"].replace_strict(_RELATIONS, default=None, return_dtype=pl.String)
        relation = pl.when("same").then(pl.lit("exact")).when(~pl.col("same")).then(stated.fill_null("other"))
        return reference.verdicts().select(*_PAIR, relation=relation).sort("relation", nulls_last=True).unique(_PAIR)

    @property
    def expected(self):
        return self.truth.filter(relation="exact").height

    def judged(self, pairs):
        """For `subject`, `object` and `kind`: the reference's `relation`, and whether a match `counts`."""
        truth = self.truth
        is_listed, relation = pl.col("is_listed").fill_null(False), pl.col("relation")
        counts = ~is_listed | relation.is_not_null()
        if self.track == "commonkg":
            counts &= pl.any_horizontal(pl.col(end).is_in(truth[end].implode()) for end in _PAIR)
        if self.track == "mp-hp":
            counts &= is_listed
        if self.track not in _WITH_INDIVIDUALS:
            counts &= pl.col("kind").cast(pl.String) != "individual"
        return pairs.join(truth.with_columns(is_listed=True), on=_PAIR, how="left", maintain_order="left").select(
            relation.fill_null("other"), counts=counts
        )

    def results(self, mappings):
        """`judged` for the rows of a `Mappings`, with their `predicate` and `confidence`."""
        pairs = mappings.evidence.select("kind", subject="subject_iri", object="object_iri")
        predicates = mappings.table["predicate_id"].replace_strict(_RELATIONS, default="exact", return_dtype=pl.String)
        return self.judged(pairs).with_columns(predicate=predicates, confidence=mappings.table["confidence"])


def tasks():
    with (FOLDER / "tasks.tsv").open() as table:
        listed = [Task(**row) for row in csv.DictReader(table, delimiter="\t")]
    for track, name in (("jc3iedm", "jc3iedm-mio"), ("buildings", "city-brick"), ("buildings", "thinkhome-brick")):
        listed.append(Task(track, name, *(f"diso/{end}.owl.gz" for end in name.split("-")), f"diso/{name}.rdf"))
    return [*listed, Task("mp-hp", "mp-hp", "mp-hp/source.obo.gz", "mp-hp/target.obo.gz", "mp-hp/reference.tsv")]


def language_tasks():
    reference = "languages/reference.tsv"
    return [
        Task("languages", f"{source} {target}", f"languages/{source}", f"languages/{target}", reference)
        for source, target in _table(reference).select("source", "target").unique(maintain_order=True).iter_rows()
    ]


def view_tasks(folder):
    """Those of the data's own generator, which no fit sees."""
    write_views = runpy.run_path(str(DATA.parent / "tools" / "views.py"))["write_views"]
    return [
        _written("views", f"{name}-{size}-{seed}", folder, write_views, DATA / SOURCES[name], size, seed)
        for name in VIEWED
        for size, count in _VIEWS_OF_SIZE.items()
        for seed in range(count)
    ]


def generated_tasks(folder):
    return [
        _written("generated", f"{name}-{seed}", folder, generated.write_task, name, seed)
        for name in SOURCES
        for seed in range(_GENERATED_FROM_EACH)
    ]


def translated_tasks(folder):
    return [
        _written("generated", f"{name}-{seed}", folder, translated.write_task, name, seed)
        for name in translated.SOURCES
        for seed in range(_TRANSLATED_FROM_EACH)
    ]


def f1(results):
    """Of the exact matches, for {task: its results}. Counts are summed, but the digital humanities take the mean F1."""
    counts = []
    for task, rows in results.items():
        found = rows.filter("counts", predicate="exact")
        counts.append((2 * found.filter(relation="exact").height, found.height + task.expected))
    if all(task.track == "dh" for task in results):
        return sum(right / total for right, total in counts) / len(counts)
    return sum(right for right, _ in counts) / sum(total for _, total in counts)


def _written(track, name, folder, write, *arguments):
    own = Path(folder, track, name).resolve()
    if not (own / "reference.tsv").exists():
        own.mkdir(parents=True, exist_ok=True)
        write(*arguments, own)
    return Task(track, name, *map(str, sorted(own.iterdir())))


@functools.cache
def _table(path):
    return pl.read_csv(FOLDER / path, separator="\t")
