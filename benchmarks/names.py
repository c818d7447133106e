"""Near misses that `match` writes as exact, and true variants that it misses, in small files of several fields.

python -m benchmarks.names [development] [test] [--errors]

The pairs are model-labelled. Each field becomes two flat ontologies, which also share a score of other terms.
"""

import argparse
import tempfile
from pathlib import Path

import polars as pl

import ontogauge as og
from benchmarks.harness import print_table

FOLDER = Path(__file__).with_name("near_misses")
SHARED = (
    *("document", "person", "organization", "place", "event", "process", "method", "device", "material", "quantity"),
    *("product", "service", "standard", "record", "system", "role", "activity", "region", "period", "resource"),
)
SURE = 0.9


def ontology(folder, prefix, field, names):
    terms = [f"[Term]\nid: {prefix}:{field}\nname: {field}\n"]
    terms += [f"[Term]\nid: {prefix}:{row}\nname: {name}\nis_a: {prefix}:{field}\n" for row, name in enumerate(names)]
    path = Path(folder, f"{prefix}.obo")
    path.write_text("\n".join(terms), encoding="utf-8")
    return og.load(path)


def matched(pairs):
    """The pairs with the `confidence` and `reason` of their exact mapping, if any."""
    with tempfile.TemporaryDirectory() as folder:
        sides = (
            ontology(folder, prefix, pairs["field"][0], [*pairs[end], *SHARED])
            for prefix, end in (("A", "first"), ("B", "second"))
        )
        found = og.match(*sides).table.select("confidence", "reason", first="subject_label", second="object_label")
    return pairs.join(found, on=["first", "second"], how="left", maintain_order="left")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["development", "test"])
    parser.add_argument("--errors", action="store_true", help="list them")
    options, rows = parser.parse_args(), []
    for part in options.parts:
        pairs = pl.read_csv(FOLDER / f"{part}.tsv", separator="\t", quote_char=None)
        pairs = pl.concat(map(matched, pairs.partition_by("field")))
        errors = pairs.filter(pl.col("same") == pl.col("confidence").is_null())
        wrong, missed = errors.filter(~pl.col("same")), errors.filter("same")
        variants, sure = pairs["same"].sum(), (wrong["confidence"] >= SURE).sum()
        rows.append((part, pairs.height - variants, wrong.height, sure, variants, missed.height))
        if options.errors:
            print_table(errors.columns, errors.rows())
    print_table(["Part", "Near misses", "Written as exact", f"At {SURE} or more", "True variants", "Missed"], rows)


if __name__ == "__main__":
    main()
