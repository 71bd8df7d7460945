"""Likelihood weighting: its estimates, its standard errors and its refusals."""

import random

import pytest

import bnlang
from bnlang import numbers
from bnlang.diagnostics import Error, ImpossibleEvidence
from bnlang.inference import Options, backend
from tests.inference.networks import chain, network, random_network, table

COIN = table((2,), [[1, 1]])


def sampler(samples=2000, seed=0):
    return backend(Options("sampling", samples=samples, seed=seed))


def test_two_standard_errors_cover_the_exact_answer_95_times_in_100():
    net = random_network(random.Random(1), 12, sizes=(2, 3), weights=(1, 2, 3, 7))
    evidence, target = dict.fromkeys(net.order[-4:], 0), net.order[0]
    exact = backend(Options()).joint(net, [target], evidence)
    values = range(net.sizes[target])
    mean = sum(p * value for p, value in zip(exact.cells, values))
    covered = []
    for seed in range(400):
        cells, total, spread = sampler(seed=seed).joint(net, [target], evidence)
        found = sum(p * value for p, value in zip(cells, values))
        covered.append(
            [
                abs(cells[0] - exact.cells[0]) < 1.96 * spread.errors(cells)[0],
                abs(found - mean) < 1.96 * spread.error(values, found),
                abs(total - exact.evidence) < 1.96 * spread.evidence_error * total,
            ]
        )
    assert all(0.92 < sum(column) / 400 < 0.98 for column in zip(*covered))


def test_marginals_over_several_chunks_are_seeded_and_near():
    net, evidence = chain(6), {7: 0, 10: 1}
    rows, spreads = sampler(100_000).marginals(net, range(12), evidence)
    assert rows == sampler(100_000).marginals(net, range(12), evidence).rows
    assert rows != sampler(100_000, seed=1).marginals(net, range(12), evidence).rows
    for row, spread, exact in zip(rows, spreads, backend(Options()).marginals(net, range(12), evidence).rows):
        assert abs(row[0] - exact[0]) <= 4 * spread.errors(row)[0] < 0.01


def test_only_what_is_impossible_has_no_error():
    net = network([[], [0]], [table((3,), [[10**12, 1, 0]]), table((3, 2), [[1, 0], [1, 0], [0, 1]])])
    rows, spreads = sampler().marginals(net, [0, 1], {})
    assert rows == [[1, 0, 0], [1, 0]]
    assert spreads[0].errors(rows[0]) == pytest.approx([1 / 2000, 1 / 2000, 0])
    assert spreads[0].error([0, 10, 99], 0) == pytest.approx(10 / 2000)
    assert spreads[1].errors(rows[1]) == [0, 0]
    assert sampler().joint(net, [], {1: 0}).spread.evidence_error > 0


def test_samples_that_all_miss_a_rare_cause_do_not_look_sure():
    def rare_cause(likelihood):
        return network([[], [0]], [table((2,), [[1, 10**6]]), table((2, 2), [[1, 0], [1, 1 / likelihood]])])

    with pytest.raises(Error, match=r"too-few-samples.*best explain `V1 = s0`"):
        sampler().joint(rare_cause(1e-9), [0], {1: 0})
    cells, _, spread = sampler().joint(rare_cause(1e-2), [0], {1: 0})
    assert cells[0] == 0
    assert spread.errors(cells)[0] == pytest.approx(101 / 2000)


def test_weights_below_the_range_of_floats():
    net = network([[]] * 1201, [COIN] * 1201)
    joint = sampler().joint(net, [0], dict.fromkeys(range(1, 1201), 0))
    assert numbers.log(joint.evidence) == pytest.approx(-1200 * numbers.log(2.0))
    assert joint.spread.effective_samples == pytest.approx(2000)


def test_refusals():
    rare = network([[], [0]], [table((2,), [[1, 10**6]]), table((2, 2), [[1, 0], [0, 1]])])
    with pytest.raises(Error, match="too-few-samples"):
        sampler().joint(rare, [0], {1: 0})
    with pytest.raises(Error, match="too-few-samples"):
        sampler().joint(chain(400), [0], {400 + v: v % 2 for v in range(400)})
    with pytest.raises(ImpossibleEvidence):
        sampler().joint(rare, [], {0: 0, 1: 1})
    with pytest.raises(Error, match="cannot find the likeliest"):
        sampler().most_likely(rare, [0], {})
    with pytest.raises(Error, match="never exact"):
        backend(Options("sampling", exact=True))


@pytest.mark.parametrize(
    "effects",
    [
        "Y[i] ~ if R then 0.9 else 0.001; H[i] ~ 0.5",
        "H[i] ~ if R then 0.99 else 0.001; Y[i] ~ if H[i] then 0.99 else 0.005",
    ],
)
def test_a_rare_cause_of_several_observations_is_noticed(effects):
    model = bnlang.loads(f"variable R, H[1..3], Y[1..3]\nR ~ 1e-6\nfor i in 1..3 {{ {effects} }}")
    with pytest.raises(Error, match="points to `R = true`"):
        model.query("P(r | Y[1..3])", backend="sampling", samples=20_000)


@pytest.mark.parametrize("claim", ["P(r) = 0", "P(r) > 0", "P(c) = 0.3", "P(c) ≈ 0.300", "P(c) in 0.3..1"])
def test_a_comparison_within_the_error_is_not_decided(claim):
    model = bnlang.loads("variable R, C\nR ~ 1e-9; C ~ 0.3")
    with pytest.raises(Error, match="cannot decide"):
        model.query(f"assert {claim}", backend="sampling")
    assert model.query("P(c) ≈ 0.3 and P(c) > P(r) and P(c) != 0.4", backend="sampling") is True


def test_a_wide_gate_that_is_off_and_a_tiny_estimate():
    model = bnlang.loads("variable X[1..12], G\nfor i in 1..12 { X[i] ~ 0.99 }\nG ~ noisy_or(X[1..12]: 0.7)")
    found = model.query("P(x[1] | not G)", backend="sampling")
    assert abs(found - 0.297 / 0.307) < 4 * found.standard_error < 0.01
    model = bnlang.loads("variable A, X[1..400]\nA ~ 0.5\nfor i in 1..400 { X[i] ~ if A then 0.1 else 0.1001 }")
    tiny = model.query("P(all(X[1..400]))", backend="sampling", samples=2000)
    assert abs(tiny - model.query("P(all(X[1..400]))")) < 4 * tiny.standard_error < tiny
