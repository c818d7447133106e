"""The fitted weights of the linkage tasks, one JSON file per weight set. `python -m benchmarks.fit` writes them."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from ontogauge.learn.listwise import ListwiseRanker
from ontogauge.learn.logistic import LogisticModel
from ontogauge.linkage.feature_set import FeatureSet, MissingFeatureError

WEIGHTS_DIRECTORY = Path(__file__).parent
ScorerT = TypeVar("ScorerT", LogisticModel, ListwiseRanker)
WeightsT = TypeVar("WeightsT", bound="Weights[Any]")
_MODEL_TYPES: dict[str, type[LogisticModel | ListwiseRanker]] = {
    model_type.__name__: model_type for model_type in (LogisticModel, ListwiseRanker)
}


@dataclass(frozen=True)
class Weights(Generic[ScorerT]):
    """The `scorer` orders a task's candidates, and the `calibrator` estimates the probability that one is correct."""

    scorer: ScorerT
    calibrator: LogisticModel


def load_weights(name: str, weights_type: type[WeightsT], **feature_sets: FeatureSet) -> WeightsT:
    """Load the weight set `name`. `feature_sets` declares the features of each field of `weights_type`.

    Raise `MissingFeatureError` if a stored model has a weight for a feature that is not declared.
    """
    stored_models = json.loads((WEIGHTS_DIRECTORY / f"{name}.json").read_bytes())
    models: dict[str, Any] = {}
    for field, features in feature_sets.items():
        model = _MODEL_TYPES[stored_models[field]["type"]].from_dict(stored_models[field])
        if undeclared_features := set(model.feature_names).difference(features):
            raise MissingFeatureError(
                f"the {field} in {name}.json has a weight for the undeclared feature {min(undeclared_features)!r}"
            )
        models[field] = model
    return weights_type(**models)


def save_weights(name: str, weights: Weights[Any]) -> None:
    """Write `weights` as the weight set `name`, with one line per feature."""
    models = {field: {"type": type(model).__name__, **model.to_dict()} for field, model in vars(weights).items()}
    text = re.sub(r"\[[^]]*\]", lambda array: json.dumps(json.loads(array[0])), json.dumps(models, indent=2))
    (WEIGHTS_DIRECTORY / f"{name}.json").write_text(text + "\n")
