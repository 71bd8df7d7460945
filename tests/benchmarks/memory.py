"""The peak memory of a process that loads a network and works out all marginals, for the wide networks."""

import json
import random

import numpy as np

from bnlang.inference import Options, estimate
from tests.benchmarks import engines
from tests.benchmarks.harness import Table, disagree, whole_process

WIDE = 10
SCRIPT = """import json, sys, warnings, bnlang
warnings.simplefilter("ignore")
marginals = bnlang.load(sys.argv[1]).marginals(**json.loads(sys.argv[2]))
print(json.dumps([p for row in marginals.values() for p in row.values()]))
"""


def run(networks):
    rows = []
    for name, path in networks.items():
        network = engines.read_network(path)
        if estimate(network, Options()).width < WIDE:
            continue
        (case,) = engines.sampled_cases(network, 1)
        tenth = dict(random.Random(0).sample(list(case.items()), len(case) // 10))
        leaves = {name: case[name] for name, v in network.index.items() if not network.children[v]}
        settings = [{"given": tenth}, {"given": leaves}, {"given": leaves, "max_memory": "300MB"}]
        runs = [whole_process("-c", SCRIPT, path, json.dumps(each)) for each in settings]
        if not np.allclose(*(json.loads(printed) for _, _, printed in runs[1:]), rtol=1e-9, atol=0):
            disagree(f"marginals on {name} under a limit on memory")
        rows.append([name, *(f"{peak / 1e6:,.0f}" for _, peak, _ in runs)])
    header = ["Network", "A tenth observed, MB", "All leaves observed, MB", "The same with `max_memory` 300 MB"]
    note = "With all leaves observed, no variable can be left out."
    yield Table("All marginals: peak memory of the whole process", header, rows, note)
