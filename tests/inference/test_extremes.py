"""Tiny probabilities, long and wide shapes, and numbers that have no exact value."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

from bnlang.inference import Options, backend
from bnlang.inference.arithmetic import FLOATS, WIDE, Underflow
from bnlang.network import DenseTable, RowTable
from bnlang.network.table import arrays
from bnlang.numbers import Rounded, is_exact
from tests.inference.networks import chain, close, network, random_network, table

EXACT_WAYS = pytest.mark.parametrize("way", ["auto", "enumeration", "elimination"])
COIN, COPY = table((2,), [[1, 1]]), table((2, 2), [[1, 0], [0, 1]])


@EXACT_WAYS
def test_opposing_evidence_cancels(way):
    pro, con = table((2, 2), [[99, 1], [1, 99]]), table((2, 2), [[1, 99], [99, 1]])
    net = network([[], [0], *[[0]] * 1000, *[[1]] * 1000], [table((2,), [[3, 7]]), COPY, *[pro] * 1000, *[con] * 1000])
    engine, evidence = backend(Options(way)), dict.fromkeys(range(2, 2002), 0)
    for row in engine.marginals(net, [0, 1], evidence).rows:
        assert close(row, [Fraction(3, 10), Fraction(7, 10)])
    assert close([engine.joint(net, [], evidence).evidence], [Fraction(99, 10000) ** 1000])
    half = dict.fromkeys(range(2, 1002), 0)
    odds = Fraction(7, 3) / 99**1000
    for row in engine.joint(net, [1], half).cells, engine.marginals(net, [0, 1], half).rows[1]:
        assert isinstance(row[1], Rounded)
        assert close(row, [1 / (1 + odds), odds / (1 + odds)])


@pytest.mark.parametrize("size", [2, 12, 100])
def test_a_tiny_cell_survives_where_the_evidence_is_not_tiny(size):
    """The sizes lead to fused buckets, to plain products and to products that BLAS shares between threads."""
    rare = np.eye(size)
    rare[0, :2] = 1, 1e-200
    first = np.eye(size)[0] + 1e-200 * np.eye(size)[1]
    both = np.zeros((size, size, size))
    both[..., 0] = 1
    both[1, 1, :2] = 0, 1
    net = network([[], [], [1], [0, 2]], [*map(DenseTable, (first, np.eye(size)[0], rare, both))])
    for way in "auto", "elimination":
        engine = backend(Options(way))
        for row in engine.joint(net, [3], {}).cells, engine.marginals(net, range(4), {}).rows[3]:
            assert close(row, [1, Fraction(1, 10**400), *[0] * (size - 2)])


def test_a_long_chain_keeps_its_precision():
    length = 2000
    net, evidence = chain(length), {length + v: v % 3 % 2 for v in range(length)}
    floats, exact = backend(Options("elimination")), backend(Options("elimination", exact=True))
    expected = exact.joint(net, [1000], evidence)
    assert close([floats.joint(net, [], evidence).evidence], [expected.evidence])
    assert close(floats.marginals(net, range(length), evidence).rows[1000], expected.cells)
    found, best = (engine.most_likely(net, range(length), evidence) for engine in (floats, exact))
    assert found.states == best.states
    assert close([found.probability], [best.probability])


def test_a_hub_with_very_many_children():
    count = 5000
    net = network([[], *[[0]] * count], [COIN, *[table((2, 2), [[3, 2], [2, 3]])] * count])
    rows = backend(Options()).marginals(net, range(count + 1), {v: v % 2 for v in range(2, count + 1)}).rows
    assert close(rows[0], [Fraction(3, 5), Fraction(2, 5)])
    assert close(rows[1], [Fraction(13, 25), Fraction(12, 25)])


@EXACT_WAYS
def test_more_one_state_variables_than_numpy_has_axes(way):
    net = network([[]] * 80 + [list(range(25))], [table((1,), [[1]])] * 80 + [table((1,) * 25 + (2,), [[1, 3]])])
    engine = backend(Options(way))
    assert list(engine.joint(net, range(81), {}).cells) == [0.25, 0.75]
    assert list(engine.most_likely(net, range(81), {}).states) == [0] * 80 + [1]


@EXACT_WAYS
@pytest.mark.parametrize("exact", [False, True])
def test_ties_go_to_the_first_states(way, exact):
    differ = table((2, 2, 2), [[0, 1], [1, 0], [1, 0], [0, 1]])
    net = network([[], [], [], [0, 1]], [COIN, COIN, table((3,), [[1, 2, 2]]), differ])
    assert list(backend(Options(way, exact)).most_likely(net, range(3), {3: 0}).states) == [0, 1, 1]


@EXACT_WAYS
def test_exact_work_tells_the_closest_rivals_apart(way):
    net = network([[]], [table((2,), [[10**400, 10**400 + 1]])])
    assert list(backend(Options(way, exact=True)).most_likely(net, [0], {}).states) == [1]


def test_the_likeliest_states_go_through_a_wide_deterministic_gate():
    count, either = 200, table((2, 2, 2), [[1, 0], [1, 0], [1, 0], [0, 1]])
    causes = [table((2,), [[2 if v == 70 else 1, 99]]) for v in range(count)]
    links = [[0, 1], *([count + v - 2, v] for v in range(2, count))]
    net = network([[]] * count + links, causes + [either] * (count - 1))
    best = backend(Options()).most_likely(net, range(count), {len(net) - 1: 0})
    assert list(best.states) == [int(v != 70) for v in range(count)]
    none = Fraction(99, 100) ** (count - 1) * Fraction(99, 101)
    assert close([best.probability], [none * Fraction(2, 99) / (1 - none)])


@EXACT_WAYS
def test_a_rounded_cell_rounds_the_answers_that_it_touches(way):
    chance = Rounded(math.exp(-1))
    net = network([[], [0]], [COIN, RowTable((2, 2), [{0: chance, 1: 1 - chance}, {0: 1}], [0, 1])])
    engine = backend(Options(way, exact=True))
    assert not any(map(is_exact, engine.joint(net, [1], {}).cells))
    assert not is_exact(engine.joint(net, [], {1: 0}).evidence)
    assert not is_exact(engine.marginals(net, [0, 1], {}).rows[1][0])
    assert not is_exact(engine.most_likely(net, [0, 1], {1: 0}).probability)
    assert all(map(is_exact, engine.joint(net, [1], {0: 1}).cells))


@pytest.mark.parametrize("shape", [(1, 2, 3, 2), (70, 5, 9, 3), (2, 300, 40, 7)])
@pytest.mark.parametrize("spread", [10, 5000])
def test_wide_products_agree_with_logarithms(shape, spread):
    stack, rows, inner, columns = shape
    chance = np.random.default_rng(0)
    a, b = (WIDE.lift(chance.integers(0, 4, dims) / 3) for dims in ((stack, rows, inner), (stack, inner, columns)))
    a, b = (x - 1j * chance.integers(0, spread, x.shape) for x in (a, b))
    terms = WIDE.log(a)[..., None] + WIDE.log(b)[:, None]
    assert np.allclose(WIDE.log(WIDE.matmul(a, b)), np.logaddexp.reduce(terms, 2), rtol=0, atol=1e-10)
    assert np.allclose(WIDE.log(WIDE.max_product(a, b)), terms.max(2), rtol=0, atol=1e-10)


@pytest.mark.parametrize("shape", [(3, 5, 50_001), (50_001, 3, 5), (3, 50_001, 5), (1, 50_001, 1)])
def test_thin_products_in_pieces(shape):
    chance = np.random.default_rng(0)
    a, b = chance.random((2, *shape[:2])), chance.random((2, *shape[1:]))
    assert np.allclose(FLOATS.matmul(a, b), a @ b, rtol=1e-12, atol=0)


def test_numpy_reports_the_underflows_that_the_engine_counts_on():
    tiny, where = np.full((1, 2, 2), 1e-200), np.arange(2)
    for operation in FLOATS.matmul, FLOATS.multiply, lambda a, b: FLOATS.multiply_at(a[0, 0].copy(), where, b[0, 0]):
        with Underflow() as underflow:
            operation(tiny, tiny)
        assert underflow.seen


def test_tables_are_the_same_worked_out_together_or_alone():
    chance = np.random.default_rng(0)
    rows = [chance.dirichlet([1] * size, (3, 2)).round(digits) for size in (1, 2, 9, 30) for digits in (7, 17)]
    for written, together in zip(rows, arrays([*map(DenseTable, rows)])):
        assert (together == DenseTable(written).array).all()
        assert abs(together.sum(-1) - 1).max() <= 1e-14
        assert not together.flags.writeable


@pytest.mark.parametrize("seed", range(4))
def test_large_steps_agree_with_exact_work(seed):
    chance = random.Random(seed)
    net = random_network(chance, 24, sizes=(2, 3, 5), weights=(1, 2, 3, 7))
    evidence = dict.fromkeys(net.order[-3:], 0)
    floats, exact = backend(Options()), backend(Options(exact=True))
    assert all(map(close, *(engine.marginals(net, range(24), evidence).rows for engine in (floats, exact))))
    for targets in range(24), net.order[:4]:
        found, best = (engine.most_likely(net, targets, evidence) for engine in (floats, exact))
        assert found.states == best.states
        assert close([found.probability], [best.probability])
