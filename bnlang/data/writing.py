"""Batches of cases to a file that appears whole or not at all."""

from __future__ import annotations

import gzip
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bnlang import files
from bnlang.data.cases import Array, categories
from bnlang.data.formulas import guarded
from bnlang.diagnostics import error, listing
from bnlang.network import Variable

_SEPARATORS = {"": ",", ".csv": ",", ".txt": ",", ".tsv": "\t", ".tab": "\t"}
_PARQUET = (".parquet", ".pq")
_PHRASES = 1024
_TEXT_BYTES = 2**21
_ORDINARY = bytes(set(range(256)) - set(b'=+-@",;\t\r\n'))


def write_cases(tables: Iterator[pa.Table], path: str, *inputs: str) -> None:
    """Write one or more tables of one schema, in the format that the extension names. `-` is standard output."""
    with _output(path, inputs) as (file, separator):
        if separator is None:
            _write_parquet(tables, file)
            return
        # The header waits for the first rows, so that most mistakes come before any output.
        first = next(tables)
        first = first if len(first) else next(tables, first)
        file.write(_header(first.column_names, separator))
        for table in chain([first], tables):
            for rows in filter(len, table.to_batches()):
                file.write(_lines(map(_cells, rows.columns, rows.column_names), separator))


def write_states(chunks: Iterable[Array], variables: Sequence[Variable], path: str, *inputs: str) -> None:
    """`write_cases` for matrices with a row of states for each variable."""
    with _output(path, inputs) as (file, separator):
        if separator is None:
            _write_parquet(categories(chunks, variables), file)
            return
        file.write(_header([variable.name for variable in variables], separator))
        phrasebook = _Phrasebook(variables, separator)
        for chunk in chunks:
            file.writelines(phrasebook.lines(chunk))


@contextmanager
def _output(path: str, inputs: Sequence[str]) -> Iterator[tuple[IO[bytes], str | None]]:
    """The stream, and the separator unless it is for Parquet."""
    name = path.lower().removesuffix(".gz")
    separator = _SEPARATORS.get(os.path.splitext(name)[1])
    if separator is None and not path.lower().endswith(_PARQUET):
        hint = "end it in `.csv`, `.tsv`, `.csv.gz`, `.tsv.gz` or `.parquet`"
        raise error("unwritable-file", f"the name `{path}` tells no format for cases", None, hint)
    with ExitStack() as stack:
        file: Any = sys.stdout.buffer if path == "-" else stack.enter_context(files.replacing(path, *inputs))
        if name != path.lower():
            file = stack.enter_context(gzip.GzipFile("", "wb", 3, file, 0))
        yield file, separator


class _Phrasebook:
    """The text for each combination of the states of a few neighbouring columns. A row is a few of these phrases."""

    def __init__(self, variables: Sequence[Variable], separator: str) -> None:
        self.sizes = [len(variable.states) for variable in variables]
        words = iter(_cells(_strings(state for variable in variables for state in variable.states), "").to_pylist())
        self.groups: list[list[int]] = []
        phrases: list[list[str]] = []
        for column, size in enumerate(self.sizes):
            if not phrases or len(phrases[-1]) * size > _PHRASES:
                self.groups.append([])
                phrases.append([""])
            own = [word + (separator if column + 1 < len(variables) else "\n") for word in islice(words, size)]
            self.groups[-1].append(column)
            phrases[-1] = [before + word for before in phrases[-1] for word in own]
        self.starts = np.cumsum([0, *map(len, phrases[:-1])], dtype=np.int32)
        self.phrases = _strings(chain.from_iterable(phrases))
        self.rows = max(_TEXT_BYTES // sum(max(map(len, each)) for each in phrases), 1)

    def lines(self, states: Array) -> Iterator[pa.Buffer]:
        choices = np.zeros((len(self.groups), states.shape[1]), np.int32)
        for choice, group in zip(choices, self.groups):
            for column in group:
                choice *= self.sizes[column]
                choice += states[column]
        for start in range(0, states.shape[1], self.rows):
            chosen = (choices.T[start : start + self.rows] + self.starts).ravel()
            yield _text(self.phrases.take(pa.Array.from_buffers(pa.int32(), len(chosen), [None, pa.py_buffer(chosen)])))


def _write_parquet(tables: Iterator[pa.Table], file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(tables)
    if repeated := [name for name in dict.fromkeys(first.column_names) if first.column_names.count(name) > 1]:
        message = f"Parquet cannot hold two columns of one name, as {listing(repeated)} would be"
        raise error("bad-cases", message, None, "rename them, or write CSV")
    with ParquetWriter(file, first.schema) as writer:
        for table in filter(len, chain([first], tables)):
            writer.write_table(table)


def _header(names: Sequence[str], separator: str) -> bytes:
    return f"{separator.join(_cells(_strings(names), '').to_pylist())}\n".encode()


def _cells(column: pa.Array, name: str) -> pa.Array:
    """A column as text, with guards and quotes where they are needed. Arrow's own writer would quote all text."""
    if pa.types.is_dictionary(column.type):
        return _cells(column.dictionary, name).take(column.indices)
    try:
        cells = column.cast(pa.string())
    except pa.ArrowException:
        message = f"column `{name}` holds {column.type} values, which have no place in a text file"
        raise error("bad-cases", message, None, "write to a `.parquet` file") from None
    if pa.types.is_primitive(column.type) or not _text(cells).to_pybytes().translate(None, _ORDINARY):
        return cells
    cells = guarded(cells)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, r'[",;\t\r\n]'), quoted, cells)


def _lines(columns: Iterable[pa.Array], separator: str) -> pa.Buffer:
    *others, last = columns
    ends = pc.binary_join_element_wise(last, "\n", "", null_handling="replace")
    return _text(pc.binary_join_element_wise(*others, ends, separator, null_handling="replace"))


def _strings(texts: Iterable[str]) -> pa.StringArray:
    """As `pa.array`, which would import pandas, and that takes longer than drawing a million small cases."""
    parts = list(map(str.encode, texts))
    offsets = np.cumsum([0, *map(len, parts)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(parts), pa.py_buffer(offsets), pa.py_buffer(b"".join(parts)))


def _text(cells: pa.StringArray) -> pa.Buffer:
    """All the cells end to end, which is how Arrow holds them."""
    _, offsets, text = cells.buffers()
    start, end = np.frombuffer(offsets, np.int32)[[cells.offset, cells.offset + len(cells)]].tolist()
    return text[start:end]
