"""Similarity between sets of concepts."""
