"""Ontology matching: scoring, selection, repair and evaluation of mappings."""
