"""Align tables and normalise spacing.

Files are changed in place, and one with a syntax error is left alone.

examples:
  bnlang fmt models/*.bn
  bnlang fmt --check models/*.bn
  bnlang fmt < model.bn
"""

from __future__ import annotations

import argparse
import re
import sys
from io import BytesIO
from pathlib import Path

from bnlang import limits
from bnlang.cli.console import Console
from bnlang.diagnostics import error
from bnlang.editor.formatter import format_bytes
from bnlang.files import decode, read_source, read_stream, replacing
from bnlang.formats.recognise import recognise
from bnlang.render.style import inert


def register(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="a .bn file; - or none for standard input to standard output")
    add("--check", action="store_true", help="change nothing; name the files that would change, and exit with 1")
    add("--diff", action="store_true", help="the same, and print what would change")


def run(options: argparse.Namespace, console: Console) -> int:
    if not options.files and sys.stdin.isatty():
        options.parser.error("name a file, or `-` for standard input")
    status = 0
    for file in options.files or ["-"]:
        with console.reporting() as outcome:
            outcome.status = _format(file, options)
        status |= outcome.status
    return status


def _format(file: str, options: argparse.Namespace) -> int:
    name = "<stdin>" if file == "-" else file
    piped = sys.stdin.buffer.read(limits.FILE_BYTES + 1) if file == "-" else b""
    if recognise(read_stream(BytesIO(piped), name) if file == "-" else read_source(file, regular_only=True)):
        raise error("unreadable-file", f"`{name}` is not `.bn` source", None, "`bnlang convert` can write it as that")
    before = piped if file == "-" else Path(file).read_bytes()
    after = format_bytes(before, name)
    if options.check or options.diff:
        if after != before:
            _show(name, decode(before, name), decode(after, name), options.diff)
        return int(after != before)
    if file == "-":
        sys.stdout.buffer.write(after)
    elif after != before:
        with replacing(file) as stream:
            stream.write(after)
    return 0


def _show(name: str, before: str, after: str, diff: bool) -> None:
    from difflib import unified_diff

    if not diff:
        print(f"would format {inert(name)}")
        return
    old, new = (re.findall(r".*\n|.+", text) for text in (before, after))
    for line in unified_diff(old, new, fromfile=name, tofile=name):
        # As bytes, since a console's stand-ins for `¬` and the like would spoil a patch.
        ending = "" if line.endswith("\n") else "\n\\ No newline at end of file\n"
        sys.stdout.buffer.write((line + ending).encode(errors="surrogateescape"))
