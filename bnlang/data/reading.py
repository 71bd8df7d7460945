"""A file of cases, a batch at a time."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import pyarrow as pa

from bnlang import files, limits
from bnlang.data.cases import Batch, Codebook, Columns
from bnlang.data.delimited import Delimited
from bnlang.diagnostics import error
from bnlang.network import Network

_BLOCK_BYTES = 2**21
_BATCH_CELLS = 2**20
_NOT_ASCII = bytes(range(128, 256))
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@contextmanager
def open_cases(path: str, network: Network) -> Iterator[tuple[Columns, Iterator[Batch]]]:
    """The header and at least one batch of Parquet, or of delimited text that may be gzipped. `-` is standard input."""
    name, codebook = "<stdin>" if path == "-" else path, Codebook(network)
    with ExitStack() as stack:
        with _reading(name):
            file: Any = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            start = file.peek(4)[:4]
            if start in _WORKBOOKS:
                message = f"`{name}` is a workbook or an archive"
                raise error("unreadable-file", message, None, "save the cases as CSV, TSV or Parquet")
            if start == b"PAR1":
                columns, batches = _parquet(file, name, codebook)
            else:
                stream = gzip.GzipFile(fileobj=file) if start.startswith(b"\x1f\x8b") else file
                text = Delimited(_utf8(stream, name), name, codebook)
                size = os.fstat(file.fileno()).st_size if file.seekable() else 0
                columns = text.columns
                batches = (batch._replace(share=size and file.tell() / size) for batch in text.batches())
        yield columns, _watched(batches, name)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, UnicodeError, zlib.error, pa.ArrowException) as problem:
        reason = str(getattr(problem, "strerror", None) or problem).lower()
        raise error("unreadable-file", f"cannot read `{name}`: {reason}") from None


def _watched(batches: Iterator[Batch], name: str) -> Iterator[Batch]:
    with _reading(name):
        yield from batches


def _utf8(stream: io.BufferedReader | gzip.GzipFile, name: str) -> Iterator[bytes]:
    blocks = iter(partial(stream.read, _BLOCK_BYTES), b"")
    if stream.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        yield from map(str.encode, codecs.iterdecode(blocks, "utf-16"))
        return
    rest = b""
    for block in blocks:
        # No letter is cut in two after an ASCII byte.
        block = rest + block
        whole = block.rstrip(_NOT_ASCII) if len(rest) <= limits.CASE_BYTES else block
        rest = block[len(whole) :]
        yield whole if whole.isascii() else files.decode(whole, name).encode()
    if rest:
        yield files.decode(rest, name).encode()


def _parquet(file: io.BufferedReader, name: str, codebook: Codebook) -> tuple[Columns, Iterator[Batch]]:
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(file, buffer_size=2**16, pre_buffer=False)
    schema, total = parquet.schema_arrow, parquet.metadata.num_rows

    def place(before: int, row: int) -> str:
        return f"row {before + row + 1} of `{name}`"

    def batches() -> Iterator[Batch]:
        done = 0
        for rows in parquet.iter_batches(max(_BATCH_CELLS // len(schema), 256), use_threads=False):
            yield Batch(pa.Table.from_batches([rows]), partial(place, done), (done + len(rows)) / total)
            done += len(rows)
        if not done:
            yield Batch(schema.empty_table(), partial(place, 0))

    return Columns(codebook, schema.names, f"`{name}`"), batches()
