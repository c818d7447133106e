"""Mapping file formats: SSSOM, Alignment RDF and Bio-ML TSV."""
