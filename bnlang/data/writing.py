"""Batches of cases to a file that appears whole or not at all."""

from __future__ import annotations

import gzip
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bnlang import files
from bnlang.data.formulas import guarded
from bnlang.diagnostics import error, listing

_SEPARATORS = {"": ",", ".csv": ",", ".txt": ",", ".tsv": "\t", ".tab": "\t"}
_PARQUET = (".parquet", ".pq")
_ORDINARY = bytes(set(range(256)) - set(b'=+-@",;\t\r\n'))


def write_cases(tables: Iterator[pa.Table], path: str, *inputs: str) -> None:
    """Write one or more tables of one schema, in the format that the extension names. `-` is standard output."""
    name = path.lower().removesuffix(".gz")
    extension = os.path.splitext(name)[1]
    if extension not in _SEPARATORS and not path.lower().endswith(_PARQUET):
        hint = "end it in `.csv`, `.tsv`, `.csv.gz`, `.tsv.gz` or `.parquet`"
        raise error("unwritable-file", f"the name `{path}` tells no format for cases", None, hint)
    with ExitStack() as stack:
        file: Any = sys.stdout.buffer if path == "-" else stack.enter_context(files.replacing(path, *inputs))
        if name != path.lower():
            file = stack.enter_context(gzip.GzipFile("", "wb", 3, file, 0))
        if extension in _PARQUET:
            _write_parquet(tables, file)
        else:
            _write_text(tables, file, _SEPARATORS[extension])


def _write_parquet(tables: Iterator[pa.Table], file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(tables)
    if repeated := [name for name in dict.fromkeys(first.column_names) if first.column_names.count(name) > 1]:
        message = f"Parquet cannot hold two columns of one name, as {listing(repeated)} would be"
        raise error("bad-cases", message, None, "rename them, or write CSV")
    with ParquetWriter(file, first.schema) as writer:
        for table in filter(len, chain([first], tables)):
            writer.write_table(table)


def _write_text(tables: Iterator[pa.Table], file: IO[bytes], separator: str) -> None:
    # The header waits for the first rows, so that most mistakes come before any output.
    first = next(tables)
    first = first if len(first) else next(tables, first)
    file.write(_lines([_cells(pa.array([name]), name) for name in first.column_names], separator))
    for table in chain([first], tables):
        for rows in filter(len, table.to_batches()):
            file.write(_lines(map(_cells, rows.columns, rows.column_names), separator))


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


def _text(cells: pa.StringArray) -> pa.Buffer:
    """All the cells end to end, which is how Arrow holds them."""
    _, offsets, text = cells.buffers()
    start, end = np.frombuffer(offsets, np.int32)[[cells.offset, cells.offset + len(cells)]].tolist()
    return text[start:end]
