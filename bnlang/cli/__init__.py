"""The command line. Each command is a module with `register` and `run`, which imports what it needs late."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from bnlang import __version__
from bnlang.cli.console import Console
from bnlang.diagnostics import closest

COMMANDS = ("run", "check", "info", "convert", "draw", "fmt", "lsp", "score", "sample", "fit")

_EXAMPLES = """examples:
  bnlang run models/burglary.bn
  bnlang run alarm.bif -q "P(HYPOVOLEMIA | CVP = HIGH)"
  bnlang check models/*.bn

`bnlang COMMAND --help` describes a command."""


def main(arguments: Sequence[str] | None = None) -> int:
    console = Console()
    try:
        try:
            options = _parse(sys.argv[1:] if arguments is None else arguments)
            with console.reporting() as outcome:
                outcome.status = options.command(options, console)
            return int(outcome.status)
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bnlang",
        description="A small language for Bayesian networks.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"bnlang {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    first = arguments[0] if arguments else ""
    if first and first not in COMMANDS and not first.startswith("-"):
        meant = f"run {first}" if os.path.exists(first) else closest(first, COMMANDS)
        parser.error(f"there is no command `{first}`" + (f"; did you mean `bnlang {meant}`?" if meant else ""))
    # Only the command that is used is loaded.
    for name in [first] if first in COMMANDS else COMMANDS:
        module = import_module(f"{__name__}.{name}")
        summary, _, examples = (module.__doc__ or "").partition("\n\n")
        command = commands.add_parser(
            name,
            help=summary[:1].lower() + summary[1:].rstrip("."),
            description=summary,
            epilog=examples,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        command.set_defaults(command=module.run, parser=command)
        module.register(command)
    if not arguments:
        parser.print_help(sys.stderr)
        parser.exit(2)
    if first in COMMANDS:  # so that flags may stand between files
        return command.parse_intermixed_args(arguments[1:])
    return parser.parse_args(arguments)
