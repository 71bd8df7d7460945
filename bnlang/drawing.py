"""From a model and its evidence to a picture: the posteriors are worked out here, and drawn by `render.picture`."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from bnlang import files, limits
from bnlang.checker import Program, Question
from bnlang.diagnostics import Diagnostic, LimitError, Span, counted, error, listing
from bnlang.inference import Options
from bnlang.interpreter import Interpreter, MarginalSet
from bnlang.network import Network
from bnlang.network.spelling import spell_observation
from bnlang.render.picture import EXTENSIONS, figures, format_of, render, require_drawable
from bnlang.render.picture.outline import Marks, outline
from bnlang.render.picture.parts import AROUND_HINT, Picture, Role, label
from bnlang.terms.events import conjuncts, single_state
from bnlang.terms.notation import spell_conditions
from bnlang.terms.term import Ask, Conditions, Kind


class View(NamedTuple):
    """What to show of a model. The fields mean what the flags of `bnlang draw` mean."""

    given: Conditions = Conditions()
    around: Sequence[int] = ()
    depth: int = 1
    tables: bool = False
    bars: bool = True


class Drawing:
    """A picture of a model. In a notebook it displays itself."""

    def __init__(self, picture: Picture, warnings: Sequence[Diagnostic], inputs: Sequence[str]) -> None:
        self.picture, self.warnings, self._inputs = picture, warnings, inputs

    def __repr__(self) -> str:
        return f"<Drawing of {counted(len(self.picture.nodes), 'variable')}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from bnlang.notebook import drawing_bundle

        return drawing_bundle(self)

    def render(self, format: str) -> bytes:
        """The content of a file in this format: `svg`, `png`, `pdf`, `dot` or `mermaid`."""
        return render(self.picture, format)

    def save(self, path: files.StrPath, format: str | None = None) -> None:
        """Write the format that is given, or else the one that the extension names."""
        content = self.render(format or named_format(path))
        with files.replacing(path, *self._inputs) as stream:
            stream.write(content)


def named_format(path: files.StrPath) -> str:
    if format := format_of(name := files.name_of(path)):
        return format
    hint = f"end it in {listing(EXTENSIONS, 'or')}"
    raise error("unwritable-file", f"the name `{name}` tells no format for a picture", None, hint)


def draw(program: Program, view: View, options: Options, format: str = "dot") -> Drawing:
    """If the picture is meant for a `format` that cannot give it, that is said before any inference."""
    network = program.network
    assert network is not None
    if not isinstance(view.depth, int) or view.depth < 0:
        raise error("bad-option", f"`depth` is a whole number from 0 up, and `{view.depth}` is not")
    picture = outline(network, _marks(network, view.given), view.around, view.depth)
    require_drawable(picture, format)
    nodes, caption, warnings = dict(picture.nodes), list(_caption(network, view.given, len(picture.nodes))), []
    if view.bars and nodes and not program.undefined:
        try:
            answer = _posteriors(program, list(nodes), view.given, options)
            for (v, node), row in zip(picture.nodes.items(), answer.rows):
                nodes[v] = node._replace(bars=figures.bars(network.variables[v], row))
        except LimitError as problem:
            message = f"the posteriors are left out: {problem.diagnostics[0].message}"
            hint = "`bnlang run` waits longer, and can sample" if view.around else AROUND_HINT
            warnings.append(Diagnostic("too-costly", message, hints=(hint,), severity="warning"))
            caption.append("The posteriors are too costly to show")
    for v, node in nodes.items():
        if view.tables and network.tables[v] and node.role != "set":
            nodes[v] = node._replace(table=figures.grid(network, v, program.open_rows.get(v, ())))
    inputs = [os.path.abspath(name) for name in program.files]
    return Drawing(picture._replace(nodes=nodes, caption=caption), warnings, inputs)


def _marks(network: Network, given: Conditions) -> Marks:
    marks: dict[int, tuple[Role, int | None]] = {v: ("informed", None) for e in given.observed for v in e.variables}
    states = dict(given.states)
    for v, state in filter(None, map(single_state, conjuncts(event for event in given.events if not event.asks))):
        if states.setdefault(v, state) != state:  # with no posteriors to work out, nothing else would notice
            both = listing(spell_observation(network.variables[v], each) for each in (states[v], state))
            raise error("impossible-evidence", f"the evidence has probability 0: {both} cannot both hold")
    marks |= {v: ("observed", state) for v, state in states.items()}
    return marks | {setting.variable: ("set", setting.state) for setting in given.settings}


def _posteriors(program: Program, variables: Sequence[int], given: Conditions, options: Options) -> MarginalSet:
    term = Ask(Kind.REPORT, Span(program.source, 0, 0), "marginals", variables, [], given).shown_as("marginals")
    options = options._replace(max_seconds=min(options.max_seconds, limits.PICTURE_SECONDS))
    result = Interpreter(program, options).run(Question("query", term, None))
    assert result is not None and isinstance(result.answer, MarginalSet)
    return result.answer


def _caption(network: Network, given: Conditions, shown: int) -> Iterator[str]:
    """All that the numbers depend on, since some of it may lie outside the picture."""
    if texts := given.texts or spell_conditions(given, network.variables):
        # Lines break between observations only.
        whole = [label(text).replace(" ", "\0") for text in texts[:12]]
        more = f" and {len(texts) - len(whole):,} more" if texts[12:] else ""
        lines = textwrap.wrap(f"Given {', '.join(whole)}{more}", 72, break_on_hyphens=False)
        yield from (line.replace("\0", " ") for line in lines)
    if 0 < sum(not network.tables[v] for v in network.visible) < len(network.visible):
        yield "Some variables have no probabilities yet"
    if shown < len(network.visible):
        yield f"{shown:,} of {len(network.visible):,} variables"
