"""A small language for Bayesian networks."""

__version__ = "0.1.0"
