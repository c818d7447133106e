"""Scoring and calibration: from candidate features to match probabilities."""
