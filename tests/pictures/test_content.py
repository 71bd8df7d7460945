"""What pictures show."""

import html
import re
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bnlang
from bnlang.network.spelling import quoted
from bnlang.numbers import Rounded
from bnlang.render.picture.figures import percentage
from tests.pictures.support import MODELS, NETWORKS, chain, edges, gate, graph, words


def dot(model, **view):
    model = bnlang.load(MODELS / model) if model.endswith(".bn") else bnlang.loads(model)
    return model.draw(**view).render("dot")


def test_nodes_show_posteriors_and_what_was_observed():
    picture = dot("burglary.bn", given="j, m")
    shown = words(picture)
    assert shown["Burglary"] == ["Burglary", "true", "28.4%", "false", "71.6%"]
    assert shown["JohnCalls"] == ["JohnCalls = true", "true", "100%", "false", "0%"]
    assert shown[None] == ["Given JohnCalls = true, MaryCalls = true"]
    assert edges(picture) == {
        ("Burglary", "Alarm"),
        ("Earthquake", "Alarm"),
        ("Alarm", "JohnCalls"),
        ("Alarm", "MaryCalls"),
    }


def test_bars_are_as_long_as_their_probabilities():
    def lengths(name):
        return re.findall(r'width="(\d+)" height="9" bgcolor', picture.get_node(name).attr["label"])

    picture = graph(dot("variable A, B; A ~ 0.25; B ~ 1e-9"))
    assert lengths("A") == ["14", "42", "42", "14"]
    assert lengths("B") == ["1", "55", "55", "1"]


def test_evidence_as_a_mapping_draws_the_same():
    assert dot("simpson.bn", given={"Recovers": True}, do={"Drug": False}) == dot(
        "simpson.bn", given="do(¬drug), recovers"
    )


def test_do_cuts_edges_and_takes_the_table_away():
    picture = dot("simpson.bn", given="do(drug)", tables=True)
    shown = words(picture)
    assert edges(picture) == {("Sex", "Recovers"), ("Drug", "Recovers")}
    assert shown["Drug"][0] == "do(Drug = true)"
    assert shown["Sex"] == ["Sex", "male", "51.0%", "female", "49.0%"]
    assert shown["Recovers"][2] == "83.3%"
    assert "table of Drug" not in shown


@pytest.mark.parametrize(
    ("evidence", "informed"),
    [
        ("j or m", {"JohnCalls", "MaryCalls"}),
        ("virtual(JohnCalls, 0.8)", {"JohnCalls"}),
        ("virtual(JohnCalls, P(j | a))", {"JohnCalls"}),
        ("jeffrey(Alarm, 0.5)", {"Alarm"}),
    ],
)
def test_evidence_that_fixes_no_state(evidence, informed):
    model = bnlang.load(MODELS / "burglary.bn")
    nodes = model.draw(given=evidence).picture.nodes.values()
    expected = model.query(f"marginals(* | {evidence})")
    assert {node.title for node in nodes if node.role == "informed"} == informed
    assert {n.name: n.bars[0].share for n in nodes} == pytest.approx({v: p["true"] for v, p in expected.items()})


@pytest.mark.parametrize("source", ["variable A", "variable A; A ~ 0.5"])
def test_contradictory_evidence_is_refused(source):
    with pytest.raises(bnlang.ImpossibleEvidence, match="`A = true` and `A = false` cannot both hold"):
        dot(source, given="A, ¬A")


def test_tables_read_as_in_the_source():
    shown = words(dot("student.bn", tables=True, bars=False))
    assert shown["Grade"] == ["Grade"]
    assert " ".join(shown["table of Grade"]) == (
        "P(Grade) Intelligence Difficulty A B C average easy 0.3 0.4 0.3 average hard 0.05 0.25 0.7 "
        "gifted easy 0.9 0.08 0.02 gifted hard 0.5 0.3 0.2"
    )


def test_a_yes_no_table_gives_the_chance_of_yes_wherever_that_state_stands():
    shown = words(dot("variable A: no, yes; variable B; A ~ 0.2; B ~ if A then 0.99999 else 1", tables=True))
    assert shown["table of A"] == ["P(A)", "0.2"]
    assert shown["table of B"] == ["A", "P(B)", "no", "1", "yes", "1 − 1e-05"]


def test_a_row_that_facts_leave_open_shows_no_number():
    source = "variable A, B; A -> B; P(A, B) = 0.3; P(A, ¬B) = 0.7; P(¬A, B) = 0"
    assert words(dot(source, tables=True))["table of B"] == ["A", "P(B)", "true", "0.3", "false", "?"]


def test_helpers_are_invisible():
    picture = dot(gate(30), tables=True)
    assert edges(picture) == {(f"Part[{i}]", "Fails") for i in range(1, 31)}
    assert len(graph(picture)) == 2 * 31
    assert " ".join(words(dot("fever.bn", tables=True))["table of Cough"]) == (
        "Cold Flu P(Cough) true true 0.8575 true false 0.715 false true 0.525 false false 0.05"
    )


def test_a_bare_or_partly_filled_structure():
    assert words(dot("variable A, B; A -> B", given="b", tables=True)) == {
        "A": ["A"],
        "B": ["B = true"],
        None: ["Given B = true"],
    }
    assert words(dot("variable A, B; A -> B; A ~ 0.2", tables=True)) == {
        "A": ["A"],
        "B": ["B"],
        "table of A": ["P(A)", "0.2"],
        None: ["Some variables have no probabilities yet"],
    }
    assert words(dot("")) == {None: []}


def test_around_shows_the_blanket_with_posteriors_from_the_whole_network():
    shown = words(dot("asia.bn", around="Tuberculosis", given="Dyspnoea, Asia"))
    assert shown.pop("Tuberculosis")[2] == "8.8%"
    assert shown.pop("above Cancer") == ["1 parent"]
    assert shown.pop("below Either") == ["2 children"]
    assert shown.pop(None) == ["Given Dyspnoea = yes, Asia = yes", "4 of 8 variables"]
    assert shown.keys() == {"Asia", "Either", "Cancer"}


@pytest.mark.parametrize(("depth", "steps"), [(0, [500]), (2, range(498, 503))])
def test_depth(depth, steps):
    nodes = bnlang.loads(chain(1000)).draw(around="X[500]", depth=depth).picture.nodes
    assert [node.name for node in nodes.values()] == [f"X[{t}]" for t in steps]


@pytest.mark.parametrize("view", [{}, {"tables": True}, {"given": "do(Rain[3])"}])
def test_time_runs_from_left_to_right(view):
    laid_out = graph(dot("umbrella.bn", **view))
    laid_out.layout("dot")
    xs, ys = zip(*(map(float, laid_out.get_node(f"Rain[{t}]").attr["pos"].split(",")) for t in range(6)))
    assert list(xs) == sorted(xs)
    assert len(set(ys)) == 1


def test_a_few_of_a_crowd_stand_for_it():
    shown = words(dot(gate(200), given="Part[77]", tables=True))
    assert shown["Part[77]"][0] == "Part[77] = true"
    assert shown["above Fails"] == ["195 more parents"]
    assert shown["Fails"][2] == f"{100 * (1 - 0.5 * 0.995**199):.1f}%"
    assert shown["table of Fails"] == ["P(Fails | …)", "1.6e+60 rows: too many to show"]


def test_many_states_are_grouped():
    names = ", ".join(f"s{n}" for n in range(1000))
    source = f"variable N: 1..1000; variable S: {names}; variable B; N ~ uniform; S ~ uniform; B := N > 5"
    shown = words(dot(source, tables=True))
    assert shown["N"][1:] == [text for n in range(0, 1000, 100) for text in (f"{n + 1}..{n + 100}", "10.0%")]
    assert shown["S"][-4:] == ["s8", "0.1%", "(991 others)", "99.1%"]
    assert shown["table of N"][1] == "1,000 states: too many to show"
    assert shown["table of B"][1] == "1,000 rows: too many to show"
    assert words(dot(source, given="N = 537"))["N"] == ["N = 537", "537", "100%", "(999 others)", "0%"]


@pytest.mark.parametrize(
    ("share", "text"),
    [
        ("0", "0%"),
        ("1", "100%"),
        ("0.5", "50.0%"),
        ("0.00208", "0.21%"),
        ("0.99792", "99.79%"),
        ("0.999", "99.9%"),
        ("0.99996", "99.996%"),
        ("0.999999", "99.9999%"),
        ("0.9999999", ">99.9999%"),
        ("3e-9", "3e-07%"),
    ],
)
def test_percentages(share, text):
    assert percentage(float(share), float(1 - Fraction(share))) == text


@given(st.floats(1, 5), st.integers(1, 12) | st.integers(1, 500))
def test_no_percentage_is_rounded_to_nothing_or_to_all(digits, exponent):
    small = Rounded(digits) / 10**exponent
    assert Fraction(percentage(small, float(1 - small)).rstrip("%")) > 0
    assert Fraction(percentage(float(1 - small), small).strip(">%")) < 100


def test_a_probability_too_small_for_a_float():
    shown = words(dot("variable A, B; A ~ 1e-200; B ~ if A then 1e-200 else 0"))
    assert shown["B"] == ["B", "true", "1e-398%", "false", ">99.9999%"]


NAMES = ["<b>x</b>", "a&b", "&amp;", "&#65;", 'say "no"', "\\N\\", "a\\nb", "a|b", "$$x$$", "#35;", "100%", "`x`"]
NAMES += ["降雨", "]]>", "a -- b", "node", "%%{init: {}}%%", "direction TB", "fa:fa-car", "**x** _y_", "it's", "#0"]


def awkward(name):
    source = f"variable {quoted(name)}: {quoted(name + '1')}, two; variable Z; {quoted(name)} ~ uniform"
    model = bnlang.loads(f"{source}; Z ~ if {quoted(name)} = two then 0.1 else 0.2")
    return model.draw(tables=True, given={name: "two"})


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text_in_graphviz(name):
    shown = words(awkward(name).render("dot"))
    assert [f"{name} = two", f"{name}1", "0%", "two", "100%"] in shown.values()
    assert shown["table of Z"] == [name, "P(Z)", f"{name}1", "0.2", "two", "0.1"]
    assert shown[None] == [f"Given {quoted(name)} = two"]


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text_in_mermaid(name):
    [title] = re.findall(r'v0\("<b>(.*?)</b>', awkward(name).render("mermaid").decode())
    assert re.fullmatch(r"([^\W_]|[ =%]|#\d+;)+", title)
    assert "direction TB" not in title
    decoded = html.unescape(title.replace("#", "&#"))
    assert not re.search(r"\$\$|\\n|\\\\|:fa-", decoded)
    assert decoded.replace("\u2060", "") == f"{name} = two"


def test_names_that_xml_cannot_hold_or_that_would_not_show():
    shown = words(dot(f'variable "a\x01\uffffb", " ", "{"x" * 50_000}y"'))
    assert [shown[f"#{n}"] for n in range(3)] == [["a\ufffd\ufffdb"], ['" "'], ["x" * 30 + "…" + "x" * 28 + "y"]]


@pytest.mark.skipif(not NETWORKS.exists(), reason="needs ../shared/networks")
def test_alarm():
    model = bnlang.load(NETWORKS / "alarm.bif.gz")
    picture = model.draw(tables=True, given={"BP": "LOW"}).render("dot")
    assert edges(picture) == {(parent, child) for child in model.variables for parent in model.parents(child)}
    assert words(picture)["HYPOVOLEMIA"][2] == f"{model.posterior('HYPOVOLEMIA', {'BP': 'LOW'})['TRUE']:.1%}"
