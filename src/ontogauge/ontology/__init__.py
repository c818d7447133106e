"""The immutable ontology model, its identifiers and its hierarchy."""
