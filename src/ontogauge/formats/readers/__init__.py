"""One reader per ontology syntax. Each returns a `TripleTable`."""
