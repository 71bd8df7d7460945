"""The protocol's requests, each a few lines over the session."""

from __future__ import annotations

import asyncio
import gc
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from bnlang.checker import undefined_errors
from bnlang.diagnostics import Error, Span
from bnlang.editor.formatter import format_text
from bnlang.editor.server import hover, rename
from bnlang.editor.server.buffers import same_file
from bnlang.editor.server.completion import complete
from bnlang.editor.server.index import Index, Word
from bnlang.editor.server.outline import outline
from bnlang.editor.server.session import Session
from bnlang.network.spelling import spell_variable
from bnlang.syntax.grammar import lark

_HOVER_SECONDS = 3.0

server = Session()
_AtCursor = (
    types.HoverParams | types.DefinitionParams | types.ReferenceParams | types.PrepareRenameParams | types.RenameParams
)


def serve() -> None:
    lark()
    gc.freeze()  # or each full collection would walk the protocol's many classes
    # pygls closes the stream that it is given.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        server.start_io(stdout=output)


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def opened(params: types.DidOpenTextDocumentParams) -> None:
    server.changed(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def edited(params: types.DidChangeTextDocumentParams) -> None:
    server.changed(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: types.DidCloseTextDocumentParams) -> None:
    server.changed(params.text_document.uri)


@server.feature(types.SHUTDOWN)
async def shut_down(_: None) -> None:
    await server.close()


@server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
async def inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint]:
    hints = []
    for span, reply in await server.answers(params.text_document.uri):
        line = span.source.line(span.source.position(span.end)[0])
        position = server.positions.position(span.source, line.end)
        if reply.label and params.range.start.line <= position.line <= params.range.end.line:
            tooltip = _markup([hover.Paragraph(reply.detail, "text")]) if reply.detail else None
            hints.append(types.InlayHint(position, reply.label, tooltip=tooltip, padding_left=True))
    return hints


@server.feature(types.TEXT_DOCUMENT_HOVER)
async def hover_text(params: types.HoverParams) -> types.Hover | None:
    index, word = _word(params)
    if not word:
        return None
    paragraphs, program = list(hover.describe(index, word)), index.program
    if (variable := hover.variable_of(word)) is not None and program.network is not None and not program.undefined:
        query = f"P({spell_variable(index.scope.declared[variable].name)})"
        with suppress(TimeoutError):
            replies, _ = await asyncio.wait_for(
                server.answerer.answer(server.buffers, index.source.name, query), _HOVER_SECONDS
            )
            paragraphs += [hover.Paragraph(reply.detail, "text") for reply in replies if reply.detail]
    return types.Hover(_markup(paragraphs), server.positions.range(word.span))


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["(", "|", '"']))
def completions(params: types.CompletionParams) -> list[types.CompletionItem]:
    analysis = server.analysis(params.text_document.uri)
    span, proposals = complete(analysis.program, server.positions.offset(analysis.source, params.position))
    replaced, quote = server.positions.range(span), '"' * span.text.startswith('"')
    return [
        types.CompletionItem(
            text,
            kind=kind,
            detail=detail or None,
            sort_text=f"{rank:06}",
            filter_text=quote + text.strip('"') + quote,
            text_edit=types.TextEdit(replaced, text),
        )
        for rank, (text, kind, detail) in enumerate(proposals)
    ]


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> types.Location | None:
    index, word = _word(params)
    return server.location(index.declaration(word)) if word else None


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
def references(params: types.ReferenceParams) -> list[types.Location]:
    index, word = _word(params)
    if not word:
        return []
    symbol, declared = index.symbols(word)[0], index.declaration(word)
    spans = [use.span for file in server.seeing(declared.source, index) for use in file.uses(symbol)]
    if not params.context.include_declaration:
        spans = [s for s in spans if s.start != declared.start or not same_file(s.source.name, declared.source.name)]
    return list(map(server.location, spans))


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def symbols(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    return outline(server.analysis(params.text_document.uri).statements, server.positions)


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def formatting(params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    text = server.workspace.get_text_document(params.text_document.uri).source
    try:
        formatted = format_text(text)
    except Error:  # it is already shown, and saving should not fail for it
        return []
    source = server.analysis(params.text_document.uri).source
    return [types.TextEdit(server.positions.range(Span(source, 0, len(source.text))), formatted)] * (formatted != text)


@server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(params: types.PrepareRenameParams) -> types.PrepareRenamePlaceholder | None:
    index, word = _word(params)
    if not word:
        return None
    with _refusing():
        rename.require_renamable(index, word)
    return types.PrepareRenamePlaceholder(server.positions.range(word.span), word.mentions[0].name)


@server.feature(types.TEXT_DOCUMENT_RENAME)
def renaming(params: types.RenameParams) -> types.WorkspaceEdit | None:
    index, word = _word(params)
    if not word:
        return None
    with _refusing():
        rename.require_renamable(index, word)
        files = server.seeing(index.declaration(word).source, index)
        return _edit(rename.rename(server.buffers, files, word, params.new_name))


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
def quick_fixes(params: types.CodeActionParams) -> list[types.CodeAction]:
    analysis = server.analysis(params.text_document.uri)
    actions: dict[object, types.CodeAction] = {}
    # A table is offered also where no question has asked for one yet.
    for found in (*analysis.diagnostics, *undefined_errors(analysis.program)):
        if not (found.fixes and found.span and found.span.source.name == analysis.path):
            continue
        shown = server.protocol_diagnostic(found)
        if shown.range.start.line <= params.range.end.line and params.range.start.line <= shown.range.end.line:
            for fix in found.fixes:
                mends = [shown] if found in analysis.diagnostics else None
                action = types.CodeAction(fix.title, types.CodeActionKind.QuickFix, mends, edit=_edit([fix[1:]]))
                actions.setdefault((fix.title, fix.span.start), action)
    return list(actions.values())


def _word(params: _AtCursor) -> tuple[Index, Word | None]:
    index = server.analysis(params.text_document.uri).index
    return index, index.word_at(server.positions.offset(index.source, params.position))


def _edit(edits: Iterable[tuple[Span, str]]) -> types.WorkspaceEdit:
    changes: dict[str, list[types.TextEdit]] = {}
    for span, text in edits:
        place = server.location(span)
        if "\n" in text and "\r\n" in str(server.buffers.stamp(span.source.name)):
            text = text.replace("\n", "\r\n")
        changes.setdefault(place.uri, []).append(types.TextEdit(place.range, text))
    return types.WorkspaceEdit(changes)


def _markup(paragraphs: list[hover.Paragraph]) -> types.MarkupContent:
    if types.MarkupKind.Markdown in (server.supports("text_document.hover.content_format") or ()):
        return types.MarkupContent(types.MarkupKind.Markdown, hover.markdown(paragraphs))
    return types.MarkupContent(types.MarkupKind.PlainText, "\n\n".join(paragraph.text for paragraph in paragraphs))


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except Error as problem:
        raise JsonRpcException(problem.diagnostics[0].message, types.LSPErrorCodes.RequestFailed.value) from None
