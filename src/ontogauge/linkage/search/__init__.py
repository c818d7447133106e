"""Retrieval of concepts for free-text queries, used by `annotate` and `similar`."""
