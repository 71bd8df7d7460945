from pathlib import Path

import numpy as np
import pytest

from bnlang import checker, files, formats
from bnlang.diagnostics import Error, Source, failure
from bnlang.network import DenseTable, Domain, Network, Variable

SAMPLES = Path(__file__).parent / "samples"
SHARED = Path(__file__).parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the real files in ../shared")

FARMS = sorted(path.name for path in SAMPLES.glob("farm*"))
FOREIGN = [".bif", ".xmlbif", ".net", ".xdsl", ".uai"]
# The parents differ in size and no two rows are alike, so no mistake of order can hide.
CROP = [[[0.1, 0.9], [0.2, 0.8], [0.3, 0.7]], [[0.4, 0.6], [0.55, 0.45], [0.65, 0.35]]]


def network(*nodes):
    """Each node is a name, states, the parents' positions, a table or `None`, and perhaps a note."""
    return Network(
        [Variable(name, Domain(states), False, *note) for name, states, _, _, *note in nodes],
        [node[2] for node in nodes],
        [None if node[3] is None else DenseTable(np.array(node[3], float)) for node in nodes],
    )


def farm():
    return network(
        ("Season", ["dry", "wet"], [], [0.25, 0.75], "Time of year"),
        ("Soil", ["clay", "loam", "sand"], [], [0.5, 0.3, 0.2]),
        ("Crop", ["good", "poor"], [0, 1], CROP),
    )


def edited(sample, *changes):
    """A sample's text with each old text, in turn, replaced by the new one after it."""
    text = (SAMPLES / sample).read_text()
    for old, new in zip(changes[::2], changes[1::2]):
        assert old in text
        text = text.replace(old, new)
    return text


def read(text, name="model"):
    return formats.read(Source(name, text))


def load(path):
    program = checker.check(files.read_source(path))
    if program.errors:
        raise failure(program.errors)
    return program.network


def refusal(text, name="model"):
    with pytest.raises(Error) as caught:
        read(text, name)
    return caught.value.diagnostics[0]


def contents(network):
    """All that a network says, by name, whatever the order of its variables."""
    return {
        variable.name: (variable.states, [network.variables[p].name for p in parents], table and table.array.tolist())
        for variable, parents, table in zip(network.variables, network.parents, network.tables)
    }


def assert_same(left, right, tolerance=1e-15):
    """The same distribution, whatever the order of variables and of parents."""
    assert left.index.keys() == right.index.keys()
    for name, v in left.index.items():
        w = right.index[name]
        assert left.variables[v].states == right.variables[w].states
        ours, theirs = ([n.variables[p].name for p in n.parents[u]] for n, u in ((left, v), (right, w)))
        assert sorted(ours) == sorted(theirs)
        aligned = right.tables[w].array.transpose([*map(theirs.index, ours), len(ours)])
        np.testing.assert_allclose(left.tables[v].array, aligned, rtol=0, atol=tolerance, err_msg=name)
