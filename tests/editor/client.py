"""A small editor on pytest-lsp's client. In a text, `‸` marks the cursor."""

import asyncio
import re
import sys
from pathlib import Path

import pytest_lsp
from lsprotocol import types
from pygls.uris import to_fs_path

UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2)}


class Editor:
    def __init__(self, encoding):
        self.encoding, self.texts, self.versions, self.refreshes = encoding, {}, {}, 0
        self.folder = self.uri = self.cursor = None

    async def start(self, workspace):
        config = pytest_lsp.ClientServerConfig(server_command=[sys.executable, "-m", "bnlang", "lsp"])
        self.client = await config.start()

        @self.client.feature(types.WORKSPACE_INLAY_HINT_REFRESH)
        def refresh(_):
            self.refreshes += 1

        can = pytest_lsp.client_capabilities("visual-studio-code")
        can.general = types.GeneralClientCapabilities(position_encodings=[self.encoding])
        can.workspace.inlay_hint = types.InlayHintWorkspaceClientCapabilities(refresh_support=True)
        result = await self.client.initialize_session(types.InitializeParams(can, root_uri=workspace.as_uri()))
        assert result.capabilities.position_encoding == self.encoding
        self.folder = workspace

    async def stop(self):
        await self.client.shutdown_session()
        await self.client.stop()

    def write(self, text, name="model.bn"):
        """Open or change a document, without saving it."""
        self.uri = uri = (self.folder / name).as_uri()
        *lines, last = re.split("\r?\n", text.partition("‸")[0])
        codec, size = UNITS[self.encoding]
        self.cursor = types.Position(len(lines), len(last.encode(codec)) // size)
        text, version = text.replace("‸", ""), self.versions.get(uri, 0) + 1
        self.client.diagnostics.pop(uri, None)
        if uri in self.texts:
            changes = [types.TextDocumentContentChangeWholeDocument(text)]
            document = types.VersionedTextDocumentIdentifier(version, uri)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))
        else:
            item = types.TextDocumentItem(uri, "bn", version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[uri], self.versions[uri] = text, version
        return uri

    def close(self, uri):
        del self.texts[uri]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))

    async def diagnostics(self, *codes, uri=None):
        """The document's diagnostics, once they have these codes."""
        uri, published = uri or self.uri, self.client.diagnostics
        for _ in range(6000):
            if uri in published and tuple(found.code for found in published[uri]) == codes:
                return published[uri]
            await asyncio.sleep(0.005)
        raise AssertionError(f"expected {codes}, found {published.get(uri)}")

    async def request(self, method, **more):
        """Ask about the last document, at its cursor."""
        method = f"textDocument/{method}"
        kind = types.METHOD_TO_TYPES[method][2]
        given = {"position": self.cursor, "range": types.Range(self.cursor, self.cursor)}
        params = {name: value for name, value in given.items() if name in kind.__annotations__} | more
        document = types.TextDocumentIdentifier(self.uri)
        return await self.client.protocol.send_request_async(method, kind(text_document=document, **params))

    async def hints(self):
        return await self.request("inlayHint", range=types.Range(types.Position(0, 0), types.Position(10**6, 0)))

    def text(self, uri):
        return self.texts[uri] if uri in self.texts else Path(to_fs_path(uri)).read_text("utf-8")

    def offset(self, uri, position):
        lines, (codec, size) = self.text(uri).split("\n"), UNITS[self.encoding]
        before = lines[position.line].encode(codec)[: position.character * size].decode(codec)
        return sum(len(line) + 1 for line in lines[: position.line]) + len(before)

    def under(self, span, uri=None):
        uri = uri or self.uri
        return self.text(uri)[self.offset(uri, span.start) : self.offset(uri, span.end)]

    def edited(self, edits, uri=None):
        uri = uri or self.uri
        text = self.text(uri)
        for edit in sorted(edits, key=lambda edit: edit.range.start)[::-1]:
            text = text[: self.offset(uri, edit.range.start)] + edit.new_text + text[self.offset(uri, edit.range.end) :]
        return text
