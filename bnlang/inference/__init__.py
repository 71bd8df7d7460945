"""Numbers from a network and evidence."""

from bnlang.inference.backend import BACKENDS, Backend, Evidence, Joint, Likeliest, Marginals, Options, Spread
from bnlang.inference.enumeration import Enumeration

__all__ = ["BACKENDS", "Backend", "Evidence", "Joint", "Likeliest", "Marginals", "Options", "Spread", "backend"]


def backend(options: Options) -> Backend:
    return Enumeration(options)
