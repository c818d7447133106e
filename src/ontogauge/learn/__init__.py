"""Machine-learning models that operate on arrays and tables, independent of any ontology."""
