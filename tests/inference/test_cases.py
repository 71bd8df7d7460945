"""Many cases at once, against one at a time."""

import math
import random

import numpy as np
import pytest
from hypothesis import given, settings

from bnlang import numbers
from bnlang.diagnostics import ImpossibleEvidence
from bnlang.inference import Options, backend
from bnlang.inference.cases import Counter, Scorer
from bnlang.inference.draws import draw
from bnlang.network import Network
from tests.inference.networks import brute_force, chain, network, problems, table

seeded = settings(max_examples=80, derandomize=True, deadline=None, database=None)


def some_cases(net, columns, count=6):
    """Columns in odd places have blanks."""
    chance = random.Random(len(net))
    rows = [[chance.randrange(-(place % 2), net.sizes[v]) for place, v in enumerate(columns)] for _ in range(count)]
    evidence = [{v: s for v, s in zip(columns, row) if s >= 0} for row in rows]
    return np.array(rows, dtype=np.int8).reshape(count, len(columns)), evidence


@seeded
@given(problems(6))
def test_scores_equal_posteriors(problem):
    net, targets, columns = problem
    cases, evidence = some_cases(net, list(columns))
    for asked in targets, targets[:1]:
        scorer = Scorer(net, list(columns), asked, Options())
        scorer.score(cases[:1])
        posteriors, logs = scorer.score(cases)
        for row, seen in enumerate(evidence):
            total = brute_force(net, [], seen)[()]
            assert logs[row] == pytest.approx(numbers.log(total) if total else -math.inf, abs=1e-11)
            for target, posterior in zip(asked, posteriors):
                expected = [float(p / (total or 1)) for p in brute_force(net, [target], seen).values()]
                assert posterior[row] == pytest.approx(expected, rel=1e-11, abs=1e-320)


@seeded
@given(problems(6))
def test_expected_counts_equal_sums_of_joints(problem):
    net, families, columns = problem
    cases, evidence = some_cases(net, list(columns), 4)
    weights = np.array([1, 2, 0.5, 0])
    bare = Network(net.variables, net.parents, [None] * len(net))
    counts = Counter(bare, list(columns), cases, families, Options(), weights).count(net)
    totals = [brute_force(net, [], seen)[()] for seen in evidence]
    likelihood = sum(weight * numbers.log(total) for weight, total in zip(weights, totals) if total)
    assert counts.log_likelihood == pytest.approx(likelihood, abs=1e-10)
    assert np.isfinite(counts.log_evidence).tolist() == list(map(bool, totals))
    for variable, found in zip(families, counts.tables):
        expected = np.zeros(found.size)
        for weight, seen, total in zip(weights, evidence, totals):
            cells = brute_force(net, [*net.parents[variable], variable], seen).values()
            expected += weight * np.array([float(p / (total or 1)) for p in cells])
        assert found.shape == net.table(variable).shape
        assert found.ravel() == pytest.approx(expected, abs=1e-12)


def test_each_case_is_safe_from_underflow_in_any_chunk():
    net = chain(700)
    cases = np.random.default_rng(0).integers(0, 2, (9, 700))
    cases[::2, 5:] = -1
    cases[1] = np.arange(700) % 2
    columns = range(700, 1400)
    (posterior,), logs = Scorer(net, columns, [3], Options(max_memory=300_000)).score(cases)
    assert logs.min() < -600
    for row in 0, 1, 8:
        joint = backend(Options()).joint(net, [3], {v: s for v, s in zip(columns, cases[row].tolist()) if s >= 0})
        assert posterior[row] == pytest.approx(joint.cells, rel=1e-11)
        assert logs[row] == pytest.approx(numbers.log(joint.evidence), rel=1e-12)


@settings(seeded, max_examples=60)
@given(problems(5))
def test_draws_follow_the_posterior(problem):
    net, _, evidence = problem
    cells = brute_force(net, range(len(net)), evidence)
    total = sum(cells.values())
    if not total:
        with pytest.raises(ImpossibleEvidence):
            draw(net, evidence, 1, Options())
        return
    count = 40_000
    cases = np.concatenate(list(draw(net, evidence, count, Options(seed=1))))
    found = np.bincount(np.ravel_multi_index(tuple(cases.T), net.sizes), minlength=len(cells))
    expected = count * np.array([float(p / total) for p in cells.values()])
    assert found.sum() == count
    assert not found[expected < 1e-9].any()
    assert (abs(found - expected) <= 5 * np.sqrt(expected) + 2).all()


def test_draws_of_many_states_are_seeded_and_skip_impossible_ones():
    weights = [[0, *range(20), 0], [5, *[0] * 20, 1]]
    net = network([[], [0]], [table((2,), [[1, 1]]), table((2, 22), weights)])
    first, again, other = (np.concatenate(list(draw(net, {}, 50_000, Options(seed=seed)))) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()
    found = np.bincount(first[:, 0] * 22 + first[:, 1], minlength=44)
    expected = 25_000 * net.table(1).array.ravel()
    assert (abs(found - expected) <= 5 * np.sqrt(expected)).all()
