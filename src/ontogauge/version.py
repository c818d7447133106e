"""The version, in a module of its own so that every layer may import it."""

__version__ = "0.3.0.dev0"
