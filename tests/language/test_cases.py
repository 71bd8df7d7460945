"""Tests written in the language: `#= JSON` is the next result, and `#! WORDS` an error on that line."""

import json
import re
import shlex
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "cases"
CASES = sorted(FOLDER.rglob("*.bn"))


def expect(wanted, got):
    if isinstance(wanted, dict):
        for key in wanted:
            expect(wanted[key], got[key])
    elif isinstance(wanted, bool | str):
        assert got == wanted
    else:
        assert got == pytest.approx(wanted, rel=1e-8, abs=0 if wanted else 1e-300)


@pytest.mark.parametrize(
    ("case", "backend"),
    [
        pytest.param(case, backend, id=f"{case.relative_to(FOLDER)}-{backend}")
        for case in CASES
        for backend in (["auto"] if {"scale", "errors"} & {*case.parts[-2:]} else ["enumeration", "elimination"])
    ],
)
def test_case(case, backend, cli):
    source = case.read_text(encoding="utf-8")
    flags = shlex.split("".join(re.findall(r"^# run: (.*)", source, re.M)))
    marks = {n: m[1] for n, line in enumerate(source.split("\n"), 1) if (m := re.search(r"#! (.*)", line))}
    run = cli("run", case, "--json", "--backend", backend, *flags)
    errors = run.json["diagnostics"]
    assert [error for error in errors if error["line"] not in marks] == []
    for words in set(marks.values()):
        said = [" ".join([e["message"], *e["hints"]]).lower() for e in errors if marks[e["line"]] == words]
        assert any(all(word in text for word in words.lower().split()) for text in said), (words, said)
    assert run.status == bool(marks)
    for wanted, result in zip(re.findall(r"#= (.*)", source), run.json["results"], strict=True):
        expect(json.loads(wanted), result["value"])


def test_errors_as_the_user_reads_them(cli, snapshot):
    pages = []
    for case in CASES:
        if case.parent.name == "errors":
            source = re.sub(r" *#[!=].*", "", case.read_text(encoding="utf-8"))
            pages.append(f"### {case.stem}\n{source}---\n{cli('run', '-', source=source).err}")
    snapshot("errors.txt", "".join(pages))
