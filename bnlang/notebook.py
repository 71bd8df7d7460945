"""What models and answers display in a notebook, and the `%%bn` cell."""

from __future__ import annotations

import keyword
import sys
from collections.abc import Callable, Sequence
from typing import Any

from bnlang import checker
from bnlang.checker import Program
from bnlang.diagnostics import Diagnostic, Error, Source, counted, error
from bnlang.drawing import Drawing, View, draw
from bnlang.inference import Options
from bnlang.interpreter import Interpreter, Result
from bnlang.model import Model
from bnlang.render.diagnostics import render_diagnostic
from bnlang.render.html import network_html, result_html
from bnlang.render.markdown import result_markdown
from bnlang.render.picture import render
from bnlang.render.style import Style
from bnlang.render.text import render_result

# Nobody has asked for a model's picture in so many words, so it may take little time.
_INFERENCE_SECONDS, _LAYOUT_SECONDS = 2.0, 5.0
_USAGE = "write `%%bn`, or `%%bn model` to keep the model; `--exact` answers in fractions"

Bundle = dict[str, str]


def model_bundle(program: Program) -> Bundle:
    """The picture, or else a list of the variables with the reason why there is none."""
    assert program.network is not None
    try:
        picture = draw(program, View(), Options(max_seconds=_INFERENCE_SECONDS), "svg").picture
        return {"image/svg+xml": render(picture, "svg", _LAYOUT_SECONDS).decode()}
    except Error as problem:
        return {"text/html": network_html(program.network, problem.diagnostics)}


def drawing_bundle(drawing: Drawing) -> Bundle:
    try:
        return {"image/svg+xml": drawing.render("svg").decode()}
    except Error as problem:
        return {"text/plain": "\n".join([repr(drawing), *_rendered(problem.diagnostics, Style())])}


def result_bundle(result: Result) -> Bundle:
    if result.working:
        return {"text/markdown": result_markdown(result, Style())}
    return {"text/html": result_html(result, Style())}


class CellError(Error):
    """Stops a run of all cells, as any error does, but shows diagnostics in the place of a traceback."""

    def _render_traceback_(self) -> list[str]:
        return _rendered(self.diagnostics, Style(colour=True))


def register(shell: Any) -> None:
    def bn(line: str, cell: str) -> None:
        """Run the cell as a .bn file.

        `%%bn NAME` also binds the model to NAME, and `--exact` answers in fractions.
        A cell that asks nothing shows its picture.
        """
        try:
            _run_cell(line.split(), cell, shell.user_ns, shell.display_pub.publish)
        except Error as problem:
            raise CellError(*problem.diagnostics) from None

    shell.register_magic_function(bn, "cell")


def _run_cell(words: Sequence[str], cell: str, namespace: dict[str, Any], show: Callable[[Bundle], None]) -> None:
    names = [word for word in words if word != "--exact"]
    if len(names) > 1 or any(not name.isidentifier() or keyword.iskeyword(name) for name in names):
        raise error("bad-option", f"`{' '.join(names)}` is not a name for a model", None, _USAGE)
    # Otherwise later cells would go on answering from the model as it was before a faulty edit.
    if names and isinstance(namespace.get(names[0]), Model):
        del namespace[names[0]]
    # The first line of the cell is `%%bn`.
    program = checker.check(Source("<cell>", "\n" + cell))
    problems = list(program.errors)
    for text in _rendered([found for found in program.diagnostics if found.severity == "warning"], Style(colour=True)):
        print(text, file=sys.stderr, flush=True)
    if not problems:
        model = Model(program)
        namespace.update(dict.fromkeys(names, model))
        if not program.asks:
            show({"text/plain": repr(model), **model_bundle(program)})
    held = 0
    options = Options(exact="--exact" in words)
    for output in Interpreter(program, options).run_all(program.questions) if program.network is not None else ():
        if isinstance(output, Result):
            show({"text/plain": render_result(output, Style()), **result_bundle(output)})
        elif output is None:
            held += 1
        else:
            problems.append(output)
    if held:
        print(f"{counted(held, 'assertion')} held")
    if problems:
        raise Error(*problems)


def _rendered(diagnostics: Sequence[Diagnostic], style: Style) -> list[str]:
    return [render_diagnostic(found, style) + "\n" for found in diagnostics]
