"""Detection of duplicate concepts within one ontology."""
