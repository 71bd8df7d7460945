"""The real editors and engines that these tests drive. `.ci/editors` installs them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
SUPPORT = ROOT / "editor-support"
BNLANG = shutil.which("bnlang", path=os.path.dirname(sys.executable)) or "bnlang"


def missing(what):
    reason = f"{what} is not installed: run .ci/editors"
    (pytest.fail if os.environ.get("BNLANG_REQUIRE_EDITORS") else pytest.skip)(reason)


def program(name):
    places = os.pathsep.join([str(SUPPORT / ".neovim/bin"), *os.get_exec_path()])
    return shutil.which(name, path=places) or missing(name)


def run(*command, **options):
    environment = os.environ | {"LC_ALL": "C.UTF-8"} | options.pop("env", {})
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        env=environment,
        **options,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def node_modules():
    modules = SUPPORT / "vscode/node_modules"
    return modules if modules.exists() else missing("the VS Code extension's node_modules")


def node(*arguments, env=(), **options):
    return run(program("node"), *arguments, env=dict(env, NODE_PATH=str(node_modules())), **options)


def vim(name, folder, *arguments):
    """Vim or Neovim with nothing but our plug-in, writing only in `folder`."""
    if name == "nvim" and run(program(name), "--clean", "--headless", "+echo has('nvim-0.10')", "+q").stderr != "1":
        missing("Neovim 0.10 or later")
    start = folder / "start.vim"
    start.write_text(
        f"set nocompatible encoding=utf-8 hidden\nlet &runtimepath = '{SUPPORT / 'vim'},' . &runtimepath\n"
        "filetype plugin indent on\nsyntax on\n"
    )
    mode = "--headless" if name == "nvim" else "-es"
    homes = {f"XDG_{kind}_HOME": str(folder) for kind in ("CONFIG", "DATA", "STATE")}
    return run(program(name), mode, "-n", "-i", "NONE", "-u", start, *arguments, cwd=folder, env=homes)


def emacs(*arguments):
    return run(program("emacs"), "--batch", "-L", SUPPORT / "emacs", "-l", "bn-mode", *arguments)
