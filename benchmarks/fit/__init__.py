"""Fitting the weights of the linkage tasks. Each module builds one task's training data and fits its weights."""
