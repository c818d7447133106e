"""Measurements of accuracy and speed. Run one as `python -m benchmarks.NAME`."""
