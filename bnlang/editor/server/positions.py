"""Spans, which count characters, to and from the protocol's positions, which count the client's code units."""

from __future__ import annotations

from lsprotocol import types
from pygls.workspace import PositionCodec

from bnlang.diagnostics import Source, Span


class Positions:
    """Lines are cut here, since pygls would also cut them at a form feed or U+2028."""

    def __init__(self, codec: PositionCodec) -> None:
        self.codec = codec

    def offset(self, source: Source, position: types.Position) -> int:
        if position.line >= source.position(len(source.text))[0]:
            return len(source.text)
        line = source.line(position.line + 1)
        within = types.Position(0, min(position.character, self.codec.client_num_units(line.text)))
        return line.start + self.codec.position_from_client_units([line.text], within).character

    def position(self, source: Source, offset: int) -> types.Position:
        line, column = source.position(offset)
        before = source.text[offset - column + 1 : offset]
        return types.Position(line - 1, len(before) if before.isascii() else self.codec.client_num_units(before))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.source, span.start), self.position(span.source, span.end))
