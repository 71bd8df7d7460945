"""Displays and the `%%bn` cell, the latter in a real kernel."""

import re
import sys
from xml.etree import ElementTree

import pytest

import bnlang
from tests.pictures.support import MODELS, chain, lattice, svg_words

COIN = "variable Coin: heads, tails\nCoin ~ [0.25, 0.75]\n"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a cell, and gives its outputs as pairs of kind and content."""
    pytest.importorskip("ipykernel", reason="needs the test extra")
    from jupyter_client import KernelManager
    from jupyter_client.kernelspec import KernelSpecManager

    home = tmp_path_factory.mktemp("kernel")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(home))
        # With no folder of kernels to look in, the kernel is this Python's own.
        manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        manager.start_kernel(cwd=MODELS)
    client = manager.client()
    client.start_channels()

    def execute(code):
        messages = []
        client.execute_interactive(code, output_hook=messages.append, timeout=120, stop_on_error=False)
        return [(m["msg_type"], m["content"]) for m in messages if m["msg_type"] not in ("status", "execute_input")]

    try:
        client.wait_for_ready(timeout=120)
        assert execute("%load_ext bnlang\nimport bnlang") == []
        yield execute
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def rows(html):
    return [[cell.text or "" for cell in row] for row in ElementTree.fromstring(html).iter("tr")]


def said(failure):
    return re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(failure["traceback"]))


def test_a_cell_answers_and_binds_its_model(run):
    (_, table), (_, number), (_, held) = run(
        f"%%bn coin --exact\n{COIN}query P(Coin)\nquery P(heads)\nassert P(heads) < 1"
    )
    assert rows(table["data"]["text/html"]) == [["heads", "1/4 = 0.25", ""], ["tails", "3/4 = 0.75", ""]]
    assert number["data"]["text/plain"] == "P(Coin = heads) = 1/4 = 0.25"
    assert held["text"] == "1 assertion held\n"
    [(_, answer)] = run("coin.posterior('Coin')")
    assert re.findall(r"width:(\d+)px;height", answer["data"]["text/html"]) == ["40", "120"]


def test_a_model_displays_as_its_picture(run):
    pytest.importorskip("pygraphviz", reason="needs the draw extra")
    for code, share in [
        ('%%bn model\nimport "burglary.bn"', "0.1%"),
        ("model", "0.1%"),
        ("model.draw(given='j, m')", "28.4%"),
    ]:
        [(_, shown)] = run(code)
        assert svg_words(shown["data"]["image/svg+xml"])["Burglary"][2] == share


def test_an_explanation_is_mathematics(run):
    cell = '%%bn\nimport "burglary.bn"\nexplain P(b | j)'
    for code in (cell, "bnlang.load('burglary.bn').explain('P(b | j)')"):
        [(_, shown)] = run(code)
        assert "text/html" not in shown["data"]
        assert re.search(r"\$\$\n.*\\mid", shown["data"]["text/markdown"])


def test_a_mistake_shows_diagnostics_and_unbinds_the_old_model(run):
    run(f"%%bn old\n{COIN}query P(heads)")
    [(kind, failure)] = run("%%bn old\nvariable Rain\nP(Rian) = 0.2")
    assert kind == "error"
    assert said(failure).startswith("error[unknown-name]")
    assert "<cell>:3:3" in said(failure)
    assert "Traceback" not in said(failure)
    assert ".py" not in said(failure)
    assert run("print('old' in globals())")[0][1]["text"].strip() == "False"


def test_other_questions_are_answered_beside_one_that_fails(run):
    (_, answer), (_, failure) = run(f"%%bn\n{COIN}for i in 1..3 {{ assert P(heads) = i }}\nquery P(tails)")
    assert answer["data"]["text/plain"] == "P(Coin = tails) = 0.75"
    assert said(failure).count("error[assertion-failed]") == 1
    assert "for i = 1" in said(failure)


@pytest.mark.parametrize("line", ["a b", "--exat", "for"])
def test_a_wrong_first_line(run, line):
    [(_, failure)] = run(f"%%bn {line}\n{COIN}")
    assert "write `%%bn`" in said(failure)


def test_answers_as_tables():
    model = bnlang.load(MODELS / "student.bn")
    joint, each, best = (
        rows(model.query(question)._repr_mimebundle_()["text/html"])
        for question in ("P(Intelligence, SAT)", "marginals(Difficulty, SAT)", "most_likely(Grade)")
    )
    assert joint[:3] == [
        ["Intelligence", "SAT", "", ""],
        ["average", "low", "0.665", ""],
        ["average", "high", "0.035", ""],
    ]
    assert each[1:3] == [["", "hard", "0.4", ""], ["SAT", "low", "0.725", ""]]
    assert best == [["Grade", "A"]]


@pytest.mark.parametrize("question", ["P(Coin)", "P(heads)"])
def test_an_estimate_says_that_it_is_one(question):
    shown = bnlang.loads(COIN).query(question, backend="sampling")._repr_mimebundle_()["text/html"]
    assert "estimated by sampling" in shown
    assert re.search(r"0\.2\d* ± 0\.00", shown)


def test_names_stay_text_in_html():
    shown = bnlang.loads('variable "<i>": "<script>", "$a&b$"; "<i>" ~ uniform').marginals()._repr_mimebundle_()
    assert [row[:2] for row in rows(shown["text/html"])] == [["<i>", "<script>"], ["", "$a&b$"]]
    assert "mathjax_ignore" in ElementTree.fromstring(shown["text/html"]).get("class")


def test_a_long_answer_is_cut():
    shown = bnlang.loads("variable N: 1..5000; N ~ uniform").posterior("N")._repr_mimebundle_()["text/html"]
    assert len(rows(shown)) == 500
    assert "4,500 more rows" in shown


def test_a_huge_model_displays_as_a_list():
    shown = bnlang.loads(chain(1000))._repr_mimebundle_()["text/html"]
    assert rows(shown)[2] == ["X[2]", "true, false", "X[1]"]
    assert "980 more rows" in shown
    assert "model.draw(around=" in shown


def test_a_costly_model_displays_without_bars():
    pytest.importorskip("pygraphviz", reason="needs the draw extra")
    shown = svg_words(bnlang.loads(lattice())._repr_mimebundle_()["image/svg+xml"])
    assert (shown["C7_7"], shown[None]) == (["C7_7"], ["The posteriors are too costly to show"])


def test_displays_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    model = bnlang.loads(COIN)
    assert "[draw]" in model._repr_mimebundle_()["text/html"]
    assert "[draw]" in model.draw()._repr_mimebundle_()["text/plain"]


def test_the_cell_in_the_manual(run):
    page = (MODELS.parent / "docs/pictures.md").read_text(encoding="utf-8")
    [(_, answer)] = run(re.search(r"^%%bn.*?(?=^```)", page, re.S | re.M)[0])
    assert "0.692308" in answer["data"]["text/plain"]
    [(_, answer)] = run('round(lawn.query("P(wet)"), 6)')
    assert answer["data"]["text/plain"] == "0.26"
