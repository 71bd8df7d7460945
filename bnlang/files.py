"""Files to text, and new files that appear whole or not at all."""

from __future__ import annotations

import io
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from charset_normalizer import from_bytes

from bnlang import limits
from bnlang.diagnostics import Source, error

StrPath = str | os.PathLike[str]


def name_of(path: StrPath) -> str:
    if not isinstance(path, str | os.PathLike):
        raise error("bad-option", f"expected the path of a file, found {type(path).__name__}")
    return os.fspath(path)


def read_source(path: StrPath, *, regular_only: bool = False) -> Source:
    name = name_of(path)
    try:
        if regular_only and not stat.S_ISREG(os.stat(name).st_mode):
            raise error("unreadable-file", f"`{name}` is not a regular file")
        with open(name, "rb") as stream:
            return read_stream(stream, name)
    except (OSError, ValueError) as problem:
        raise error("unreadable-file", f"cannot read `{name}`: {_reason(problem)}") from None


def read_stream(stream: IO[bytes], name: str) -> Source:
    """The text of a stream, gzipped or not."""
    data = stream.read(limits.FILE_BYTES + 1)
    if data.startswith(b"\x1f\x8b") and len(data) <= limits.FILE_BYTES:
        import gzip

        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.FILE_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise error("unreadable-file", f"`{name}` is a damaged or truncated gzip file") from None
    if len(data) > limits.FILE_BYTES:
        raise error("limit", f"`{name}` holds more than the limit of {limits.FILE_BYTES >> 20} MiB of text")
    return Source(name, decode(data, name))


def decode(data: bytes, name: str) -> str:
    # The library judges by how much a text looks like prose, which formulas do not. With a sample of one
    # byte it takes the first encoding that fits.
    match = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in str(match):
        raise error("unreadable-file", f"`{name}` is not text that can be read", None, "save it as UTF-8")
    return str(match)


def require_writable(name: str, *inputs: StrPath) -> None:
    if os.path.exists(name) and any(os.path.exists(other) and os.path.samefile(name, other) for other in inputs):
        raise error("unwritable-file", f"`{name}` is also an input", None, "write to another file")
    if not os.path.isdir(folder := os.path.dirname(name) or "."):
        raise error("unwritable-file", f"cannot write `{name}`: there is no folder `{folder}`")


@contextmanager
def replacing(path: StrPath, *inputs: StrPath) -> Iterator[IO[bytes]]:
    """A stream that becomes the file at `path` once the block ends well. `path` may be none of `inputs`."""
    name = name_of(path)
    target = os.path.realpath(name)
    exists = os.path.exists(name)
    require_writable(name, *inputs)
    draft = os.path.join(os.path.dirname(target), f".bnlang-{os.urandom(6).hex()}.tmp")
    try:
        if exists and not os.path.isfile(name):  # a pipe or a device is written to, never replaced
            with open(name, "wb") as stream:
                yield stream
            return
        with open(draft, "xb") as stream:
            if exists:
                os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
            yield stream
        os.replace(draft, target)
    except BrokenPipeError:
        raise
    except OSError as problem:
        raise error("unwritable-file", f"cannot write `{name}`: {_reason(problem)}") from None
    finally:
        with suppress(OSError):
            os.remove(draft)


def _reason(problem: Exception) -> str:
    return str(getattr(problem, "strerror", None) or problem).lower()
