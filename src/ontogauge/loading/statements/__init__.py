"""Lazily built, syntax-independent tables of the axioms, declarations and annotations that files assert."""
