"""The numbers that `fit` finds."""

import math
import pickle
import re
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bnlang
from tests.data.support import GARDEN, MODELS, STRUCTURE, write
from tests.language.random_models import models

garden, structure = bnlang.loads(GARDEN), bnlang.loads(STRUCTURE)
FEW = {"Sky": ["sunny"] * 3 + ["cloudy"], "Rain": [False, False, True, True], "Pots": [1, 1, 3, 2]}
HIDDEN = "variable Kind\nvariable Sign[1..4]\nKind -> Sign[1..4]\n"


def with_blanks(cases, share):
    return cases.mask(np.random.default_rng(0).random(cases.shape) < share)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_counts_with_a_prior(make):
    fitted = structure.fit(make(FEW))
    assert list(fitted.posterior("Sky").values()) == pytest.approx([4 / 7, 2 / 7, 1 / 7])
    assert fitted.query("P(Rain | sunny)")["true"] == pytest.approx(2 / 5)
    assert structure.fit(make(FEW), prior=0.5).query("P(Pots = 1 | ¬Rain)") == pytest.approx(2.5 / 3.5)
    chances = [4 / 7 * 3 / 5 * 3 / 5] * 2 + [4 / 7 * 2 / 5 * 2 / 5, 2 / 7 * 2 / 3 * 2 / 5]
    assert fitted.log_likelihood == pytest.approx(sum(map(math.log, chances)))
    assert fitted.converged
    assert re.findall(r"# (\d+) case", fitted.source) == ["4", "3", "1", "0", "2", "2"]


def test_maximum_likelihood_owns_up_to_rows_with_no_cases():
    with pytest.warns(bnlang.ModelWarning, match="no case reaches 1 row of `Rain`"):
        fitted = structure.fit(pd.DataFrame(FEW), prior=0)
    assert list(fitted.posterior("Sky").values()) == [0.75, 0.25, 0]
    assert '"très gris": 0.5  # 0 cases: uniform for want of data' in fitted.source


def test_a_case_that_says_nothing_about_a_row_does_not_count_for_it():
    cases = pd.DataFrame({"Sky": ["sunny", "sunny", "sunny", "cloudy"], "Rain": [True, True, None, None]})
    with pytest.warns(bnlang.ModelWarning) as warned:
        fitted = structure.fit(cases, prior=0, restarts=3)
    assert "no case says anything about `Pots`" in str(warned[0].message)
    assert "2 rows of `Rain`" in str(warned[1].message)
    assert re.findall(r"# (\d+) case", fitted.source) == ["4", "2", "0", "0", "0", "0"]
    assert fitted.posterior("Rain", {"Sky": "cloudy"})["true"] == 0.5


@pytest.mark.parametrize("blanks", [0, 0.3])
@pytest.mark.parametrize("name", ["student", "sprinkler"])
def test_a_large_sample_gives_the_network_back(name, blanks):
    model = bnlang.load(MODELS / f"{name}.bn")
    cases = with_blanks(model.sample(200_000), blanks)
    fitted = model.fit(cases, all=True)
    for variable in model.variables:
        parents = model.parents(variable)
        assert fitted.parents(variable) == parents
        for _, row in cases[[variable, *parents]].dropna().drop_duplicates().iterrows():
            seen = row[list(parents)].to_dict()
            assert fitted.posterior(variable, seen) == pytest.approx(model.posterior(variable, seen), abs=0.015)
    assert fitted.converged


def test_em_is_unbiased_where_blanks_depend_on_what_is_seen():
    cases = garden.sample(100_000)
    cases.loc[(cases.Pots == "3") & (cases.index % 10 > 0), "Rain"] = None
    assert structure.fit(cases).posterior("Pots", {"Rain": True})["3"] == pytest.approx(0.7, abs=0.015)


def test_em_reaches_the_closed_form():
    # Where only A has blanks, P(B) comes from all cases and P(A | B) from the whole ones.
    cases = pd.DataFrame({"A": [1, 1, 0, 1, 0, 0, 0, None, None, None], "B": [1, 1, 1, 0, 0, 0, 0, 1, 1, 1]})
    fitted = bnlang.loads("variable A, B\nA -> B").fit(cases, prior=0)
    assert fitted.posterior("A")["true"] == pytest.approx(0.6 * 2 / 3 + 0.4 / 4, abs=1e-6)


@pytest.mark.filterwarnings("ignore::bnlang.ModelWarning")
@settings(max_examples=40)
@given(models(), st.sampled_from([0, 0.1, 1]), st.sampled_from([0.3, 0.6]), st.booleans())
def test_the_objective_never_falls_and_the_log_likelihood_is_that_of_the_result(random, prior, blanks, hides):
    model = bnlang.loads(random.source)
    cases = with_blanks(model.sample(60), blanks).iloc[:, int(hides) :]
    fitted = model.fit(cases, all=True, prior=prior, restarts=1, max_iterations=20)
    assert all(after >= before - 1e-9 for before, after in pairwise(fitted.objectives))
    with_spare = bnlang.loads(fitted.source + "variable Spare; P(Spare) = 1")
    assert fitted.log_likelihood == pytest.approx(with_spare.score(cases, "Spare")["log P(evidence)"].sum(), abs=1e-9)


def test_a_hidden_variable_is_found_and_the_seed_fixes_the_result():
    truth = bnlang.loads(HIDDEN + "P(Kind) = 0.3\nfor i in 1..4 { Sign[i] ~ if Kind then 0.9 else 0.2 }")
    cases = truth.sample(50_000).drop(columns="Kind")
    with pytest.warns(bnlang.ModelWarning, match="no column shows `Kind`"):
        fitted, again, other = (bnlang.loads(HIDDEN).fit(cases, seed=seed) for seed in (1, 1, 2))
    assert sorted(fitted.posterior("Kind").values()) == pytest.approx([0.3, 0.7], abs=0.01)
    assert fitted.source == again.source != other.source
    assert fitted.log_likelihood == pytest.approx(other.log_likelihood, abs=0.1)


def test_given_tables_and_gates_take_part_in_em():
    source = "variable C[1..30], Out, Seen\nfor i in 1..30 { P(C[i]) = 0.02 }\nOut := any(C[1..30])\n"
    source += "C[1..30] -> Out -> Seen\n"
    cases = bnlang.loads(source + "Seen ~ if Out then 0.8 else 0.1").sample(20_000).drop(columns="Out")
    fitted = bnlang.loads(source).fit(with_blanks(cases, 0.2), restarts=0)
    assert fitted.source.startswith(source)
    assert fitted.posterior("Seen", {"Out": True})["true"] == pytest.approx(0.8, abs=0.02)


def test_the_command_reports_how_it_went(command):
    with_blanks(garden.sample(300), 0.3).to_csv("c.csv", index=False)
    fit = ["fit", write("m.bn", STRUCTURE), "c.csv", "-o", "f.bn"]
    status, out, said = command(*fit)
    assert (status, said) == (0, "")
    assert re.fullmatch(r"fitted 3 tables to 30\d cases\nlog-likelihood -[\d.]+\nEM converged in \d+ iterations\n", out)
    _, out, said = command(*fit, "--max-iterations", 1, "--restarts", 2)
    assert "EM did not converge in 1 iteration, the best of 3 starts" in out
    assert "warning[not-converged]" in said


def test_a_fitted_model_can_be_pickled():
    fitted = structure.fit(pd.DataFrame(FEW))
    again = pickle.loads(pickle.dumps(fitted))
    assert (again.source, again.log_likelihood) == (fitted.source, fitted.log_likelihood)


@pytest.mark.parametrize(
    ("source", "cases", "arguments", "words"),
    [
        (GARDEN, FEW, {}, "use `--all`"),
        (STRUCTURE + "Rain := Sky = cloudy", FEW, {}, "row 2 has probability 0"),
        (STRUCTURE, {"Sky": [None]}, {}, "no case that shows a state"),
        (STRUCTURE, {"Sky": []}, {}, "no case that shows a state"),
        (STRUCTURE, FEW, {"prior": -1}, "`prior`"),
        (STRUCTURE, FEW, {"prior": math.nan}, "`prior`"),
        (STRUCTURE, FEW, {"restarts": -1}, "`restarts`"),
        ("variable C[1..25], Rain\nC[1..25] -> Rain", FEW, {}, "too many cells to fit"),
    ],
)
def test_mistakes_are_errors(source, cases, arguments, words):
    with pytest.raises(bnlang.Error, match=words):
        bnlang.loads(source).fit(pd.DataFrame(cases), **arguments)
