"""The Python interface."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, Unpack

from bnlang import checker, formats
from bnlang.arguments import Settings, options_of, states_of, variable_position
from bnlang.checker import Program
from bnlang.collector import collector_paused
from bnlang.diagnostics import Diagnostic, Source, counted, error, failure
from bnlang.files import StrPath, name_of, read_source
from bnlang.formats.recognise import extension
from bnlang.interpreter import Interpreter, Result
from bnlang.interpreter.queries import Queries
from bnlang.network import Network
from bnlang.results import Explanation, Likeliest, Probabilities, public
from bnlang.terms.term import Conditions, Setting

if TYPE_CHECKING:
    from bnlang.data.fitting import Fitted
    from bnlang.drawing import Drawing

States = Mapping[str, Any]
# With more variables, collecting garbage while a plan is made would take much of its time.
_LARGE = 200


class ModelWarning(UserWarning):
    """Something was adjusted in reading a file, or could not be kept in writing one."""


def load(path: StrPath, *, set: Mapping[str, Any] | None = None) -> Model:
    """Read a model in any known format. `set` replaces its `let`s, as `--set` does."""
    return _checked(read_source(path), set)


def loads(text: str, *, set: Mapping[str, Any] | None = None) -> Model:
    """Read a model from its text. Imports are relative to the current folder."""
    if not isinstance(text, str):
        raise error(
            "bad-option", f"expected the text of a model, found {type(text).__name__}", None, "`load` reads files"
        )
    return _checked(Source("<string>", text), set)


def _checked(source: Source, settings: Mapping[str, Any] | None) -> Model:
    if settings is not None and not isinstance(settings, Mapping):
        raise error("bad-option", f"`set` is a mapping from names to values, and `{settings!r:.60}` is not")
    program = checker.check(source, settings={str(name): str(value) for name, value in (settings or {}).items()})
    model = Model(program)
    _warn(program.diagnostics, 4)
    return model


def _warn(diagnostics: Iterable[Diagnostic], stacklevel: int) -> None:
    for diagnostic in diagnostics:
        warnings.warn(str(diagnostic), ModelWarning, stacklevel)


class Model:
    """A checked model. It is immutable, can be pickled, and can be shared between threads."""

    __slots__ = ("_index", "_network", "_program")

    def __init__(self, program: Program) -> None:
        if program.errors or program.network is None:
            raise failure(program.errors)
        self._program = program
        self._network: Network = program.network
        self._index = program.network.index

    def __repr__(self) -> str:
        return f"<Model {self._program.source.name}: {counted(len(self._network.visible), 'variable')}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from bnlang.notebook import model_bundle

        return model_bundle(self._program)

    @property
    def variables(self) -> Mapping[str, tuple[str, ...]]:
        """The states of each variable, in the order of declaration."""
        return MappingProxyType({name: self._network.variables[v].states for name, v in self._index.items()})

    def parents(self, variable: str) -> tuple[str, ...]:
        network = self._network
        return tuple(network.variables[parent].name for parent in network.causes[variable_position(network, variable)])

    def query(self, question: str, **settings: Unpack[Settings]) -> Any:
        """Any question of the language: a number, a truth value, `Probabilities` or a `Likeliest`."""
        return self._ask(question, settings, explain=False)

    def explain(self, question: str, **settings: Unpack[Settings]) -> Explanation:
        """A `P(…)` with its working."""
        explanation = self._ask(question, settings, explain=True)
        if not isinstance(explanation, Explanation):
            raise error("wrong-kind", "`explain` takes one `P(…)`", None, "use `query` for anything else")
        return explanation

    def run(self, **settings: Unpack[Settings]) -> list[Any]:
        """The answers to the questions in the model's own source. A failed assertion raises."""
        interpreter = Interpreter(self._program, options_of(settings))
        return [public(result) for question in self._program.questions if (result := interpreter.run(question))]

    def posterior(
        self,
        variable: str | Sequence[str],
        given: States | None = None,
        *,
        do: States | None = None,
        **settings: Unpack[Settings],
    ) -> Probabilities:
        """The distribution of a variable; or, nested in their order, the joint distribution of several."""
        if not (targets := self._targets(variable)):
            raise error("bad-option", "`posterior` needs a variable")
        checker.require_joint_within_limit([self._network.variables[v] for v in targets], None)
        answer: Probabilities = self._report("P", targets, given, do, settings)
        return answer

    def marginals(
        self,
        variables: str | Sequence[str] | None = None,
        given: States | None = None,
        *,
        do: States | None = None,
        **settings: Unpack[Settings],
    ) -> Probabilities:
        """The distribution of each of these variables, or of all."""
        answer: Probabilities = self._report("marginals", self._targets(variables), given, do, settings)
        return answer

    def most_likely(
        self,
        variables: str | Sequence[str] | None = None,
        given: States | None = None,
        *,
        do: States | None = None,
        **settings: Unpack[Settings],
    ) -> Likeliest:
        """The best joint states of these variables, or of all that are neither observed nor set."""
        answer: Likeliest = self._report("most_likely", self._targets(variables), given, do, settings)
        return answer

    def score(self, cases: Any, targets: str | Sequence[str], *, max_memory: int | str | None = None) -> Any:
        """A pandas, Polars or Arrow table of cases, with columns added for the posterior of each target."""
        from bnlang.data.scoring import score_frame

        options = options_of({"max_memory": max_memory})
        scored, slips = score_frame(self._program, cases, self._targets(targets) or [], options)
        _warn(slips, 3)
        return scored

    def sample(
        self,
        n: int,
        *,
        seed: int = 0,
        given: States | str | None = None,
        do: States | None = None,
        kind: Literal["pandas", "polars", "arrow"] = "pandas",
        max_memory: int | str | None = None,
    ) -> Any:
        """A table of `n` independent cases. `given` is a mapping, or the text of anything that may follow a bar."""
        from bnlang.data.sampling import conditions_of, sample_frame

        text, states = (given, None) if isinstance(given, str) else ("", given)
        options = options_of({"seed": seed, "max_memory": max_memory})
        conditions = conditions_of(self._program, text, self._conditions(states, do), options)
        return sample_frame(self._program, conditions, n, kind, options)

    def fit(
        self,
        cases: Any,
        *,
        all: bool = False,
        prior: float = 1,
        seed: int = 0,
        restarts: int | None = None,
        max_iterations: int = 1000,
        max_memory: int | str | None = None,
    ) -> FittedModel:
        """A new model with the tables that this one leaves out, or `all` tables, learnt from a table of cases."""
        from bnlang.data.fitting import Method, fit_frame

        options = options_of({"seed": seed, "max_memory": max_memory})
        fitted = fit_frame(self._program, cases, all, Method(prior, restarts, max_iterations), options)
        _warn(fitted.warnings, 3)
        return FittedModel(fitted)

    def save(self, path: StrPath) -> None:
        """Write the network in the format that the extension names. What cannot be kept gives a `ModelWarning`."""
        _warn(save_program(self._program, path), 3)

    def draw(
        self,
        path: StrPath | None = None,
        *,
        given: States | str | None = None,
        do: States | None = None,
        around: str | Sequence[str] | None = None,
        depth: int = 1,
        tables: bool = False,
        bars: bool = True,
    ) -> Drawing:
        """The picture, also written to `path` if there is one. As text, `given` is what may stand after a bar."""
        from bnlang import drawing

        if isinstance(given, str) and do:
            raise error("bad-option", "`do` does not go with `given` as text", None, "write `do(…)` in that text")
        if isinstance(given, str):
            conditions = checker.ask_marginals(self._program, given).conditions
        else:
            conditions = self._conditions(given, do)
        view = drawing.View(conditions, self._targets(around) or (), depth, tables, bars)
        drawn = drawing.draw(self._program, view, options_of({}), "dot" if path is None else drawing.named_format(path))
        _warn(drawn.warnings, 3)
        if path is not None:
            drawn.save(path)
        return drawn

    def _ask(self, text: str, settings: Settings, explain: bool) -> Any:
        if not isinstance(text, str):
            raise error("bad-option", f"expected a question as a string, found {type(text).__name__}")
        result = Interpreter(self._program, options_of(settings)).run(checker.ask(self._program, text), explain=explain)
        return result and public(result)

    def _targets(self, names: str | Sequence[str] | None) -> list[int] | None:
        if names is None:
            return None
        if isinstance(names, Mapping):
            raise error("bad-option", "expected variables, found a mapping", None, "pass evidence as `given=…`")
        listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
        return list(dict.fromkeys(variable_position(self._network, name) for name in listed))

    def _conditions(self, given: States | None, do: States | None) -> Conditions:
        states = states_of(self._network, given)
        if do is None:
            return Conditions(states=states)
        settings = tuple(Setting(None, *setting) for setting in states_of(self._network, do).items())
        conditions = Conditions(settings=settings, states=states)
        checker.check_settings(conditions, self._network, self._program.from_entries)
        return conditions

    def _report(
        self, function: str, targets: Sequence[int] | None, given: States | None, do: States | None, settings: Settings
    ) -> Any:
        queries, conditions = Queries(self._program, options_of(settings)), self._conditions(given, do)
        with collector_paused() if len(self._index) > _LARGE else nullcontext():
            answer = queries.report(function, targets, [], conditions)
            shown = public(Result("", answer, effective_samples=queries.effective_samples))
        shown.asked = (function, self._network.variables, targets, conditions)
        return shown


class FittedModel(Model):
    """A model that `fit` gave, with how well it fits."""

    __slots__ = ("_fitted",)

    def __init__(self, fitted: Fitted) -> None:
        super().__init__(fitted.program)
        self._fitted = fitted

    @property
    def source(self) -> str:
        return self._program.source.text

    @property
    def log_likelihood(self) -> float:
        """The natural logarithm of the probability of all the cases."""
        return self._fitted.log_likelihood

    @property
    def converged(self) -> bool:
        return self._fitted.converged

    @property
    def objectives(self) -> Sequence[float]:
        """What EM raises, the log-likelihood plus the prior's term, after each iteration of its best start."""
        return self._fitted.objectives

    def save(self, path: StrPath) -> None:
        """A `.bn` file gets the whole source, with its comments and questions. Other formats get the network."""
        _warn(save_fitted(self._fitted, path), 3)


def save_fitted(fitted: Fitted, path: StrPath, *inputs: str) -> list[Diagnostic]:
    from bnlang.data.rewriting import save_source

    program = fitted.program._replace(files=[*fitted.inputs, *inputs])
    if extension(name_of(path)) != ".bn":
        return save_program(program, path)
    save_source(program, fitted.folder, path)
    return []


def save_program(program: Program, path: StrPath) -> list[Diagnostic]:
    """Write a program's network, and say what stays behind."""
    assert program.network is not None
    found = formats.save(program.network, path, *filter(os.path.isfile, program.files))
    if program.questions:
        message = f"{counted(len(program.questions), 'question')} left behind: only the network is written"
        found.append(Diagnostic("not-kept", message, program.questions[0].span, severity="warning"))
    for variable, rows in program.open_rows.items():
        name = program.network.variables[variable].name
        message = f"the facts leave {counted(len(rows), 'row')} of `{name}` open, written as uniform"
        found.append(Diagnostic("not-kept", message, program.declarations[variable], severity="warning"))
    return found
