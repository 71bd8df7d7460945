"""Answers as Python users get them: ordinary numbers and dictionaries that can also display themselves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from bnlang.interpreter import Result, Scalar, Separation, World
from bnlang.network import Variable
from bnlang.network.spelling import spell_variable
from bnlang.numbers import Number, Rounded
from bnlang.render.data import errors_of, value_of
from bnlang.render.style import Style
from bnlang.render.text import render_result
from bnlang.terms.notation import heading, spell_conditions
from bnlang.terms.term import Conditions


class Shown:
    """`str` gives what `bnlang run` prints."""

    _result: Result
    # The parts of a heading, for an answer that was asked for without any text. Few are ever printed.
    asked: tuple[str, Sequence[Variable], Sequence[int] | None, Conditions] | None = None

    @property
    def result(self) -> Result:
        if self.asked is None:
            return self._result
        function, variables, targets, conditions = self.asked
        before = ["*"] if targets is None else [spell_variable(variables[v].name) for v in targets]
        return self._result._replace(heading=heading(function, before, spell_conditions(conditions, variables)))

    def __str__(self) -> str:
        return render_result(self.result, Style())

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from bnlang.notebook import result_bundle

        return result_bundle(self.result)

    @property
    def standard_error(self) -> Any:
        """For an estimate, its standard errors in the shape of the answer. Otherwise `None`."""
        return errors_of(self._result.answer)

    @property
    def effective_samples(self) -> float | None:
        return self._result.effective_samples


class Probabilities(Shown, dict[str, Any]):
    """From each state to its probability; or from each variable or state to such a mapping."""


class Estimate(Shown, float):
    """A number from sampling."""


class TinyEstimate(Shown, Rounded):
    """One below the range of floats."""


class Likeliest(Shown):
    """The best joint states, and their probability given the evidence."""

    def __init__(self, states: dict[str, str], probability: Number) -> None:
        self.states, self.probability = states, probability

    def __repr__(self) -> str:
        return f"Likeliest(states={self.states!r}, probability={self.probability!r})"


class Explanation(Shown):
    """An answer with its working."""

    def __init__(self, value: Any) -> None:
        self.value = value

    __repr__ = Shown.__str__

    @property
    def steps(self) -> list[dict[str, Any]]:
        """The working as data, as under `--json`."""
        from bnlang.render.working import working_data

        return working_data(self.result.working or [])

    def markdown(self) -> str:
        from bnlang.render.markdown import result_markdown

        return result_markdown(self.result, Style())


def public(result: Result) -> Any:
    value = value_of(result.answer)
    shown: Shown
    if result.working:
        shown = Explanation(public(result._replace(working=None)))
    elif isinstance(result.answer, World):
        shown = Likeliest(**value)
    elif not isinstance(result.answer, Scalar | Separation):
        shown = Probabilities(value)
    elif result.effective_samples is not None and isinstance(value, float):
        shown = Estimate(value)
    elif result.effective_samples is not None and isinstance(value, Rounded):
        shown = TinyEstimate(value)
    else:
        return value
    shown._result = result
    return shown
