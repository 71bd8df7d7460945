"""Draw independent cases from a model.

With evidence, they come exactly from the posterior. The same seed gives the same cases.

examples:
  bnlang sample models/asia.bn -n 1000 --seed 1 -o cases.csv
  bnlang sample models/burglary.bn -n 1e6 --given "j, m" -o calls.parquet
  bnlang sample models/sprinkler.bn -n 10 --given "do(Sprinkler)"
"""

from __future__ import annotations

import argparse

from bnlang.cli import common
from bnlang.cli.console import Console
from bnlang.inference import Options
from bnlang.terms.term import Conditions


def register(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model in any readable format; - for standard input")
    add("-n", "--samples", type=common.whole_number(0), required=True, metavar="N", help="how many cases to draw")
    add("--seed", type=common.whole_number(0), default=0, metavar="S", help="for the random numbers (default: 0)")
    common.add_given(parser, 'anything that may follow a bar, such as "j, do(¬e)"')
    add("-o", "--output", default="-", metavar="OUT", help="a .csv, .tsv or .parquet file (default: standard output)")
    common.add_set(parser)
    common.add_max_memory(parser)


def run(options: argparse.Namespace, console: Console) -> int:
    from bnlang.data.sampling import conditions_of, sample
    from bnlang.data.writing import write_states

    program = common.sound_program(options.model, options, console)
    settings = Options(max_memory=options.max_memory, seed=options.seed)
    conditions = conditions_of(program, common.given_text(options), Conditions(), settings)
    with console.progress() as progress:
        chunks, variables = sample(program, conditions, options.samples, settings._replace(progress=progress))
        write_states(chunks, variables, options.output, *program.files)
    return 0
