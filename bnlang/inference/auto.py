"""The choice between enumeration and elimination, by their estimated costs."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import cache
from types import ModuleType
from typing import Any

from bnlang.inference import cost
from bnlang.inference.backend import Evidence, Joint, Likeliest, Marginals, Options
from bnlang.inference.enumeration import Enumeration, separately
from bnlang.network import Network

# Importing numpy takes several times as long as this, but it is done once for all the questions of a run.
_WITHOUT_NUMPY_SECONDS = 0.01
# Elimination that is quicker than this is not worth an estimate of the other way.
_PATIENCE_SECONDS = 0.2


class Auto:
    def __init__(self, options: Options) -> None:
        self.options = options

    def joint(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Joint:
        answer: Joint = self._answer("joint", network, targets, evidence)
        return answer

    def marginals(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Marginals:
        answer: Marginals = self._answer("marginals", network, targets, evidence)
        return answer

    def most_likely(self, network: Network, targets: Sequence[int], evidence: Evidence) -> Likeliest:
        answer: Likeliest = self._answer("most_likely", network, targets, evidence)
        return answer

    def _answer(self, method: str, *question: Any) -> Any:
        options = self.options
        if "numpy" not in sys.modules and self._enumerable(_WITHOUT_NUMPY_SECONDS, method, *question):
            return getattr(Enumeration(options), method)(*question)
        small, elimination = _with_numpy()
        if len(question[0]) <= small.VARIABLES and not options.exact and (answer := getattr(small, method)(*question)):
            return answer
        try:
            return getattr(elimination.Elimination(options, _PATIENCE_SECONDS), method)(*question)
        except cost.Slow as slow:
            way = Enumeration if self._enumerable(slow.seconds, method, *question) else elimination.Elimination
        return getattr(way(options), method)(*question)

    def _enumerable(
        self, seconds: float, method: str, network: Network, targets: Sequence[int], evidence: Evidence
    ) -> bool:
        """Whether enumeration is within the limits, and quicker than these seconds."""
        seconds = min(seconds, self.options.max_seconds)
        questions = separately(targets, evidence) if method == "marginals" else [targets]
        estimate = Enumeration(self.options).estimate(network, questions, evidence, seconds)
        return estimate.seconds < seconds and estimate.bytes <= cost.memory_limit(self.options, estimate.bytes)


@cache
def _with_numpy() -> tuple[ModuleType, ModuleType]:
    from bnlang.inference import elimination, small

    return small, elimination
