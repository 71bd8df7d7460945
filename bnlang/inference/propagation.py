"""The states that evidence leaves no choice about, in a network with wide gates."""

from __future__ import annotations

import numpy as np

from bnlang.inference.backend import Evidence
from bnlang.inference.small import cut
from bnlang.network import Network


def with_forced_states(network: Network, evidence: Evidence) -> Evidence:
    """A noisy-OR that is off is off at every step, and so ties none of its causes together."""
    if len(network.visible) == len(network):
        return evidence
    known, waiting = dict(evidence), list(evidence)
    while waiting:
        variable = waiting.pop()
        free = [parent for parent in network.parents[variable] if parent not in known]
        if not free:
            continue
        possible = np.nonzero(cut(network.table(variable).array, (*network.parents[variable], variable), known))
        for parent, states in zip(free, possible):
            if states.size and states.min() == states.max():
                known[parent] = int(states[0])
                waiting.append(parent)
    return known
