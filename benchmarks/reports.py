"""What a page adds to `assess`, and what a batch saves on a rerun."""

import tempfile
from pathlib import Path

from benchmarks.harness import DATA, in_turn, ontogauge, print_table, run


def pages(folder: Path) -> None:
    plain, page = ontogauge("assess", DATA / "ontologies" / "doid-2017.owl.gz"), folder / "doid.html"
    timings = in_turn({"assess": plain, "assess --html": [*plain, "--html", page]}, rounds=2)
    sizes = {"assess": "", "assess --html": page.stat().st_size / 1e6}
    rows = (
        [name, timing.seconds, timing.seconds / timings["assess"].seconds, sizes[name]]
        for name, timing in timings.items()
    )
    print_table(["doid-2017", "Seconds", "Ratio", "MB of HTML"], rows)


def batches(folder: Path) -> None:
    files = sorted((DATA / "matching" / "conference").glob("*.owl"))
    command = ontogauge("batch", "match", *files, "-o", folder / "batch")
    pairs = len(files) * (len(files) - 1) // 2
    print_table(
        [f"batch match, {pairs} pairs", "Seconds"], ([name, run(command).seconds] for name in ("first run", "rerun"))
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pages(Path(scratch))
        batches(Path(scratch))
