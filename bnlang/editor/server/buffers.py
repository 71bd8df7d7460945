"""Files as the editor has them: an open buffer stands in for what is on disk."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import lru_cache

from bnlang import formats
from bnlang.checker import Program, check
from bnlang.diagnostics import Source
from bnlang.files import read_source

# Changes whenever its file does: a buffer's text, or a file's times and size.
Stamp = str | tuple[int, ...]

# A large network is imported at every keystroke, and read once.
_read_foreign = lru_cache(maxsize=16)(formats.read)


class Buffers:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts = {os.path.realpath(path): text for path, text in texts.items()}

    def stamp(self, path: str) -> Stamp:
        if (text := self.texts.get(os.path.realpath(path))) is not None:
            return text
        try:
            status = os.stat(path)
        except OSError:
            return ()
        return status.st_mtime_ns, status.st_ctime_ns, status.st_size

    def read(self, path: str) -> Source:
        return _source(path, self.stamp(path))

    def check(self, path: str, *, index: bool = False) -> Program:
        def foreign(source: Source) -> formats.Loaded | None:
            return formats.read(source) if source.name.endswith(".bn") else _read_foreign(source)

        return check(self.read(path), read=self.read, read_foreign=foreign, index=index)


@lru_cache(maxsize=16)
def _source(path: str, stamp: Stamp) -> Source:
    if isinstance(stamp, tuple):
        return read_source(path, regular_only=True)
    # `Source` would drop a byte order mark, which the editor counts. This space is as long in every encoding.
    return Source(path, "\u2003" + stamp[1:] if stamp.startswith("\ufeff") else stamp)


def same_file(one: str, other: str) -> bool:
    return one == other or os.path.realpath(one) == os.path.realpath(other)
