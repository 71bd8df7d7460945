"""Whatever the text, the result is an answer or a diagnostic."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lark import Lark

import bnlang
from bnlang.checker import check
from bnlang.diagnostics import Source
from bnlang.inference import Options
from bnlang.interpreter import Interpreter
from bnlang.render.data import result_data, to_json
from bnlang.render.diagnostics import render_diagnostic
from bnlang.render.style import Style
from bnlang.render.text import render_result
from bnlang.syntax.grammar import STARTS, grammar_text

SOURCES = [
    re.sub("#.*", "", path.read_text(encoding="utf-8"))
    for path in sorted((Path(__file__).parent / "cases").rglob("*.bn"))
    if path.parent.name != "scale"
]
PIECES = [*'(){}[],;:|=~-+*/<>!"\\#_%.¬≈\n\0é', "..", "->", ":=", "**", "0", "-1", "1e999", "if", "else", "for", "in"]
PIECES += ["given", "let", "variable", "query", "explain", "assert", "P(", "do(", "uniform", "T", "count(", "not"]


def mutated(source, edits):
    tokens = re.findall(r"[\w.]+|\s+|.", source)
    for place, action, other in edits:
        at = place % len(tokens)
        new = PIECES[other % len(PIECES)] if action % 2 else tokens[other % len(tokens)]
        tokens[at] = ["", f"{new} {tokens[at]}", new][action // 2]
    return "".join(tokens)


def exercise(text, explain):
    program = check(Source("m.bn", text))
    found = list(program.diagnostics)
    assert program.network is not None or program.errors
    for question in program.questions if program.network is not None else ():
        try:
            if result := Interpreter(program, Options(max_seconds=1)).run(question, explain=explain):
                assert "nan" not in render_result(result, Style()).split()
                to_json(result_data(result))
        except bnlang.Error as problem:
            assert problem.diagnostics
            found += problem.diagnostics
    for diagnostic in found:
        assert diagnostic.span
        assert not re.search(r"Token|\$END|RPAR|Traceback", render_diagnostic(diagnostic, Style()))


numbers = st.integers(0, 10**6)


@settings(max_examples=600)
@given(
    st.sampled_from(SOURCES),
    st.lists(st.tuples(numbers, st.integers(0, 5), numbers), min_size=1, max_size=3),
    st.booleans(),
)
def test_mutated_source_gives_diagnostics(source, edits, explain):
    exercise(mutated(source, edits), explain)


def test_the_grammar_has_no_conflict():
    Lark(grammar_text(), parser="lalr", strict=True, start=STARTS)


@pytest.mark.parametrize(
    "source",
    [
        "query " + "(" * 5000 + "1" + ")" * 5000,
        "query " + "not " * 5000 + "1 > 0",
        "query 2" + " ** 2" * 5000,
        "given 1 > 0 {\n" * 5000,
        "query 1" + "0" * 5000,
        "query 1e100000",
        "query 9 ** 9 ** 9",
        "query exp(1e9)",
        "variable X: 1..1e9",
        "variable X[1..1e12]",
        "for i in 1..1e6 { for j in 1..1e6 { query 1 } }",
        "variable A\nP(A) = 1e-400",
        "variable X[1..40], Y\nP(Y | X[1..40]) { else: 0.5 }",
        "variable X[1..40]\nquery P(X[1..40])",
        "let a0 = 7 ** 999\n" + "".join(f"let a{n + 1} = a{n} * a{n}\n" for n in range(40)),
        "variable A\nlet a0 = A\n" + "".join(f"let a{n + 1} = a{n} or not a{n}\n" for n in range(60)),
    ],
    ids=lambda source: source[:24],
)
def test_input_past_a_limit_is_refused(source):
    with pytest.raises(bnlang.LimitError):
        bnlang.loads(source)


def test_what_is_long_is_not_deep():
    lets = "".join(f"let a{n} = a{n + 1} + 1\n" for n in range(3000))
    branches = "".join(f"if X = {n} then {n}/1000 else " for n in range(500))
    model = bnlang.loads(f"{lets}let a3000 = 0\nvariable X: 0..499; variable Y\nX ~ uniform\nY ~ {branches}0")
    assert model.query("a0" + " + 1" * 3000) == 6000
    assert model.query("P(y)") == pytest.approx(0.2495)


@pytest.mark.parametrize(("opening", "closing", "depth"), [("(", ")", 190), ("not not ", "", 95), ("all(", ")", 95)])
def test_nesting_within_the_limit_is_answered(opening, closing, depth):
    model = bnlang.loads("variable A\nA ~ 0.25")
    assert model.explain(f"P({opening * depth}a{closing * depth})").value == 0.25


@pytest.mark.parametrize("body", ["T: 0.1; F: [0.25, 0.75]", "true: 1e-05 # note\n\n else: 0", '"yes": 1; no: 0.5'])
def test_plain_rows_mean_what_other_rows_mean(body):
    source = f"variable A, B\nP(A) = 0.5\nP(B | A) {{ {body} }}"
    fast, slow = (
        check(Source("m.bn", source), index=index).network.table(1).fractions.tolist() for index in (False, True)
    )
    assert fast == slow
