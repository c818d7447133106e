"""The command line: parse options, call the library and print the result.

These modules import the library inside the commands, so that `--help` does not wait for polars or NumPy.
"""
