"""The UAI format, which keeps no names. They are reported as this project's reader will give them."""

import math
from collections.abc import Iterator

from bnlang.formats.layout import rows
from bnlang.formats.naming import Spelling
from bnlang.network import Network

SPELLING = Spelling(
    lambda names: [f"X{v}" for v in range(len(names))],
    lambda states: [str(position) for position in range(len(states))],
    lambda note: "",
)


def write(network: Network) -> Iterator[str]:
    yield f"BAYES\n{len(network)}\n{' '.join(map(str, network.sizes))}\n{len(network)}\n"
    for v, parents in enumerate(network.parents):
        yield " ".join(map(str, [len(parents) + 1, *parents, v])) + "\n"
    for table in map(network.table, range(len(network))):
        yield f"\n{math.prod(table.shape)}\n"
        yield from (f"{row}\n" for row in rows(table, " "))
