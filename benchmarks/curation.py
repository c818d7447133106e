"""What an update costs beside a plain match, and what it finds: HPO from 2020 to 2025, against DO.

python -m benchmarks.curation [ROUNDS]
"""

import sys
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import polars as pl

import ontogauge as og
from benchmarks.harness import DATA, in_turn, ontogauge, print_table
from ontogauge.mappings.formats.writer import write_mappings
from ontogauge.mappings.vocabulary import MANUAL_CURATION

OLD, NEW, TARGET = (DATA / "ontologies" / f"{name}.obo.gz" for name in ("hp-2020", "hp-2025", "doid-2024"))


def write_previous(path: Path) -> None:
    """The set of 2020, with every second row marked as curated, and every tenth of those as rejected."""
    found, row = og.match(og.load(OLD), og.load(TARGET)).mapping_set, pl.int_range(pl.len())
    table = found.table.with_columns(
        mapping_justification=pl.when(row % 2 == 0).then(pl.lit(MANUAL_CURATION)).otherwise("mapping_justification"),
        predicate_modifier=pl.when(row % 20 == 0).then(pl.lit("Not")),
    )
    write_mappings(replace(found, table=table), path)


def main(rounds: int) -> None:
    warnings.simplefilter("ignore", og.OntogaugeWarning)
    with tempfile.TemporaryDirectory() as folder:
        previous, changes = Path(folder) / "previous.sssom.tsv", Path(folder) / "changes.tsv"
        write_previous(previous)
        plain = ontogauge("match", NEW, TARGET)
        timings = in_turn({"plain": plain, "update": [*plain, "--update", previous, "--changes", changes]}, rounds)
        print_table(
            ["Run", "Seconds", "Ratio", "MB"],
            (
                (name, t.seconds, t.seconds / timings["plain"].seconds, round(t.megabytes))
                for name, t in timings.items()
            ),
        )
        counts = pl.read_csv(changes, separator="\t")["change"].value_counts().sort("change")
        print_table(["Rows", "Count"], [("previous", og.read_mappings(previous).table.height), *counts.rows()])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
