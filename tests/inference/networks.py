"""Small networks for the tests, and their answers by brute force."""

import itertools
import math
import random
from fractions import Fraction

from hypothesis import strategies as st

from bnlang.network import Domain, Network, RowTable, Variable

TINY = Fraction(1, 10**170)


def table(shape, rows):
    """A table from a list of weights for each row."""
    scaled = [{s: Fraction(w) / sum(map(Fraction, row)) for s, w in enumerate(row) if w} for row in rows]
    return RowTable(tuple(shape), scaled, range(len(rows)))


def network(parents, tables):
    domains = {size: Domain(f"s{s}" for s in range(size)) for size in {t.shape[-1] for t in tables}}
    return Network([Variable(f"V{v}", domains[t.shape[-1]]) for v, t in enumerate(tables)], parents, tables)


def random_network(chance, count, sizes=(1, 2, 2, 2, 3, 4), weights=(0, 1, 1, 2, 3, 7), most_parents=3):
    """Declared in no particular order, with zeros, ties, deterministic tables and disconnected parts."""
    order = chance.sample(range(count), count)
    size = [chance.choice(sizes) for _ in order]
    parents, tables = [None] * count, [None] * count
    for place, v in enumerate(order):
        parents[v] = chance.sample(order[:place], chance.randint(0, min(place, most_parents)))
        shape = [size[u] for u in (*parents[v], v)]
        choices = (0,) if 0 in weights and chance.random() < 0.2 else weights
        rows = [[chance.choice(choices) for _ in range(size[v])] for _ in range(math.prod(shape[:-1]))]
        for row in rows:
            row[chance.randrange(len(row))] += not any(row)
        tables[v] = table(shape, rows)
    return network(parents, tables)


@st.composite
def problems(draw, most=7):
    """A network, targets and evidence. Some have probabilities whose products underflow."""
    chance = random.Random(draw(st.integers(0, 2**32)))
    weights = chance.choice([(0, 1, 1, 2, 3, 7), (1, 1, 2), (0, 1, 2, TINY, 3 * TINY)])
    net = random_network(chance, chance.randint(1, most), weights=weights)
    targets = chance.sample(range(len(net)), chance.randint(0, len(net)))
    observed = chance.sample(range(len(net)), chance.randint(0, (len(net) + 1) // 2))
    return net, targets, {v: chance.randrange(net.sizes[v]) for v in observed}


def brute_force(net, targets, evidence):
    """P(targets, evidence) in fractions, for every combination of the targets' states in order."""
    cells = dict.fromkeys(itertools.product(*(range(net.sizes[v]) for v in targets)), Fraction(0))
    states = [[evidence[v]] if v in evidence else range(size) for v, size in enumerate(net.sizes)]
    for world in itertools.product(*states):
        factors = [t.fractions[tuple(world[u] for u in (*net.parents[v], v))] for v, t in enumerate(net.tables)]
        if all(factors):
            cells[tuple(world[v] for v in targets)] += math.prod(factors)
    return cells


def close(found, expected, tolerance=1e-11):
    """Equal to a relative tolerance, however small. A zero must be exact."""
    return all(
        abs(Fraction(a) - Fraction(b)) <= Fraction(b) * Fraction(tolerance)
        for a, b in zip(found, expected, strict=True)
    )


def chain(length, stay=7, move=3):
    """Hidden variables 0 to length - 1, each with a noisy reading at length + its number."""
    step, reading = table((2, 2), [[stay, move], [move, stay]]), table((2, 2), [[9, 1], [2, 8]])
    parents = [[v - 1] if v else [] for v in range(length)] + [[v] for v in range(length)]
    return network(parents, [table((2,), [[1, 1]])] + [step] * (length - 1) + [reading] * length)


def grid(side):
    """Each cell depends on the ones above it and to its left."""
    tables = [
        table((2,), [[2, 3]]),
        table((2, 2), [[7, 3], [1, 4]]),
        table((2, 2, 2), [[9, 1], [3, 2], [1, 1], [1, 4]]),
    ]
    parents = [[v - side] * (v >= side) + [v - 1] * (v % side > 0) for v in range(side * side)]
    return network(parents, [tables[len(its)] for its in parents])
