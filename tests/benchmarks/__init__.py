"""bnlang and its peers, timed side by side: `python -m tests.benchmarks FOLDER [--only SECTION ...]`.

FOLDER holds networks as BIF files, gzipped or not. It needs the `benchmarks` extra. The exit status is 1 if any
answers disagree.

To add a section, put a module in this package with a function `run(networks)`. It is given a dictionary from names to
paths, smallest file first, and yields `harness.Table`s, which are printed as Markdown. The module's name is the
section's. Run whatever might hang or exhaust memory through `harness.capped`, compare with `harness.Ratios`, and
report answers that differ with `harness.disagree`.
"""
