"""The reasoner against ELK: `python -m benchmarks.reasoning [agreement] [speed] [--elk CLASSPATH]`.

`speed` needs Java, and a class path that holds ELK, the OWL API and the compiled `tools/Elk.java` beside the data.
The part `shapes` runs every command on the awkward hierarchies of `tools/shapes.py`.
"""

import argparse
import gzip
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import networkx as nx
import polars as pl

import ontogauge as og
from benchmarks.harness import DATA, ontogauge, print_table, run
from benchmarks.sweep import JOBS, write_inputs

NAMES = ("galen", "obi-edit", "cl-edit", "go-stripped", "mp-merged")
SHAPES = ("chain", "dense", "cycle", "parents")
COMMANDS = {
    "reason": "reason {file}",
    "check": "check {file} --fail-on none",
    "annotate": "annotate {file} {texts}",
    "annotate --parents": "annotate {file} {texts} --parents",
    **{name: arguments for name, (arguments, *_) in JOBS.items()},
}
NOTHING = "http://www.w3.org/2002/07/owl#Nothing"


def our_links(ontology):
    """`reason` as ELK's files have it: subject, `<` or `=`, object."""
    table = og.reason(ontology)
    subjects, objects = (ontology.prefixes.expand_curies(table[column]) for column in ("subject_id", "object_id"))
    relations = table["predicate_id"].replace({"rdfs:subClassOf": "<", "owl:equivalentClass": "="})
    return set(zip(subjects, relations, objects, strict=True))


def elk_links(file):
    links = set(pl.read_csv(file, separator="\t").iter_rows())
    return links | {(second, "=", first) for first, relation, second in links if relation == "="}


def entailed(links):
    """Each class with each other one that it lies under."""
    graph = nx.DiGraph((subject, object_) for subject, _, object_ in links)
    return {(node, above) for node in graph for above in nx.descendants(graph, node)}


def agreement():
    def row(name):
        ontology = og.load(DATA / "reasoning" / f"{name}.ofn.gz")
        ours, elk = entailed(our_links(ontology)), entailed(elk_links(DATA / "reasoning" / f"{name}.elk.tsv.gz"))
        empty = (sum(object_ == NOTHING for _, object_ in pairs) for pairs in (ours, elk))
        counts = (len(elk), len(elk - ours), len(ours - elk), *empty, ontology.inference.unsupported_axiom_count)
        return name, *(f"{count:,}" for count in counts)

    header = ["File", "ELK's pairs", "Missed", "Further", "Unsatisfiable", "By ELK", "Axioms beyond"]
    print_table(header, map(row, NAMES))


def speed(class_path, rounds):
    rows = []
    for name in NAMES:
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, f"{name}.ofn")
            file.write_bytes(gzip.decompress((DATA / "reasoning" / f"{name}.ofn.gz").read_bytes()))
            commands = ontogauge("reason", file), ["java", "-Xmx8g", "-cp", class_path, "Elk", file]
            turns = [[run(command, Path(scratch, str(turn))) for command in commands] for turn in range(rounds)]
            cached = run(commands[0], Path(scratch, "0")).seconds
        ours, elk = (statistics.median(turn[side].seconds for turn in turns) for side in range(2))
        rows.append((name, ours, elk, elk / ours, cached, *(round(timing.megabytes) for timing in turns[0])))
    print_table(["File", "reason, s", "ELK, s", "Ratio", "Cached, s", "MB", "ELK's MB"], rows)
    print(f"Geometric mean: {statistics.geometric_mean(row[3] for row in rows):.2f}")


def shapes(names, commands, size=20_000):
    """Processor seconds, which a busy machine does not inflate, and peak memory."""

    def cell(arguments, cache):
        start = sum(os.times()[2:4])
        try:
            outcome = f"{run(ontogauge(*arguments), cache).megabytes:,.0f} MB"
        except RuntimeError as error:
            outcome = "refused" if "too deep or too dense" in str(error) else "FAILED"
        return f"{sum(os.times()[2:4]) - start:.0f} s, {outcome}"

    def rows(scratch):
        inputs = {}
        for name in names:
            generate = [sys.executable, DATA.parent / "tools" / "shapes.py", name, str(size)]
            header, *terms = subprocess.check_output(generate, text=True).strip().split("\n\n")
            (scratch / name).mkdir()
            inputs[name] = write_inputs(scratch / name, header, terms) | {"texts": scratch / name / "texts.tsv"}
            labels = (term.splitlines()[2].removeprefix("name: ")[:-1] for term in terms[::100])
            inputs[name]["texts"].write_text("\n".join(["text", *labels]))
        for command in commands:
            words = COMMANDS[command].split()
            yield command, *(cell([word.format(**inputs[name]) for word in words], scratch) for name in names)

    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Command", *names], rows(Path(scratch)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["agreement"])
    parser.add_argument("--elk", default=".", metavar="CLASSPATH")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--shapes", nargs="+", default=SHAPES, choices=SHAPES)
    parser.add_argument(
        "--only", nargs="+", default=[name for name in COMMANDS if name != "evaluate"], choices=COMMANDS
    )
    options = parser.parse_args()
    if "agreement" in options.parts:
        agreement()
    if "speed" in options.parts:
        speed(options.elk, options.rounds)
    if "shapes" in options.parts:
        shapes(options.shapes, options.only)
