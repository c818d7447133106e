"""Batch jobs on local processes or a Dask cluster."""
