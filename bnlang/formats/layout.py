"""What the writers share: rows of decimals, and places for nodes in a picture."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from bnlang.network import Network, Table

_BATCH = 2**16


def rows(table: Table, separator: str) -> Iterator[str]:
    """Each row in the shortest decimals that read back to the same floats.

    A row stays as it was written, unless `.bn` would refuse it. Then it is scaled to sum to 1.
    """
    size = table.shape[-1]
    written, scaled = table.written.reshape(-1, size), table.array.reshape(-1, size)
    step = max(_BATCH // size, 1)
    for start in range(0, len(written), step):
        batch = written[start : start + step]
        close = (abs(batch.sum(axis=1) - 1) < 0.99e-6) & (batch.max(axis=1) <= 1)
        for row in np.where(close[:, None], batch, scaled[start : start + step]).tolist():
            yield separator.join([repr(p) if 0 < p < 1 else "1" if p else "0" for p in row])


def places(network: Network) -> list[tuple[int, int]]:
    """A point for each node, with children below their parents, so that no node hides another."""
    depths = [0] * len(network)
    for v in network.order:
        depths[v] = max((depths[parent] + 1 for parent in network.parents[v]), default=0)
    filled: Counter[int] = Counter()
    points = []
    for depth in depths:
        points.append((40 + 160 * filled[depth], 40 + 100 * depth))
        filled[depth] += 1
    return points
