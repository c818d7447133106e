"""Subsumption prediction, trained on the ontologies' is-a edges."""

from ontogauge.linkage.subsumption.direction import DirectionModel
from ontogauge.linkage.subsumption.parent_ranking import rank_broader_entities

__all__ = ["DirectionModel", "rank_broader_entities"]
