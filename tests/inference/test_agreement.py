"""Every exact backend against a brute-force sum over the joint distribution."""

import random
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bnlang.diagnostics import ImpossibleEvidence
from bnlang.inference import Options, backend, plan, planner, task
from bnlang.inference.arithmetic import FLOATS
from bnlang.inference.task import Question, Task
from bnlang.numbers import is_exact
from tests.inference.networks import brute_force, close, network, problems, random_network, table

WAYS = [Options(name, exact) for name in ("enumeration", "elimination", "auto") for exact in (False, True)]
# With no buckets fused, with some, and with all.
FUSED = st.sampled_from([0, 6, 512])
seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def same(options, found, expected):
    if options.exact:
        return list(found) == list(expected) and all(map(is_exact, found))
    return close(found, expected) and not any(map(is_exact, found))


@seeded
@given(problems(), FUSED)
def test_joints_and_marginals(problem, fused):
    net, targets, evidence = problem
    cells = brute_force(net, targets, evidence)
    total = sum(cells.values())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "FUSED_CELLS", fused)
        patch.setattr(task, "_SMALL_CELLS", 300 * (len(targets) % 2))
        for options in WAYS:
            engine = backend(options)
            if not total:
                for ask in engine.joint, engine.marginals, engine.most_likely:
                    with pytest.raises(ImpossibleEvidence):
                        ask(net, targets, evidence)
                continue
            joint = engine.joint(net, targets, evidence)
            assert same(options, [*joint.cells, joint.evidence], [*(p / total for p in cells.values()), total])
            for place, row in enumerate(engine.marginals(net, targets, evidence).rows):
                states = range(net.sizes[targets[place]])
                assert same(options, row, [sum(p for c, p in cells.items() if c[place] == s) / total for s in states])


@seeded
@given(problems(), FUSED)
def test_likeliest_states_are_the_best_and_ties_break_alike(problem, fused):
    net, targets, evidence = problem
    cells = brute_force(net, targets, evidence)
    total, best = sum(cells.values()), max(cells.values())
    if not total:
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "FUSED_CELLS", fused)
        answers = {options: backend(options).most_likely(net, targets, evidence) for options in WAYS}
    for options, (states, probability) in answers.items():
        assert same(options, [probability], [best / total])
        assert cells[tuple(states)] >= best * (1 if options.exact else 1 - Fraction(1, 10**10))
        assert list(states) == list(answers[options._replace(backend="enumeration")].states)


@pytest.mark.parametrize("seed", range(8))
def test_slicing_changes_no_answer(seed):
    chance = random.Random(seed)
    net = random_network(chance, 28, sizes=(2, 3, 4), weights=(1, 1, 2), most_parents=4)
    evidence = dict.fromkeys(net.order[-3:], 0)
    for kind, targets in ("marginals", range(28)), ("joint", net.order[-6:-3]), ("likeliest", range(28)):
        question = Question(kind, tuple(targets), frozenset(evidence))
        tasks = planner.tasks(net, question, Options())
        room = max(Task(net, part.question, part).estimate(FLOATS).bytes for part in tasks) * 0.7
        tight = Options("elimination", max_memory=int(room))
        assert any(part.within(net, tight, FLOATS).sliced for part in tasks)
        free, sliced = backend(Options("elimination")), backend(tight)
        if kind == "marginals":
            found, expected = (engine.marginals(net, targets, evidence).rows for engine in (sliced, free))
        elif kind == "joint":
            joints = (engine.joint(net, targets, evidence) for engine in (sliced, free))
            found, expected = ([joint.cells, [joint.evidence]] for joint in joints)
        else:
            bests = (engine.most_likely(net, targets, evidence) for engine in (sliced, free))
            found, expected = ([best.states, [best.probability]] for best in bests)
        assert all(map(close, found, expected))


@pytest.mark.parametrize("seed", range(3))
def test_marginals_too_wide_together_are_answered_in_parts(seed):
    """Many findings of four causes each, among sixty causes, with one finding observed."""
    chance = random.Random(seed)
    finding = table((2,) * 5, [[chance.randint(1, 9), chance.randint(1, 9)] for _ in range(16)])
    parents = [[]] * 60 + [chance.sample(range(60), 4) for _ in range(120)]
    net = network(parents, [table((2,), [[1, 3]])] * 60 + [finding] * 120)
    rows = backend(Options("elimination", max_seconds=10)).marginals(net, range(180), {60: 1}).rows
    expected = backend(Options("enumeration")).marginals(net, range(180), {60: 1}).rows
    assert all(map(close, rows, expected))
