"""The matcher's figures, from {task: its results}."""

import polars as pl

from benchmarks.harness import print_table
from benchmarks.tracks import TITLES, VIEWED, f1
from ontogauge.learn.logistic import compute_calibration_error

MAIN = ["Anatomy", "Conference", "ENVO-SWEET", "NELL-DBpedia", "Digital humanities", "NCIT-DOID", "Views"]
_SURE = 0.9
_IS_RIGHT = pl.col("relation") == pl.col("predicate")


def main_f1(results):
    tracks = _by_track(results)
    return {title: f1(tracks[title]) for title in MAIN}


def report(results):
    tracks = _by_track(results)
    views = tracks.get("Views", {})
    for size in ("30", "300"):
        tracks[f"Views of size {size}"] = {
            task: rows for task, rows in views.items() if task.task.split("-")[1] == size
        }
    for name in VIEWED:
        tracks[f"Views of {name}"] = {task: rows for task, rows in views.items() if task.family == name}
    print_table(
        ["Exact matches", "F1", "At .9 or more", "Wrong there", "Errors over expected", "Calibration error"],
        ((title, f1(own), *_calibration(own)) for title, own in tracks.items() if own),
    )
    if "MP-HP" in tracks:
        ((task, rows),) = tracks["MP-HP"].items()
        listed = rows.filter("counts", pl.col("predicate") != "exact", pl.col("relation") != "other")
        right, expected = listed.filter(_IS_RIGHT).height, task.truth["relation"].is_in(["broad", "narrow"]).sum()
        lumped = rows.filter(pl.col("relation").is_in(["broad", "narrow"]), predicate="exact").height
        print(
            f"\nMP-HP: {right} of {expected} broad and narrow pairs, {right / listed.height:.1%} of the listed that are"
        )
        print(f"proposed; {lumped} are called exact; {rows.filter(pl.col('predicate') != 'exact').height} in all.")


def _by_track(results):
    titles = TITLES | {"views": "Views"}
    tracks = {title: {t: rows for t, rows in results.items() if t.track == track} for track, title in titles.items()}
    return {title: own for title, own in tracks.items() if own}


def _calibration(results):
    rows = pl.concat(results.values()).filter("counts", predicate="exact").with_columns(is_right=_IS_RIGHT)
    sure = rows.filter(pl.col("confidence") >= _SURE)["is_right"]
    if not rows.height:
        return 0, "", "", ""
    ratio = (~rows["is_right"]).sum() / (1 - rows["confidence"]).sum()
    wrong = f"{1 - sure.mean():.1%}" if len(sure) else ""
    return len(sure), wrong, f"{ratio:.2f}", compute_calibration_error(rows["confidence"], rows["is_right"])
