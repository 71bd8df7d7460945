"""A small language for Bayesian networks."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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


if not TYPE_CHECKING:  # the command line starts sooner without these

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'bnlang' has no attribute {name!r}")
        modules = (import_module(f"bnlang.{module}") for module in ("diagnostics", "results", "model"))
        globals()[name] = next(getattr(module, name) for module in modules if hasattr(module, name))
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})


def load_ipython_extension(shell: object) -> None:
    """`%load_ext bnlang` gives the `%%bn` cell."""
    from bnlang.notebook import register

    register(shell)
