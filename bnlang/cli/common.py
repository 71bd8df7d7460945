"""The flags and the steps that several commands share."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Sequence

from bnlang.arguments import byte_count
from bnlang.checker import Program, check
from bnlang.cli.console import Console
from bnlang.diagnostics import Error, Source, error, failure
from bnlang.files import read_source, read_stream
from bnlang.formats.recognise import extension


def whole_number(least: int, most: int = 10**18) -> Callable[[str], int]:
    def convert(text: str) -> int:
        try:
            number = int(text) if text.isdecimal() else float(text)
        except ValueError:
            number = least - 1
        if not least <= number <= most or number != int(number):
            upwards = f"from {least} to {most}" if most < 10**18 else f"from {least} up"
            raise argparse.ArgumentTypeError(f"expected a whole number {upwards}, found `{text}`")
        return int(number)

    return convert


def add_set(parser: argparse.ArgumentParser) -> None:
    def setting(text: str) -> tuple[str, str]:
        name, equals, value = text.partition("=")
        if not (name.strip() and equals and value.strip()):
            raise argparse.ArgumentTypeError(f"expected NAME=VALUE, found `{text}`")
        return name.strip(), value

    parser.add_argument(
        "--set", action="append", default=[], type=setting, metavar="NAME=VALUE", help="replace a `let` (repeatable)"
    )


def add_given(parser: argparse.ArgumentParser, help: str) -> None:
    parser.add_argument("--given", action="append", default=[], metavar="EVIDENCE", help=help)


def add_max_memory(parser: argparse.ArgumentParser) -> None:
    def size(text: str) -> int | None:
        try:
            return byte_count(text)
        except Error:
            raise argparse.ArgumentTypeError(f"expected a size such as 300MB or 2GB, found `{text}`") from None

    help = "memory for inference, such as 300MB (default: half of what is available)"
    parser.add_argument("--max-memory", type=size, metavar="SIZE", help=help)


def given_text(options: argparse.Namespace) -> str:
    return ", ".join(filter(str.strip, getattr(options, "given", ())))


def read(file: str) -> Source:
    return read_stream(sys.stdin.buffer, "<stdin>") if file == "-" else read_source(file)


def checked(file: str, options: argparse.Namespace, queries: Sequence[str] = (), given: str = "") -> Program:
    return check(read(file), settings=dict(getattr(options, "set", ())), queries=queries, given=given)


def sound_program(file: str, options: argparse.Namespace, console: Console) -> Program:
    """A model without errors. Its warnings are printed."""
    if extension(file) in (".csv", ".tsv", ".parquet"):
        raise error("unreadable-file", f"`{file}` is a table of cases, and a model comes first")
    program = checked(file, options)
    if program.errors:
        raise failure(program.diagnostics)
    console.report(program.diagnostics)
    return program
