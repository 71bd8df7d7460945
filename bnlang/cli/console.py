"""Standard output and standard error: colour, encodings, diagnostics and progress."""

from __future__ import annotations

import codecs
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from bnlang.diagnostics import Diagnostic, Error, error
from bnlang.render.style import Style

# For consoles that cannot show our signs. Users' own text falls back to escapes, which lose nothing.
_ASCII = {"¬": "~", "≈": "~=", "×": "*", "−": "-", "α": "alpha", "Σ": "sum", "⟨": "<", "⟩": ">", "±": "+/-"}
_ASCII |= {"…": "...", "█": "#", "┌": "+", "─": "-", "│": "|", "∧": "and", "∨": "or", "→": "->", "≠": "!="}
_ASCII |= {"≤": "<=", "≥": ">=", "⇒": "=>"}


def _spell_in_ascii(problem: UnicodeError) -> tuple[str, int]:
    assert isinstance(problem, UnicodeEncodeError)
    text = problem.object[problem.start : problem.end]
    return "".join(_ASCII.get(c) or c.encode("ascii", "backslashreplace").decode() for c in text), problem.end


class Outcome:
    status: int = 0
    diagnostics: tuple[Diagnostic, ...] = ()


class Console:
    def __init__(self) -> None:
        self._bars: list[Any] = []
        codecs.register_error("bnlang", _spell_in_ascii)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="bnlang")

    def style(self, stream: TextIO, digits: int = 6) -> Style:
        terminal = stream.isatty()
        return Style(digits, terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb", terminal)

    def note(self, text: str) -> None:
        """A line on standard error, after all that is on its way to standard output."""
        sys.stdout.flush()
        print(text, file=sys.stderr)

    def report(self, diagnostics: Iterable[Diagnostic]) -> int:
        """Print diagnostics, and return the exit status that they call for."""
        status = 0
        for diagnostic in diagnostics:
            from bnlang.render.diagnostics import render_diagnostic

            self.note(render_diagnostic(diagnostic, self.style(sys.stderr)) + "\n")
            status |= diagnostic.severity == "error"
        return status

    @contextmanager
    def catching(self) -> Iterator[Outcome]:
        """Turn whatever goes wrong in the block into diagnostics."""
        outcome = Outcome()
        try:
            yield outcome
            return
        except BrokenPipeError:
            raise
        except Error as problem:
            found = problem
        except MemoryError:
            found = error("too-costly", "the machine ran out of memory", None, "set a lower `--max-memory`")
        except OSError as problem:
            found = error("unwritable-file", f"cannot go on: {(problem.strerror or str(problem)).lower()}")
        except Exception as problem:
            if os.environ.get("BNLANG_TRACEBACK"):
                raise
            hint = "please report it with your input; `BNLANG_TRACEBACK=1` shows where it happened"
            found = error("internal", f"this is a bug in bnlang: {type(problem).__name__}: {problem}", None, hint)
        outcome.status, outcome.diagnostics = 1, found.diagnostics

    @contextmanager
    def reporting(self) -> Iterator[Outcome]:
        """Print whatever goes wrong in the block."""
        with self.catching() as outcome:
            yield outcome
        self.report(outcome.diagnostics)

    @contextmanager
    def progress(self) -> Iterator[Callable[[float], None] | None]:
        """A callback for the share that is done. On a terminal, it shows a bar once the work takes a while."""
        bars = self._bars

        def advance(share: float) -> None:
            if not bars:
                from tqdm import tqdm

                shape = "{percentage:3.0f}%|{bar}| {elapsed}, about {remaining} left"
                bars.append(tqdm(total=1.0, delay=1, leave=False, bar_format=shape))
            bars[0].update(min(share, 1.0) - bars[0].n)

        try:
            yield advance if sys.stderr.isatty() else None
        finally:
            self.clear_progress()

    def clear_progress(self) -> None:
        while self._bars:
            self._bars.pop().close()
