"""Semantic similarity between the concepts of one ontology, and between sets of concepts."""
