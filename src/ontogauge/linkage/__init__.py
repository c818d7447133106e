"""Record linkage for `match`, `duplicates`, `annotate` and parent prediction. Start with `pipeline`."""
