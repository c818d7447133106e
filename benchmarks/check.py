"""Speed of `check`: `python -m benchmarks.check [PART...]`."""

import sys

from benchmarks.harness import DATA, in_turn, ontogauge, print_table, python


def against(name, peer, command, file, rounds):
    timings = in_turn({peer: command, "check": ontogauge("check", file, "--fail-on", "none")}, rounds)
    base = timings[peer].seconds
    rows = ((key, each.seconds, each.seconds / base, round(each.megabytes)) for key, each in timings.items())
    print_table([name, "Seconds", f"Against {peer}", "MB"], rows)


def small():
    file = DATA / "ontologies" / "doid-2017.owl.gz"
    parse = f"import gzip, rdflib; rdflib.Graph().parse(gzip.open({str(file)!r}), format='xml')"
    against("doid-2017", "rdflib's parse", python(parse), file, rounds=3)


def large():
    file = DATA / "ontologies" / "ncbitaxon.obo.gz"
    against("ncbitaxon", "stats", ontogauge("stats", file), file, rounds=1)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (small, large)}
    for name in sys.argv[1:] or parts:
        parts[name]()
