"""The docs' examples run, page by page, in a folder that holds a copy of `models/`.

- `bn` must check; a first line `# name.bn` also saves it. `bn wrong` must give the errors in the `text` block after it.
- `csv name.csv` and the like are saved under that name.
- In `console`, each `$` command must print the lines under it, where `...` stands for any lines.
- `pycon` is a doctest, and `python` is executed.
"""

import ast
import doctest
import glob
import re
import shlex
import shutil
from pathlib import Path

import pytest

import bnlang
from bnlang import limits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(text):
    return [(info.split() or ["text"], body) for info, body in re.findall(r"^```(.*)\n((?s:.*?))^```$", text, re.M)]


def run_command(command, cli):
    program, *words = shlex.split(command, comments=True)
    if program == "cat":
        return "".join(Path(word).read_text(encoding="utf-8") for word in words), 0
    assert program == "bnlang"
    run = cli(
        *(match for word in words for match in (word.startswith("models/*") and sorted(glob.glob(word))) or [word])
    )
    return run.out + run.err, run.status


def check_session(session, cli):
    for command, wanted in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.M):
        got, status = run_command(command, cli)
        pattern = "".join(
            r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in wanted.strip().splitlines()
        )
        assert re.fullmatch(pattern, got.strip() + "\n" * bool(got.strip())), f"$ {command}\n{got}"
        assert not status or "error" in wanted or "--check" in command or "--diff" in command, command


@pytest.mark.filterwarnings("ignore::bnlang.ModelWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "models", tmp_path / "models")
    monkeypatch.chdir(tmp_path)
    names, found = {"__name__": "example"}, blocks(page.read_text(encoding="utf-8"))
    for position, ((language, *more), body) in enumerate(found):
        if more == ["wrong"]:
            said = [
                f"error[{d['code']}]: {d['message']}"
                for d in cli("run", "-", "--json", source=body).json["diagnostics"]
            ]
            assert said == found[position + 1][1].splitlines()
        elif language == "bn":
            if name := re.match(r"# (\S+\.bn)\n", body):
                Path(name[1]).write_text(body, encoding="utf-8")
            bnlang.loads(body)
        elif more:
            Path(more[0]).write_text(body, encoding="utf-8")
        elif language == "console":
            check_session(body, cli)
        elif language == "python":
            exec(body, names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(body, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, clear_globs=False).failed
            names = test.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []


def test_every_diagnostic_code_has_an_entry_with_an_example():
    codes = {
        node.args[0].value
        for path in ROOT.glob("bnlang/**/*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", getattr(node.func, "attr", "")) in ("error", "Diagnostic")
        and node.args[1:]
        and isinstance(node.args[0], ast.Constant)
    }
    entries = dict(
        re.findall(r"^### `(.*)`\n((?s:.*?))(?=^##|\Z)", (ROOT / "docs/diagnostics.md").read_text("utf-8"), re.M)
    )
    assert entries.keys() == codes
    assert [code for code, entry in entries.items() if f"[{code}]" not in entry] == []


def test_every_limit_is_listed_with_its_value():
    page = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    listed = {name: float(value.replace(",", "")) for value, name in re.findall(r"\| ([\d,.e-]+) \| `(\w+)` \|", page)}
    assert listed == {name: value for name, value in vars(limits).items() if name.isupper()}
