"""Curation history: curators' verdicts on mappings, preserved across runs and ontology releases."""
