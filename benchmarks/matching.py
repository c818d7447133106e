"""Accuracy and calibration of `match`, and its speed beside LogMap.

python -m benchmarks.matching [speed] [accuracy] [held-out] [cross-lingual] [ablation] [options] [measures]
    [--logmap JAR] [--cache DIRECTORY]
"""

import argparse
import contextlib
import gzip
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import ontogauge as og
from benchmarks import figures
from benchmarks.fit.match import cross_validate, fit_weights
from benchmarks.fit.match_examples import load_examples
from benchmarks.harness import in_turn, ontogauge, print_table, run
from benchmarks.tracks import FOLDER, f1, load, tasks, view_tasks
from ontogauge.matching.features import FEATURE_GROUPS

_ABLATED_GROUPS = ("learned words", "neighbourhood")


def score(task, **options):
    return f1({task: task.results(og.match(*task.ontologies, **options))})


def accuracy():
    """With the stored weights, which were fitted on most of these tracks."""
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        for task in tasks() + view_tasks(scratch):
            predicates = "exact,broad,narrow" if task.track == "mp-hp" else "exact"
            results[task] = task.results(og.match(*task.ontologies, predicates=predicates))
    figures.report(results)


def run_ablations(examples):
    """Yield the F1 on the main tracks after refitting on all tracks without one part of the matcher."""

    def evaluate_without(feature_names=()):
        weights = fit_weights(examples, feature_names)
        real_examples = (example for example in examples if example.task.track != "generated")
        return figures.main_f1({example.task: example.evaluate_weights(weights) for example in real_examples}).values()

    yield "Nothing", *evaluate_without()
    with mock.patch("ontogauge.matching.task.fit_context_coefficients", lambda model, *_: model):
        yield "The ranker", *evaluate_without()
    for group in _ABLATED_GROUPS:
        yield group.capitalize(), *evaluate_without(list(FEATURE_GROUPS[group]))


def with_options():
    by_track = {task.track: task for task in tasks()}
    anatomy, envo, ncit = (by_track[track] for track in ("anatomy", "biodiv", "bioml"))
    uberon = load(FOLDER / "anatomy" / "uberon-names.obo.gz")
    yield "F1, Anatomy with Uberon's names as background", score(anatomy, background=uberon)
    yield "F1, ENVO-SWEET with --repair", score(envo, repair=True)
    train, test = (FOLDER / "bioml" / f"{name}.tsv" for name in ("train", "test"))
    for words, given in (("without", None), ("with", train)):
        found = og.match(*ncit.ontologies, train=given)
        yield f"F1, NCIT-DOID's test pairs, {words} --train", found.evaluate(test, ignore=train).f1
    unrelated = anatomy.ontologies[0], by_track["conference"].ontologies[0]
    yield "Mappings from mouse anatomy to a conference ontology", len(og.match(*unrelated))


def single_measures():
    for measure in ("deep", "mahalanobis", "kernel", "dividing"):
        row = []
        for track in ("anatomy", "biodiv", "bioml"):
            (task,) = (task for task in tasks() if task.track == track)
            try:
                row.append(score(task, measure=measure))
            except og.OntogaugeError:
                row.append("no branches")
        yield measure, *row


def speed(logmap):
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in ("mouse.owl", "human.owl")]
        for file in files:
            file.write_bytes(gzip.decompress((FOLDER / "anatomy" / f"{file.name}.gz").read_bytes()))
        output = Path(scratch, "out.sssom.tsv")
        commands = {
            "Anatomy": ontogauge("match", *files, "-o", output),
            "Conference, edas to iasted": ontogauge(
                "match", *(FOLDER / "conference" / name for name in ("edas.owl", "iasted.owl")), "-o", output
            ),
        }
        if logmap:
            java = ["java", "-Xmx4g", "-DentityExpansionLimit=100000000", "--add-opens=java.base/java.lang=ALL-UNNAMED"]
            commands["Anatomy, LogMap"] = [
                *java,
                "-jar",
                Path(logmap).resolve(),
                "MATCHER",
                *(f"file:{file}" for file in files),
                f"{scratch}/",
                "false",
            ]
        with contextlib.chdir(scratch):  # LogMap leaves its log where it runs.
            timings = in_turn(commands)
        for name, timing in timings.items():
            yield name, timing.seconds, round(timing.megabytes), ""
        plants = FOLDER / "plants"
        timing = run(ontogauge("match", plants / "a.obo.gz", plants / "b.obo.gz", "-o", output))
        yield "Plants", timing.seconds, round(timing.megabytes), og.evaluate(output, plants / "reference.tsv.gz").f1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "accuracy", "options", "measures"])
    parser.add_argument("--logmap", type=Path, help="logmap-matcher-4.0.jar")
    parser.add_argument("--cache", type=Path, help="a directory for the match features; empty it when they change")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if "speed" in options.parts:
        print_table(["Whole process", "Seconds", "MB", "F1"], speed(options.logmap))
    if "accuracy" in options.parts:
        accuracy()
    with tempfile.TemporaryDirectory() as temporary_directory:
        cache_directory = options.cache or Path(temporary_directory)
        if "held-out" in options.parts:
            figures.report(cross_validate(load_examples(cache_directory)))
        if "cross-lingual" in options.parts:
            figures.report(cross_validate(load_examples(cache_directory, is_cross_lingual=True)))
        if "ablation" in options.parts:
            print_table(["F1 without", *figures.MAIN], run_ablations(load_examples(cache_directory)))
    if "options" in options.parts:
        print_table(["Figure", "Value"], with_options())
    if "measures" in options.parts:
        print_table(["F1 by one measure", "Anatomy", "ENVO-SWEET", "NCIT-DOID"], single_measures())


if __name__ == "__main__":
    main()
