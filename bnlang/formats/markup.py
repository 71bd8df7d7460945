"""The XML under XMLBIF and XDSL: a tree whose elements know their place. No entity is ever expanded."""

from __future__ import annotations

import re
from functools import cache
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from bnlang.diagnostics import Error, Source, Span, error
from bnlang.formats import Loaded
from bnlang.formats.draft import CUT_SHORT

# The text is decoded already, and JavaBayes misspells the declaration. aGrUM wrote comments with single dashes.
_DECLARATION = re.compile(r"\s*+<\?xml\b[^>]*+>", re.IGNORECASE)
_ONE_DASH_COMMENT = re.compile(r"<!- [^<>]*->")
_OPENING = re.compile(r"<[^\s/>]{1,60}")
_ENTITY = re.compile(r"&(?!(?:lt|gt|amp|quot|apos);)[^\s#&;]++;")


def read(source: Source) -> Loaded:
    from bnlang.formats import xdsl, xmlbif

    tree = Tree(source)
    if tree.root.tag == "smile":
        return xdsl.read(tree)
    if tree.root.tag == "bif":
        return xmlbif.read(tree)
    what = "the XML of UnBBayes" if tree.root.tag == "xmlbif" else f"XML that opens with `{tree.span(tree.root).text}>`"
    raise error("unsupported", f"this is {what}, and not XMLBIF 0.3 or XDSL", tree.span(tree.root))


class Tree:
    """Tags are in lower case, and have lost their namespace."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._places: dict[Element, int] = {}
        text = _ONE_DASH_COMMENT.sub(lambda comment: _blank(comment[0]), source.text)
        if declaration := _DECLARATION.match(text):
            text = _blank(declaration[0]) + text[declaration.end() :]
        self.root = self._parse(text.encode(errors="replace"))

    def span(self, element: Element) -> Span:
        """The opening of an element, up to the end of its name."""
        start = self._places[element]
        name = _OPENING.match(self.source.text, start)
        return Span(self.source, start, name.end() if name else start)

    def text(self, element: Element) -> str:
        """What an element holds, which must be text alone."""
        if len(element):
            raise self.unknown(element[0], f"`{self.span(element).text}>`")
        return (element.text or "").strip()

    def one(self, parent: Element, tag: str, owner: str) -> Element | None:
        """The child with this tag, if there is one. Two are an error."""
        found = parent.findall(tag)
        if len(found) > 1:
            span = self.span(found[1])
            raise error("malformed-file", f"`{span.text}>` is given twice in {owner}", span)
        return found[0] if found else None

    def unknown(self, element: Element, owner: str) -> Error:
        span = self.span(element)
        return error("unsupported", f"{owner} holds `{span.text}>`, which cannot be read", span)

    def _parse(self, data: bytes) -> Element:
        parser, builder = expat.ParserCreate("utf-8"), TreeBuilder()
        byte = offset = 0
        tag = ""
        plain = cache(lambda name: name.rpartition(":")[2].lower())
        is_ascii, places = data.isascii(), self._places

        def start(name: str, attributes: dict[str, str]) -> None:
            nonlocal byte, offset, tag
            index = parser.CurrentByteIndex
            offset += index - byte if is_ascii else len(data[byte:index].decode())
            byte, tag = index, plain(name)
            places[builder.start(tag, attributes)] = offset

        def entity(name: str, *_: object) -> NoReturn:
            message = f"this file has the XML entity `{name[:40]}`, and entities are never expanded"
            raise error("unsupported", message, self.source.line(parser.CurrentLineNumber), "write its text in place")

        def outside_dtd() -> int:
            """Such a DTD might declare entities, so expat would pass over them in silence."""
            parser.NotStandaloneHandler = None
            return entity(used[0]) if (used := _ENTITY.search(self.source.text)) else 1

        parser.buffer_text = parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = start, builder.end
        parser.CharacterDataHandler = builder.data
        parser.CommentHandler = lambda _: builder.data(" " if tag == "table" else "")
        parser.EntityDeclHandler, parser.NotStandaloneHandler = entity, outside_dtd
        try:
            parser.Parse(data, True)
        except expat.ExpatError as problem:
            place = len(data[: max(parser.ErrorByteIndex, 0)].decode(errors="ignore"))
            span = Span(self.source, place, min(place + 1, len(self.source.text)))
            message = f"this is not well-formed XML: {expat.ErrorString(problem.code)}"
            raise error(
                "malformed-file", message, span, *[CUT_SHORT] * (b">" not in data[parser.ErrorByteIndex :])
            ) from None
        return builder.close()


def _blank(text: str) -> str:
    return re.sub(".", " ", text)
