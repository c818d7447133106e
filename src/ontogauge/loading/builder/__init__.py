"""Construction of the `Ontology` tables from parsed triples."""
