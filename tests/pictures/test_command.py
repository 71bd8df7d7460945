"""`bnlang draw` and `Model.draw`: formats, files and refusals."""

import json
import sys
from types import SimpleNamespace

import pytest

import bnlang
from bnlang import extras, limits
from bnlang.render.picture import render
from tests.pictures.support import MODELS, chain, edges, lattice, svg_words

BURGLARY = MODELS / "burglary.bn"


@pytest.fixture
def graphviz():
    pytest.importorskip("pygraphviz", reason="needs the draw extra")


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.gv", b"digraph"), ("a.mmd", b"---\nconfig")],
)
def test_the_extension_names_the_format(cli, graphviz, tmp_path, name, start):
    assert cli("draw", BURGLARY, "-o", tmp_path / name) == (0, "", "")
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("image", "flags"),
    [
        ("burglary", ["--given", "j", "--given", "m"]),
        ("student", ["--tables", "--no-bars"]),
        ("asia", ["--around", "Bronchitis", "--given", "Dyspnoea, do(Either)"]),
    ],
)
def test_the_images_in_the_manual_are_true(cli, graphviz, image, flags):
    drawn = cli("draw", MODELS / f"{image}.bn", "--format", "svg", *flags).out
    assert svg_words(drawn) == svg_words((MODELS.parent / "docs" / "images" / f"{image}.svg").read_bytes())


def test_mermaid_on_standard_output(cli):
    source = "let p = 0.5; variable A, B; A ~ p; B := A"
    status, out, _ = cli("draw", "-", "--format", "mermaid", "--set", "p=0.2", "--tables", source=source)
    assert status == 0
    assert 'v1("<b>B</b><br/>██░░░░░░░░ true <i>20.0%</i><br/>████████░░ false <i>80.0%</i>"):::plain\n' in out
    assert "  v0 --> v1\n" in out
    assert 'v1 -.- table1["<b>A#58; P(B)</b><br/>true#58; 1<br/>false#58; 0"]' in out


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "-o net.svg"),
        (["--format", "png"], "PNG is not text"),
        (["-o", "net.jpg"], "tells no format"),
        (["-o", "net.png", "--format", "svg"], "does not go with"),
        (["--format", "dot", "--depth", "2"], "--depth needs --around"),
    ],
)
def test_a_wrong_command_line(cli, flags, words):
    status, out, err = cli("draw", BURGLARY, *flags)
    assert (status, out) == (2, "")
    assert words in err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--around", "Alram"], "did you mean `Alarm`?"),
        (["--given", "Alram"], "unknown-name"),
        (["--given", "a, do(a)"], "bad-do"),
        (["--given", "a or b, ¬a, ¬b"], "impossible-evidence"),
    ],
)
def test_a_mistake_leaves_the_old_picture(cli, tmp_path, flags, words):
    (path := tmp_path / "net.dot").write_text("old")
    status, _, err = cli("draw", BURGLARY, "-o", path, *flags)
    assert status == 1
    assert words in err
    assert path.read_text() == "old"


def test_no_input_is_written_over(cli, tmp_path):
    (part := tmp_path / "part.dot").write_text("variable A")
    (main := tmp_path / "main.bn").write_text('import "part.dot"')
    assert "is also an input" in cli("draw", main, "-o", part).err
    with pytest.raises(bnlang.Error, match="is also an input"):
        bnlang.load(part).draw(part)
    assert part.read_text() == "variable A"


def test_model_draw_writes_a_file(tmp_path):
    model = bnlang.load(BURGLARY)
    assert model.draw(tmp_path / "net.dot").render("dot") == (tmp_path / "net.dot").read_bytes()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda model: model.draw("net.jpg"), "tells no format"),
        (lambda model: model.draw().render("jpg"), "no format `jpg`"),
        (lambda model: model.draw(around="Alarm", depth=-1), "`depth`"),
        (lambda model: model.draw(given="j", do={"Alarm": True}), "`do` does not go with"),
    ],
)
def test_mistakes_in_python(call, words):
    with pytest.raises(bnlang.Error, match=words):
        call(bnlang.load(BURGLARY))


@pytest.mark.parametrize("format", ["svg", "mermaid"])
def test_a_large_network_is_refused(cli, format):
    status, out, err = cli("draw", "-", "--format", format, source=chain(1000))
    assert (status, out) == (1, "")
    assert "too many variables for one picture: 1,000" in err
    assert "--around" in err


def test_dot_has_no_limit(cli):
    assert len(edges(cli("draw", "-", "--format", "dot", source=chain(1000)).out)) == 999


def test_too_many_edges(cli):
    source = "variable A[1..25], B[1..25]; A[1..25] -> B[1..25]"
    assert "too many edges for one picture: 625" in cli("draw", "-", "--format", "svg", source=source).err


def test_more_text_than_mermaid_takes(cli):
    err = cli("draw", "-", "--format", "mermaid", "--tables", source=chain(240)).err
    assert "too many characters for Mermaid" in err


def test_a_png_that_would_blur_is_refused(cli, graphviz, tmp_path):
    source = "variable " + ", ".join(f"{'W' * 55}{n}" for n in range(70))
    assert "too large for a PNG" in cli("draw", "-", "-o", tmp_path / "net.png", source=source).err
    assert not list(tmp_path.iterdir())


def test_a_slow_layout_is_given_up(graphviz):
    with pytest.raises(bnlang.LimitError, match=r"(?s)no layout.*--around"):
        render(bnlang.load(BURGLARY).draw().picture, "svg", seconds=0)


def test_costly_posteriors_are_left_out_with_a_warning(cli, monkeypatch):
    monkeypatch.setattr(limits, "PICTURE_SECONDS", 1)
    status, out, err = cli("draw", "-", "--format", "dot", source=lattice())
    assert status == 0
    assert "warning[too-costly]: the posteriors are left out" in err
    assert "too costly to show" in out
    assert "%" not in out


def test_without_the_extra(cli, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    status, _, err = cli("draw", BURGLARY, "-o", tmp_path / "net.svg")
    assert status == 1
    assert "error[missing-extra]" in err
    assert [cli("draw", BURGLARY, "--format", format).status for format in ("dot", "mermaid")] == [0, 0]


@pytest.mark.parametrize(
    ("origin", "command"),
    [
        (None, 'pip install ".[draw]"'),
        ({"url": "file:///src/bn", "dir_info": {}}, 'pip install "bnlang[draw] @ file:///src/bn"'),
        ({"url": "file:///src/bn", "dir_info": {"editable": True}}, 'pip install -e "/src/bn[draw]"'),
        (
            {"url": "https://example.org/bn.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            'pip install "bnlang[draw] @ git+https://example.org/bn.git@abc"',
        ),
    ],
)
def test_the_install_command_names_where_this_copy_came_from(monkeypatch, origin, command):
    installed = SimpleNamespace(read_text=lambda _: origin and json.dumps(origin))
    monkeypatch.setattr("importlib.metadata.distributions", lambda name: [installed])
    assert f"`{command}`" in str(extras.missing_extra("draw", "a picture"))
