"""`diff --quick` against rdflib's parse on two releases of DO, and against `stats` on a million classes."""

import argparse
import gzip
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from benchmarks.harness import DATA, Command, in_turn, ontogauge, print_table, python

ONTOLOGIES = DATA / "ontologies"


def releases(rounds: int) -> None:
    old, new = ONTOLOGIES / "doid-2017.owl.gz", ONTOLOGIES / "doid-2024.obo.gz"
    parse = f"import gzip, rdflib; rdflib.Graph().parse(gzip.open({str(old)!r}), format='xml')"
    quick = ontogauge("diff", old, new, "--quick")
    _compare(
        {"rdflib's parse of doid-2017": python(parse), "diff --quick": quick, "--json": [*quick, "--json"]}, rounds
    )


def taxonomy(rounds: int) -> None:
    """The new release renames every term whose id ends in 00."""
    old = ONTOLOGIES / "ncbitaxon.obo.gz"
    with tempfile.TemporaryDirectory() as scratch:
        new = Path(scratch) / "ncbitaxon.obo.gz"
        edited = re.sub(rb"(00\nname: )", rb"\1renamed ", gzip.decompress(old.read_bytes()))
        new.write_bytes(gzip.compress(edited, compresslevel=1))
        _compare({"stats": ontogauge("stats", old), "diff --quick": ontogauge("diff", old, new, "--quick")}, rounds)


def _compare(commands: Mapping[str, Command], rounds: int) -> None:
    timings = in_turn(commands, rounds)
    base = next(iter(timings.values())).seconds
    rows = ([name, each.seconds, each.seconds / base, round(each.megabytes)] for name, each in timings.items())
    print_table(["", "Seconds", "Ratio", "MB"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (releases, taxonomy)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for name in [options.only] if options.only else parts:
        parts[name](options.rounds)
