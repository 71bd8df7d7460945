import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest

from bnlang import limits
from bnlang.cli import COMMANDS

MODELS = Path(__file__).parents[2] / "models"
BURGLARY = MODELS / "burglary.bn"
ANSWER = "P(Burglary | JohnCalls = true, MaryCalls = true)\n  true   0.284172\n  false  0.715828\n"
COIN = "variable Coin\nlet bias = 0.25\nCoin ~ bias\n"


def process(*arguments, environment=(), **more):
    command = [sys.executable, "-m", "bnlang", *map(str, arguments)]
    return subprocess.run(command, env={**os.environ, **dict(environment)}, **{"capture_output": True, **more})


def test_the_burglar_alarm_needs_no_numpy():
    done = process("run", BURGLARY, environment={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.stdout.decode().replace("\r", "") == ANSWER
    assert b"bnlang.checker" in done.stderr and b"numpy" not in done.stderr


@pytest.mark.parametrize("flags", [[], ["--backend", "enumeration"], ["--backend", "elimination", "--exact"]])
def test_every_example_model_holds_its_assertions(flags, cli):
    files = sorted(MODELS.glob("*.bn"))
    run = cli("run", *files, "--json", *flags)
    assert (run.status, run.out.count("\n")) == (0, len(files))
    assert all("assert " in file.read_text(encoding="utf-8") for file in files)


def test_queries_replace_the_files_questions(cli):
    run = cli("run", "-q", "P(j)", BURGLARY, "-q", "explain P(b)", "--digits", "2", "--given", "¬e", "--given", "m")
    assert run.out.startswith("P(JohnCalls = true | Earthquake = false, MaryCalls = true) = 0.15\n")
    assert "Posterior" in run.out and "0.284" not in run.out


def test_given_leaves_assertions_and_lets_alone(cli):
    source = COIN + "let before = P(coin)\nassert P(coin) = 0.25\nquery P(coin) / before"
    assert cli("run", "-", "--given", "coin", "--json", source=source).json["results"][0]["value"] == 4


def test_given_with_do_on_its_cause_is_a_counterfactual(cli):
    run = cli("run", MODELS / "simpson.bn", "-q", "P(Sex | do(drug))", "--given", "recovers")
    assert run.status == 1 and "counterfactual" in run.err


def test_no_questions_means_marginals(cli):
    assert (
        cli("run", "-", "--set", "bias=1/2", source=COIN).out
        == "marginals(*)\n  Coin\n    true   0.5\n    false  0.5\n"
    )


def test_later_questions_run_after_a_failure(cli):
    run = cli("run", "-", source=COIN + "assert P(coin) = 0.5\nquery P(coin | coin, ¬coin)\nquery P(nothing)\nquery 1")
    assert (run.status, run.out, run.err.count("error[")) == (1, "1 = 1\n", 3)


def test_one_bad_file_does_not_stop_the_others(cli):
    run = cli("run", "missing.bn", BURGLARY)
    assert run.status == 1 and ANSWER in run.out and "cannot read `missing.bn`" in run.err


def test_json_holds_errors_too(cli):
    run = cli("run", "-", "--json", "--set", "bais=1", source=COIN + "query P(Con)")
    first, second = run.json["diagnostics"]
    assert (run.status, run.err, first["hints"]) == (1, "", ["did you mean `bias`?"])
    assert [second[key] for key in ("code", "file", "line", "column")] == ["unknown-name", "<stdin>", 4, 9]


def test_tiny_numbers_never_print_as_zero(cli):
    source = "variable A, B\nA ~ 1e-200\nB ~ if A then 1e-200 else 0\nquery P(b)"
    assert cli("run", "-", source=source).out == "P(B = true) = 1e-400\n"
    assert "e-40" in cli("run", "-", "--json", source=source).out


def test_estimates_say_so(cli):
    arguments = ["run", MODELS / "sprinkler.bn", "--backend", "sampling", "--samples", "2e4", "--seed", "1"]
    questions = ["P(rain | wetGrass)", "P(rain, cloudy | wetGrass)", "2 * P(rain, wetGrass)", "mean(count(Rain))"]
    arguments += [part for question in questions for part in ("-q", question)]
    assert cli(*arguments).out.count("effective samples") == 4
    for result, exact in zip(cli(*arguments, "--json").json["results"], [0.707928, 0.563900, 0.9162, 0.5], strict=True):
        assert result["estimate"] and 0 < result["standard_error"] < 0.02 and result["effective_samples"] > 1000
        assert abs(result["value"] - exact) < 4 * result["standard_error"]


def test_hopeless_enumeration_is_refused_with_the_estimate(cli):
    source = "variable X[0..80]\nX[0] ~ 0.5\nfor t in 1..80 { X[t] ~ if X[t-1] then 0.7 else 0.3 }\nquery P(X[80])"
    assert "estimated" in cli("run", "-", "--backend", "enumeration", source=source).err
    assert cli("run", "-", source=source).status == 0


def test_a_bare_structure_checks_until_a_question_needs_numbers(cli):
    structure = "variable A, B\nA -> B\nquery d_separated(A, B)\n"
    assert cli("check", "-", source=structure) == (0, "", "")
    assert cli("check", "-", source=structure + "query P(a)").err.count("no-table") == 2
    assert (
        cli("info", "-", "--json", source=structure).json.items()
        >= {"variables": 2, "edges": 1, "parameters": 3}.items()
    )


@pytest.mark.parametrize(
    "arguments",
    [[], ["runn"], ["run"], ["run", "x", "--digits", "0"], ["run", "x", "--set", "a"], ["run", "x", "--seed", "1"]],
)
def test_a_wrong_command_line_is_status_2(arguments, cli):
    run = cli(*arguments)
    assert run.status == 2 and "usage:" in run.err


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(command, cli):
    assert f"\n  bnlang {command}" in cli(command, "--help").out
    assert command in cli("--help").out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_reads_the_same_however_it_was_saved(encoding, line_end, pack, cli, tmp_path):
    text = "variable Ñ, Größe\nÑ ~ 0.25\u00a0\nGröße := ¬Ñ\nquery P(¬größe)".replace("\n", line_end)
    (tmp_path / "m.bn").write_bytes(pack(text.encode(encoding)))
    assert cli("run", tmp_path / "m.bn").out == "P(Größe = false) = 0.25\n"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (gzip.compress(b" " * 5000, mtime=0), "limit"),
        (b" " * 5000, "limit"),
        (gzip.compress(b"variable A\n" * 50, mtime=0)[:-6], "truncated"),
        (b"\x89PNG\0\0\x81\x8d", "not text"),
    ],
)
def test_files_that_are_refused(data, words, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 4096)
    (tmp_path / "m.bn").write_bytes(data)
    run = cli("run", tmp_path / "m.bn")
    assert run.status == 1 and words in run.err


def test_imports(cli, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/sky.bn").write_text("variable Rain\nlet chance = 0.2\nP(r) = chance\nquery 1")
    (tmp_path / "parts/road.bn").write_text('import "sky.bn"\nvariable Wet\nWet := r')
    (tmp_path / "m.bn").write_text(
        'import "parts/road.bn"\nimport "parts/sky.bn"\nvariable Risk\nRisk ~ chance\nquery P(w, risk)'
    )
    assert cli("run", tmp_path / "m.bn", "--set", "chance=0.5").out == "P(Wet = true, Risk = true) = 0.25\n"
    (tmp_path / "parts/sky.bn").write_text('import "road.bn"')
    assert cli("run", tmp_path / "m.bn").err.count("error[") == 1
    (tmp_path / "m.bn").write_text('import "parts"\nquery P(A)')
    assert "not a regular file" in cli("run", tmp_path / "m.bn").err


def test_a_console_without_our_signs():
    done = process(
        "run",
        MODELS / "five_steps.bn",
        "-q",
        "P(雨)",
        "-q",
        "explain P(H | T)",
        environment={"PYTHONIOENCODING": "ascii"},
    )
    assert (
        b"P(T | ~H) P(~H) = 0.2 * 0.99" in done.stdout and b"\\u96e8" in done.stderr and b"Traceback" not in done.stderr
    )


def test_names_cannot_steer_a_terminal(cli):
    run = cli("run", "-", source='variable "\x1b[2J"\n"\x1b[2J" ~ 0.5\nquery marginals(*)\nquery P("\x1b[3J")')
    assert "[2J" in run.out and "\x1b" not in run.out + run.err


@pytest.mark.skipif(os.name != "posix", reason="needs pipes and terminals as on POSIX")
class TestOnPosix:
    def test_a_closed_pipe_is_quiet(self):
        reader, writer = os.pipe()
        os.close(reader)
        done = process("run", BURGLARY, stdout=writer, stderr=subprocess.PIPE, capture_output=False)
        os.close(writer)
        assert (done.returncode, done.stderr) == (141, b"")

    @pytest.mark.parametrize("no_color", ["", "1"])
    def test_bars_and_colour_on_a_terminal(self, no_color):
        ours, theirs = os.openpty()
        environment = {"NO_COLOR": no_color, "TERM": "xterm", "PYTHONIOENCODING": "utf-8"}
        process("run", BURGLARY, environment=environment, stdout=theirs, capture_output=False)
        text = os.read(ours, 4096).decode()
        os.close(ours), os.close(theirs)
        assert "█" * 14 in text and ("\x1b[" in text) == (not no_color)


def test_ctrl_c_is_quiet(cli, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("bnlang.interpreter.Interpreter.run", interrupt)
    assert cli("run", BURGLARY) == (130, "", "")


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache with XDG_CACHE_HOME")
def test_a_corrupt_or_unwritable_parser_cache(tmp_path):
    assert process("run", BURGLARY, environment={"XDG_CACHE_HOME": str(tmp_path)}).returncode == 0
    [cache] = (tmp_path / "bnlang").iterdir()
    cache.write_bytes(cache.read_bytes()[:200])
    for folder in (tmp_path, cache):
        done = process("run", BURGLARY, environment={"XDG_CACHE_HOME": str(folder)})
        assert (done.stdout.decode(), done.stderr) == (ANSWER, b"")


def test_convert_takes_its_output_either_way(cli, tmp_path):
    assert cli("convert", BURGLARY, tmp_path / "a.bif").status == 0
    assert cli("convert", BURGLARY, "-o", tmp_path / "b.bif").status == 0
    assert (tmp_path / "a.bif").read_text() == (tmp_path / "b.bif").read_text()
    assert cli("convert", BURGLARY).status == cli("convert", BURGLARY, "a.bif", "-o", "b.bif").status == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["score", "cases.csv", BURGLARY, "-t", "Alarm"], "a model comes first"),
        (["score", BURGLARY, "cases.csv", "-t", "Alarm,Burglary"], "repeat the flag"),
        (["fit", BURGLARY, "absent.csv", "-o", "fitted.txt"], "tells no format"),
        (["fit", BURGLARY, "absent.csv", "-o", "nowhere/fitted.bn"], "no folder `nowhere`"),
        (["run", "-", "-q", "P(X[1])"], "did you mean `X_1`"),
    ],
)
def test_slips_in_arguments(arguments, words, cli):
    run = cli(*arguments, source="variable X_1, X_2")
    assert run.status == 1 and words in run.err and run.err.count("error[") == 1


def test_an_empty_file_is_pointed_out(cli):
    run = cli("run", "-", source="# nothing yet")
    assert (run.status, run.out) == (0, "") and "no variables" in run.err
