"""What a computation is expected to take, and the refusal of one that would take too much."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from bnlang.diagnostics import Error, error
from bnlang.inference.backend import Options

# Shorter work reports no progress.
LONG_SECONDS = 0.3
# An estimate may stop counting past this.
LIFETIME_SECONDS = 1e9
# No machine is asked whether it has this much to spare.
_SLIGHT_BYTES = 2**25
_TIMES = (
    ("years", 365.25 * 86400),
    ("days", 86400),
    ("hours", 3600),
    ("minutes", 60),
    ("seconds", 1),
    ("milliseconds", 1e-3),
)
_SIZES = (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3), ("bytes", 1))
_MEMBERSHIP = "/proc/self/cgroup"
# The files of a control group's limit and of its use, in version 2 and in version 1.
_CONTROL_GROUPS = {
    "": ("/sys/fs/cgroup", "memory.max", "memory.current"),
    "memory": ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes"),
}


class Estimate(NamedTuple):
    seconds: float
    bytes: float
    # The most variables that meet in one step, less one.
    width: int = 0


class Slow(Exception):
    """The estimate is past a backend's patience."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class Meter:
    """Reports the progress of some `total` work, which is part `place` of `count`, in steps of half a percent."""

    def __init__(self, progress: Callable[[float], None], total: float, place: int = 0, count: int = 1) -> None:
        self.progress, self.total, self.place, self.count = progress, total, place, count
        self.done = self.told = 0.0

    def add(self, work: float) -> None:
        self.done += work
        if self.done - self.told >= self.total / 200 or self.done >= self.total:
            self.told = self.done
            self.progress((self.place + min(self.done / self.total, 1)) / self.count)


def meter(options: Options, seconds: float, total: float) -> Meter | None:
    """A meter for work that is long enough to need one."""
    return Meter(options.progress, total) if options.progress and seconds > LONG_SECONDS else None


def duration(seconds: float) -> str:
    """`3.5 hours`"""
    return _amount(seconds, _TIMES)


def size(count: float) -> str:
    """`300 MB`"""
    return _amount(count, _SIZES)


def _amount(amount: float, units: tuple[tuple[str, float], ...]) -> str:
    name, unit = next((unit for unit in units if amount >= unit[1]), units[-1])
    number = float(f"{min(amount, 1e300) / unit:.2g}")
    return f"{number:,g} {name.removesuffix('s') if number == 1 else name}".replace("e+0", "e").replace("e+", "e")


def memory_limit(options: Options, wanted: float = math.inf) -> float:
    """The bytes that a computation may use, given that it would like `wanted`."""
    if options.max_memory is not None:
        return options.max_memory
    return _SLIGHT_BYTES if wanted <= _SLIGHT_BYTES else _available() / 2


def _available() -> int:
    """The free memory of the machine, or of the container if that has less."""
    import psutil

    free = [psutil.virtual_memory().available]
    with suppress(OSError):
        for line in _read(_MEMBERSHIP).splitlines():
            _, controller, group = line.split(":", 2)
            if controller in _CONTROL_GROUPS:
                root, limit, used = _CONTROL_GROUPS[controller]
                parts = group.split("/")
                for depth in range(len(parts) + 1):
                    with suppress(OSError, ValueError):  # no such group here, or no limit on it
                        free.append(_room(os.path.join(root, *parts[:depth]), limit, used))
    return max(min(free), 2 * _SLIGHT_BYTES)


def _room(group: str, limit: str, used: str) -> int:
    """What a control group may still take. Files that it has merely cached give way."""
    counts = dict(map(str.split, _read(f"{group}/memory.stat").splitlines()))
    return int(_read(f"{group}/{limit}")) - int(_read(f"{group}/{used}")) + int(counts.get("inactive_file", 0))


def _read(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()


def require(estimate: Estimate, options: Options, work: str, *hints: str) -> None:
    """Refuse `work` ("enumeration") that is past the limit on time or on memory."""
    if estimate.seconds > options.max_seconds:
        need = duration(estimate.seconds) + " or more" * (estimate.seconds > LIFETIME_SECONDS)
        raise refusal(work, need, duration(options.max_seconds), *hints)
    if estimate.bytes > (limit := memory_limit(options, estimate.bytes)):
        raise refusal(work, f"{size(estimate.bytes)} of memory", size(limit), "raise `--max-memory`", *hints)


def refusal(work: str, need: str, limit: str, *hints: str) -> Error:
    return error("too-costly", f"{work} would take an estimated {need}, and the limit is {limit}", None, *hints)
