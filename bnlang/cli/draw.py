"""Draw a model's network, with each variable's posterior as bars.

The extension of OUT names the format: .svg, .png and .pdf need the `draw` extra; .dot and .mmd (Mermaid) do not.

examples:
  bnlang draw models/burglary.bn -o burglary.svg --given "j, m"
  bnlang draw models/asia.bn -o asia.pdf --tables --no-bars
  bnlang draw alarm.bif -o part.png --around CATECHOL
  bnlang draw models/asia.bn --format mermaid
"""

from __future__ import annotations

import argparse
import sys

from bnlang.arguments import variable_position
from bnlang.checker import ask_marginals
from bnlang.cli import common
from bnlang.cli.console import Console
from bnlang.diagnostics import listing
from bnlang.drawing import View, draw
from bnlang.inference import Options
from bnlang.render.picture import EXTENSIONS, FORMATS, TEXT_FORMATS, format_of


def register(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a model in any readable format; - for standard input")
    add("-o", "--output", default="-", metavar="OUT", help="the file to write")
    add("--format", choices=FORMATS, help="the format; without -o, svg, dot and mermaid go to standard output")
    common.add_given(parser, 'evidence, such as "j, m" or "do(¬a)"')
    common.add_set(parser)
    add("--tables", action="store_true", help="show each variable's table beside it")
    add("--no-bars", action="store_false", dest="bars", help="leave the posteriors out")
    add("--around", action="append", default=[], metavar="X", help="only X and its Markov blanket (repeatable)")
    add("--depth", type=common.whole_number(0), metavar="N", help="with --around, go N blankets out (default: 1)")
    common.add_max_memory(parser)


def run(options: argparse.Namespace, console: Console) -> int:
    format = _format(options)
    if options.depth is not None and not options.around:
        options.parser.error("--depth needs --around")
    program = common.sound_program(options.file, options, console)
    given = ask_marginals(program, common.given_text(options)).conditions
    depth = 1 if options.depth is None else options.depth
    assert program.network is not None
    around = [variable_position(program.network, name) for name in options.around]
    view = View(given, around, depth, options.tables, options.bars)
    with console.progress() as progress:
        drawing = draw(program, view, Options(max_memory=options.max_memory, progress=progress), format)
    if options.output == "-":
        sys.stdout.buffer.write(drawing.render(format))
    else:
        drawing.save(options.output, format)
    return console.report(drawing.warnings)


def _format(options: argparse.Namespace) -> str:
    output, named, refuse = options.output, format_of(options.output), options.parser.error
    format: str = options.format or named or ""
    if output == "-" and not format:
        refuse("name a file, as in `-o net.svg`, or a format to print, as in `--format dot`")
    if output == "-" and format not in TEXT_FORMATS:
        refuse(f"{format.upper()} is not text: name a file, as in `-o net.{format}`")
    if not format:
        refuse(f"the name `{output}` tells no format: end it in {listing(EXTENSIONS, 'or')}, or add --format")
    if named and named != format:
        refuse(f"the name `{output}` does not go with --format {format}")
    return format
