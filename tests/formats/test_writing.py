"""Writing keeps the network, or says what it could not keep."""

import gzip
import re
from fractions import Fraction
from itertools import permutations
from unicodedata import normalize

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bnlang import formats
from bnlang.diagnostics import Error
from bnlang.editor.formatter import format_text
from bnlang.formats.bn import table_text
from bnlang.network import YES_NO, Domain, Network, RowTable, Variable, state_value
from tests.formats.support import (
    CROP,
    FOREIGN,
    SAMPLES,
    SHARED,
    assert_same,
    contents,
    farm,
    load,
    needs_shared,
    network,
)
from tests.formats.test_reading import noisy_or

WORDS = (
    "a A b B_2 b_2 T t f yes No true false _ else uniform variable P do e table table1 default node net data class "
    "0 1 2 -1 -0 0.5 1.50 007 1e5 1_000 1,5 1..3 10% 1/3 <5 a//b /* # ; { ) | , & é 名前 名 ⒈ s v v_2 unnamed "
    "R R[0] R[1] R[2] R[a] R[b] R[_] R[-1] R[if] if[1] leak network"
)
NAMES = st.one_of(
    st.sampled_from([*WORDS.split(), "", " ", "a b", " a", "a\nb", "a\tb", '"', "\\", "\\n", "]]>"]),
    st.text(max_size=4).map(lambda text: normalize("NFC", text)),
)
STATES = st.one_of(
    st.sampled_from([("true", "false"), ("No", "Yes"), ("1", "2", "3")]),
    st.lists(NAMES, min_size=1, max_size=3, unique_by=state_value),
)
WEIGHTS = st.sampled_from([0, 0, 1, 1, 3, 7, 0.1, 1e-7, 1e-290]) | st.floats(1e-9, 1)


@st.composite
def networks(draw):
    names = draw(st.lists(NAMES, min_size=1, max_size=5, unique=True))
    domains = [draw(STATES) for _ in names]
    ranks = draw(st.permutations(range(len(names))))
    nodes = []
    for v, (name, states) in enumerate(zip(names, domains)):
        parents = [p for p in ranks[: ranks.index(v)] if draw(st.booleans())][:3]
        row = st.lists(WEIGHTS, min_size=len(states), max_size=len(states)).filter(any)
        rows = np.array(draw(st.lists(row, min_size=1, max_size=3)))
        choice = np.random.default_rng(v).integers(len(rows), size=[len(domains[p]) for p in parents])
        note = draw(st.just("") | st.lists(NAMES, max_size=3).map(" ".join))
        nodes.append((name, states, parents, (rows / rows.sum(axis=1, keepdims=True))[choice], note))
    return network(*nodes)


def through(original, path):
    warnings = formats.save(original, path)
    return load(path), warnings


def source(original, tmp_path):
    assert formats.save(original, tmp_path / "model.bn") == []
    return (tmp_path / "model.bn").read_text("utf-8")


@pytest.mark.parametrize("extension", [".bn", *FOREIGN])
@settings(derandomize=True, deadline=None, max_examples=40)
@given(original=networks())
def test_any_network_comes_back_with_the_same_floats_and_every_new_name_reported(original, extension, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / f"round{extension}"
    again, warnings = through(original, path)
    report = "\n".join(map(str, warnings))
    order = original.order if extension == ".xdsl" else range(len(original))
    for v, new, parents, table in zip(order, again.variables, again.parents, again.tables, strict=True):
        old = original.variables[v]
        assert tuple(order[parent] for parent in parents) == original.parents[v]
        # Source scales a row in exact arithmetic, which can move the last bit.
        np.testing.assert_allclose(table.array, original.tables[v].array, rtol=1e-15 * (extension == ".bn"))
        for before, after in zip([old.name, *old.states], [new.name, *new.states], strict=True):
            assert before == after or f"`{before}` is now `{after}`" in report
        if extension != ".bn" and "label or description" not in report and old.name == new.name != old.note.strip():
            assert new.note.split() == old.note.split()
    if extension == ".bn":
        assert format_text(path.read_text("utf-8")) == path.read_text("utf-8")


@pytest.mark.parametrize(
    ("extension", "numbers"),
    [
        (".bif", "( Crop | Season, Soil ) { (dry, clay) 0.1, 0.9; (dry, loam) 0.2, 0.8;"),
        (".xml", "<GIVEN>Season</GIVEN> <GIVEN>Soil</GIVEN> <TABLE> 0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6"),
        (".net", "(Crop | Season Soil) { data = (((0.1 0.9) (0.2 0.8) (0.3 0.7)) ((0.4 0.6)"),
        (".xdsl", "<parents>Season Soil</parents> <probabilities>0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6"),
        (".uai", "BAYES 3 2 3 2 3 1 0 1 1 3 0 1 2 2 0.25 0.75 3 0.5 0.3 0.2 12 0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6"),
    ],
)
def test_an_asymmetric_table_is_written_in_the_formats_order(extension, numbers, tmp_path):
    path = tmp_path / f"FARM{extension.upper()}.gz"
    formats.save(farm(), path)
    assert numbers in " ".join(gzip.decompress(path.read_bytes()).decode().split())
    assert load(path).tables[2].array.tolist() == CROP


def test_source_reads_as_a_person_would_write_it(tmp_path):
    truth = ["true", "false"]
    original = network(
        ("Rain[0]", truth, [], [0.001, 0.999]),
        ("Rain[1]", truth, [], [1 / 3, 1 - 1 / 3]),
        ("Wet", ["no", "yes"], [0, 1], [[[0.05, 0.95], [0.06, 0.94]], [[0.71, 0.29], [0.999, 0.001]]], "Grass"),
        ("Die", "123", [0, 1], [[[1, 0, 0], [0.5, 0.25, 0.25]], [[1, 0, 0], [1, 0, 0]]]),
        ("X-ray", ["<5", "else"], [2], None, "A picture\nof the chest"),
        ("Only", ["one"], [], [1]),
    )
    assert source(original, tmp_path) == (
        """\
variable Rain[0..1]
variable Wet: no, yes  # Grass
variable Die: 1..3

# A picture
# of the chest
variable "X-ray": "<5", "else"

variable Only: "one"

Rain[0], Rain[1] -> Wet, Die
Wet -> "X-ray"

P(Rain[0]) = 0.001
P(Rain[1]) = 0.3333333333333333

P(Wet | Rain[0], Rain[1]) {
  true,  true:  0.95
  true,  false: 0.94
  false, true:  0.29
  false, false: 0.001
}

P(Die | Rain[0], Rain[1]) {
  true, false: [0.5, 0.25, 0.25]
  else:        [1, 0, 0]
}

P(Only) = [1]
"""
    )
    assert contents(load(tmp_path / "model.bn")) == contents(original)


def test_members_of_a_family_come_back_in_any_order_and_beside_any_name(tmp_path):
    for names in permutations(["R", "a", "R[a]", "R[b]", "R[-1]", "R[0]", "R[_]"], 3):
        original = network(
            *[(name, "ab", [0] if v else [], CROP[0][:2] if v else CROP[1][0]) for v, name in enumerate(names)]
        )
        again, warnings = through(original, tmp_path / "model.bn")
        assert (list(contents(again).items()), warnings) == (list(contents(original).items()), [])


def test_one_number_stands_for_a_row_only_where_it_gives_the_same_floats(tmp_path):
    assert "= [1, 1e-20]" in source(network(("A", ["true", "false"], [], [1, 1e-20])), tmp_path)


def test_rows_are_scaled_only_where_source_would_refuse_them(tmp_path):
    assert "[0.3333333, 0.6666666]" in source(network(("A", "xy", [], [0.3333333, 0.6666666])), tmp_path)
    assert "[0.5, 0.5]" in source(network(("A", "xy", [], [0.49999, 0.49999])), tmp_path)
    assert "[1, 0]" in source(network(("A", "xy", [], [1.0000001, 0])), tmp_path)


def test_fractions_stay_exact_in_source_and_numbers_stay_numbers_elsewhere(tmp_path):
    shares = Variable("Share", Domain(["10%", "1/4"], [Fraction(1, 10), Fraction(1, 4)]))
    table = RowTable((2,), [{0: Fraction(1, 3), 1: Fraction(2, 3)}], [0])
    original = Network([shares, Variable("B", YES_NO)], [(), ()], [table, table])
    assert source(original, tmp_path) == "variable Share: 10%, 1/4\nvariable B\n\nP(Share) = [1/3, 2/3]\nP(B) = 1/3\n"
    again, (warning,) = through(original, tmp_path / "model.net")
    assert again.variables[0].domain.values == shares.domain.values
    assert warning.hints == ("in `Share`, `10%` is now `0.1`, `1/4` is now `0.25`",)


def test_one_table_with_every_row_and_comments():
    same = network(("A", "xyz", [], None), ("B", ["true", "false"], [0], [[0.5, 0.5]] * 3))
    assert table_text(same, 1) == "P(B | A) {\n  else: 0.5\n}\n"
    assert table_text(same, 1, every_row=True) == "P(B | A) {\n  x: 0.5\n  y: 0.5\n  z: 0.5\n}\n"
    assert table_text(same, 1, ["8 cases", "", "a\nb"]).splitlines()[1:4] == [
        "  x: 0.5  # 8 cases",
        "  y: 0.5",
        "  z: 0.5  # a b",
    ]


def test_a_name_that_fits_keeps_its_place_against_one_that_is_mapped(tmp_path):
    original = network(*[(name, ["<5", "lt_5"], [], [0.5, 0.5]) for name in ("a b", "a?b", "a_b")])
    again, (variables, states) = through(original, tmp_path / "model.bif")
    assert [(v.name, v.note) for v in again.variables] == [("a_b_2", "a b"), ("a_b_3", "a?b"), ("a_b", "")]
    assert variables.hints == ("`a b` is now `a_b_2`", "`a?b` is now `a_b_3`")
    assert states.hints == ("in `a b`, `a?b` and `a_b`, `<5` is now `lt_5_2`",)


def test_uai_reports_the_names_and_notes_that_it_drops(tmp_path):
    assert [warning.code for warning in formats.save(farm(), tmp_path / "a.uai")] == ["renamed", "renamed", "not-kept"]


@pytest.mark.parametrize(
    ("make", "name", "words"),
    [
        (farm, "model.dne", "no format"),
        (lambda: network(("A", "xy", [], None)), "model.bif", "none for `A`"),
        (network, "model.net", "no variables"),
        (lambda: network(("A", "xy", [], [1e-305, 1])), "model.bn", "below 1e-300"),
        (lambda: noisy_or(40, 0.01).network, "model.bn", "formula of `E`"),
    ],
)
def test_what_cannot_be_written_leaves_the_old_file(make, name, words, tmp_path):
    (tmp_path / name).write_text("old")
    with pytest.raises(Error, match=re.escape(words)):
        formats.save(make(), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_input_is_never_replaced(tmp_path):
    (tmp_path / "model.bif").write_text("old")
    with pytest.raises(Error, match="also an input"):
        formats.save(farm(), tmp_path / "model.bif", tmp_path / "." / "model.bif")
    assert (tmp_path / "model.bif").read_text() == "old"


def test_a_file_too_large_to_read_back_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("bnlang.limits.FILE_BYTES", 100)
    with pytest.raises(Error, match="past the limit"):
        formats.save(farm(), tmp_path / "model.bif")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "path",
    [
        SAMPLES / "gates.xdsl",
        *(pytest.param(SHARED / f"networks/{name}.bif.gz", marks=needs_shared) for name in ("child", "water")),
    ],
    ids=lambda path: path.name,
)
def test_real_networks_pass_through_source_unchanged(path, tmp_path):
    again, warnings = through(load(path), tmp_path / "model.bn")
    assert not warnings
    assert_same(again, load(path))
