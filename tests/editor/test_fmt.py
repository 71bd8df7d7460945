import subprocess

import pytest

from bnlang import load, loads
from bnlang.cli import main
from bnlang.editor.formatter import format_text
from tests.editor.programs import BNLANG, ROOT

UNTIDY, TIDY = "variable Größe,B\nquery P(¬B)", "variable Größe, B\nquery P(¬B)\n"


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.bn").write_text(UNTIDY, "utf-8")
    return tmp_path / "m.bn"


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "cp1252")],
)
def test_a_file_keeps_its_encoding(file, mark, encoding):
    file.write_bytes((mark + UNTIDY).replace("\n", "\r\n").encode(encoding))
    assert main(["fmt", "m.bn"]) == 0
    assert file.read_bytes() == (mark + TIDY).replace("\n", "\r\n").encode(encoding)


def test_a_file_is_replaced_whole_and_only_if_need_be(file, tmp_path):
    file.chmod(0o640)
    (tmp_path / "link.bn").symlink_to(file)
    with open(file, encoding="utf-8") as reader:
        assert main(["fmt", "link.bn"]) == 0
        assert reader.read() == UNTIDY
    status = file.stat()
    assert (file.read_text("utf-8"), status.st_mode & 0o777) == (TIDY, 0o640)
    assert main(["fmt", "m.bn"]) == main(["fmt", "--check", "m.bn"]) == 0
    assert file.stat().st_ino == status.st_ino
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link.bn", "m.bn"]


def test_check_and_diff_change_nothing(file, capsys):
    assert main(["fmt", "--check", "m.bn"]) == 1
    assert capsys.readouterr().out == "would format m.bn\n"
    assert main(["fmt", "--diff", "m.bn"]) == 1
    assert capsys.readouterr().out == (
        "--- m.bn\n+++ m.bn\n@@ -1,2 +1,2 @@\n-variable Größe,B\n-query P(¬B)\n\\ No newline at end of file\n"
        "+variable Größe, B\n+query P(¬B)\n"
    )
    assert file.read_text("utf-8") == UNTIDY


def test_bad_files_are_left_and_the_others_formatted(file, tmp_path, capsys):
    (tmp_path / "bad.bn").write_text("A->B\nP(A")
    loads("variable A; A ~ 0.5").save("other.bif")
    assert main(["fmt", "bad.bn", "absent.bn", "other.bif", ".", "m.bn"]) == 1
    errors = capsys.readouterr().err
    assert all(part in errors for part in ("bad.bn:2:2", "cannot read `absent.bn`", "`other.bif` is not `.bn` source"))
    assert ((tmp_path / "bad.bn").read_text(), file.read_text("utf-8")) == ("A->B\nP(A", TIDY)


@pytest.mark.parametrize(("text", "status", "printed"), [(UNTIDY, 0, TIDY), ("P(", 1, ""), ("", 0, "")])
def test_standard_input(text, status, printed):
    done = subprocess.run([BNLANG, "fmt"], input=text.encode(), capture_output=True)
    assert (done.returncode, done.stdout.decode()) == (status, printed)


@pytest.mark.filterwarnings("ignore::bnlang.ModelWarning")
@pytest.mark.parametrize("name", ["asia", "student", "robot", "heredity"])
def test_what_convert_writes_is_formatted(name, tmp_path):
    load(ROOT / "models" / f"{name}.bn").save(tmp_path / "out.bn")
    text = (tmp_path / "out.bn").read_text("utf-8")
    assert format_text(text) == text
