import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bnlang
from tests.data.support import GARDEN, MODELS, rows_of, write

garden = bnlang.loads(GARDEN)
COUNT = 40_000


@pytest.mark.parametrize(
    "given",
    [
        "",
        "Pots = 3",
        "Pots >= 2 or sunny",
        "do(Rain)",
        "do(Rain), Pots != 1, Sky != cloudy",
        "virtual(Rain, 0.9)",
        "jeffrey(Rain, 0.8), Pots < 3",
    ],
)
def test_cases_follow_the_joint_posterior(given):
    shares = garden.sample(COUNT, seed=1, given=given).value_counts(normalize=True)
    joint = garden.query(f"P(Sky, Rain, Pots{' | ' * bool(given)}{given})")
    assert len(shares) == 18
    for (sky, rain, pots), share in shares.items():
        p = joint[sky][rain][pots]
        assert abs(share - p) <= 4.5 * (p * (1 - p) / COUNT) ** 0.5


def test_rare_evidence_costs_no_cases_and_helpers_stay_hidden():
    model = bnlang.loads("variable C[1..40], Out\nfor i in 1..40 { P(C[i]) = 1e-12 }\nOut := any(C[1..40])")
    cases = model.sample(500, given={"Out": True})
    assert list(cases) == list(model.variables)
    assert ((cases == "true").sum(axis=1) == 2).all()


def test_mappings_and_text_say_the_same():
    cases = garden.sample(50, given="Pots = 3, do(Rain)")
    assert cases.equals(garden.sample(50, given={"Pots": 3}, do={"Rain": True}))
    assert cases.equals(garden.sample(50, given="Pots = 3", do={"Rain": True}))
    assert not cases.equals(garden.sample(50, given="Pots = 3, do(Rain)", seed=1))


@pytest.mark.parametrize("count", [0, 70_000])
def test_every_kind_of_output_has_the_same_cases(command, count):
    model = bnlang.load(path := MODELS / "heredity.bn")
    expected = model.sample(count, seed=3, kind="arrow")
    texts = pa.schema(dict.fromkeys(model.variables, pa.string()))
    found = [model.sample(count, seed=3, kind="polars").to_arrow(), pa.table(model.sample(count, seed=3))]
    for name in "a.csv", "a.tsv", "a.parquet":
        assert command("sample", path, "-n", count, "--seed", 3, "-o", name)[0] == 0
    found += [
        pl.read_csv(f"a.{x}", separator=s, infer_schema=False).to_arrow() for x, s in [("csv", ","), ("tsv", "\t")]
    ]
    found.append(pa.table(pd.read_parquet("a.parquet")))
    assert len(expected) == count
    assert all(table.cast(texts).equals(expected.cast(texts)) for table in found)


def test_many_states_and_settings(command):
    write("m.bn", "let n = 2\nvariable A, B: 1..2000\nA ~ uniform(n..n + 1)\nB := min(A + 200, 2000)")
    out = command("sample", "m.bn", "-n", 50, "--set", "n=1500")[1]
    assert {tuple(row.values()) for row in rows_of(out)} == {("1500", "1700"), ("1501", "1701")}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"given": "sunny, Rain, Pots = 1"}, "cannot both hold"),
        ({"given": "Rain", "do": {"Rain": True}}, "both set by `do` and observed"),
        ({"given": "do(Rain)", "do": {"Rain": False}}, "already set"),
        ({"given": "fog"}, "`fog`"),
        ({"kind": "excel"}, "`pandas`, `polars` or `arrow`"),
        ({"seed": -1}, "`seed`"),
        ({"n": 1.5}, "whole number"),
        ({"n": 10**15}, "`bnlang sample` writes"),
    ],
)
def test_mistakes_are_errors(arguments, words):
    with pytest.raises(bnlang.Error, match=words):
        garden.sample(**{"n": 5, **arguments})


def test_impossible_evidence_writes_nothing(command, tmp_path):
    assert (
        command("sample", write("m.bn", GARDEN), "-n", 5, "--given", "sunny", "--given", "rain", "-o", "a.csv")[0] == 1
    )
    assert [path.name for path in tmp_path.iterdir()] == ["m.bn"]
