"""Times every command and its Python call, with peak memory, on ontologies that no speed was tuned on.

python -m benchmarks.sweep [small] [medium] [large] [tenth] [million] [shapes] [--only COMMAND...] [--once]

A first run has an empty cache folder; a warm one follows it at once. Python is timed as a whole process too, with the
compiled code of the first run but none of its models.
"""

import argparse
import gzip
import re
import shutil
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import DATA, forget_results, in_turn, ontogauge, print_table, python, run

FILES = {"small": "po-2026", "medium": "doid-2024", "large": "go-2019", "tenth": "ncbitaxon", "million": "ncbitaxon"}
PAIRS, SETS, QUERIES, TEXTS = 100_000, 2000, 200, 1000
NXONTOLOGY = """
import csv, obonet, nxontology
graph = obonet.read_obo({file!r})
ontology = nxontology.NXOntology()
ontology.graph.add_nodes_from(graph)
ontology.graph.add_edges_from((parent, child) for child, parent, kind in graph.edges(keys=True) if kind == "is_a")
ontology.freeze()
for row in csv.DictReader(open({pairs!r}), delimiter="\\t"):
    ontology.similarity(row["subject_id"], row["object_id"]).resnik
"""


def stanzas_of(size):
    """The header and the live terms. The tenth is of the oldest ids, so that most of its parents are in it too."""
    header, *stanzas = (
        gzip.decompress((DATA / "ontologies" / f"{FILES[size]}.obo.gz").read_bytes()).decode().split("\n\n")
    )
    terms = [stanza for stanza in stanzas if stanza.startswith("[Term]") and "is_obsolete: true" not in stanza]
    return header, terms[: len(terms) // 10] if size == "tenth" else terms


def shapes():
    """Hierarchies that make careless algorithms quadratic."""
    words = ["".join(letters) for letters in np.random.default_rng(0).choice(list("abcdefghiklmnoprstu"), (100_001, 8))]

    def terms(count, name, parent):
        return [
            f"[Term]\nid: X:{row}\nname: {name(row)}" + (f"\nis_a: X:{parent(row)}" if row else "")
            for row in range(count)
        ]

    yield "hub", terms(100_001, lambda row: f"{words[row]} thing", lambda row: 0)
    yield "chain", terms(5001, lambda row: f"{words[row]} thing", lambda row: row - 1)
    yield "one label", terms(10_001, lambda row: "thing", lambda row: row // 100)


def write_inputs(folder, header, terms):
    """The ontology; a release with a new term; a copy under other ids; and pairs, sets and misspelt names."""
    ids = np.array([re.search(r"^id: (\S+)", term, re.MULTILINE)[1] for term in terms])
    text, prefix = "\n\n".join([header, *terms]) + "\n", ids[len(ids) // 2].partition(":")[0]
    random = np.random.default_rng(0)

    def sets(count):
        return "set_id\tterm_id\n" + "".join(
            f"s{row % count}\t{term}\n" for row, term in enumerate(random.choice(ids, 10 * count))
        )

    names = random.choice(re.findall(r"^name: (.+)", text, re.MULTILINE), TEXTS)
    contents = {
        "file": text,
        "later": text + f"\n[Term]\nid: {prefix}:new\nname: a new term\nis_a: {ids[1]}\n",
        "copy": re.sub(r"^xref: .*\n", "", text, flags=re.MULTILINE).replace(f" {prefix}:", " COPY:"),
        "pairs": "subject_id\tobject_id\n" + "".join(f"{a}\t{b}\n" for a, b in random.choice(ids, (PAIRS, 2))),
        "queries": sets(QUERIES),
        "targets": sets(SETS),
        "texts": "text\tnumber\n" + "".join(f"{name[:3]}{name[4:]}\t{row}\n" for row, name in enumerate(names)),
    }
    for name, content in contents.items():
        (folder / name).write_text(content)
    return {name: str(folder / name) for name in (*contents, "out", "mappings", "results")} | {
        "term": str(ids[len(ids) // 2])
    }


# The arguments of each command, its Python call on the loaded ontology `o`, and what a peer needs for the same job.
JOBS = {
    "stats": ("stats {file}", "og.stats(o)", "import obonet; obonet.read_obo({file!r})"),
    "check": ("check {file} --fail-on none", "og.check(o).findings", None),
    "reason": ("reason {file}", "og.reason(o)", None),
    "assess": ("assess {file}", "og.assess(o)", None),
    "assess --html": ("assess {file} --html {out}", "og.write_html(og.assess(o), {out!r})", None),
    "duplicates": ("duplicates {file}", "og.duplicates(o).table", None),
    "diff": ("diff {file} {later}", "og.diff(o, og.load({later!r}))", None),
    "diff --quick": ("diff {file} {later} --quick", "og.diff(o, og.load({later!r}), quick=True).to_dict()", None),
    "similar": ("similar {file} {term}", "og.measure(o).nearest({term!r})", None),
    "score": (
        "score {file} --pairs {pairs} --measure resnik",
        "import polars; og.measure(o, 'resnik').score(*polars.read_csv({pairs!r}, separator='\\t'))",
        NXONTOLOGY,
    ),
    "score --sets": ("score {file} --sets {queries}", "og.measure(o).cohort({queries!r})", None),
    "rank": (
        "rank {file} --queries {queries} --targets {targets}",
        "og.measure(o).rank({queries!r}, {targets!r})",
        None,
    ),
    "train": ("train {file} --measure deep -o {out}", "og.measure(o, 'deep').save({out!r})", None),
    "match": ("match {file} {copy} -o {mappings}", "og.match(o, og.load({copy!r})).write({out!r})", None),
    "annotate": (
        "annotate {file} {texts} --column text",
        "import polars; og.annotate(o, polars.read_csv({texts!r}, separator='\\t', quote_char=None)['text'].to_list())",
        None,
    ),
    "evaluate": ("evaluate {mappings} {mappings}", "og.evaluate({mappings!r}, {mappings!r})", None),
    "batch": (
        "batch assess {file} {later} -o {results} --no-html",
        "og.batch_assess([{file!r}, {later!r}], {out!r} + 's', html=False)",
        None,
    ),
}


def measured(name, header, terms, options):
    with tempfile.TemporaryDirectory() as scratch:
        inputs = write_inputs(Path(scratch), header, terms)
        for job in options.only or JOBS:
            arguments, call, peer = JOBS[job]
            command, cache = ontogauge(*(word.format(**inputs) for word in arguments.split())), Path(scratch, "cache")
            shutil.rmtree(cache, ignore_errors=True)
            timings = [run(command, cache)]
            if not options.once:
                timings.append(run(command, cache))
                forget_results(cache)
                load = "o = og.load({file!r}); " if re.search(r"\(o\b", call) else ""
                timings.append(run(python(f"import ontogauge as og; {load}{call}".format(**inputs)), cache))
            seconds = [f"{timing.seconds:.1f}" for timing in timings] + [""] * (3 - len(timings))
            beside = f"{run(python(peer.format(**inputs))).seconds:.1f}" if peer and not options.once else ""
            yield f"{name} ({len(terms):,})", job, *seconds, round(max(timing.megabytes for timing in timings)), beside


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sizes", nargs="*", default=["small", "medium", "large"])
    parser.add_argument("--only", nargs="+", choices=JOBS)
    parser.add_argument("--once", action="store_true", help="first runs only, and no peers")
    options = parser.parse_args()

    def rows():
        for size in options.sizes:
            inputs = (
                ((name, "format-version: 1.4", terms) for name, terms in shapes())
                if size == "shapes"
                else [(size, *stanzas_of(size))]
            )
            for name, header, terms in inputs:
                yield from measured(name, header, terms, options)

    print(f"--help: {in_turn({'help': ontogauge('--help')}, rounds=5)['help'].seconds:.2f} s")
    print_table(["Input", "Command", "First, s", "Warm, s", "Python, s", "Peak MB", "Peer, s"], rows())


if __name__ == "__main__":
    main()
