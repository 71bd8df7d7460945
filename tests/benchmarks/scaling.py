"""Generated models of fixed width at n and at 10n variables, from source text to all marginals."""

import json

from tests.benchmarks.harness import Table, disagree, whole_process

SIZES = 10_000, 100_000
SCRIPT = """import json, sys, time, bnlang
start = time.perf_counter()
model = bnlang.loads(sys.argv[1])
loaded = time.perf_counter()
given = {name: number % 3 > 0 for number, name in enumerate(list(model.variables)[5::10])}
total = sum(p for row in model.marginals(given=given).values() for p in row.values())
print(json.dumps([loaded - start, time.perf_counter() - loaded, total]))
"""


def chain(n):
    return f"variable X[1..{n}]\nX[1] ~ 0.5\nfor i in 2..{n} {{ X[i] ~ if X[i-1] then 0.7 else 0.2 }}"


def tree(n):
    return f"variable X[1..{n}]\nX[1] ~ 0.5\nfor i in 2..{n} {{ X[i] ~ if X[(i - i mod 2) / 2] then 0.7 else 0.2 }}"


def star(n):
    return f"variable X[1..{n}]\nX[1] ~ 0.5\nfor i in 2..{n} {{ X[i] ~ if X[1] then 0.7 else 0.6 }}"


def grid(n, side=5):
    return f"""variable X[1..{n}]
    for i in 1..{side} {{ X[i] ~ 0.5 }}
    for row in 1..{n // side - 1} {{
      X[{side} * row + 1] ~ if X[{side} * (row - 1) + 1] then 0.7 else 0.2
      for i in 2..{side} {{
        X[{side} * row + i] ~ if X[{side} * row + i - 1] and X[{side} * (row - 1) + i] then 0.8 else 0.3
      }}
    }}"""


def run(networks):
    rows = []
    for shape in chain, tree, grid, star:
        measures = []
        for n in SIZES:
            _, peak, printed = whole_process("-c", SCRIPT, shape(n))
            loading, answering, total = json.loads(printed)
            if abs(total - n) > 1e-6:
                disagree(f"the marginals of a {shape.__name__} do not sum to 1")
            measures.append((loading, answering, peak / 1e6))
        rows.append([shape.__name__, *(f"{a:.3g} → {b:.3g} ({b / a:.1f}×)" for a, b in zip(*measures))])
    title = f"From {SIZES[0]:,} to {SIZES[1]:,} variables, a tenth of them observed"
    yield Table(title, ["Shape", "`loads`, s", "`marginals`, s", "Peak memory, MB"], rows, "The grid is 5 wide.")
