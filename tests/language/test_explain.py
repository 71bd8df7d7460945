import math
import re
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import bnlang
from tests.language.random_models import events, models, observations, spelled

ROOT = Path(__file__).parents[2]
AWKWARD = r"""
variable "a_b$", "c\\d|<e>": "x_1", "50%"
"a_b$" ~ uniform
"c\\d|<e>" ~ if "a_b$" = x_1 then [0.9, 0.1] else uniform
"""
KINDS = {
    "five_steps": ["models/five_steps.bn"],
    "many_states": ["models/monty_hall.bn", "--exact"],
    "chain_rule": ["models/burglary.bn", "-q", "P(j, m, a, ¬b, ¬e)"],
    "hidden": ["models/burglary.bn", "-q", "P(B | j, m)"],
    "dropped": ["models/burglary.bn", "-q", "P(Earthquake | Alarm)"],
    "compound": ["models/sprinkler.bn", "-q", "P(Cloudy | sprinkler or rain)"],
    "fact": ["models/meningitis.bn"],
    "joint_facts": ["tests/language/cases/paper/find_the_prior.bn"],
    "intervention": ["models/simpson.bn", "-q", "P(recovers | do(drug))"],
    "too_many_terms": ["tests/language/cases/scale/wide_gates.bn", "-q", "P(Fails[7] | noticed)"],
    "markdown": ["models/meningitis.bn", "--format", "markdown"],
}


@pytest.mark.parametrize("kind", KINDS)
def test_snapshots(kind, cli, snapshot):
    file, *flags = KINDS[kind]
    run = cli("run", ROOT / file, "--explain", *flags)
    assert run.status == 0
    snapshot(f"explain_{kind}.txt", run.out)


def test_names_stay_text_in_markdown(cli, snapshot):
    question = 'P("a_b$" | "c\\\\d|<e>" = "50%")'
    text = cli("run", "-", "--explain", "--format", "markdown", "-q", question, source=AWKWARD).out
    snapshot("explain_awkward.txt", text)
    assert not re.search(r"\\text\{[^}]*[_$\\|<%]", text)
    assert all(line == "$$" or "$" not in line.replace("\\$", "") for line in text.split("\n"))


def test_json_carries_the_steps(cli):
    [result] = cli("run", ROOT / "models/five_steps.bn", "--json", "--exact").json["results"]
    assert [step["kind"] for step in result["steps"]] == ["priors", "likelihoods", "joints", "total", "posterior"]
    assert result["steps"][3]["lines"] == [
        {"forms": ["P(T)", "P(T, H) + P(T, ¬H)", "9/1000 + 99/500", "207/1000"], "value": "207/1000"}
    ]


def symbols_in(form):
    """Each `P(…)` of a form, with its own parentheses balanced."""
    for start in re.finditer(r"P\(", form):
        depth = 0
        for end in range(start.start() + 1, len(form)):
            depth += (form[end] == "(") - (form[end] == ")")
            if not depth:
                yield form[start.start() : end + 1]
                break


def calculated(form, value_of):
    for symbol in symbols_in(form):
        form = form.replace(symbol, f"[{value_of(symbol)}]", 1)
    form = re.sub(r"\d+(/\d+)?", r"F('\g<0>')", form.replace("] [", "] * [").replace("×", "*"))
    return eval(form.replace("[", "(").replace("]", ")"), {"F": Fraction})


def check_working(model, explanation, entries):
    """Each line's forms are equal, each symbol has its true value, and no number appears from nowhere."""

    def truth(symbol):
        return model.query(f"1 * {symbol}", exact=True)

    known = {Fraction(0), Fraction(1), *entries}
    for step in explanation.steps:
        for line in step["lines"]:
            first, *others = line["forms"]
            if step["kind"] == "normalise":
                joints, posterior = ([*map(Fraction, re.findall(r"[\d/]+", form))] for form in others)
                assert known >= {*joints} and posterior == [joint / sum(joints) for joint in joints]
            elif "Σ" not in others[0]:
                # A symbol that is an entry has the table's value, even where its condition never occurs.
                forms = [form for form in others if "P(" not in form or step["kind"] in FIVE_STEPS[2:]]
                assert {calculated(form, truth) for form in [first, *forms]} == {line["value"]}
                inputs = forms[-2] if len(forms) > 1 else forms[-1]
                if "too many terms" not in step["note"] and "P(" not in inputs:
                    assert known >= {*map(Fraction, re.findall(r"\d+(?:/\d+)?", inputs))}, (step, line)
                known.add(line["value"])


FIVE_STEPS = ["priors", "likelihoods", "joints", "total", "posterior"]


@settings(max_examples=120)
@given(models(most=4), st.data())
def test_every_step_follows_from_those_before(model, data):
    subject = data.draw(st.sampled_from(list(model.states)) | events(model).map(lambda event: event[0]))
    evidence, seen = data.draw(st.just(("", lambda world: True)) | events(model))
    assume(model.chance(seen))
    question = f"P({subject}{' | ' * bool(evidence)}{evidence})"
    loaded = bnlang.loads(model.source)
    explanation = loaded.explain(question, exact=True)
    assert explanation.value == loaded.query(question, exact=True)
    assert ([step["kind"] for step in explanation.steps][-5:] == FIVE_STEPS) == bool(evidence)
    check_working(
        loaded, explanation, {p for table in model.tables.values() for row in table.values() for p in row.values()}
    )


@settings(max_examples=30)
@given(models(most=4), st.data())
def test_working_with_an_intervention_gives_the_answer(model, data):
    do, target = data.draw(observations(model, 1).filter(bool)), data.draw(st.sampled_from(list(model.states)))
    seen = {name: state for name, state in data.draw(observations(model)).items() if name not in do}
    assume(model.chance(lambda world: all(world[n] == s for n, s in seen.items()), do))
    question = f"P({target} | {', '.join(filter(None, [f'do({spelled(do)})', spelled(seen)]))})"
    loaded = bnlang.loads(model.source)
    assert loaded.explain(question, exact=True).value == loaded.query(question, exact=True)


@pytest.mark.parametrize(
    "name", ["meningitis", "find_the_prior", "find_the_total", "fact_inside_a_network", "full_joint"]
)
def test_derivations_from_facts_hold(name):
    path = ROOT / f"tests/language/cases/paper/{name}.bn"
    model, question = bnlang.load(path), re.findall(r"(?:query|explain) (.*?)  #", path.read_text(encoding="utf-8"))[-1]
    lines = [
        line for step in model.explain(question, exact=True).steps if step["kind"] == "fact" for line in step["lines"]
    ]
    assert lines
    for line in lines:
        assert len({calculated(form, lambda s: model.query(f"1 * {s}", exact=True)) for form in line["forms"]}) == 1


def test_uncertain_and_tiny_evidence():
    model = bnlang.load(ROOT / "tests/language/cases/modelling/uncertain_evidence.bn")
    for question in ("P(d | jeffrey(Test, 0.8))", "P(t | virtual(Test, 0.8))"):
        assert math.isclose(model.explain(question).value, model.query(question))
    rare = bnlang.load(ROOT / "tests/language/cases/core/rare_evidence.bn").explain("P(c | b)")
    assert rare.value == 0.25 and "2.5e-401" in str(rare)
