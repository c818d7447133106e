"""From files to an `Ontology`: parse, resolve imports, build the tables and classify."""
