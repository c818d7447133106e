"""Similarity measures defined by closed formulas over the hierarchy."""
