"""Numbers from a network and evidence.

`backend` answers one question at a time. `cases` scores and counts many cases at once, and `draws` simulates them:
both import numpy, and so are not imported here.
"""

from bnlang.inference.auto import Auto
from bnlang.inference.backend import BACKENDS, Backend, Evidence, Joint, Likeliest, Marginals, Options, Spread
from bnlang.inference.cost import Estimate
from bnlang.inference.enumeration import Enumeration
from bnlang.network import Network

__all__ = [
    "BACKENDS",
    "Backend",
    "Estimate",
    "Evidence",
    "Joint",
    "Likeliest",
    "Marginals",
    "Options",
    "Spread",
    "backend",
    "estimate",
]


def backend(options: Options) -> Backend:
    """The backend that the options name."""
    if options.backend == "auto":
        return Auto(options)
    if options.backend == "enumeration":
        return Enumeration(options)
    if options.backend == "elimination":
        from bnlang.inference.elimination import Elimination

        return Elimination(options)
    if options.backend == "sampling":
        from bnlang.inference.sampling import Sampling

        return Sampling(options)
    raise ValueError(f"there is no backend {options.backend!r}; the backends are {', '.join(BACKENDS)}")


def estimate(network: Network, options: Options) -> Estimate:
    """The width, time and memory of all marginals by elimination. It needs no tables."""
    from bnlang.inference import planner

    return planner.estimate(network, options)
