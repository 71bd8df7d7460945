"""The choice between enumeration and elimination, by their estimated costs."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from bnlang.inference import cost
from bnlang.inference.backend import Backend, Evidence, Joint, Likeliest, Marginals, Options
from bnlang.inference.enumeration import Enumeration, separately
from bnlang.network import Network

if TYPE_CHECKING:
    from bnlang.inference.elimination import Elimination

Answer = TypeVar("Answer")

# Importing numpy takes several times as long as this, but it is done once for all the questions of a run.
_WITHOUT_NUMPY_SECONDS = 0.01
# Elimination that is quicker than this is not worth an estimate of the other way.
_PATIENCE_SECONDS = 0.2


class Auto:
    def __init__(self, options: Options) -> None:
        self.options = options
        self._enumeration = Enumeration(options)

    def joint(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Joint:
        return self._answer(lambda way: way.joint(network, targets, evidence), network, lambda: [targets], evidence)

    def marginals(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Marginals:
        return self._answer(
            lambda way: way.marginals(network, targets, evidence),
            network,
            lambda: separately(targets, evidence),
            evidence,
        )

    def most_likely(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Likeliest:
        return self._answer(
            lambda way: way.most_likely(network, targets, evidence), network, lambda: [targets], evidence
        )

    def _answer(
        self,
        ask: Callable[[Backend], Answer],
        network: Network,
        questions: Callable[[], Iterable[Sequence[int]]],
        evidence: Evidence,
    ) -> Answer:
        def enumerable(seconds: float) -> bool:
            seconds = min(seconds, self.options.max_seconds)
            estimate = self._enumeration.estimate(network, questions(), evidence, seconds)
            return estimate.seconds < seconds and estimate.bytes <= cost.memory_limit(self.options, estimate.bytes)

        if "numpy" not in sys.modules and enumerable(_WITHOUT_NUMPY_SECONDS):
            return ask(self._enumeration)
        try:
            return ask(_elimination()(self.options, _PATIENCE_SECONDS))
        except cost.Slow as slow:
            seconds = slow.seconds
        return ask(self._enumeration if enumerable(seconds) else _elimination()(self.options))


@cache
def _elimination() -> type[Elimination]:
    """The backend that needs numpy, imported when it is first wanted."""
    from bnlang.inference.elimination import Elimination

    return Elimination
