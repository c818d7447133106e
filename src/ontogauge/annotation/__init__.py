"""Annotation of free texts with ontology terms, and prediction of parents for new terms."""
