"""Add posteriors to each row of a file of cases.

Columns named as variables are evidence, and an empty cell is unobserved. The exit status is 1 if the evidence of any
row is impossible; the other rows are still scored.

examples:
  bnlang score models/asia.bn patients.csv --target Cancer -o scored.csv
  bnlang score alarm.bif cases.parquet --target HYPOVOLEMIA --target LVFAILURE -o scored.parquet
"""

from __future__ import annotations

import argparse

from bnlang.arguments import variable_position
from bnlang.cli import common
from bnlang.cli.console import Console
from bnlang.inference import Options


def register(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model in any readable format")
    add("cases", metavar="CASES", help="a CSV, TSV or Parquet file; - for standard input")
    add("-t", "--target", action="append", required=True, metavar="VARIABLE", help="what to predict (repeatable)")
    add("-o", "--output", default="-", metavar="OUT", help="a .csv, .tsv or .parquet file (default: standard output)")
    common.add_set(parser)
    common.add_max_memory(parser)


def run(options: argparse.Namespace, console: Console) -> int:
    from bnlang.data.reading import open_cases
    from bnlang.data.scoring import Scoring
    from bnlang.data.writing import write_cases

    program = common.sound_program(options.model, options, console)
    assert program.network is not None
    targets = list(dict.fromkeys(variable_position(program.network, name) for name in options.target))
    with open_cases(options.cases, program.network) as (columns, batches), console.progress() as progress:
        scoring = Scoring(program, columns, targets, Options(max_memory=options.max_memory, progress=progress))
        console.report(scoring.notes())
        write_cases(scoring.scored(batches), options.output, options.cases, *program.files)
    return console.report(scoring.failures())
