"""The burglary model from the command line, against the shortest pyAgrum script, as whole processes."""

import os
import statistics
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import bnlang
from tests.benchmarks.harness import Ratios, disagree, whole_process

MODEL = Path(__file__).parents[2] / "models" / "burglary.bn"
SCRIPT = """import sys, pyagrum
engine = pyagrum.LazyPropagation(pyagrum.loadBN(sys.argv[1]))
engine.setEvidence({"JohnCalls": "true", "MaryCalls": "true"})
engine.makeInference()
print(engine.posterior("Burglary"))
"""


def run(networks):
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, PYTHONPYCACHEPREFIX=folder):
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        command, bif = Path(sys.executable).with_name("bnlang"), Path(folder, "burglary.bif")
        with warnings.catch_warnings(action="ignore"):
            bnlang.load(MODEL).save(bif)
        # The first pair compiles the bytecode.
        pairs = [(whole_process(command, "run", MODEL), whole_process("-c", SCRIPT, bif)) for _ in range(32)][1:]
    if not all("0.284" in printed for _, _, printed in pairs[0]):
        disagree("the burglary model")
    ratios = Ratios("`bnlang run models/burglary.bn`, whole process")
    ratios.add("burglary", *(statistics.median(run[0] for run in runs) for runs in zip(*pairs)), "pyAgrum script")
    yield ratios.table()
