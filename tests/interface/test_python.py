import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import numpy
import pytest

import bnlang

MODELS = Path(__file__).parents[2] / "models"
burglary = bnlang.load(MODELS / "burglary.bn")
CALLS = {"JohnCalls": True, "MaryCalls": "yes"}


def test_the_same_answer_by_each_route():
    wanted = pytest.approx({"true": 0.2841718354, "false": 0.7158281646})
    assert burglary.query("P(Burglary | j, m)") == wanted
    assert burglary.posterior("Burglary", given=CALLS) == wanted
    assert burglary.marginals(given=CALLS)["Burglary"] == wanted
    assert burglary.run() == [wanted]
    assert burglary.explain("P(B | j, m)").value == wanted
    assert json.loads(json.dumps(burglary.posterior("Burglary", CALLS))) == wanted


def test_answers_are_plain_values():
    assert type(burglary.query("P(b)")) is type(burglary.query("1/4")) is float
    assert burglary.query("P(b)", exact=True) == Fraction(1, 1000)
    assert burglary.query("d_separated(B, E)") is True
    assert burglary.query("assert P(b) < 0.1") is None
    assert burglary.posterior(["Burglary", "Earthquake"], exact=True)["true"]["true"] == Fraction(2, 10**6)
    best = burglary.most_likely(given=CALLS)
    assert best.states == {"Burglary": "false", "Earthquake": "false", "Alarm": "true"}
    assert str(burglary.posterior("Alarm", {"JohnCalls": False}, do={"Burglary": True})).startswith(
        "P(Alarm | do(Burglary = true), JohnCalls = false)\n"
    )


@pytest.mark.parametrize("state", [3, 3.0, "3", "3.0", Fraction(3), numpy.int64(3), numpy.float32(3), numpy.str_("3")])
def test_a_number_names_a_state(state):
    model = bnlang.load(MODELS / "monty_hall.bn")
    assert model.posterior("Car", {"Opened": state}, exact=True)["2"] == Fraction(2, 3)


def test_set_replaces_a_let():
    model = bnlang.load(MODELS / "medical_test.bn", set={"prevalence": Fraction(1, 3)})
    assert model.query("P(disease)", exact=True) == Fraction(1, 3)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: burglary.posterior("Burglery"), "did you mean `Burglary`"),
        (lambda: burglary.posterior("Alarm", {"JohnCalls": 1}), "never a position"),
        (lambda: burglary.posterior("Alarm", {"JohnCalls": None}), "not a state"),
        (lambda: burglary.posterior("Alarm", "j, m"), "mapping"),
        (lambda: burglary.posterior(3), "string"),
        (lambda: burglary.posterior("Alarm", CALLS, do=CALLS), "both set"),
        (lambda: burglary.marginals(CALLS), "given="),
        (lambda: burglary.marginals(backend="magic"), "no backend"),
        (lambda: burglary.marginals(evidence=CALLS), "no option `evidence`"),
        (lambda: burglary.marginals(max_memory="lots"), "300MB"),
        (lambda: burglary.query(""), "expected"),
        (lambda: burglary.query("P(b), P(e)"), "one question"),
        (lambda: burglary.query("query 1\nquery 2"), "one question"),
        (lambda: burglary.query("assert P(b) > 0.5"), "is 0.001"),
        (lambda: burglary.explain("marginals(*)"), "one `P"),
        (lambda: bnlang.load("nowhere.bn"), "cannot read"),
        (lambda: bnlang.load(None), "path of a file"),
        (lambda: burglary.save(3), "path of a file"),
        (lambda: bnlang.loads("let p = 1", set=["p=2"]), "mapping"),
        (lambda: bnlang.loads(b"variable A"), "text"),
        (lambda: bnlang.loads("variable A").marginals(), "no probabilities"),
    ],
)
def test_mistakes_raise_our_error(mistake, words):
    with pytest.raises(bnlang.Error, match=words) as raised:
        mistake()
    assert pickle.loads(pickle.dumps(raised.value)).diagnostics[0].message == raised.value.diagnostics[0].message


@pytest.mark.parametrize("path", sorted(MODELS.glob("*.bn")), ids=lambda path: path.stem)
def test_a_model_survives_pickling(path):
    model = bnlang.load(path)
    answers = [str(answer) for answer in model.run()]
    assert [str(answer) for answer in pickle.loads(pickle.dumps(model)).run()] == answers
    assert pickle.loads(pickle.dumps(model.marginals())) == model.marginals()


def test_a_model_is_immutable_and_shared_between_threads():
    with pytest.raises(AttributeError):
        burglary.variables = {}
    with pytest.raises(TypeError):
        burglary.variables["Alarm"] = ()
    questions = [f"P(B | {evidence})" for evidence in ("j", "m", "j, ¬m", "a or e")] * 25
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda question: burglary.query(question, backend="elimination"), questions))
    assert answers == [pytest.approx(burglary.query(question, backend="enumeration")) for question in questions]


def test_saving_reports_what_stays_behind(tmp_path):
    with pytest.warns(bnlang.ModelWarning, match="3 questions left behind"):
        burglary.save(tmp_path / "b.bn")
    saved = bnlang.load(tmp_path / "b.bn")
    assert saved.marginals(exact=True) == burglary.marginals(exact=True)
    with pytest.raises(bnlang.Error, match="also an input"):
        saved.save(tmp_path / "b.bn")
