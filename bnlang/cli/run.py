"""Answer the questions in a model.

A file with no questions prints its marginals. The exit status is 1 after any error or failed assertion.

examples:
  bnlang run models/burglary.bn
  bnlang run alarm.bif -q "P(HYPOVOLEMIA | CVP = HIGH)"
  bnlang run models/burglary.bn --given "¬e" --explain
  bnlang run models/*.bn                # assertions make this a test suite
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator

from bnlang.checker import ask, errors_for_questions
from bnlang.cli import common
from bnlang.cli.console import Console
from bnlang.diagnostics import Diagnostic, counted
from bnlang.inference import BACKENDS, Options
from bnlang.interpreter import Interpreter, Result
from bnlang.render.style import inert
from bnlang.render.text import render_result


def register(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="a model in any readable format; - for standard input")
    add("-q", "--query", action="append", default=[], help="ask this instead of the file's questions (repeatable)")
    common.add_given(parser, 'evidence for every query, such as "j, m"')
    common.add_set(parser)
    add("--explain", action="store_true", help="show the working for every P(...)")
    add("--exact", action="store_true", help="answer in fractions")
    add("--digits", type=common.whole_number(1, 1000), default=6, metavar="N", help="significant digits (default: 6)")
    add("--format", choices=["text", "markdown", "json"], default="text", help="how to print (default: text)")
    add("--json", action="store_const", dest="format", const="json", help="the same as --format json")
    add("--backend", choices=BACKENDS, default="auto", help="auto (the default) is exact, and picks the cheaper way")
    common.add_max_memory(parser)
    add("--samples", type=common.whole_number(1), metavar="N", help="for --backend sampling (default: 100000)")
    add("--seed", type=common.whole_number(0), metavar="S", help="for --backend sampling (default: 0)")


def run(options: argparse.Namespace, console: Console) -> int:
    if options.backend == "sampling" and (options.exact or options.explain):
        options.parser.error("--backend sampling gives estimates, so it goes with neither --exact nor --explain")
    if options.backend != "sampling" and (options.samples is not None or options.seed is not None):
        options.parser.error("--samples and --seed need --backend sampling")
    show = _print_json if options.format == "json" else _print_text
    statuses = [show(file, options, console) for file in options.files]
    if len(statuses) > 1 and options.format != "json" and (any(statuses) or sys.stderr.isatty()):
        console.note(f"{counted(len(statuses), 'file')}, {sum(statuses)} with errors")
    return max(statuses)


def _print_json(file: str, options: argparse.Namespace, console: Console) -> int:
    from bnlang.render.data import diagnostic_data, result_data, to_json

    outputs = list(_outputs(file, options, console))
    found = [output for output in outputs if isinstance(output, Diagnostic)]
    results = [result_data(output) for output in outputs if isinstance(output, Result)]
    print(to_json({"file": file, "results": results, "diagnostics": [diagnostic_data(d, file) for d in found]}))
    return any(diagnostic.severity == "error" for diagnostic in found)


def _print_text(file: str, options: argparse.Namespace, console: Console) -> int:
    style, render, title = console.style(sys.stdout, options.digits), render_result, f"==> {inert(file)} <=="
    if options.format == "markdown":
        from bnlang.render.markdown import escaped, result_markdown

        style, render, title = style._replace(colour=False), result_markdown, f"## {escaped(file)}"
    several, status, held = len(options.files) > 1, 0, 0
    before = style.paint(title, "dim") if several else None
    if before:
        print(before)
    for output in _outputs(file, options, console):
        if isinstance(output, Diagnostic):
            status |= console.report([output])
        elif output is None:
            held += 1
        else:
            text = render(output, style)
            # One-line answers stand together; a longer one has room around it.
            gap = before is not None and ("\n" in before + text or options.format == "markdown")
            print("\n" * gap + text, flush=style.bars)
            before = text
    if held and sys.stderr.isatty():
        console.note(console.style(sys.stderr).paint(f"{counted(held, 'assertion')} held", "dim"))
    if several:
        print()
    return status


def _outputs(file: str, options: argparse.Namespace, console: Console) -> Iterator[Result | Diagnostic | None]:
    """In order, each result, each mistake, and `None` for each assertion that holds."""
    given = common.given_text(options)
    sampling = {name: value for name in ("samples", "seed") if (value := getattr(options, name)) is not None}
    with console.catching() as outcome, console.progress() as progress:
        program = common.checked(file, options, options.query, given)
        yield from program.diagnostics
        questions = program.questions
        if not (program.asks or program.errors or program.declarations):
            yield Diagnostic("no-table", f"`{program.source.name}` has no variables to answer for", severity="warning")
        elif not program.asks and not program.errors:
            questions = [ask(program, "marginals(*)", given)._replace(span=None)]
        if program.network is None:
            yield from errors_for_questions(program)
            return
        settings = Options(options.backend, options.exact, options.max_memory, progress=progress, **sampling)
        for output in Interpreter(program, settings).run_all(questions, explain=options.explain):
            console.clear_progress()
            yield output
    yield from outcome.diagnostics
