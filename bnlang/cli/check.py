"""Check models without answering their questions.

It prints nothing when all is well.

examples:
  bnlang check models/*.bn
"""

from __future__ import annotations

import argparse

from bnlang.checker import errors_for_questions
from bnlang.cli import common
from bnlang.cli.console import Console
from bnlang.diagnostics import Diagnostic
from bnlang.render.data import diagnostic_data, to_json


def register(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a model in any readable format; - for standard input")
    common.add_set(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object for each file")


def run(options: argparse.Namespace, console: Console) -> int:
    status = 0
    for file in options.files:
        found: list[Diagnostic] = []
        with console.catching() as outcome:
            program = common.checked(file, options)
            found += [*program.diagnostics, *errors_for_questions(program)]
        found += outcome.diagnostics
        if options.json:
            print(to_json({"file": file, "diagnostics": [diagnostic_data(each, file) for each in found]}))
        else:
            console.report(found)
        status |= any(each.severity == "error" for each in found)
    return status
