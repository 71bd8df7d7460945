import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bnlang.diagnostics import Error, Source, Span
from bnlang.editor.formatter import format_text
from bnlang.syntax import parse, scan
from tests.editor.programs import HERE, ROOT

MODELS = sorted((ROOT / "models").glob("*.bn"))
SOURCES = [file.read_text("utf-8") for file in [HERE / "corners.bn", *MODELS]]
BROKEN_LINES = """\
variable A,  # first
  B
P(A | B) {  # the table
  # about a row
  true,
    false: [
    0.5,  # half

    0.5
  ]
  a: 1; b: 2
  c: 3 }
for t in 1..2,
  3 {
  given a { query (1
    - -2) }
}
"""


def tokens(text):
    source = Source("", text)
    return scan(Span(source, 0, len(source.text)))


def meaning(text):
    def shape(node):
        if not isinstance(node, tuple):
            return node
        return type(node).__name__, [shape(part) for part in node if not isinstance(part, Span)]

    statements, diagnostics = parse(Source("", text), plain_rows=False)
    assert diagnostics == []
    return shape(statements), [token.text.rstrip() for token in tokens(text) if token.text != "\n"]


def holds_its_promises(text):
    formatted = format_text(text)
    assert meaning(formatted) == meaning(text)
    assert format_text(formatted) == formatted
    assert not re.search(r"[ \t]$|\n\n\n", formatted, re.MULTILINE)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("variable  A ,B:x,y", "variable A, B: x, y"),
        ("A,B->C→D", "A, B -> C → D"),
        ("P ( j|¬ a,! b,~ c,not(d) )==.50", "P(j | ¬a, !b, ~c, not (d)) == .50"),
        ("X~~a∧b", "X ~ ~a ∧ b"),
        ("let x=- 1- -2**3*1/50_000+a/2+1 /3+30 %", "let x = -1 - -2 ** 3 * 1/50_000 + a / 2 + 1 / 3 + 30 %"),
        ("R [ t - 1 ]:=R[t mod 2]+x in[1 .. n - 1]", "R[t-1] := R[t mod 2] + x in [1..n-1]"),
        ("query marginals( *|a );query 1", "query marginals(* | a); query 1"),
        ("P(A|B){T:0.9;F:0.2}", "P(A | B) { T: 0.9; F: 0.2 }"),
        ('P("a  b")=[0.5,0.5]#x  y ', 'P("a  b") = [0.5, 0.5]  #x  y'),
        ("\n\nA->B\n\n\n\t# c\ngiven a{\n\nquery 1\n\n}\n\n", "A -> B\n\n# c\ngiven a {\n  query 1\n}"),
        ("X~f(g(\na,\n      b\n   ))", "X ~ f(g(\n  a,\n  b\n))"),
        ("A->B      # a\nAAA->B    # b", "A -> B    # a\nAAA -> B  # b"),
        ("A->B # a\nAAA->B      # b", "A -> B  # a\nAAA -> B  # b"),
    ],
)
def test_spacing(before, after):
    assert format_text(before) == after + "\n"


@pytest.mark.parametrize(
    "table",
    [
        "P(A | B, E) {\n  true,  true:  0.95\n  true,  false: 0.94\n  false, true:  0.29\n  false, false: 0.001\n}\n",
        "P(G | I, D) {\n  i0, d0: [0.3, 0.4, 0.3]\n  i1, _:  [g1: 0.9, g2: 0.1]\n  else:   uniform\n}\n",
        "P(A | B) {\n  a:    0.5\n\n  # the rest\n  else: 0.1\n}\n",
        "P(A | B, C) {\n  [a, b], 1..3: 0.5\n  c,      -1:   0.1\n}\n",
        "P(A | B) {\n  雨天:  0.5\n  e\u0301te:   0.5\n  sunny: 0.1\n}\n",
        "for t in 1..2 {\n  P(A[t] | B) {\n    true:  0.5\n    false: 0.1\n  }\n}\n",
    ],
)
def test_columns(table):
    assert format_text(re.sub(r"(?m)(^|(?<=[,:])) +", "", table)) == table


def test_continued_lines():
    assert format_text(re.sub(r"(?m)^ +", "", BROKEN_LINES)) == BROKEN_LINES.replace(
        "[\n    0.5,  # half\n\n    0.5\n  ]", "[\n      0.5,  # half\n\n      0.5\n    ]"
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", ""),
        (" \n\n", ""),
        ("\ufeffA->B\r\n\r\nB->C", "\ufeffA -> B\r\n\r\nB -> C\r\n"),
        ("A->B\rB->C\r", "A -> B\rB -> C\r"),
        ("A->B\r\nB->C\n", "A -> B\r\nB -> C\n"),
        ('variable "a\u2028b" # c\fd', 'variable "a\u2028b"  # c\fd\n'),
    ],
)
def test_line_endings_and_marks_stay(before, after):
    assert format_text(before) == after


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("P(A = 0.5", "syntax"),
        ("P(A | B) {\n true 0.5\n}", "syntax"),
        ("P(A | B) { else: 1/2 } x\nquery 1", "syntax"),
        ("given a { query 1 } x\nquery 1", "syntax"),
        ("P(A) = 1/50,000", "syntax"),
        ("variable Cost: 500, 1,500", "bad-number"),
        ("P(A) = weights(1,500, 2)", "bad-number"),
        ("query P(A in [1,500, 2])", "bad-number"),
        ("variable X[1,500, 2]", "bad-number"),
        ("query P(A | N = 1,500, b)", "bad-number"),
        ("for x in 1,500, 2 { query x }", "bad-number"),
    ],
)
def test_doubtful_text_is_refused(text, code):
    with pytest.raises(Error) as caught:
        format_text(text)
    assert [diagnostic.code for diagnostic in caught.value.diagnostics] == [code]


def test_the_example_models_are_formatted():
    texts = {file.name: file.read_text("utf-8") for file in MODELS}
    assert texts and {name: format_text(text) for name, text in texts.items()} == texts


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from([*SOURCES, BROKEN_LINES]), st.randoms(use_true_random=True))
def test_any_spacing(text, random):
    pieces, depth = [], 0
    for token in tokens(text):
        depth += (token.text in ("(", "[")) - (token.text in (")", "]"))
        gaps = [" ", "  ", "\t", "\u00a0"]
        if depth or token.text in (",", "\n"):
            gaps += ["\n", " # note\n  ", "\n\n\n"]
        if token.text in "()[]{}:;|¬":
            gaps += [""] * 3
        pieces += [token.text, random.choice(gaps)]
    holds_its_promises("".join(pieces).replace("\n", random.choice(["\n", "\r\n"])))


def test_the_shared_cases():
    cases = [case for case in (ROOT / "../shared/cases").rglob("*.bn") if case.parent.name != "errors"]
    if not cases:
        pytest.skip("../shared is not here")
    for case in cases:
        holds_its_promises(case.read_text("utf-8"))
