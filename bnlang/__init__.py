"""A small language for Bayesian networks."""

from bnlang.diagnostics import Diagnostic, Error, ImpossibleEvidence, LimitError, ModelError
from bnlang.model import FittedModel, Model, ModelWarning, load, loads
from bnlang.results import Estimate, Explanation, Likeliest, Probabilities

__version__ = "0.1.0"
__all__ = [
    "Diagnostic",
    "Error",
    "Estimate",
    "Explanation",
    "FittedModel",
    "ImpossibleEvidence",
    "Likeliest",
    "LimitError",
    "Model",
    "ModelError",
    "ModelWarning",
    "Probabilities",
    "load",
    "loads",
]


def load_ipython_extension(shell: object) -> None:
    """`%load_ext bnlang` gives the `%%bn` cell."""
    from bnlang.notebook import register

    register(shell)
