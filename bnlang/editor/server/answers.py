"""Hands questions to the worker, and stops it when its time is up or its answers are no longer wanted."""

from __future__ import annotations

import asyncio
import json
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress

from bnlang.editor.server import worker
from bnlang.editor.server.buffers import Buffers
from bnlang.editor.server.worker import Reply

_SECONDS = 10.0
_LONGEST_REPLY = 2**26


class Answerer:
    def __init__(self) -> None:
        self._idle: list[Process] = []
        # One for a file's questions, and one for a hover that should not wait for them.
        self._turns = {"file": asyncio.Lock(), "query": asyncio.Lock()}

    async def answer(self, buffers: Buffers, path: str, query: str | None = None) -> tuple[list[Reply], bool]:
        """The replies to one query or to the file's own, and whether time ran out before the last."""
        found: list[Reply] = []
        async with self._turns["query" if query else "file"]:
            process = self._idle.pop() if self._idle else await _start()
            assert process.stdin and process.stdout
            line = b""
            try:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_SECONDS) as limit:
                        process.stdin.write(json.dumps([path, buffers.texts, query]).encode() + b"\n")
                        while (line := await process.stdout.readline()).strip():
                            found.append(Reply(*json.loads(line)))
            finally:
                # A blank line ends a job.
                if line.isspace():
                    self._idle.append(process)
                elif process.returncode is None:
                    process.kill()
        return found, limit.expired()

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().communicate(b"")


async def _start() -> Process:
    # With -P, no module is taken from the folder that the editor has open.
    command = (sys.executable, "-P", "-m", worker.__name__)
    return await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, limit=_LONGEST_REPLY)
