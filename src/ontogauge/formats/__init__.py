"""Files to values and back, a module per syntax."""
