"""An optional pretrained text encoder, downloaded only when the user names a model."""

from ontogauge.retrieval.encoder.model import Encoder, build_concept_texts, load_encoder

__all__ = ["Encoder", "build_concept_texts", "load_encoder"]
