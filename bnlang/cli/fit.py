"""Learn the tables that a model leaves out from a file of cases.

The rest of the source stays, with its comments and questions. Blanks, and variables with no column, are fitted by EM.

examples:
  bnlang fit structure.bn cases.csv -o fitted.bn
  bnlang fit alarm.bif cases.parquet --all --prior 0.5 -o alarm.bn
"""

from __future__ import annotations

import argparse
import math
from contextlib import suppress

from bnlang.cli import common
from bnlang.cli.console import Console
from bnlang.diagnostics import counted
from bnlang.files import require_writable
from bnlang.inference import Options
from bnlang.model import save_fitted


def register(parser: argparse.ArgumentParser) -> None:
    def prior(text: str) -> float:
        with suppress(ValueError):
            if 0 <= float(text) < math.inf:
                return float(text)
        raise argparse.ArgumentTypeError(f"expected a number from 0 up, found `{text}`")

    add, whole = parser.add_argument, common.whole_number
    add("model", metavar="MODEL", help="a model in any readable format")
    add("cases", metavar="CASES", help="a CSV, TSV or Parquet file; - for standard input")
    add("-o", "--output", required=True, metavar="FITTED", help="the .bn file to write")
    add("--all", action="store_true", help="also replace the tables, entries and formulas that the model has")
    add("--prior", type=prior, default=1.0, metavar="N", help="imagined cases in each cell (default: 1; 0 for none)")
    add("--seed", type=whole(0), default=0, metavar="S", help="for EM's random starts (default: 0)")
    add("--restarts", type=whole(0), metavar="N", help="further starts of EM (default: 4 if a variable is hidden)")
    add("--max-iterations", type=whole(1), default=1000, metavar="N", help="for each start (default: 1000)")
    common.add_set(parser)
    common.add_max_memory(parser)


def run(options: argparse.Namespace, console: Console) -> int:
    from bnlang.data.fitting import Method, fit
    from bnlang.data.reading import open_cases
    from bnlang.formats.writing import format_named

    # Fitting can take long, so a slip in the output's name is found first.
    format_named(options.output)
    require_writable(options.output, options.model, options.cases)
    program = common.sound_program(options.model, options, console)
    assert program.network is not None
    method = Method(options.prior, options.restarts, options.max_iterations)
    with open_cases(options.cases, program.network) as (columns, batches), console.progress() as progress:
        console.report(columns.ignored())
        settings = Options(max_memory=options.max_memory, seed=options.seed, progress=progress)
        fitted = fit(program, columns, batches, options.all, method, settings)
    console.report([*fitted.warnings, *save_fitted(fitted, options.output, options.cases)])
    print(f"fitted {counted(fitted.tables, 'table')} to {counted(fitted.cases, 'case')}")
    print(f"log-likelihood {fitted.log_likelihood:.10g}")
    if fitted.starts:
        outcome = "converged" if fitted.converged else "did not converge"
        best = f", the best of {fitted.starts} starts" if fitted.starts > 1 else ""
        print(f"EM {outcome} in {counted(len(fitted.objectives), 'iteration')}{best}")
    else:
        print("converged at once: counting was enough")
    return 0
