import itertools
from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import bnlang
from tests.language.random_models import matches, models, spelled

chance = st.integers(1, 99).map(lambda n: Fraction(n, 100))


@settings(max_examples=30)
@given(chance, chance, chance, st.permutations(range(4)))
def test_any_three_quantities_of_bayes_rule_give_the_fourth(prior, hit, false_alarm, order):
    total = prior * hit + (1 - prior) * false_alarm
    quantities = [("P(m)", prior), ("P(s | m)", hit), ("P(s)", total), ("P(m | s)", prior * hit / total)]
    *stated, (asked, wanted) = (quantities[n] for n in order)
    model = bnlang.loads("variable M, S\nM -> S\n" + "\n".join(f"{text} = {value}" for text, value in stated))
    assert model.query(asked, exact=True) == wanted


@settings(max_examples=20)
@given(st.lists(st.integers(0, 5), min_size=12, max_size=12).filter(any))
def test_a_joint_table_with_one_cell_left_out(weights):
    cells = [f"P(A = {a}, B = {b}, C = {c})" for a, b, c in itertools.product("xyz", ["true", "false"], [0, 1])]
    lines = [f"{cell} = {weight}/{sum(weights)}" for cell, weight in zip(cells, weights)]
    model = bnlang.loads(
        "\n".join(["variable A: x, y, z; variable B; variable C: 0, 1", "C -> A; A, C -> B", *lines[1:]])
    )
    assert [model.query(cell, exact=True) for cell in cells] == [Fraction(w, sum(weights)) for w in weights]


@settings(max_examples=40)
@given(models(), st.data())
def test_a_marginal_restores_the_row_that_was_left_out(model, data):
    name = data.draw(st.sampled_from(list(model.states)))
    row = data.draw(st.sampled_from(list(model.tables[name])))
    parents = model.parents[name]
    assume(parents and len(model.states[name]) > 1)
    kept = [line for line in model.source.split("\n") if not line.startswith((f"P({name} ", f"{name} ~"))]
    for other, chances in model.tables[name].items():
        if other != row:
            kept.append(f"P({name} | {spelled(dict(zip(parents, other)))}) = [{', '.join(map(str, chances.values()))}]")
    kept += [f"P({name} = {state}) = {model.chance(matches({name: state}))}" for state in model.states[name]]
    condition = dict(zip(parents, row))
    if model.chance(matches(condition)):
        assert bnlang.loads("\n".join(kept)).posterior(name, condition, exact=True) == model.tables[name][row]
        return
    # A row that never occurs is not guessed: either the facts are refused, or `do` is.
    with pytest.raises(bnlang.ModelError, match=r"too few|leave open"):
        bnlang.loads("\n".join(kept)).posterior(name, do=condition)


def test_the_order_of_rounded_facts_does_not_change_the_answer():
    lines = ["P(M) = 0.3", "P(S | M) = 0.5", "P(¬S) = 0.6666666", "P(S) = 0.3333333"]
    models = (bnlang.loads("\n".join(["variable M, S", "M -> S", *order])) for order in itertools.permutations(lines))
    assert {model.query("P(s | ¬m)", exact=True) for model in models} == {Fraction(1833333, 7000000)}
