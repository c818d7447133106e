"""Low-level input: bytes, lines, cells and XML elements, read within the bounds of `limits`."""
