"""Indexing and comparison of entity names."""
