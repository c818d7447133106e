"""Metric changes between two releases, and whether they are within the noise of training and sampling."""

import polars as pl

from ontogauge.assessment.metrics import ASSESSMENT_METRICS, MetricRecord, TextTable

# A different random seed can change a learned metric by this much.
_TRAINING_NOISE = {"entropy.eapb": 0.03, "entropy.eapb_no_text": 0.06, "redundancy": 0.01}
_METRIC_BY_KEY = {metric.key: metric for metric in ASSESSMENT_METRICS}


def compare_metrics(old: MetricRecord, new: MetricRecord) -> pl.DataFrame:
    """Return `OntologyDiff.metric_changes`, with one row per metric that is present in the records."""
    rows = []
    for key, metric in _METRIC_BY_KEY.items():
        if key.partition(".")[0] in new:
            old_value, new_value = metric.get_value(old), metric.get_value(new)
            change = None if old_value is None or new_value is None else new_value - old_value
            is_noise = change is not None and key in _TRAINING_NOISE and abs(change) <= _estimate_noise(key, old, new)
            rows.append((key, metric.name, old_value, new_value, change, is_noise))
    numeric_columns = dict.fromkeys(["old", "new", "change"], pl.Float64)
    return pl.DataFrame(
        rows, {"key": pl.String, "name": pl.String, **numeric_columns, "within_noise": pl.Boolean}, orient="row"
    )


def format_metric_changes(metric_changes: pl.DataFrame) -> TextTable:
    """Return the name, old value, new value and change of each metric whose formatted values differ."""
    rows = []
    for key, name, old_value, new_value, change, is_noise in metric_changes.iter_rows():
        format_value = _METRIC_BY_KEY[key].format_value
        if format_value(old_value) != format_value(new_value):
            change_text = "within noise" if is_noise else "" if change is None else format_value(change, "+")
            rows.append([name, format_value(old_value), format_value(new_value), change_text])
    return TextTable(["", "Old", "New", "Change"], rows)


def _estimate_noise(key: str, *records: MetricRecord) -> float:
    """Return the training noise of the metric `key` plus the half-width of its sampling interval in each record."""
    intervals = [record["entropy"].get(f"{key.removeprefix('entropy.')}_interval") for record in records]
    noise_key = "entropy.eapb_no_text" if key == "entropy.eapb" and not records[0]["text_sources"] else key
    return _TRAINING_NOISE[noise_key] + float(sum((upper - lower) / 2 for lower, upper in filter(None, intervals)))
