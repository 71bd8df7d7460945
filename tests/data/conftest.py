import pytest

pytest.importorskip("pyarrow", reason="needs the `data` extra")


@pytest.fixture
def command(cli, tmp_path, monkeypatch):
    """The command line, in a scratch folder."""
    monkeypatch.chdir(tmp_path)
    return cli
