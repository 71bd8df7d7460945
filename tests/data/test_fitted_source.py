"""The text that `fit` writes."""

import re
from pathlib import Path

import pandas as pd
import pytest

import bnlang
from bnlang.editor.formatter import format_text
from tests.data.support import GARDEN, MODELS, write

CASES = pd.DataFrame({"A": [True, True, False], "B": [True, False, False]})
A = "P(A) = 0.6  # 3 cases\n"
B = "P(B | A) {\n  true:  0.5  # 2 cases\n  false: 0.3333333333333333  # 1 case\n}\n"


@pytest.mark.parametrize(
    ("source", "every", "expected"),
    [
        (
            "# Two.\nvariable A, B\nA -> B  # why\n\n# Ask.\nquery P(A | B)",
            False,
            f"# Two.\nvariable A, B\nA -> B  # why\n\n{A}\n{B}\n# Ask.\nquery P(A | B)\n",
        ),
        ("variable A,B; A->B; P(A)=1/2; query P(B)", False, f"variable A,B; A->B; P(A)=1/2;\n\n{B}\nquery P(B)\n"),
        (
            "variable A, B\n# Old.\nP(B | A) {  # head\n  true: 1  # row\n  else: 0  # 7 cases\n}\nP(A) = 1  # rare\n",
            True,
            f"variable A, B\n# Old.\n# head\n# row\n{B}\n# rare\n{A}",
        ),
        ("variable A, B; P(A) = 1; B := A; query P(B)", True, f"variable A, B;\n{A}\n{B}\nquery P(B)\n"),
        (
            "variable A, B\nP(A) = 1\nfor x in B {\n  A -> x\n  x ~ if A then 1 else 0\n  query P(x)\n}\n",
            True,
            f"variable A, B\n{A}for x in B {{\n  A -> x\n  query P(x)\n}}\n\n{B}",
        ),
        (
            "variable A, B\nA -> B\nP(A) = 0.5\nP(B) = 0.5\nP(A | B) = 0.7\n",
            True,
            f"variable A, B\nA -> B\n{A}\n{B}",
        ),
    ],
    ids=["left out", "one line", "comments", "formula", "loop", "facts"],
)
def test_the_rest_of_the_source_stays(source, every, expected):
    assert bnlang.loads(source).fit(CASES, all=every).source == expected


@pytest.mark.parametrize("path", sorted(MODELS.glob("*.bn")), ids=lambda path: path.stem)
def test_refitting_keeps_the_graph_comments_and_layout(path):
    model, text = bnlang.load(path), path.read_text("utf-8")
    fitted = model.fit(cases := model.sample(50), all=True)
    assert [fitted.parents(name) for name in model.variables] == [model.parents(name) for name in model.variables]
    assert [kept for kept in re.findall(r"#.*|(?:query|explain|assert) .*", text) if kept not in fitted.source] == []
    assert format_text(fitted.source) == fitted.source
    assert fitted.fit(cases, all=True).source == fitted.source


def test_entries_stay_entries_so_that_do_stays_refused():
    fitted = bnlang.loads("variable A, B\nP(A) = 1\nP(B | A) = 1\nP(B | ¬A) = 0").fit(CASES, all=True)
    assert "P(B | A = true) = 0.5  # 2 cases" in fitted.source
    with pytest.raises(bnlang.Error, match="entries do not say"):
        fitted.query("P(B | do(A))")


@pytest.fixture
def fit(command):
    def run(model, *more, to="out/deep/fitted.bn"):
        CASES.to_csv("cases.csv", index=False)
        Path(to).parent.mkdir(parents=True, exist_ok=True)
        status, _, said = command("fit", model, "cases.csv", "-o", to, *more)
        assert status == 0, said
        return bnlang.load(to), Path(to).read_text("utf-8")

    return run


def test_imports_still_lead_to_their_files(fit):
    write("lib/a.bn", "variable A\nP(A) = 0.25\n")
    model, text = fit(write("src/m.bn", 'import "../lib/a.bn"  # shared\nvariable B\nA -> B\n'))
    assert text == f'import "../../lib/a.bn"  # shared\nvariable B\nA -> B\n\n{B}'
    assert model.posterior("A")["true"] == 0.25
    bnlang.load("src/m.bn").fit(CASES).save("here.bn")
    assert Path("here.bn").read_text() == text.replace("../../", "")


def test_an_import_whose_tables_are_replaced_is_taken_in(fit):
    write("lib/a.bn", "variable A  # first\nP(A) = 0.25\nquery P(A)\n")
    write("lib/b.bn", 'import "a.bn"\nvariable B\nB := A\n')
    model, text = fit(write("m.bn", 'import "lib/b.bn"\nimport "lib/a.bn"\nquery P(B | A)\n'), "--all")
    assert "import" not in text
    assert "variable A  # first" in text
    assert model.run() == [{"true": 0.5, "false": 0.5}]
    assert model.posterior("A")["true"] == pytest.approx(0.6)


@pytest.mark.parametrize("imported", [False, True])
def test_another_tools_file_is_refitted(fit, imported):
    bnlang.loads("variable A, B\nP(A) = 1\nB := A").save("m.bif")
    _, text = fit(write("m.bn", 'import "m.bif"') if imported else "m.bif", "--all")
    assert text == '# From "m.bif":\n' * imported + f"variable A, B\n\nA -> B\n\n{A}\n{B}"


@pytest.mark.parametrize("imported", [False, True])
def test_settings_go_into_the_fitted_file(fit, imported):
    write("a.bn", text := "let p = 0.5\nvariable A\nP(A) = p\n")
    source = ('import "a.bn"\n' if imported else text) + "variable B\nA -> B\n"
    assert fit(write("m.bn", source), "--set", "p=1/8")[0].posterior("A")["true"] == 0.125


def test_the_file_holds_exactly_the_fitted_numbers(tmp_path):
    model = bnlang.loads(GARDEN)
    cases = model.sample(500)
    fitted = model.fit(cases.mask(cases.index.to_series() % 3 == 0, axis=0).assign(Pots=cases.Pots), all=True)
    for name in "a.bn", "a.bn.gz", "a.xmlbif":
        fitted.save(tmp_path / name)
        assert bnlang.load(tmp_path / name).posterior(["Rain", "Pots"]) == fitted.posterior(["Rain", "Pots"])


def test_no_input_is_overwritten(command):
    CASES.to_csv("cases.bn", index=False)
    write("a.bn", "variable A, B\n")
    for name in write("m.bn", 'import "a.bn"\n'), "a.bn", "cases.bn":
        assert "also an input" in command("fit", "m.bn", "cases.bn", "-o", name)[2]
