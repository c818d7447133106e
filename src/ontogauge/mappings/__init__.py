"""Mapping sets, their file formats, and curation history."""
