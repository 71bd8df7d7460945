"""What each reader makes of a good file."""

import gzip
import itertools
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bnlang.formats.scanner import STRING, without_comments
from tests.formats.support import CROP, FARMS, SAMPLES, contents, edited, farm, load, read


@pytest.mark.parametrize("sample", FARMS)
def test_an_asymmetric_table_is_read_in_the_right_order(sample):
    loaded = read(edited(sample))
    assert loaded.network.parents == ((), (), (0, 1))
    assert [table.array.tolist() for table in loaded.network.tables] == [[0.25, 0.75], [0.5, 0.3, 0.2], CROP]
    assert not loaded.warnings
    if not sample.endswith(".uai"):
        assert contents(loaded.network) == contents(farm())
        assert [variable.note for variable in loaded.network.variables] == ["Time of year", "", ""]
        for span, name in zip(loaded.spans, loaded.network.index, strict=True):
            assert name in span.source.text[span.start :][:45]


@pytest.mark.parametrize("sample", FARMS)
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode("cp1252"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(f"\n\n{text}".rstrip().encode()),
    ],
    ids=["windows", "mac", "utf-16", "gzip"],
)
def test_the_way_a_file_was_saved_and_its_name_do_not_matter(sample, saved, tmp_path):
    text = edited(sample).replace("loam", "lössig")
    (tmp_path / "lying.dsc").write_bytes(saved(text))
    assert contents(load(tmp_path / "lying.dsc")) == contents(read(text).network)


@pytest.mark.parametrize("sample", [sample for sample in FARMS if sample != "farm.uai"])
def test_names_are_composed(sample):
    text = edited(sample).replace("Soil", "Sole\u0301").replace("loam", "lo\u0308ss")
    assert contents(read(text).network)["Sol\xe9"][0] == ("clay", "l\xf6ss", "sand")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# network farm {\nvariable X\n",
        "variable X",
        "variable network, net, node, BAYES\n",
        "network -> A; P(A | network) {\n",
        "network := net\ngiven net {\n",
        "net -> node\n",
        "node, class -> bnet\n",
        "BAYES -> MARKOV\n",
        "belief -> network\n",
        "// a comment from another language\nvariable X\n",
        "variable X {\n  a, b\n}\n",
    ],
)
def test_source_is_not_taken_for_another_format(text):
    assert read(text, "model.bn") is None
    assert read(text, "<stdin>") is None


def test_source_under_another_extension_is_still_source():
    assert read("variable X\nP(X) = 0.5\n", "model.bif") is None


def test_recognising_source_imports_no_reader():
    script = (
        "import sys, bnlang.formats as f, bnlang.diagnostics as d; f.read(d.Source('m.bn', 'variable X'));"
        "print([m for m in sys.modules if m in ('numpy', 'bnlang.formats.draft')])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize("state", ["0", "4_75", "<5", "Asy/Patch", "_35_45]", "table", "very sandy"])
def test_bif_cuts_bare_states_at_delimiters(state):
    assert contents(read(edited("farm.bif", "sand", state)).network) == contents(farm()) | {
        "Soil": (("clay", "loam", state), [], [0.5, 0.3, 0.2])
    }


@pytest.mark.parametrize(
    ("written", "state"), [('"a, b; (c) {d} // e"', "a, b; (c) {d} // e"), (r'"5\" \\"', '5" \\'), ('"|"', "|")]
)
def test_bif_strings_hold_anything(written, state):
    network = read(edited("farm.bif", "sand", written, "Soil", written)).network
    assert (network.variables[1].name, network.variables[1].states[2]) == (state, state)
    assert network.tables[2].array.tolist() == CROP


@pytest.mark.parametrize(
    "changes",
    [
        ("(wet, loam)", "default"),
        ("  (dry, clay)", "table 1 1 1 1 0.55 1 0 0 0 0 0.45 0; (dry, clay)", "(wet, loam) 0.55, 0.45;", ""),
        ("(dry, loam)", "property at = (1, 2); (dry loam)"),
        ("(dry, loam)", "property unfinished = 1\n(dry,\nloam)"),
        ("(dry, loam)", "property see = http://example.org;\n(dry, loam)"),
        ("(dry, loam)", 'property size = 5";\n(dry, loam) // it"s\n'),
        ("Crop | Season, Soil", "Crop,Season , Soil"),
        ("0.1, 0.9", "+.1 /* ; */ 9e-1"),
        ("network farm {", "network {"),
        ('network farm {\n  property author = "nobody; really";\n}', ""),
    ],
)
def test_bif_dialects(changes):
    assert contents(read(edited("farm.bif", *changes)).network) == contents(farm())


def test_bif_names_with_spaces_as_pgmpy_writes_them():
    assert contents(read(edited("farm.bif", "Soil", "Top soil")).network)["Crop"][1:] == (["Season", "Top soil"], CROP)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["a", " ", "\n", "/ ", '"//"', '"/*\\""', "//\n", '// " /*\n', '/*"\n//*/', "/**/"])))
def test_comments_are_blanked_and_strings_are_not(parts):
    blanked = [
        " " * len(part.rstrip()) + "\n" * part.endswith("\n") if part[:2] in ("//", "/*") else part for part in parts
    ]
    assert without_comments("".join(parts), STRING, "//") == "".join(blanked)


def test_a_flat_class_is_a_network():
    text = "class Farm {\n inputs = ();\n" + edited("farm.net").partition('"; }')[2] + "} % class Farm\n"
    assert contents(read(text).network) == contents(farm())


@pytest.mark.parametrize(
    ("attributes", "states"),
    [
        ("subtype = number; state_values = (1 2.5);", ("1", "2.5")),
        ("subtype = interval; state_values = (0 5 infinity);", ("0 to 5", "5 to infinity")),
        ("subtype = boolean;", ("false", "true")),
        ("", ("state0", "state1")),
    ],
)
def test_hugin_states_that_are_left_blank(attributes, states):
    network = read(edited("farm.net", "(good poor);", f'("" ""); {attributes}')).network
    assert network.variables[2].states == states


def test_netica_may_leave_out_the_last_number_of_each_row():
    lasts = [part for last in (0.9, 0.8, 0.7, 0.6, 0.45, 0.35, 0.75, 0.2) for part in (f", {last})", ")")]
    assert contents(read(edited("farm.dne", *lasts)).network) == contents(farm())


def test_netica_levels_bound_states_and_a_function_picks_them():
    text = edited(
        "farm.dne",
        *("states = (clay, loam, sand);", "discrete = FALSE; levels = (0, 0, 1.5, INFINITY);"),
        *("probs = (((", "functable = ((good, poor, poor), (#1, #0, good)); belief = ((("),
    )
    network = read(text).network
    assert network.variables[1].states == ("0", "0 to 1.5", "1.5 to INFINITY")
    assert network.tables[2].array[..., 0].tolist() == [[1, 0, 0], [0, 1, 1]]


def test_dsc_allows_a_node_called_default():
    assert contents(read(edited("farm.dsc", "Soil", "default")).network)["Crop"][1:] == (["Season", "default"], CROP)


def test_xml_as_agrum_wrote_it_and_with_an_outside_dtd():
    text = edited(
        "farm.xmlbif", "<!DOCTYPE BIF", '<!DOCTYPE BIF SYSTEM "absent.dtd"', "<NAME>farm", "<!- a -><NAME>farm"
    )
    assert contents(read(text.replace("sand", "&lt;5&#233;")).network)["Soil"][0][2] == "<5é"


def test_comments_in_uai_do_no_harm_where_no_order_is_in_doubt():
    assert read(edited("farm.uai", "1 1\n", "1 1  # Soil\n")).network.tables[2].array.tolist() == CROP


def test_agrums_xdsl_has_the_first_parent_fastest():
    loaded = read(edited("farm.xdsl", "Season Soil", "Soil Season", 'name="farm"', 'app="aGrUM 3.3.1"'))
    assert contents(loaded.network) == contents(farm())
    assert [warning.code for warning in loaded.warnings] == ["reversed-parents"]


def test_genie_gates_follow_their_definitions():
    _, _, mud, rot = load(SAMPLES / "gates.xdsl").tables
    assert mud.array[..., 0].tolist() == [[0, 0, 0], [1, 1, 0]]
    # The ranks of Soil are sand, clay, loam: a permutation that is not its own inverse.
    seasons, soils = [[0, 0, 1], [0.2, 0.3, 0.5]], [[0.1, 0.2, 0.7], [0, 0, 1], [0.4, 0.4, 0.2]]
    expected = np.zeros((2, 3, 3))
    for season, soil, a, b, c in itertools.product(range(2), *[range(3)] * 4):
        expected[season, soil, min(a, b, c)] += seasons[season][a] * soils[soil][b] * [0.01, 0.04, 0.95][c]
    np.testing.assert_allclose(rot.array, expected, rtol=1e-14)


def noisy_or_text(causes, chance):
    states = '<state id="yes"/><state id="no"/>'
    nodes = "".join(f'<cpt id="C{i}">{states}<probabilities>0.5 0.5</probabilities></cpt>' for i in range(causes))
    parameters = "".join(f"{chance * (i + 1)} {1 - chance * (i + 1)} 0 1 " for i in range(causes))
    return (
        f'<smile><nodes><noisymax id="E">{states}<parents>{" ".join(f"C{i}" for i in range(causes))}</parents>'
        f"<strengths>{'0 1 ' * causes}</strengths><parameters>{parameters} {chance} {1 - chance}</parameters>"
        f"</noisymax>{nodes}</nodes></smile>"
    )


def noisy_or(causes, chance):
    return read(noisy_or_text(causes, chance))


def test_noisy_max_keeps_tiny_chances():
    np.testing.assert_allclose(noisy_or(2, 1e-30).network.tables[0].array[..., 0], [[4e-30, 2e-30], [3e-30, 1e-30]])


def test_a_wide_noisy_max_becomes_a_chain():
    wide = noisy_or(200, 0.001)
    assert len(wide.spans) == len(wide.network.visible) == 201
    assert list(wide.network.causes[0]) == list(range(1, 201))
    table = noisy_or(17, 0.01).network.whole_table(0).array
    assert table[(0, 1, 0) + (1,) * 13 + (0, 1)] == pytest.approx(0.99 * 0.99 * 0.97 * 0.83, rel=1e-14)


def test_rounding_is_scaled_away_quietly_and_exactly():
    loaded = read(edited("farm.bif", "0.5 0.3 0.2", "0.3333 0.3333 0.3333"))
    assert not loaded.warnings
    assert loaded.network.tables[1].exact_row(0) == [Fraction(1, 3)] * 3


def test_a_larger_gap_is_scaled_with_a_warning_that_names_the_row():
    loaded = read(edited("farm.bif", "0.3, 0.7", "0.3, 0.69"))
    (warning,) = loaded.warnings
    assert (warning.severity, warning.span.line) == ("warning", 26)
    assert warning.message == "the row of `Crop` for `Season = dry, Soil = sand` sums to 0.99, and was scaled to 1"
    assert loaded.network.tables[2].row(2) == pytest.approx([0.3 / 0.99, 0.69 / 0.99], rel=1e-15)


@pytest.mark.parametrize(("written", "value"), [("1e-300", 1e-300), ("-0.0", 0), ("0e-999", 0), ("0." + "0" * 400, 0)])
def test_numbers_at_the_edge(written, value):
    assert repr(read(edited("farm.bif", "0.1, 0.9", f"{written}, 1")).network.tables[2].row(0)[0]) == repr(value + 0.0)
