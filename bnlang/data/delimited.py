"""CSV and TSV as people save them. Every cell stays text. Arrow parses the rows, a block of whole ones at a time."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from bnlang import limits
from bnlang.data.cases import BLANK, Array, Batch, Codebook, Columns
from bnlang.data.formulas import unguarded
from bnlang.diagnostics import Error, counted, error

_SEPARATORS = ",;\t|"
_COLUMN_BYTES, _WIDE_BYTES = 2**11, 2**24
_QUOTED = rb'"(?:[^"]++|"")*+"'


class _Row(NamedTuple):
    # The lines that it starts and ends on, from 1.
    first: int
    last: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


class _Header(NamedTuple):
    """A row that could be the header. The greatest is."""

    variables: int
    has_cases: bool
    filled: int
    row: _Row
    separator: str


def _rows(text: bytes, separator: str) -> Iterator[_Row]:
    """Rows with their lines. This is slow, and serves to find the header and to place mistakes."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.CASE_BYTES))
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    reader, last = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    for cells in reader:
        yield _Row(last + 1, last := reader.line_num, cells)


def _header(text: bytes, separator: str, codebook: Codebook) -> _Header:
    """The row that names most variables before the cases begin. A title may name one too, and so may a case."""
    best = none = _Header(0, False, 0, _Row(0, 0, []), separator)
    named: dict[int, int] = {}
    rows = [row for row in islice(_rows(text, separator), limits.TITLE_ROWS + 1) if row.filled]
    for row in rows:
        if len(row.cells) == len(best.row.cells) and any(
            max(codebook.states(variable).readings(row.cells[column]), default=BLANK) != BLANK
            for variable, column in named.items()
        ):
            return best._replace(has_cases=True)
        found = {v: column for column, cell in enumerate(_names(row)) for v in codebook.variables(cell)}
        if found and (len(found), row.filled) > (best.variables, best.filled):
            best, named = _Header(len(found), False, row.filled, row, separator), found
    ends_another_table = best.row in rows[-1:] and any(row.filled >= best.filled for row in rows[:-1])
    return none if ends_another_table else best


def _names(row: _Row) -> list[str]:
    names = [cell.strip() for cell in row.cells]
    return unguarded(pa.array(names)).to_pylist() if any(name.startswith("'") for name in names) else names


class Delimited:
    """`blocks` are the text in UTF-8. A row is known by the line that it starts on."""

    def __init__(self, blocks: Iterator[bytes], name: str, codebook: Codebook) -> None:
        self.origin = f"`{name}`"
        head = b"".join(islice(blocks, 2))
        if not head.strip():
            raise error("bad-cases", f"{self.origin} is empty", None, "its first row should name the variables")
        header = max((_header(head, separator, codebook) for separator in _SEPARATORS), key=lambda found: found[:3])
        if not header.variables:
            firsts = [next((row.cells for row in _rows(head, sign) if row.filled), []) for sign in _SEPARATORS]
            raise codebook.no_variables(self.origin, max(firsts, key=len))
        self.columns = Columns(codebook, _names(header.row), self.origin)
        self.separator, self.width = header.separator, len(header.row.cells)
        lines = re.split(rb"\r\n?|\n", head, maxsplit=header.row.last)
        self._blocks, self._line = chain(lines[header.row.last :], blocks), header.row.last
        sign = self.separator.encode()
        # Where a space follows each separator, it is no part of the cell.
        self._is_spaced = lines[self._line - 1].count(sign + b" ") >= self.width - 1 > 0
        sign = re.escape(sign)
        cell = rb'(?: *+%s *+|(?! *+")[^%s\r\n]*+)' % (_QUOTED, sign)
        self._whole_rows = re.compile(rb"(?:%s(?:%s%s)*+(?:\r?\n|\r(?!\Z)))*+" % (cell, sign, cell))
        self._padded_quote = re.compile(rb"(?<![^%s\r\n]) *+(%s)" % (sign, _QUOTED))

    def batches(self) -> Iterator[Batch]:
        """The cases, without empty rows.

        Where all columns are variables, a row of empty cells is a case with nothing observed. Several at the very
        end are not: a spreadsheet leaves those below its table.
        """
        names = self.columns.names
        nothing = pa.table([pa.array([""])] * self.width, names=names)
        yield Batch(nothing.slice(0, 0), str)
        keeps_empty, waiting = len(self.columns.variables) == sum(map(bool, names)), 0
        for line, text in self._whole_blocks():
            table = self._parse(text, line).rename_columns(names)
            kept = _filled_rows(table)
            if keeps_empty and kept.size:
                for start in range(0, waiting, 2**16):
                    yield Batch(nothing.take(np.zeros(min(waiting - start, 2**16), int)), str)
                kept, waiting = np.arange(kept[-1] + 1), 0
            waiting += len(table) - len(kept)
            if kept.size:
                yield Batch(
                    table.take(kept) if len(kept) < len(table) else table, partial(self._place, text, line, kept)
                )
        if keeps_empty and waiting == 1 and self.width > 1:
            yield Batch(nothing, str)

    def _whole_blocks(self) -> Iterator[tuple[int, bytes]]:
        """Blocks that end where a row does, each with the number of lines before it."""
        line, rest = self._line, b""
        for block in chain(self._blocks, [None]):
            text = rest + (b"\n" * bool(rest) if block is None else block)
            # Each column costs some calls for each block, so a wide table takes longer blocks.
            if block is not None and len(text) < min(self.width * _COLUMN_BYTES, _WIDE_BYTES):
                rest = text
                continue
            if b'"' not in text:
                end = max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
            else:
                end = rows.end() if (rows := self._whole_rows.match(text)) else 0
            text, rest = text[:end], text[end:]
            if text:
                yield line, text
            line += text.count(b"\n") + (b"\r" in text and text.count(b"\r") - text.count(b"\r\n"))
            if len(rest) > limits.CASE_BYTES and b'"' not in rest:
                limits.require(len(rest), limits.CASE_BYTES, f"bytes in row {line + 1} of {self.origin}")
            if rest and (block is None or len(rest) > limits.CASE_BYTES):
                message = f"row {line + 1} of {self.origin} has a quote that does not close at the end of its cell"
                raise error("bad-cases", message, None, 'put the whole cell in quotes, with `""` for each one inside')

    def _parse(self, text: bytes, line: int) -> pa.Table:
        if b' "' in text:
            text = self._padded_quote.sub(rb"\1", text)
        names = list(map(str, range(self.width)))
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(text),
                arrow_csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names),
                arrow_csv.ParseOptions(
                    delimiter=self.separator,
                    newlines_in_values=True,
                    ignore_empty_lines=self.width > 1,
                    invalid_row_handler=lambda row: (
                        "error" if re.search(rf'[^\s"{self.separator}]', row.text) else "skip"
                    ),
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            for row in _rows(text, self.separator):
                if row.filled and len(row.cells) != self.width:
                    raise self._ragged(row, line) from None
            raise
        columns = table.columns
        if self._is_spaced:
            columns = [pc.utf8_ltrim(column, " ") for column in columns]
        return pa.table(list(map(unguarded, columns)) if b"'" in text else columns, names=names)

    def _ragged(self, row: _Row, line: int) -> Error:
        count, names = len(row.cells), self.columns.names
        message = (
            f"row {line + row.first} of {self.origin} has {counted(count, 'cell')}, and the header has {self.width}"
        )
        if count < self.width:
            return error(
                "bad-cases", message, None, f"it ends before column `{names[count]}`; a blank needs a cell too"
            )
        hint = f"it goes on after column `{names[-1]}`; put quotes around a cell that holds the separator"
        return error("bad-cases", message, None, hint)

    def _place(self, text: bytes, line: int, kept: Array, position: int) -> str:
        rows = (row for row in _rows(text, self.separator) if (len(row.cells) or 1) == self.width)
        return f"row {line + next(islice(rows, int(kept[position]), None)).first} of {self.origin}"


def _filled_rows(table: pa.Table) -> Array:
    """The positions of the rows that hold any text."""
    empty = np.arange(len(table))
    for column in table.columns:
        cells = column.take(empty) if len(empty) < len(table) else column
        if not (empty := empty[pc.binary_length(pc.utf8_trim_whitespace(cells)).to_numpy() == 0]).size:
            break
    return np.delete(np.arange(len(table)), empty)
