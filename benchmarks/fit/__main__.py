"""Fit weight sets on all their training data, and write them to `ontogauge/linkage/weights`."""

import argparse
import tempfile
import warnings
from pathlib import Path

from benchmarks.fit import annotate, duplicates, match, parents, subsumption
from benchmarks.fit.match_examples import load_examples
from ontogauge.linkage.weights import save_weights
from ontogauge.retrieval.encoder import load_encoder

# Each function takes the directory in which extracted features may be cached.
FIT_FUNCTIONS = {
    "match": lambda directory: match.fit_weights(load_examples(directory)),
    "match_cross_lingual": lambda directory: match.fit_weights(load_examples(directory, is_cross_lingual=True)),
    "subsumption": lambda _: subsumption.fit_weights(),
    "duplicates": lambda _: duplicates.fit_weights(),
    "annotate": lambda _: annotate.fit_weights(annotate.build_training_sets()),
    "annotate_encoder": lambda _: annotate.fit_weights(
        annotate.build_training_sets(load_encoder(annotate.ENCODER_NAME))
    ),
    "parents": lambda _: parents.fit_weights(),
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fit", description=__doc__)
    parser.add_argument("weight_sets", nargs="+", choices=FIT_FUNCTIONS)
    parser.add_argument("--cache", type=Path, help="a directory for the match features; empty it when they change")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as temporary_directory:
        for name in arguments.weight_sets:
            save_weights(name, FIT_FUNCTIONS[name](arguments.cache or Path(temporary_directory)))


if __name__ == "__main__":
    main()
