"""Differences between two releases of an ontology."""
