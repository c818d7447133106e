"""Process-level utilities for all layers: progress bars, the disk cache and atomic output files."""
