import pytest_asyncio

from tests.editor.client import UNITS, Editor


@pytest_asyncio.fixture(scope="session", loop_scope="session", params=UNITS)
async def running_editor(request, tmp_path_factory):
    editor = Editor(request.param)
    await editor.start(tmp_path_factory.mktemp("workspace"))
    yield editor
    await editor.stop()


@pytest_asyncio.fixture(loop_scope="session")
async def editor(running_editor, tmp_path):
    """A client of the real server, with no document open."""
    running_editor.folder = tmp_path
    yield running_editor
    for uri in list(running_editor.texts):
        running_editor.close(uri)
    assert running_editor.client.messages == []
