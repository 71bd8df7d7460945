"""Python's names, states and options, as the interpreter wants them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fractions import Fraction
from numbers import Integral
from typing import Any, Literal, TypedDict
from unicodedata import normalize

from bnlang.checker.names import unknown_state
from bnlang.diagnostics import closest, error, listing
from bnlang.inference import BACKENDS, Options
from bnlang.network import Network, Variable

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
_UNITS |= {"ki": 2**10, "mi": 2**20, "gi": 2**30, "ti": 2**40}


class Settings(TypedDict, total=False):
    """The keywords that every question takes. They mean what the flags of `bnlang run` mean."""

    backend: Literal["auto", "enumeration", "elimination", "sampling"]
    exact: bool
    max_memory: int | str | None
    samples: int
    seed: int


def options_of(settings: Mapping[str, Any]) -> Options:
    if not settings:
        return _DEFAULTS
    for name in settings.keys() - Settings.__annotations__.keys():
        raise error(
            "bad-option", f"there is no option `{name}`", None, f"the options are {listing(Settings.__annotations__)}"
        )
    options = Options(**{**settings, "max_memory": byte_count(settings.get("max_memory"))})
    if options.backend not in BACKENDS:
        raise error("bad-option", f"there is no backend `{options.backend}`", None, f"choose {listing(BACKENDS, 'or')}")
    require_whole("samples", options.samples, 1)
    require_whole("seed", options.seed, 0)
    return options


def require_whole(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or value < least:
        raise error("bad-option", f"`{name}` is a whole number from {least} up, and `{value}` is not")


_DEFAULTS = Options()


def byte_count(size: int | str | None) -> int | None:
    """`300MB`, `2 GiB` or a number of bytes."""
    if size is None:
        return None
    match = re.fullmatch(r"([0-9]{1,18}(?:\.[0-9]+)?) *((?:[kmgt]i?)?)b?", str(size).strip().lower())
    if not match or (count := int(float(match[1]) * _UNITS[match[2]])) < 10**6:
        raise error("bad-option", f"`{size}` is not a size of 1 MB or more", None, "write it as `300MB` or `2GB`")
    return count


def variable_position(network: Network, name: str) -> int:
    if not isinstance(name, str):
        raise error("unknown-name", f"a variable is named by a string, and `{name!r}` is not one")
    if (position := network.index.get(name)) is None and (
        position := network.index.get(normalize("NFC", name))
    ) is None:
        near = closest(name, network.index)
        hint = f"did you mean `{near}`?" if near else f"the variables are {listing(network.index)}"
        if network.index.keys() >= {*map(str.strip, name.split(","))}:
            hint = "name each on its own: repeat the flag, or pass a list in Python"
        raise error("unknown-name", f"there is no variable `{name}`", None, hint)
    return position


def state_position(variable: Variable, state: Any) -> int:
    """A state by its name; also by `True` or `False` if it is yes/no, and by a number if it is numeric."""
    domain = variable.domain
    if type(state) is str and state in domain.states:
        return domain.states.index(state)
    value = state.item() if hasattr(state, "dtype") and not getattr(state, "ndim", 0) else state
    found = None
    if isinstance(value, str):
        found = domain.find(normalize("NFC", value))
    elif isinstance(value, float):
        found = next((s for s, v in enumerate(domain.values) if type(v) not in (str, bool) and float(v) == value), None)
    elif isinstance(value, int | Fraction):
        found = domain.position(value)
    if found is None:
        raise unknown_state(None, str(value), variable)
    return found


def states_of(network: Network, states: Mapping[str, Any] | None) -> dict[int, int]:
    if states is not None and not hasattr(states, "items"):
        hint = 'write `{"Rain": True}`, or put a whole question in `model.query(…)`'
        raise error("bad-option", f"expected a mapping from variables to states, found `{states!r:.60}`", None, hint)
    positions = {}
    for name, state in () if states is None else states.items():
        position = variable_position(network, name)
        positions[position] = state_position(network.variables[position], state)
    return positions
