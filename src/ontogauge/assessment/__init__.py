"""Ontology statistics, the EAPB entropy, and the assessment that combines them with checks and duplicates."""
