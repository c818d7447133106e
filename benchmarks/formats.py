"""Load time per syntax, against baseline libraries and at 10x the input: `python -m benchmarks.formats [SYNTAX...]`.

The argument `large` loads NCBI Taxonomy and 2 GB of RDF/XML. `stats` compares that command with parsing in rdflib.
"""

import gzip
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import DATA, Command, in_turn, ontogauge, print_table, python, run

DOID_PATH = DATA / "ontologies" / "doid-2017.owl.gz"
BASELINE_SCRIPTS = {
    "owlready2": "import owlready2; owlready2.get_ontology({uri!r}).load(only_local=True)",
    "rdflib": "import rdflib; rdflib.Graph().parse({path!r})",
    "pronto": "import pronto; pronto.Ontology({path!r}, import_depth=0)",
    "obonet": "import obonet; obonet.read_obo({path!r})",
}
# Per syntax: the file suffix, the fastest baselines, and a pattern whose group is the repeatable part of the file.
SYNTAXES = {
    "rdfxml": ("owl", ["owlready2"], r"</owl:Ontology>(.*)</rdf:RDF>"),
    "ntriples": ("nt", ["owlready2"], r"(.*)"),
    "turtle": ("ttl", ["rdflib"], r"(.*)"),
    "jsonld": ("jsonld", ["rdflib"], r"\[(.*)\]"),
    "owlxml": ("owx", ["owlready2"], r"(<Declaration>.*)</Ontology>"),
    "functional": ("ofn", [], r"(Declaration\(.*)\)"),
    "manchester": ("omn", [], r"(\nClass: .*)"),
    "obo": ("obo", ["obonet", "pronto"], r"(\[Term\].*)"),
    "obographs": ("json", ["pronto"], r"\[(.*)\]"),
}


def build_load_command(path: Path) -> Command:
    """Return a command that loads `path` without reasoning, since no baseline reasons."""
    return python(f"import ontogauge; assert len(ontogauge.load({str(path)!r}, asserted=True)) > 8000")


def build_baseline_command(library: str, path: Path) -> Command:
    return python(BASELINE_SCRIPTS[library].format(path=str(path), uri=path.as_uri()))


def write_sample(suffix: str, directory: Path) -> Path:
    """Write the Disease Ontology in the syntax of `suffix`, without its imports, which a baseline might download."""
    is_obo_based = suffix in ("obo", "json")
    text = gzip.decompress((DOID_PATH.with_name("doid-2024.obo.gz") if is_obo_based else DOID_PATH).read_bytes())
    original_path, path = directory / ("doid.obo" if is_obo_based else "doid.owl"), directory / f"doid.{suffix}"
    original_path.write_bytes(re.sub(rb"<owl:imports [^>]*>|\nimport: .*", b"", text))
    if suffix == "json":
        conversion_script = "import pronto; pronto.Ontology({0!r}, import_depth=0).dump(open({1!r}, 'wb'), 'json')"
    elif suffix in ("nt", "ttl", "jsonld"):
        conversion_script = (
            "import pyoxigraph as ox; ox.serialize(ox.parse(path={0!r}, format=ox.RdfFormat.RDF_XML), {1!r})"
        )
    else:
        conversion_script = (
            "import pyhornedowl as owl; ontology = owl.open_ontology_from_string(open({0!r}).read(), 'rdf');"
            "open({1!r}, 'w').write(ontology.save_to_string({2!r}))"
        )
    if path != original_path:
        run(python(conversion_script.format(str(original_path), str(path), suffix)))
    return path


def write_scaled_sample(sample_path: Path, pattern: str, copy_count: int) -> Path:
    """Write `sample_path` with the group of `pattern` repeated `copy_count` times under new ids."""
    text, path = sample_path.read_text(encoding="utf-8"), sample_path.with_stem("copies")
    start, end = re.search(pattern, text, re.DOTALL).span(1)
    with path.open("w", encoding="utf-8") as file:
        file.write(text[:start])
        for copy_index in range(copy_count):
            file.write("," * (copy_index > 0 and sample_path.suffix.startswith(".json")))
            body = text[start:end].replace("DOID_", f"DOID_{copy_index}0").replace("DOID:", f"DOID:{copy_index}0")
            file.write(body.replace("_:", f"_:copy{copy_index}"))
        file.write(text[end:])
    return path


def measure_syntaxes(names: list[str], directory: Path) -> Iterator[list[object]]:
    """Yield one result row for each syntax in `names`."""
    for name in names:
        suffix, libraries, pattern = SYNTAXES[name]
        sample_path = write_sample(suffix, directory)
        single_run_seconds = {
            library: run(build_baseline_command(library, sample_path)).seconds for library in libraries
        }
        fastest_library = min(single_run_seconds, key=single_run_seconds.get, default=None)
        # rdflib is so much slower that a single run is conclusive.
        baseline_commands = (
            {fastest_library: build_baseline_command(fastest_library, sample_path)}
            if fastest_library not in (None, "rdflib")
            else {}
        )
        timings = in_turn({"ontogauge": build_load_command(sample_path)} | baseline_commands, rounds=3)
        timing = timings["ontogauge"]
        scaled_timing = run(build_load_command(write_scaled_sample(sample_path, pattern, 10)))
        baseline_seconds = (
            timings[fastest_library].seconds if baseline_commands else single_run_seconds.get(fastest_library)
        )
        baseline_cells = (
            [f"{fastest_library} {baseline_seconds:.2f}", f"{baseline_seconds / timing.seconds:.1f}x"]
            if fastest_library
            else ["none", "-"]
        )
        scaling_cells = [
            f"{scaled_timing.seconds / timing.seconds:.1f}x",
            f"{scaled_timing.megabytes / timing.megabytes:.1f}x",
        ]
        yield [
            name,
            round(sample_path.stat().st_size / 1e6),
            f"{timing.seconds:.2f}",
            round(timing.megabytes),
            *baseline_cells,
            *scaling_cells,
        ]


def measure_large_files(directory: Path) -> Iterator[list[object]]:
    scaled_path = write_scaled_sample(write_sample("owl", directory), SYNTAXES["rdfxml"][2], 82)
    for name, path in {
        "NCBI Taxonomy, OBO, gzip": DOID_PATH.with_name("ncbitaxon.obo.gz"),
        "2 GB of RDF/XML": scaled_path,
    }.items():
        timing = run(build_load_command(path))
        yield [name, f"{timing.seconds:.1f}", round(timing.megabytes)]


def main() -> None:
    selected_names = sys.argv[1:] or [*SYNTAXES, "stats", "large"]
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        if names := [name for name in selected_names if name in SYNTAXES]:
            header = ["Syntax", "File, MB", "Load, s", "Peak, MB", "Fastest peer, s", "Speed-up (2x or more)"]
            print_table(
                [*header, "10x input: time (12x or less)", "memory (12x or less)"], measure_syntaxes(names, directory)
            )
        if "stats" in selected_names:
            commands = {
                "stats": ontogauge("stats", DOID_PATH),
                "rdflib": build_baseline_command("rdflib", write_sample("owl", directory)),
            }
            stats_seconds, rdflib_seconds = (timing.seconds for timing in in_turn(commands).values())
            print_table(
                ["`stats`, s", "rdflib, s", "Ratio (0.2 or less)"],
                [[stats_seconds, rdflib_seconds, stats_seconds / rdflib_seconds]],
            )
        if "large" in selected_names:
            print_table(["File", "Load, s", "Peak, MB"], measure_large_files(directory))


if __name__ == "__main__":
    main()
