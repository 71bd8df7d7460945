"""The peak memory of a process that loads a network and works out all marginals, for the networks that need much."""

import json
import random

import numpy as np

from bnlang.inference import Options, estimate
from tests.benchmarks import engines
from tests.benchmarks.harness import Table, disagree, whole_process

LARGE_BYTES = 30e6
SCRIPT = """import json, sys, warnings, bnlang
warnings.simplefilter("ignore")
marginals = bnlang.load(sys.argv[1]).marginals(**json.loads(sys.argv[2]))
print(json.dumps([p for row in marginals.values() for p in row.values()]))
"""


def run(networks):
    rows = []
    for name, path in networks.items():
        network = engines.read_network(path)
        if estimate(network, Options()).bytes < LARGE_BYTES:
            continue
        chance = random.Random(0)
        cases = [dict(chance.sample(list(c.items()), len(c) // 10)) for c in engines.sampled_cases(network, 3)]
        free, tight = (
            [
                whole_process("-c", SCRIPT, path, json.dumps({"given": given, "max_memory": limit}))
                for given in [{}, *cases]
            ]
            for limit in (None, "300MB")
        )
        if not all(np.allclose(json.loads(a[2]), json.loads(b[2]), rtol=1e-9, atol=0) for a, b in zip(free, tight)):
            disagree(f"marginals on {name} under a limit on memory")
        rows.append([name, *(f"{max(run[1] for run in runs) / 1e6:,.0f}" for runs in (free[:1], free[1:], tight))])
    header = ["Network", "No evidence, MB", "A tenth observed, MB", "Either, with `max_memory` 300 MB"]
    yield Table("All marginals: peak memory of the whole process", header, rows, "The worst of three sets of evidence.")
