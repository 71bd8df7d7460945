"""The process that answers questions, so that it can be stopped at any moment. A job and a reply are a line of JSON."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from bnlang.checker import Program, Question, ask, needs_numbers
from bnlang.diagnostics import Error, LimitError
from bnlang.editor.server.buffers import Buffers
from bnlang.inference import Options
from bnlang.interpreter import Answer, Distribution, Interpreter, MarginalSet, Result, Scalar, Separation, World
from bnlang.network.spelling import spell_observation
from bnlang.render.style import Style, inert
from bnlang.render.text import number_text, render_result

BUDGET = Options(max_seconds=1.0, max_memory=256 * 10**6)
TOO_COSTLY = "too costly here: use bnlang run"
_LABEL_LENGTH, _DETAIL_LINES = 100, 40
_STYLE = Style()


class Reply(NamedTuple):
    """The answer to one statement, over all rounds of the loops around it."""

    # Where the statement starts.
    start: int
    label: str
    detail: str = ""
    # The code, the message and the hints of a mistake that shows only in answering.
    mistake: Sequence[str] = ()


def answerable(program: Program) -> dict[int, list[Question]]:
    """The questions that can be answered, by the start of their statement."""
    statements: dict[int, list[Question]] = {}
    for question in program.questions if program.network is not None else ():
        if question.span and not (program.undefined and needs_numbers(question)):
            statements.setdefault(question.span.start, []).append(question)
    return statements


def replies(program: Program, query: str | None) -> Iterator[Reply]:
    statements = {0: [ask(program, query)]} if query else answerable(program)
    for start, rounds in statements.items():
        try:
            yield _reply(Interpreter(program, BUDGET), start, rounds)
        except LimitError as problem:
            yield Reply(start, TOO_COSTLY, problem.diagnostics[0].message)
        except Error as problem:
            code, message, _, hints, *_ = problem.diagnostics[0]
            yield Reply(start, "", mistake=(code, message, *hints))


def _reply(interpreter: Interpreter, start: int, rounds: Sequence[Question]) -> Reply:
    deadline = time.monotonic() + BUDGET.max_seconds
    results: list[Result | None] = []
    while len(results) < len(rounds) and time.monotonic() < deadline:
        results.append(interpreter.run(rounds[len(results)]._replace(keyword=_plain(rounds[0].keyword))))
    shown = [result for result in results[:_DETAIL_LINES] if result]
    if not shown:
        return Reply(start, "✓" if len(results) == len(rounds) else TOO_COSTLY)
    summaries = [_summary(result.answer) for result in shown] + ["…"] * (len(shown) < len(rounds))
    label = inert("; ".join(summaries))
    if len(label) > _LABEL_LENGTH:  # never within a number
        label = label[:_LABEL_LENGTH].rpartition(" ")[0] + " …"
    lines = [line for result in shown for line in render_result(result, _STYLE).splitlines()]
    detail = "\n".join(lines[:_DETAIL_LINES] + ["…"] * (len(lines) > _DETAIL_LINES))
    return Reply(start, "= " * isinstance(shown[0].answer, Scalar | Separation) + label, detail)


def _plain(keyword: str) -> str:
    return "query" if keyword == "explain" else keyword


def _summary(answer: Answer) -> str:
    match answer:
        case Scalar(value):
            return number_text(value, _STYLE.digits)
        case Separation(path):
            return number_text(not path, _STYLE.digits)
        case Distribution(variables, cells):
            labels = islice(product(*(variable.states for variable in variables)), _LABEL_LENGTH)
            return ", ".join(f"{' '.join(states)}: {number_text(p, _STYLE.digits)}" for states, p in zip(labels, cells))
        case MarginalSet():
            each = answer.distributions[:_LABEL_LENGTH]
            return ", ".join(f"{one.variables[0].name} [{_summary(one)}]" for one in each)
        case World(variables, states, probability):
            return f"{', '.join(map(spell_observation, variables, states))} ({number_text(probability, _STYLE.digits)})"


def main() -> None:
    for line in sys.stdin:
        path, texts, query = json.loads(line)
        for reply in replies(Buffers(texts).check(path), query):
            print(json.dumps(reply), flush=True)
        print(flush=True)


if __name__ == "__main__":
    main()
