"""Write a model's network in another format.

The extension of OUT names the format: .bn, .bif, .xmlbif, .net, .xdsl or .uai, each also with .gz.

examples:
  bnlang convert alarm.net alarm.bn
  bnlang convert models/asia.bn asia.bif
"""

from __future__ import annotations

import argparse

from bnlang.cli import common
from bnlang.cli.console import Console
from bnlang.model import save_program


def register(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help="a model in any readable format; - for standard input")
    parser.add_argument("last", nargs="?", metavar="OUT", help="the file to write")
    parser.add_argument("-o", "--output", metavar="OUT", help="the same, as other commands take it")
    common.add_set(parser)


def run(options: argparse.Namespace, console: Console) -> int:
    if bool(options.last) == bool(options.output):
        options.parser.error("name one file to write")
    program = common.sound_program(options.input, options, console)
    return console.report(save_program(program, options.last or options.output))
