import math
import subprocess
import sys

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bnlang
from bnlang import checker
from bnlang.data import reading
from bnlang.data.scoring import Scoring
from bnlang.diagnostics import Source
from bnlang.inference import Options
from tests.data.support import GARDEN, STRUCTURE, rows_of, write
from tests.language.random_models import models

garden = bnlang.loads(GARDEN)
ADDED = ["P(Rain=true)", "P(Rain=false)", "most_likely(Rain)", "log P(evidence)", "unscored_reason"]
RAIN = [0.63 / 0.64, 0, 0.06 / 0.27]


@settings(max_examples=60)
@given(models(), st.data())
def test_scores_equal_posteriors_one_at_a_time(random, data):
    model, some = bnlang.loads(random.source), st.lists(st.sampled_from(list(random.states)), unique=True, min_size=1)
    columns, targets = data.draw(some), data.draw(some)
    cells = {name: st.sampled_from([None, *random.states[name]]) for name in columns}
    cases = data.draw(st.lists(st.fixed_dictionaries(cells), min_size=1, max_size=6))
    for case, row in zip(cases, model.score(pa.Table.from_pylist(cases), targets).to_pylist(), strict=True):
        chances = []
        for target in targets:
            seen = {name: state for name, state in case.items() if state and name != target}
            chances.append(chance := random.chance(lambda world, seen=seen: seen.items() <= world.items()))
            scores = {state: row[f"P({target}={state})"] for state in random.states[target]}
            logs = [name for name in row if name.startswith("log P(")]
            [log] = [row[name] for name in logs if len(logs) == 1 or target in name]
            if chance:
                assert scores == pytest.approx(dict(model.posterior(target, seen)), rel=1e-9)
                assert scores[row[f"most_likely({target})"]] == pytest.approx(max(scores.values()))
                assert log == pytest.approx(math.log(chance))
            else:
                assert {*scores.values(), row[f"most_likely({target})"], log} == {None}
        assert (row["unscored_reason"] is None) == all(chances)


def test_evidence_too_small_for_floats_is_scored():
    model = bnlang.loads("variable C, S[1..400]\nP(C) = 0.5\nfor i in 1..400 { S[i] ~ if C then 0.01 else 0.0101 }")
    [row] = model.score(pa.table({f"S[{i}]": [True] for i in range(1, 401)}), "C").to_pylist()
    assert row["P(C=true)"] == pytest.approx(1 / (1 + 1.01**400))
    assert row["log P(evidence)"] == pytest.approx(400 * math.log(0.01) + math.log((1 + 1.01**400) / 2))


def test_an_impossible_row_is_left_empty_and_the_rest_are_scored(command):
    cases = write("c.csv", "Sky,Rain\ncloudy,true\nsunny,true\nsunny,false\n")
    status, out, said = command("score", write("garden.bn", GARDEN), cases, "-t", "Pots")
    results = [list(row.values())[2:] for row in rows_of(out)]
    assert status == 1
    assert results[1] == [""] * 5 + ["impossible evidence: it has probability 0"]
    assert [(row[3], row[5]) for row in results[::2]] == [("3", ""), ("1", "")]
    assert "1 of 3 rows" in said
    assert "row 3 of `c.csv`" in said
    assert "`Sky = sunny` and `Rain = true` cannot both hold" in said


@pytest.mark.parametrize(
    "pots",
    [[3, 1, 2], [3.0, 1.0, 2.0], ["3", 1, 2.0], pd.array([3, 1, 2], "UInt8"), pd.Categorical([3, 1, 2], [9, 3, 2, 1])],
)
@pytest.mark.parametrize("blank", [None, math.nan, pd.NA, "?"])
def test_pandas_keeps_its_index_and_types(pots, blank):
    sky = pd.Series(["très gris", "sunny", blank], dtype=object)
    cases = pd.DataFrame({0: [object(), 1, None], "Sky": sky, "Pots": pots, "Rain": [True, "no", blank]})
    cases.index = pd.Index(["b", "a", "b"], name="who")
    before = cases.copy()
    scored = garden.score(cases, targets=["Rain"])
    pd.testing.assert_frame_equal(scored.iloc[:, :4], before)
    pd.testing.assert_frame_equal(cases, before)
    assert list(scored.columns[4:]) == ADDED
    assert scored["P(Rain=true)"].tolist() == pytest.approx(RAIN)
    pd.testing.assert_frame_equal(garden.score(scored, "Rain"), scored)


def test_pandas_shows_an_impossible_row_as_missing_and_not_as_nan():
    scored = garden.score(pd.DataFrame({"Sky": ["sunny", "sunny"], "Rain": [True, False]}), "Pots")
    assert scored["P(Pots=1)"][0] is pd.NA
    assert scored["P(Pots=1)"][1] == pytest.approx(0.6)


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Enum(["x", "sunny", "très gris"])])
def test_polars_comes_back_as_polars(kind):
    sky = pl.Series(["très gris", "sunny", None], dtype=kind)
    cases = pl.DataFrame({"Sky": sky, "Pots": [3, 1, 2], "Rain": [1.0, math.nan, None], "tags": [[1], [], None]})
    scored = garden.score(cases, "Rain")
    assert scored.drop(ADDED).equals(cases)
    assert scored.drop(ADDED).schema == cases.schema
    assert scored["P(Rain=true)"].to_list() == pytest.approx(RAIN)


def test_arrow_comes_back_as_arrow():
    sky = pa.chunked_array(
        [pa.array(part, pa.string()).dictionary_encode() for part in (["très gris"], ["sunny", None])]
    )
    cases = pa.table({"Sky": sky, "Pots": pa.array([3, 1, 2], pa.float32()), "Rain": pa.nulls(3)}, metadata={"a": "b"})
    for each in cases, cases.combine_chunks().to_batches()[0]:
        scored = garden.score(each, "Rain")
        assert scored.select(range(3)).equals(each, check_metadata=True)
        assert scored["P(Rain=true)"].to_pylist() == pytest.approx(RAIN)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_no_rows_give_the_columns(make):
    assert garden.score(make({"Sky": []}), "Rain").shape == (0, 6)


def test_single_precision_names_the_state_that_it_prints_as():
    model = bnlang.loads("variable B: 0.1, 0.3\nvariable H\nP(B) = uniform\nH ~ B")
    cases = pd.DataFrame({"B": [0.1, 0.3]}, dtype="float32")
    for each in cases, pa.table(cases):
        assert pa.table(model.score(each, "H"))["P(H=true)"].to_pylist() == pytest.approx([0.1, 0.3])


def test_a_column_that_looks_like_a_slip_gives_a_warning():
    with pytest.warns(bnlang.ModelWarning, match="if `Pot` is `Pots`"):
        garden.score(pd.DataFrame({"Sky": ["sunny"], "Pot": [1]}), "Rain")


@pytest.mark.parametrize(
    ("model", "cases", "targets", "words"),
    [
        (garden, {"Sky": ["sunny"]}, "Rain", "found dict"),
        (garden, pl.LazyFrame({"Sky": ["sunny"]}), "Rain", "found polars.LazyFrame"),
        (garden, pd.DataFrame({"Sky": ["sunny"]}), [], "needs a target"),
        (garden, pd.DataFrame({"Sky": ["sunny"]}), "rain", "did you mean `Rain`"),
        (garden, pd.DataFrame({"Sky": ["sunny", "fog"]}, index=[5, 9]), "Rain", "row 9, column `Sky`: `fog`"),
        (garden, pd.DataFrame({"Pots": [True]}), "Rain", "`True` is not a state"),
        (garden, pd.DataFrame({"Pots": [[1]]}), "Rain", "`Pots`"),
        (garden, pa.table({"Pots": [[1]]}), "Rain", "name no state"),
        (garden, pa.table({"Pots": [1] * 40_000 + [0]}), "Rain", "row 40000"),
        (garden, pd.DataFrame(), "Rain", "no column"),
        (bnlang.loads(STRUCTURE), pd.DataFrame({"Sky": ["sunny"]}), "Rain", "no probabilities"),
    ],
)
def test_mistakes_are_errors(model, cases, targets, words):
    with pytest.raises(bnlang.Error, match=words):
        model.score(cases, targets)


def test_the_missing_extra_is_named_with_its_command():
    script = "import sys; sys.modules['pyarrow'] = None; from bnlang.cli import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", script, "sample", "m.bn", "-n", "1"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "error[missing-extra]" in done.stderr
    assert "pip install" in done.stderr
    assert "[data]" in done.stderr


def test_progress_rises_to_the_end_of_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_BLOCK_BYTES", 2**12)
    monkeypatch.setattr("bnlang.data.delimited._COLUMN_BYTES", 0)
    program, shares = checker.check(Source("garden.bn", GARDEN)), []
    path = write(tmp_path / "c.csv", "Sky\n" + "sunny\n" * 10_000)
    with reading.open_cases(str(path), program.network) as (columns, batches):
        scoring = Scoring(program, columns, [1], Options(progress=shares.append))
        assert sum(map(len, scoring.scored(batches))) == 10_000
    assert shares == sorted(shares)
    assert shares[0] < 0.2
    assert shares[-1] == pytest.approx(1)
