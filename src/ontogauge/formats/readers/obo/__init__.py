"""A fault-tolerant reader for the OBO flat file format."""
