"""pyAgrum and pgmpy read what we write, and we read what they write.

Where they are wrong they are no judges: pyAgrum reverses parents in UAI and XDSL, and pgmpy has UAI's child slowest.
"""

import numpy as np
import pytest

from bnlang import formats
from tests.formats.support import CROP, SAMPLES, assert_same, farm, load, network, refusal

EXTENSIONS = [".bif", ".bifxml", ".net", ".xdsl"]
NOTE = 'The node x; {50%} "é" a = b = c, states = (d) data = 1 /* http://e \\\npotential (f) <g> & variable h'


def awkward():
    return network(
        ("lymph_node", ["-1", "0.5", "20_MG_L"], [], [0.5, 0.3, 0.2], NOTE),
        ("table1", ["table", "a b"], [], [1e-20, 1]),
        ("Größe?", ["<5", 'é, ("x")', "1e5"], [], [0.2, 0.3, 0.5]),
        ("data", ["true", "false"], [1, 0], CROP),
        ("Data", ["a//b", "5th"], [3, 2], CROP),
        ("experience", ["0", "1"], [], [0.1, 0.9]),
    )


@pytest.fixture(params=[farm, awkward])
def written(request, extension, tmp_path):
    path = str(tmp_path / f"ours{extension}")
    formats.save(request.param(), path)
    return path


@pytest.fixture
def gum():
    return pytest.importorskip("pyagrum")


@pytest.fixture
def readwrite():
    return pytest.importorskip("pgmpy.readwrite")


def pgmpy_class(readwrite, extension, role):
    return getattr(readwrite, {".bifxml": "XMLBIF"}.get(extension, extension[1:].upper()) + role)


def saved_by_pyagrum(gum, ours, path):
    formats.save(ours, path.with_name("ours.bif"))
    gum.saveBN(gum.loadBN(str(path.with_name("ours.bif"))), str(path))
    return path


def from_families(families):
    """Each family is a name, states, the parents' names and a table with the child last."""
    names = [family[0] for family in families]
    return network(*[(name, states, [names.index(p) for p in given], table) for name, states, given, table in families])


@pytest.mark.parametrize("extension", [".bif", ".bifxml", ".net"])
def test_pyagrum_reads_ours(gum, written):
    bn = gum.loadBN(written)
    families = [(bn.variable(v), bn.cpt(v)) for v in bn.nodes()]
    theirs = from_families([(v.name(), v.labels(), cpt.names[:0:-1], cpt.toarray()) for v, cpt in families])
    assert_same(load(written), theirs, 1e-7)  # it reads BIF through 32-bit floats


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_pgmpy_reads_ours(readwrite, written, extension):
    cpds = pgmpy_class(readwrite, extension, "Reader")(written).get_model().cpds
    families = [(c.variable, c.state_names[c.variable], c.variables[1:], np.moveaxis(c.values, 0, -1)) for c in cpds]
    assert_same(load(written), from_families(families))


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_we_read_pyagrums(gum, extension, tmp_path):
    assert_same(load(saved_by_pyagrum(gum, farm(), tmp_path / f"theirs{extension}")), farm(), 1e-7)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_we_read_pgmpys(readwrite, extension, tmp_path):
    model = readwrite.XDSLReader(str(SAMPLES / "farm.xdsl")).get_model()
    pgmpy_class(readwrite, extension, "Writer")(model).write(str(tmp_path / f"theirs{extension}"))
    assert_same(load(tmp_path / f"theirs{extension}"), farm())


def test_uai_passes_both_ways_with_pyagrum_while_no_node_has_two_parents(gum, tmp_path):
    chain = network(("X0", "012", [], [0.5, 0.3, 0.2]), ("X1", "01", [0], CROP[0]))
    formats.save(chain, tmp_path / "ours.uai")
    gum.saveBN(gum.loadBN(str(tmp_path / "ours.uai")), str(tmp_path / "theirs.uai"))
    assert_same(load(tmp_path / "theirs.uai"), chain, 1e-7)


def test_pyagrums_reversed_uai_is_refused(gum, tmp_path):
    assert "aGrUM" in refusal(saved_by_pyagrum(gum, farm(), tmp_path / "theirs.uai").read_text()).message


def test_pyagrum_reads_our_xdsl_as_it_reads_genies_with_labels_for_names(gum, tmp_path):
    twins = network(("A", "xy", [], [0.2, 0.8], "Same"), ("B", "xy", [0], CROP[0][:2], "Same"))
    formats.save(twins, tmp_path / "ours.xdsl")
    bn = gum.loadBN(str(tmp_path / "ours.xdsl"))
    assert bn.names() == {"Same", "B"}
    assert bn.cpt("B").toarray().tolist() == CROP[0][:2]
