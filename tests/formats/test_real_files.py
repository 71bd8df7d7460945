"""Files that other programs saved."""

import csv
import re

import pytest

from bnlang.diagnostics import Error
from tests.formats.support import SHARED, assert_same, load, needs_shared

pytestmark = needs_shared
FILES = SHARED / "files"


def index():
    if not FILES.is_dir():
        return []
    with open(FILES / "INDEX.tsv", encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.mark.parametrize("row", index(), ids=lambda row: row["file"])
def test_each_file_comes_out_as_the_index_says(row):
    try:
        network = load(FILES / row["file"])
    except Error as refusal:
        (problem,) = refusal.diagnostics
        assert row["expected"] != "read", problem
        assert problem.span
        assert re.search(row["message"], problem.message, re.IGNORECASE)
    else:
        assert row["expected"] != "refuse"
        # A count that owes nothing to the readers shows that no node was dropped.
        text = (FILES / row["file"]).read_text("latin-1")
        nodes = len(re.findall(r"(?m)^\s*(?:variable|node)\s|<(?:VARIABLE|cpt|deterministic|noisymax)\b", text))
        assert len(network) == (nodes - text.count("kind = CONSTANT") or int(text.split()[1]))


@pytest.mark.parametrize(
    ("left", "right", "tolerance"),
    [
        ("bif/javabayes_dog-problem.bif", "xmlbif/javabayes_dog-problem_v03.xml", 0),
        ("bif/javabayes_dog-problem.bif", "xmlbif/javabayes_dog-problem_v02.xml", 0),
        ("bif/javabayes_alarm.bif", "xmlbif/javabayes_alarm_v03.xml", 0),
        ("bif/javabayes_asia.bif", "bif/javabayes_asia_v01.bif", 0),
        ("dne/lagt_Expected_network.dne", "dsc/bnlearn_Expected_network.dsc", 1e-7),
        ("../networks/alarm.bif.gz", "dsc/bnlearn_alarm.dsc", 0),
        ("../networks/alarm.bif.gz", "net/bnlearn_alarm.net", 0),
        ("../networks/child.bif.gz", "dsc/bnlearn_child.dsc", 0),
        ("xdsl/genie_CancerOR2.xdsl", "xdsl/genie_CancerOR2_CPT.xdsl", 1e-15),
    ],
)
def test_twins_agree(left, right, tolerance):
    assert_same(load(FILES / left), load(FILES / right), tolerance)
