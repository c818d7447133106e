"""Similarity measures that are trained on the ontology."""
