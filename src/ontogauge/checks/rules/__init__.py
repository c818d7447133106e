"""Implementations of the quality-control rules."""
