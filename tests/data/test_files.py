"""Files of cases as people save them, and as we write them."""

import gzip
import os
import subprocess
import sys
from pathlib import Path
from unicodedata import normalize

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bnlang import limits
from bnlang.data import reading
from tests.data.support import GARDEN, column, rows_of, write

CLEAN = 'id,Sky,Pots,Rain,note\n007,très gris,3,true,"a, b"\n8,sunny,1,false,\n9,,2,,x\n'
# By hand: P(Rain) is 0.3 with no sky, and two pots are seen with 0.2 against 0.3.
RAIN = [0.63 / 0.64, 0, 0.06 / 0.27]
PLAIN = CLEAN.replace('"a, b"', "a")
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "bom": "\ufeff" + CLEAN,
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "decomposed accents": normalize("NFD", CLEAN),
    "no-break space": CLEAN.replace("s g", "s\xa0g"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN[:-1],
    "title": "Garden log, 2024\n\n" + CLEAN,
    "title that is a variable": "Rain,,,,\n,,,,\n" + CLEAN,
    "details above": 'Target,Rain\nBy,"A ""B"" C"\n' + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n  \n,,,,\n,\n"),
    "padding": PLAIN.replace(",", "  ,  ").replace("\n", " \n"),
    "space before a quote": CLEAN.replace(",", ", "),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in PLAIN.splitlines()),
    "line break in a cell": CLEAN.replace("a, b", "a\n8,sunny,1,false,"),
    "stray quote": CLEAN.replace(",x", ',5" pot'),
    "last separator": CLEAN.replace("\n", ",\n"),
    "capitals": CLEAN.upper(),
    "small letters": CLEAN.lower(),
    "yes and no": CLEAN.replace("true", "Yes").replace("false", "N"),
    "one and zero": CLEAN.replace("true", "1").replace("false", "0.0"),
    "decimals": CLEAN.replace(",3,", ",3.0,").replace(",2,", ",2.00E+00,"),
    "decimal comma": PLAIN.replace(",", ";").replace(";3;", ";3,0;"),
    "marked blanks": CLEAN.replace("9,,2,,", "9,NA,2,?,"),
    "stars": CLEAN.replace("9,,2,,", "9,*,2, ,"),
}


@pytest.fixture
def score(command):
    write("garden.bn", GARDEN)
    return lambda cases, *more: command("score", "garden.bn", write("cases.csv", cases), "-t", "Rain", *more)


@pytest.fixture(params=[2**21, 64], ids=["one block", "many blocks"])
def blocks(request, monkeypatch):
    monkeypatch.setattr(reading, "_BLOCK_BYTES", request.param)
    monkeypatch.setattr("bnlang.data.delimited._COLUMN_BYTES", 0)


@pytest.mark.parametrize("form", SAVED)
def test_each_way_of_saving_gives_the_same_scores(score, form):
    status, out, _ = score(SAVED[form])
    assert status == 0
    assert list(map(float, column(out, "P(Rain=true)"))) == pytest.approx(RAIN)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_blocks_cut_neither_rows_nor_letters(score, blocks, encoding, end):
    notes = ["plain"] * 40 + [f'é{"è" * n},"{end}' for n in range(60)]
    lines = ["Sky,note", *('sunny,"' + note.replace('"', '""') + '"' for note in notes), ""]
    assert column(score(end.join(lines).encode(encoding))[1], "note") == notes


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("1,foggy,1", ["row 45 of `cases.csv`, column `Sky`", "`foggy`", "`sunny`, `cloudy` and `très gris`"]),
        ("1,sunny,4", ["row 45", "column `Pots`", "`1`, `2` and `3`"]),
        ('1,sunny,"1,000"', ["row 45", "`1,000` is not a state"]),
        ("1,None,1", ["row 45", "`None` is not a state"]),
        ("1,sunny", ["row 45", "2 cells", "the header has 3", "column `Pots`"]),
        ("1,sunny,1,1", ["row 45", "4 cells"]),
        ('1,sunny,"1', ["row 45", "a quote that does not close"]),
        ('"1"x,sunny,1', ["row 45", "a quote that does not close"]),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_mistake_is_placed_and_leaves_no_output(score, blocks, row, words, end):
    lines = ["Title", "id,Sky,Pots", *["1,sunny,1"] * 38, "", '"two', 'lines",,', ",,", row, "2,cloudy,2", ""]
    write("out.csv", "earlier")
    status, _, said = score(end.join(lines), "-o", "out.csv")
    assert status == 1
    assert [word for word in words if word not in said] == []
    assert Path("out.csv").read_text() == "earlier"
    assert sorted(os.listdir()) == ["cases.csv", "garden.bn", "out.csv"]


@pytest.mark.parametrize(
    ("cases", "words"),
    [
        ("", "is empty"),
        ("a;b\n1;2\n", "its first row has `a` and `b`"),
        ("name,age\nAda,30\nSky,25\n", "its first row has `name` and `age`"),
        ("sunny,1\n", "the variables are `Sky`, `Rain` and `Pots`"),
        ("Sky,id,sky\nsunny,1,cloudy\n", "columns 1 and 3 of `cases.csv`, `Sky` and `sky`, both name `Sky`"),
        (b"PK\x03\x04 a workbook", "save the cases as CSV"),
        (b"PAR1 cut short", "cannot read"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cannot read"),
        (bytes(range(256)), "not text"),
    ],
)
def test_files_that_are_refused(score, cases, words):
    status, out, said = score(cases)
    assert (status, out) == (1, "")
    assert words in said


def test_a_row_past_the_limit_is_refused(score, monkeypatch):
    monkeypatch.setattr(reading, "_BLOCK_BYTES", 64)
    monkeypatch.setattr("bnlang.data.delimited._COLUMN_BYTES", 0)
    monkeypatch.setattr(limits, "CASE_BYTES", 200)
    assert "too many bytes in row 2" in score("Sky,note\nsunny," + "x" * 1000)[2]


def test_letter_case_is_never_guessed(command):
    write("m.bn", "variable Ab, AB\nvariable S: Up, UP, Na\nP(Ab) = 0.1; P(AB) = 0.2; P(S) = [0.3, 0.6, 0.1]")

    def score(cases):
        return command("score", "m.bn", write("c.csv", cases), "-t", "Ab")

    assert float(*column(score("AB,Ab,S\ntrue,true,UP\n")[1], "log P(evidence)")) == pytest.approx(-2.12026354)
    assert "column `ab` of `c.csv` could be `Ab` or `AB`" in score("ab\ntrue\n")[2]
    assert "`up` could be `Up` or `UP`" in score("S\nup\n")[2]
    assert "`NA` could be `Na` or a blank" in score("S\nNA\n")[2]


def test_states_that_look_like_blanks_or_variables_stay_states(command):
    write(
        "m.bn", 'variable S: NA, None, "?", A\nvariable A, T, F\nP(S) = [.1, .2, .3, .4]; P(A) = 1; P(T) = 1; P(F) = 0'
    )
    cases = write("c.csv", "S,x,y\nA,T,F\nNA,,\nNone,,\n?,,\n*,,\n")
    logs = column(command("score", "m.bn", cases, "-t", "T")[1], "log P(evidence)")
    assert [2.718281828459045 ** float(log) for log in logs] == pytest.approx([0.4, 0.1, 0.2, 0.3, 1])


@pytest.mark.parametrize(
    ("cases", "skies"),
    [
        ("Sky,Pots\n,\n\nsunny,1\n" + ",\n" * 99 + "cloudy,\n,\n,\n", ["", "sunny", *[""] * 99, "cloudy"]),
        ("Sky,Pots\nsunny,1\n,\n", ["sunny", ""]),
        ('Sky\nsunny\n\n""\ncloudy\n\n', ["sunny", "", "", "cloudy"]),
        ("Sky,Pots", []),
    ],
)
def test_empty_cells_are_a_case_where_all_columns_are_variables(score, blocks, cases, skies):
    assert column(score(cases)[1], "Sky") == skies


def test_ignored_columns_are_listed_once(score, blocks):
    said = score("id,Pot,Sky\n" + "1,2,sunny\n" * 100)[2]
    assert said.count("`id` and `Pot`") == 1
    assert "if `Pot` is `Pots`, rename it" in said


def test_formulas_stay_text_and_numbers_stay_numbers(score):
    cells = ["=1+1", "+A1", "-A1", "@x", " =1", "-1+1", "-2.5", "+3", "-1e-5", "007", "'tis", "'-5", " 1.50 "]
    out = score("=h,Sky\n" + "".join(f"{cell},sunny\n" for cell in cells))[1]
    assert column(out, "'=h") == [f"'{cell}" for cell in cells[:6]] + cells[6:]


@settings(max_examples=25)
@given(st.lists(st.text("'=+-@\t\r\n\",; 1aé", max_size=5), min_size=1, max_size=30), st.sampled_from(["csv", "tsv"]))
def test_our_output_reads_back_the_same(command, notes, kind):
    write("garden.bn", GARDEN)
    pq.write_table(pa.table({"=note": notes, "Sky": ["cloudy"] * len(notes)}), "start.parquet")
    for cases, out in ("start.parquet", f"a.{kind}"), (f"a.{kind}", f"b.{kind}"), (f"b.{kind}", "end.parquet"):
        assert command("score", "garden.bn", cases, "-t", "Rain", "-o", out)[0] == 0
    assert Path(f"a.{kind}").read_bytes() == Path(f"b.{kind}").read_bytes()
    assert pq.read_table("end.parquet")["=note"].to_pylist() == notes


def test_states_like_formulas_are_guarded_and_read_back(command):
    write("m.bn", 'variable "=S": "+", "-", "=a,b", -1\nvariable X\nP("=S") = uniform; P(X) = 0.5')
    out = command("sample", "m.bn", "-n", 99)[1]
    assert set(column(out, "'=S")) == {"'+", "'-", "'=a,b", "-1"}
    logs = column(command("score", "m.bn", write("c.csv", out), "-t", "X")[1], "log P(evidence)")
    assert list(map(float, logs)) == pytest.approx([-1.38629436] * 99)


def test_parquet_keeps_its_types(command):
    write("garden.bn", GARDEN)
    sky = pa.array(["très gris", "sunny", None]).dictionary_encode()
    cases = pa.table({"tags": [[1], [], None], "Sky": sky, "Pots": [3.0, 1.0, 2.0], "Rain": [True, False, None]})
    pq.write_table(cases, "cases.parquet")
    assert command("score", "garden.bn", "cases.parquet", "-t", "Rain", "-o", "out.parquet")[0] == 0
    scored = pq.read_table("out.parquet")
    assert scored.select(range(4)).equals(pq.read_table("cases.parquet"))
    assert scored["P(Rain=true)"].to_pylist() == pytest.approx(RAIN)
    assert "write to a `.parquet` file" in command("score", "garden.bn", "cases.parquet", "-t", "Rain")[2]


def test_the_name_of_the_output_picks_its_format(score):
    assert score(CLEAN, "-o", "out.TSV.gz")[0] == 0
    assert rows_of(gzip.decompress(Path("out.TSV.gz").read_bytes()).decode(), "\t") == rows_of(score(CLEAN)[1])
    assert "tells no format" in score(CLEAN, "-o", "out.xlsx")[2]


def test_no_input_is_overwritten(score):
    assert "also an input" in score(CLEAN, "-o", "./cases.csv")[2]
    assert Path("cases.csv").read_text("utf-8") == CLEAN


def test_cases_may_come_down_a_pipe(tmp_path):
    arguments = [sys.executable, "-m", "bnlang", "score", write(tmp_path / "garden.bn", GARDEN), "-", "-t", "Rain"]
    done = subprocess.run(arguments, input=CLEAN.encode(), capture_output=True, check=True)
    assert column(done.stdout.decode(), "id") == ["007", "8", "9"]


def test_a_wide_table_gathers_small_blocks(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_BLOCK_BYTES", 500)
    model, cases = tmp_path / "wide.bn", tmp_path / "cases.csv"
    model.write_text("variable X[1..20]\nfor i in 1..20 { X[i] ~ 0.5 }")
    assert cli("sample", model, "-n", 2000, "-o", cases).status == 0
    assert cli("score", model, cases, "-t", "X[1]", "-o", tmp_path / "out.csv").status == 0
    scored = (tmp_path / "out.csv").read_text().splitlines()
    assert [line.split(",")[:20] for line in scored] == [line.split(",") for line in cases.read_text().splitlines()]
