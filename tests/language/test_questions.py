"""Every kind of question against a brute-force sum over the joint, on both backends and in both arithmetics."""

import itertools
from fractions import Fraction

import networkx
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import bnlang
from tests.language.random_models import events, matches, models, observations, spelled

WAYS = [{"backend": backend, "exact": exact} for backend in ("enumeration", "elimination") for exact in (False, True)]
some = settings(max_examples=60)


def same(wanted, way):
    return wanted if way["exact"] else pytest.approx(float(wanted), rel=1e-9, abs=1e-300)


@some
@given(models(), st.data())
def test_probabilities_of_events(model, data):
    (event, holds), (evidence, seen) = data.draw(events(model)), data.draw(events(model))
    target = data.draw(st.sampled_from(list(model.states)))
    loaded, total = bnlang.loads(model.source), model.chance(seen)
    for way in WAYS:
        if not total:
            with pytest.raises(bnlang.ImpossibleEvidence):
                loaded.query(f"P({event} | {evidence})", **way)
            continue
        wanted = model.chance(lambda world: holds(world) and seen(world)) / total
        assert loaded.query(f"P({event} | {evidence})", **way) == same(wanted, way)
        table = loaded.query(f"P({target}, {event} | {evidence})", **way)
        marginals = loaded.query(f"marginals(* | {evidence})", **way)
        assert marginals.keys() == model.states.keys()
        for state in model.states[target]:
            at = matches({target: state})
            assert table[state] == same(model.chance(lambda w, at=at: at(w) and holds(w) and seen(w)) / total, way)
            assert marginals[target][state] == same(model.chance(lambda w, at=at: at(w) and seen(w)) / total, way)


@some
@given(models(), st.data())
def test_interventions_with_evidence(model, data):
    do, seen = data.draw(observations(model).filter(bool)), data.draw(observations(model))
    seen = {name: state for name, state in seen.items() if name not in do}
    assume(total := model.chance(matches(seen), do))
    loaded = bnlang.loads(model.source)
    for way, target in itertools.product(WAYS, model.states):
        asked = loaded.query(f"P({target} | {', '.join(filter(None, [f'do({spelled(do)})', spelled(seen)]))})", **way)
        assert asked == loaded.posterior(target, seen, do=do, **way)
        for state, answer in asked.items():
            wanted = model.chance(lambda w, s=state, t=target: w[t] == s and matches(seen)(w), do) / total
            assert answer == same(wanted, way)


@some
@given(models(), st.data())
def test_likeliest_states(model, data):
    evidence, seen = data.draw(events(model))
    targets = data.draw(st.lists(st.sampled_from(list(model.states)), unique=True, min_size=1))
    assume(total := model.chance(seen))
    chances = {}
    for world, p in model.worlds():
        key = tuple(world[target] for target in targets)
        chances[key] = chances.get(key, 0) + p * seen(world) / total
    for way in WAYS:
        best = bnlang.loads(model.source).query(f"most_likely({', '.join(targets)} | {evidence})", **way)
        assert chances[tuple(best.states.values())] == max(chances.values())
        assert best.probability == same(max(chances.values()), way)


@some
@given(models(), st.data())
def test_moments(model, data):
    (event, holds), (evidence, seen) = data.draw(events(model)), data.draw(events(model))
    numeric = [name for name, states in model.states.items() if "2" in states]
    assume(total := model.chance(seen))
    text = " + ".join([f"count(({event})) / 2", *numeric])
    values = [(Fraction(holds(w), 2) + sum(int(w[n]) for n in numeric), p * seen(w) / total) for w, p in model.worlds()]
    mean = sum(value * p for value, p in values)
    variance = sum((value - mean) ** 2 * p for value, p in values)
    for way in WAYS:
        loaded = bnlang.loads(model.source)
        assert loaded.query(f"mean({text} | {evidence})", **way) == same(mean, way)
        assert loaded.query(f"variance({text} | {evidence})", **way) == same(variance, way)


@some
@given(models(), st.data())
def test_uncertain_evidence(model, data):
    subject, target = (data.draw(st.sampled_from(list(model.states))) for _ in range(2))
    seen = data.draw(observations(model, most=1))
    weights = {state: data.draw(st.integers(1, 5)) for state in model.states[subject]}
    before = {state: model.chance(lambda w, s=state: w[subject] == s and matches(seen)(w)) for state in weights}
    assume(any(before.values()))
    state = model.states[target][0]
    rules = {
        "virtual": weights,
        "jeffrey": {s: weights[s] / before[s] for s in weights} if all(before.values()) else None,
    }
    for way, (rule, factors) in itertools.product(WAYS, rules.items()):
        conditions = [f"{rule}({subject}, weights({', '.join(map(str, weights.values()))}))", spelled(seen)]
        question = f"P({target} = {state} | {', '.join(filter(None, conditions))})"
        if factors is None:
            with pytest.raises(bnlang.ImpossibleEvidence):
                bnlang.loads(model.source).query(question, **way)
            continue
        weighed = [(world, p * factors[world[subject]] * matches(seen)(world)) for world, p in model.worlds()]
        wanted = sum(p for world, p in weighed if world[target] == state) / sum(p for _, p in weighed)
        assert bnlang.loads(model.source).query(question, **way) == same(wanted, way)


@some
@given(models(), st.data())
def test_impossible_evidence_names_a_minimal_conflict(model, data):
    worlds = [world for world, p in model.worlds() if not p]
    assume(worlds)
    world = data.draw(st.sampled_from(worlds))
    with pytest.raises(bnlang.ImpossibleEvidence) as raised:
        bnlang.loads(model.source).marginals(given=world)
    named = {name: state for name, state in world.items() if f"`{name} = " in str(raised.value)}
    assert not model.chance(matches(named))
    assert all(model.chance(matches({n: s for n, s in named.items() if n != spared})) for spared in named)


@settings(max_examples=150)
@given(
    st.sets(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=14),
    st.lists(st.integers(0, 3), min_size=7, max_size=7),
)
def test_separation_agrees_with_networkx(pairs, roles):
    graph = networkx.DiGraph((f"V{min(pair)}", f"V{max(pair)}") for pair in pairs if pair[0] != pair[1])
    graph.add_nodes_from(f"V{n}" for n in range(7))
    left, right, seen = ([f"V{n}" for n in range(7) if roles[n] == role] for role in range(3))
    assume(left and right)
    question = f"d_separated([{', '.join(left)}], [{', '.join(right)}]{' | ' * bool(seen)}{', '.join(seen)})"
    source = "\n".join([f"variable {', '.join(graph)}", *(f"{a} -> {b}" for a, b in graph.edges), f"assert {question}"])
    model = bnlang.loads(source)
    assert model.query(question) is networkx.is_d_separator(graph, set(left), set(right), set(seen))
    if not model.query(question):
        with pytest.raises(bnlang.Error) as raised:
            model.run()
        path = raised.value.diagnostics[0].hints[0].split("`")[1].split()
        assert path[0] in left and path[-1] in right and len(set(path[::2])) == len(path[::2])
        for before, arrow, after in zip(path[::2], path[1::2], path[2::2]):
            assert graph.has_edge(*((before, after) if arrow == "->" else (after, before)))
        for into, node, onward in zip(path[1::2], path[2::2], path[3::2]):
            collider = (into, onward) == ("->", "<-")
            assert bool({node, *networkx.descendants(graph, node)} & {*seen}) if collider else node not in seen
