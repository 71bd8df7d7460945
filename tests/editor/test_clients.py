"""What each editor's plug-in does besides colours."""

import json
import plistlib
import re
import shlex
import shutil
import sys
import zipfile

import pytest

import bnlang
from tests.editor import programs
from tests.editor.programs import BNLANG, HERE, SUPPORT

MODEL = "variable 雨\nvariable Größe: klein, groß\nP(雨) = 0.25\nP(Größe) = uniform\nquery P(¬雨)\n"
NESTED = 'for t in 1..2 {  # ( \n  P(A | B) {\n    "{": [\n      0.5\n    ]\n  }\n}\nquery 1\n'
MANIFEST = json.loads((SUPPORT / "vscode/package.json").read_text("utf-8"))


@pytest.fixture
def model(tmp_path):
    file = tmp_path / "model.bn"
    file.write_text(MODEL, "utf-8")
    return file


def test_neovim_gets_an_answer_and_a_diagnostic(model, tmp_path):
    setting = f"let g:bnlang_path = '{BNLANG}'"
    programs.vim("nvim", tmp_path, "--cmd", setting, model, f"+luafile {HERE / 'drivers/server.lua'}", "+quitall!")
    seen = json.loads((tmp_path / "seen.json").read_text("utf-8"))
    assert seen == {"hint": "= 0.75", "code": "unknown-state", "text": "klien"}


def test_neovim_says_once_that_bnlang_is_missing(model, tmp_path):
    done = programs.vim("nvim", tmp_path, "--cmd", "let g:bnlang_path = 'absent'", model, "+edit b.bn", "+quitall")
    assert done.stderr.strip() == "bnlang was not found. Install it, or set g:bnlang_path, for errors and answers."


def test_vim_offers_the_server_to_vim_lsp(tmp_path):
    (tmp_path / "autoload").mkdir()
    (tmp_path / "autoload/lsp.vim").write_text(
        "function lsp#register_server(server)\n"
        "  call writefile(a:server.allowlist + a:server.cmd({}), 'seen')\n"
        "endfunction\n"
    )
    setting = f"set runtimepath+=. | let g:bnlang_path = '{BNLANG}'"
    programs.vim("vim", tmp_path, "--cmd", setting, "+doautocmd User lsp_setup", "+quitall")
    assert (tmp_path / "seen").read_text().splitlines() == ["bn", BNLANG, "lsp"]


def test_eglot_gets_a_diagnostic(model):
    model.write_text(MODEL + "query P(¬雨 | Größe = klien)\n", "utf-8")
    if programs.emacs("--eval", "(princ (require 'eglot nil t))").stdout != "eglot":
        programs.missing("Eglot")
    assert programs.emacs("-l", HERE / "drivers/server.el", BNLANG, model).stdout == "klien"


def test_emacs_says_that_bnlang_is_missing():
    done = programs.emacs("--eval", '(let ((bn-program "absent")) (bn-start-server))')
    assert done.stderr.endswith("bnlang was not found. Install it, or set bn-program, for errors and answers.\n")


@pytest.mark.parametrize("editor", ["vim", "emacs"])
def test_indentation(editor, model, tmp_path):
    model.write_text("".join(line.lstrip() for line in NESTED.splitlines(keepends=True)))
    if editor == "vim":
        programs.vim("vim", tmp_path, model, "+normal gg=G", "+wq")
    else:
        programs.emacs(model, "--eval", "(progn (indent-region 1 (point-max)) (save-buffer))")
    assert model.read_text() == NESTED


def vscode(folder, setting=BNLANG, trusted=True, path="", **document):
    case = {"extension": SUPPORT / "vscode", "setting": setting, "trusted": trusted, "folder": folder} | document
    done = programs.node(HERE / "drivers/extension.js", json.dumps(case, default=str), cwd=folder, env={"PATH": path})
    return json.loads(done.stdout)


def test_vscode_runs_a_file_whatever_its_name(model, tmp_path):
    file = model.rename(tmp_path / "-q $(echo a) ${b} 'c\" & d.bn")
    seen = vscode(tmp_path, file=file)
    assert seen["servers"] == [[BNLANG, "lsp"]]
    assert "0.75" in seen["output"]


def test_vscode_runs_text_that_has_no_file(tmp_path):
    assert "0.75" in vscode(tmp_path, text=MODEL)["output"]


def test_vscode_takes_no_program_from_an_untrusted_workspace(tmp_path):
    assert MANIFEST["capabilities"]["untrustedWorkspaces"]["restrictedConfigurations"] == ["bnlang.path"]
    shutil.copy(BNLANG, tmp_path / "bnlang")
    for setting in ("bnlang", "./bnlang"):
        seen = vscode(tmp_path, setting, trusted=False, path=".")
        assert seen["servers"] == []
        assert seen["messages"] == ["bnlang was not found. Install it, or set bnlang.path, for errors and answers."]
    assert vscode(tmp_path, "./bnlang")["servers"] == [[str(tmp_path / "bnlang"), "lsp"]]
    assert vscode(tmp_path, "bnlang", path=str(tmp_path))["servers"] == [[str(tmp_path / "bnlang"), "lsp"]]


def test_one_command_packages_the_extension(tmp_path):
    copy = shutil.copytree(
        SUPPORT / "vscode", tmp_path / "vscode", ignore=shutil.ignore_patterns("node_modules", "dist")
    )
    (copy / "node_modules").symlink_to(programs.node_modules())
    programs.run(programs.program("npm"), "run", "package", cwd=copy)
    parts = MANIFEST["contributes"]
    named = [part["path"] for part in parts["grammars"] + parts["snippets"]]
    named += [MANIFEST["main"], parts["languages"][0]["configuration"]]
    with zipfile.ZipFile(copy / "bnlang.vsix") as package:
        assert {f"extension/{name[2:]}" for name in named} <= set(package.namelist())
        assert len(package.namelist()) < 12


def test_the_plug_ins_have_the_products_version():
    assert MANIFEST["version"] == bnlang.__version__
    assert f";; Version: {bnlang.__version__}\n" in (SUPPORT / "emacs/bn-mode.el").read_text("utf-8")


def documented_steps(heading):
    page = (programs.ROOT / "docs/editors.md").read_text("utf-8")
    return re.search(rf"### {heading}\n.*?```\w+\n(.*?)```", page, re.S)[1].splitlines()


@pytest.mark.parametrize(("heading", "flags"), [("Vim", ["-N", "-u", "NORC", "-es"]), ("Neovim", ["--headless"])])
def test_the_documented_steps_install_the_plug_in(heading, flags, tmp_path):
    *steps, opening = documented_steps(heading)
    editor, file = opening.split()
    homes = {f"XDG_{kind}_HOME": str(tmp_path / ".config") for kind in ("CONFIG", "DATA", "STATE")}
    place = {"cwd": programs.ROOT, "env": {"HOME": str(tmp_path), **homes}}
    programs.run("sh", "-ec", "\n".join(steps), **place)
    report = f"+call writefile([&filetype, b:current_syntax], '{tmp_path}/seen')"
    programs.run(programs.program(editor), *flags, "-n", "--cmd", "syntax on", file, report, "+q!", **place)
    assert (tmp_path / "seen").read_text().split() == ["bn", "bn"]


def test_the_documented_steps_write_the_grammar_as_a_property_list(tmp_path):
    folder = shutil.copytree(SUPPORT / "vscode/syntaxes", tmp_path / "editor-support/vscode/syntaxes")
    steps = "\n".join(documented_steps("Sublime Text")).replace("python ", f"{shlex.quote(sys.executable)} ")
    programs.run("sh", "-ec", steps, cwd=tmp_path)
    wanted = json.loads((folder / "bn.tmLanguage.json").read_bytes())
    assert plistlib.loads((folder / "bn.tmLanguage").read_bytes()) == wanted


def test_the_manuals_init_file_for_emacs(model, tmp_path):
    init = tmp_path / "init.el"
    init.write_text("\n".join(documented_steps("Emacs")).replace("/path/to/bnlang", str(programs.ROOT)), "utf-8")
    setting = '(setq bn-program "absent")'
    done = programs.run(
        programs.program("emacs"), "--batch", "-l", init, "--eval", setting, model, "--eval", "(princ major-mode)"
    )
    assert done.stdout == "bn-mode"
    assert "bnlang was not found" in done.stderr  # opening the file tried to start the server
