"""The open documents, each checked again when it or a file that it imports changes."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from operator import attrgetter
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

from bnlang import __version__
from bnlang.checker import errors_for_questions
from bnlang.collector import collector_paused
from bnlang.diagnostics import Diagnostic, Error, Label, Source, Span
from bnlang.editor.server.answers import Answerer
from bnlang.editor.server.buffers import Buffers, same_file
from bnlang.editor.server.index import Index
from bnlang.editor.server.positions import Positions
from bnlang.editor.server.worker import TOO_COSTLY, Reply, answerable
from bnlang.syntax import ast, parse

# In seconds: long enough to read the edits that have queued up; a pause in typing; and between looks at the disk.
_BEFORE_CHECKING, _BEFORE_ANSWERING, _BETWEEN_LOOKS = 0.002, 0.15, 0.5


class Analysis:
    """One version of one document."""

    def __init__(self, buffers: Buffers, path: str) -> None:
        self.buffers, self.path = buffers, path
        self.program = program = buffers.check(path)
        self.source = program.source
        self.stamps = {file: buffers.stamp(file) for file in program.files}
        lacking = errors_for_questions(program)
        self.diagnostics = [self._brought_home(found) for found in (*program.diagnostics, *lacking)]

    def is_current(self, buffers: Buffers) -> bool:
        return all(buffers.stamp(file) == stamp for file, stamp in self.stamps.items())

    @cached_property
    def index(self) -> Index:
        return Index(self.buffers.check(self.path, index=True))

    @cached_property
    def statements(self) -> Sequence[ast.Statement]:
        return parse(self.source).statements

    def _brought_home(self, found: Diagnostic) -> Diagnostic:
        """A mistake in another file is shown at the `import` that leads to it."""
        if found.span is None:
            return found._replace(span=self.source.line(1))
        if (name := found.span.source.name) == self.path:
            return found
        folder, files = os.path.dirname(self.path), list(self.program.files)
        imports = {os.path.join(folder, s.path.text): s.span for s in self.statements if isinstance(s, ast.Import)}
        # Files are listed as they were reached, so each follows the one that imports it.
        span = next((imports[file] for file in files[files.index(name) :: -1] if file in imports), self.source.line(1))
        message = f"in `{os.path.basename(name)}`, line {found.span.line}: {found.message}"
        return found._replace(span=span, message=message, labels=(Label(found.span, "here"), *found.labels))


class Session(LanguageServer):
    def __init__(self) -> None:
        super().__init__("bnlang", __version__, types.TextDocumentSyncKind.Full)
        self.answerer = Answerer()
        self.buffers = Buffers({})
        self._analyses: dict[str, Analysis] = {}
        # The analysis behind each document's published diagnostics.
        self._reviewed: dict[str, Analysis] = {}
        self._reviews: dict[str, asyncio.Task[list[tuple[Span, Reply]]]] = {}
        self._watcher: asyncio.Task[None] | None = None

    @property
    def positions(self) -> Positions:
        return Positions(self.workspace.position_codec)

    def supports(self, capability: str) -> Any:
        with suppress(AttributeError):  # a client leaves out whole groups
            return attrgetter(capability)(self.client_capabilities)
        return None

    def analysis(self, uri: str) -> Analysis:
        known = self._analyses.get(uri)
        if not (known and known.is_current(self.buffers)):
            self._analyses[uri] = Analysis(self.buffers, self.workspace.get_text_document(uri).path)
        return self._analyses[uri]

    def changed(self, uri: str) -> None:
        """A document was opened, edited or closed."""
        documents = self.workspace.text_documents.values()
        self.buffers = Buffers({document.path: document.source for document in documents})
        if any(document.uri == uri for document in documents):
            self._review_again(uri)
        elif review := self._reviews.pop(uri, None):
            review.cancel()
            self._analyses.pop(uri, None)
            self._reviewed.pop(uri, None)
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        self._review_importers()
        self._watcher = self._watcher or asyncio.create_task(self._watch())

    async def answers(self, uri: str) -> list[tuple[Span, Reply]]:
        """Each question's statement with its answer; or nothing, if the text changes meanwhile."""
        if review := self._reviews.get(uri):
            await asyncio.wait([review])
        return review.result() if review and not review.cancelled() else []

    async def close(self) -> None:
        tasks = [*self._reviews.values(), *filter(None, [self._watcher])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self.answerer.close()

    def seeing(self, declaring: Source, first: Index) -> list[Index]:
        """The files that can see a name: the one at hand, the one that declares it, and all that import that one."""
        found = {os.path.realpath(first.source.name): first}
        for path in (declaring.name, *self.buffers.texts, *self._files_near(declaring.name)):
            with suppress(Error):  # not readable, so not a model
                if os.path.realpath(path) in found or not self._may_see(path, declaring.name):
                    continue
                program = self.buffers.check(path, index=True)
                if any(same_file(file, declaring.name) for file in program.files):
                    found[os.path.realpath(path)] = Index(program)
        return list(found.values())

    def location(self, span: Span) -> types.Location:
        documents = self.workspace.text_documents.values()
        uri = next((document.uri for document in documents if same_file(document.path, span.source.name)), None)
        return types.Location(uri or from_fs_path(os.path.realpath(span.source.name)) or "", self.positions.range(span))

    def protocol_diagnostic(self, found: Diagnostic) -> types.Diagnostic:
        assert found.span
        severity = types.DiagnosticSeverity.Error if found.severity == "error" else types.DiagnosticSeverity.Warning
        related = [types.DiagnosticRelatedInformation(self.location(span), text) for span, text in found.labels]
        return types.Diagnostic(
            self.positions.range(found.span),
            "\nhint: ".join([found.message, *found.hints]),
            severity,
            found.code,
            source="bnlang",
            related_information=related or None,
        )

    def _may_see(self, path: str, declaring: str) -> bool:
        return same_file(path, declaring) or "import" in self.buffers.read(path).text

    def _files_near(self, path: str) -> Iterator[str]:
        """The `.bn` files of the workspace, and those beside this one."""
        roots = [to_fs_path(folder.uri) for folder in self.workspace.folders.values()] or [self.workspace.root_path]
        for root in (None, *filter(None, roots)):
            for folder, inner, files in os.walk(root or os.path.dirname(path)):
                inner[:] = [name for name in inner if root and name != "node_modules" and not name.startswith(".")]
                yield from (os.path.join(folder, name) for name in sorted(files) if name.endswith(".bn"))

    async def _watch(self) -> None:
        """Not every editor reports changes on disk, and none does outside its workspace."""
        while True:
            await asyncio.sleep(_BETWEEN_LOOKS)
            self._review_importers()

    def _review_importers(self) -> None:
        stale = [uri for uri, analysis in self._reviewed.items() if not analysis.is_current(self.buffers)]
        for uri in stale:
            self._review_again(uri)
        if stale and self.supports("workspace.inlay_hint.refresh_support"):
            self.workspace_inlay_hint_refresh(None)

    def _review_again(self, uri: str) -> None:
        if review := self._reviews.get(uri):
            review.cancel()
        self._reviewed.pop(uri, None)
        self._reviews[uri] = asyncio.create_task(self._review(uri))

    async def _review(self, uri: str) -> list[tuple[Span, Reply]]:
        """Publish what the checker finds at once, and what shows only in answering later."""
        await asyncio.sleep(_BEFORE_CHECKING)
        with collector_paused():  # it can run once the editor has its errors
            self._reviewed[uri] = analysis = self.analysis(uri)
            self._publish(uri, analysis.diagnostics)
        if not (statements := answerable(analysis.program)):
            return []
        await asyncio.sleep(_BEFORE_ANSWERING)
        found, too_late = await self.answerer.answer(analysis.buffers, analysis.path)
        replies = {reply.start: reply for reply in found}
        spans = [span for first, *_ in statements.values() if (span := first.span)]
        answers = [(span, replies.get(span.start) or Reply(span.start, TOO_COSTLY * too_late)) for span in spans]
        if mistakes := [(span, reply.mistake) for span, reply in answers if reply.mistake]:
            late = [Diagnostic(code, message, span, tuple(hints)) for span, (code, message, *hints) in mistakes]
            self._publish(uri, analysis.diagnostics + late)
        return answers

    def _publish(self, uri: str, found: Sequence[Diagnostic]) -> None:
        version = self.workspace.get_text_document(uri).version
        diagnostics = list(map(self.protocol_diagnostic, found))
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, version))
