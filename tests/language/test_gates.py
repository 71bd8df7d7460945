"""Wide expressions are split into helpers. That must change no answer, and show nowhere."""

import itertools
import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bnlang

N = 10
GATES = {
    "any(X[1..10])": any,
    "not all(X[1..10])": lambda x: not all(x),
    "count(X[1..10]) in 3..5": lambda x: 3 <= sum(x) <= 5,
    "count(X[1..5]) > count(X[4..10])": lambda x: sum(x[:5]) > sum(x[3:]),
    "count(X[1..10]) mod 2 = 1 and any(X[2..10])": lambda x: sum(x) % 2 == 1 and any(x[1:]),
    " or ".join(f"X[{i}] and X[{i + 1}]" for i in range(1, N)): lambda x: any(map(all, itertools.pairwise(x))),
    " + ".join(f"{i} * count(X[{i}])" for i in range(1, N + 1)) + " > 20": lambda x: (
        sum(i * v for i, v in enumerate(x, 1)) > 20
    ),
    "max(" + ", ".join(f"{i} * count(X[{i}])" for i in range(1, N + 1)) + ") = 7": lambda x: x[6] and not any(x[7:]),
    "".join(f"if X[{i}] then {i} > 4 else " for i in range(1, N + 1)) + "1 > 2": lambda x: any(x) and x.index(True) > 3,
}


def worlds(chances):
    """A chain in which each variable has its own chance after a true one, and 1/2 after a false one."""
    for x in itertools.product([True, False], repeat=N):
        steps = [chances[i] if i == 0 or x[i - 1] else Fraction(1, 2) for i in range(N)]
        yield x, math.prod(p if value else 1 - p for p, value in zip(steps, x))


def chain(chances):
    lines = [f"X[{i}] ~ if X[{i - 1}] then {p} else 1/2" for i, p in enumerate(chances[1:], 2)]
    return "\n".join([f"variable X[1..{N}], Gate", f"X[1] ~ {chances[0]}", *lines, ""])


chances = st.lists(st.integers(1, 9).map(lambda n: Fraction(n, 10)), min_size=N, max_size=N)


@pytest.mark.parametrize("gate", GATES, ids=lambda gate: gate[:30])
@settings(max_examples=2)
@given(chances)
def test_gates_in_formulas_and_questions(gate, chances):
    model = bnlang.loads(f"{chain(chances)}Gate := {gate}")
    holding = {x: p for x, p in worlds(chances) if GATES[gate](x)}
    total = sum(holding.values())
    for backend in ("enumeration", "elimination"):
        assert model.query("P(gate)", backend=backend, exact=True) == total
        assert model.query(f"P({gate})", backend=backend) == pytest.approx(total)
        marginals = model.marginals(given={"Gate": True}, backend=backend)
        assert list(marginals) == list(model.variables) == [*(f"X[{i}]" for i in range(1, N + 1)), "Gate"]
        assert marginals["X[3]"]["true"] == pytest.approx(sum(p for x, p in holding.items() if x[2]) / total)
        assert model.query("most_likely(* | gate)", backend=backend).probability == pytest.approx(
            max(holding.values()) / total
        )


@settings(max_examples=5)
@given(chances)
def test_noisy_or_keeps_the_likeliest_world(chances):
    model = bnlang.loads(f"{chain(chances)}Gate ~ noisy_or(X[1..9]: 0.3, not X[10]: 0.6, leak: 0.05)")
    spared = {
        x: Fraction(95, 100) * Fraction(7, 10) ** sum(x[:9]) * (1 if x[9] else Fraction(4, 10))
        for x, _ in worlds(chances)
    }
    joint = {x: p * (1 - spared[x]) for x, p in worlds(chances)}
    assert len(model.parents("Gate")) == N
    for backend in ("enumeration", "elimination"):
        best = model.most_likely(given={"Gate": True}, backend=backend)
        assert best.probability == pytest.approx(max(joint.values()) / sum(joint.values()))
        assert joint[tuple(state == "true" for state in best.states.values())] == max(joint.values())


def test_a_sum_of_arbitrary_numbers_is_refused_but_has_a_mean():
    model = bnlang.loads("variable X[1..40]: 0, 1\nfor i in 1..40 { X[i] ~ uniform }")
    total = " + ".join(f"{3**i} * X[{i}]" for i in range(1, 41))
    with pytest.raises(bnlang.LimitError, match=r"estimated 1\.1e\+12 rows"):
        model.query(f"P({total} > 1000)")
    assert model.query(f"mean({total})") == pytest.approx(sum(3**i for i in range(1, 41)) / 2)


def test_the_likeliest_world_through_a_wide_noisy_or_is_refused():
    model = bnlang.loads("variable X[1..80], Y\nfor i in 1..80 { X[i] ~ 0.1 }\nY ~ noisy_or(X[1..80]: 0.5)")
    with pytest.raises(bnlang.LimitError, match="estimated"):
        model.query("most_likely(* | y)")


@pytest.mark.parametrize(
    "evidence",
    ["X[1..300]", "all(X[1..300])", "seen", "seen = true", "not (not seen or not X[1])", "not any(¬X[1], ¬seen)"],
)
def test_a_conjunction_is_sliced_however_it_is_spelled(evidence):
    lines = ["variable C, X[1..300]", "C ~ 0.5", "for i in 1..300 { X[i] ~ if C then 0.5 else 0.499 }"]
    model = bnlang.loads("\n".join([*lines, "let seen = " + " and ".join(f"X[{i}]" for i in range(1, 301))]))
    best = model.query(f"most_likely(* | {evidence})", backend="enumeration")
    assert best.states == {"C": "true"}
    assert best.probability == pytest.approx(1 / (1 + 0.998**300))


@pytest.mark.parametrize("exact", [False, True])
def test_absent_findings_tie_no_causes_together(exact):
    strength = {(d, s): Fraction((d * s) % 7 + 1, 20) for d in range(1, 41) for s in range(1, 41) if (d + s * s) % 3}
    lines = ["variable D[1..40], S[1..40]", "for d in 1..40 { D[d] ~ 0.5 }"]
    for finding in range(1, 41):
        causes = [f"D[{d}]: {p}" for (d, s), p in strength.items() if s == finding]
        lines.append(f"S[{finding}] ~ noisy_or({', '.join(causes)}, leak: 0.01)")
    model, odds = bnlang.loads("\n".join(lines)), math.prod(1 - p for (d, _), p in strength.items() if d == 1)
    assert model.query("P(d[1] | not any(S[1..40]))", exact=exact) == pytest.approx(odds / (1 + odds), rel=1e-12)
    assert set(model.query("most_likely(* | not any(S[1..40]))", exact=exact).states.values()) == {"false"}
    assert model.query("P(d[1] | count(S[1..40]) = 0)", exact=exact) == pytest.approx(odds / (1 + odds), rel=1e-12)
    cases = model.sample(3, given="not any(S[1..40])").filter(like="S")
    assert model.score(cases, "D[1]")["P(D[1]=true)"].tolist() == pytest.approx([odds / (1 + odds)] * 3, rel=1e-12)


@pytest.mark.parametrize("blank", [None, "X[1]", "X[12]"])
def test_scoring_and_fitting_through_a_gate_whose_inputs_are_columns(blank):
    structure = "variable Cause, X[1..12], Many, Seen\nCause -> X[1..12] -> Many -> Seen\nMany := count(X[1..12]) > 5\n"
    tables = "Cause ~ 0.3\nSeen ~ if Many then 0.9 else 0.2\nfor i in 1..12 { X[i] ~ if Cause then 0.6 else 0.4 }"
    model = bnlang.loads(structure + tables)
    cases = model.sample(40).drop(columns=["Cause", "Many"])
    if blank:
        cases.loc[::2, blank] = None
    scored = model.score(cases, ["Cause", "Many"])
    for row, case in cases.iterrows():
        wanted = model.marginals(["Cause", "Many"], case.dropna().to_dict())
        assert [scored.loc[row, f"P({name}=true)"] for name in wanted] == pytest.approx(
            [p["true"] for p in wanted.values()]
        )
    fitted = bnlang.loads(structure).fit(model.sample(3000).drop(columns="Many"))
    assert fitted.query("P(seen | many)") == pytest.approx(0.9, abs=0.03)
