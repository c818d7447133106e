"""OWL 2 EL classification, and justifications for its entailments."""
