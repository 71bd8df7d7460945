"""Every feature over the real protocol. Each test runs with UTF-8 and with UTF-16 positions."""

import asyncio

import psutil
import pytest
from lsprotocol import types

from bnlang.editor.server import answers
from bnlang.editor.server.buffers import Buffers
from tests.editor.client import Editor
from tests.editor.programs import ROOT

pytestmark = pytest.mark.asyncio(loop_scope="session")

MODEL = """\
# How the sky looks
# at [dawn](x).
variable "😀 Sky": sunny, "bewölkt"
variable Größe: klein, groß
variable Wet, Day[Mon, Tue]
let p = 0.2
P("😀 Sky") = [0.75, 0.25]
P(Größe) = uniform
P(Wet | "😀 Sky") { sunny: p; bewölkt: 0.6 }
for d in Mon, Tue { Day[d] ~ 0.5 }
"""
# Characters of one, two, three and four bytes stand before whatever follows this.
ASK = 'query P("😀 Sky" ≠ bewölkt | '
BIF = """network n { }
variable Rain { type discrete [ 2 ] { yes, no }; }
probability ( Rain ) { table 0.3, 0.7; }
"""


async def labels(editor):
    return [hint.label for hint in await editor.hints()]


async def test_diagnostics_come_and_go(editor):
    editor.write(MODEL + ASK + "Größe = klien)\n")
    [found] = await editor.diagnostics("unknown-state")
    assert editor.under(found.range) == "klien"
    assert found.message.splitlines()[:2] == ["`klien` is not a state of `Größe`", "hint: did you mean `klein`?"]
    editor.write(MODEL + ASK + "Größe = klein)\n")
    await editor.diagnostics()


async def test_a_half_written_file_is_still_checked(editor):
    uri = editor.write(MODEL + ASK + "\nquery P(Wett)\n")
    await editor.diagnostics("syntax", "unknown-name")
    editor.close(uri)
    await editor.diagnostics()


@pytest.mark.parametrize("start", ["\ufeff", "\f", '# \u2028\x85\r\nlet "\u2028" = 1;'])
async def test_positions_after_unusual_characters(editor, start):
    editor.write(start + "query P(Wett)\r\n")
    [found] = await editor.diagnostics("unknown-name")
    assert editor.under(found.range) == "Wett"


async def test_labels_are_related_information(editor):
    editor.write('variable "é"\nvariable "😀", é\n')
    [found] = await editor.diagnostics("repeated-name")
    assert editor.under(found.related_information[0].location.range) == '"é"'


async def test_an_unsaved_import_counts(editor):
    editor.write("variable Rain\nP(Rain) = 0.3\n", "base.bn")
    main = editor.write('import "base.bn"\nquery P(rain)\n')
    assert await labels(editor) == ["= 0.3"]
    editor.write("variable Snow\nP(Snow) = 0.3\n", "base.bn")
    await editor.diagnostics("unknown-name", uri=main)


async def test_an_import_changes_on_disk(editor, tmp_path):
    editor.write('import "rain.bif"\nquery P(rain)\n')
    await editor.diagnostics("unreadable-file")
    refreshes = editor.refreshes
    (tmp_path / "rain.bif").write_text(BIF)
    await editor.diagnostics()
    assert await labels(editor) == ["= 0.3"]
    assert editor.refreshes > refreshes
    (tmp_path / "rain.bif").write_text(BIF.replace("0.3, 0.7", "0.25, 0.75"))
    editor.write('import "rain.bif"\nquery P(¬rain)\n')
    assert await labels(editor) == ["= 0.75"]


async def test_a_mistake_two_imports_away_shows_at_the_import(editor, tmp_path):
    (tmp_path / "sound.bn").write_text("variable B\n")
    (tmp_path / "middle.bn").write_text('import "deep.bn"\n')
    (tmp_path / "deep.bn").write_text("variable A\nP(Ä) = 0.5\n", "utf-8")
    editor.write('import "middle.bn"\nimport "sound.bn"\n')
    [found] = await editor.diagnostics("unknown-name")
    assert (editor.under(found.range), found.message[:22]) == ('import "middle.bn"', "in `deep.bn`, line 2: ")
    place = found.related_information[0].location
    assert editor.under(place.range, place.uri) == "Ä"


async def test_each_answer_stands_at_the_end_of_its_line(editor):
    expected = {
        ASK + "wet)  # ü😀": "= 0.5",
        'explain P("😀 Sky" | wet)': "sunny: 0.5, bewölkt: 0.5",
        "query marginals(Wet, Größe)": "Wet [true: 0.3, false: 0.7], Größe [klein: 0.5, groß: 0.5]",
        'query most_likely(Wet, "😀 Sky")': 'Wet = false, "😀 Sky" = sunny (0.6)',
        "query d_separated(Wet, Größe)": "= true",
        "for n in 1..3 { query n * P(wet) }": "= 0.3; 0.6; 0.9",
        "assert P(wet) ≈ 0.3": "✓",
    }
    uri = editor.write(MODEL + "\n".join(expected) + "\n")
    hints = await editor.hints()
    lines = [editor.text(uri)[: editor.offset(uri, hint.position)].rpartition("\n")[2] for hint in hints]
    assert dict(zip(lines, (hint.label for hint in hints))) == expected
    assert 'P("😀 Sky" | Wet = true)' in hints[1].tooltip.value


async def test_mistakes_that_only_answers_show(editor):
    editor.write(MODEL + "query P(sunny | wet, ¬wet)\nassert P(wet) ≈ 0.4\nquery P(Wett)\nquery P(wet)\n")
    await editor.diagnostics("unknown-name", "impossible-evidence", "assertion-failed")
    assert await labels(editor) == ["= 0.3"]


async def test_answers_are_dropped_when_the_text_changes(editor):
    editor.write(MODEL + "query P(wet)\n")
    waiting = asyncio.ensure_future(labels(editor))
    await asyncio.sleep(0)
    editor.write(MODEL + "query P(¬wet)\n")
    assert await labels(editor) == ["= 0.7"]
    assert await waiting == []
    editor.write(MODEL.replace("0.25", "0.35") + "query P(wet)\n")
    assert await labels(editor) == []


async def test_a_costly_question_is_left_and_the_others_answered(editor):
    pairs = [(i, j) for i in range(40) for j in range(i)]
    model = f"variable A[0..39], B[1..{len(pairs)}]\nfor i in 0..39 {{ A[i] ~ 0.5 }}\n"
    model += "".join(f"B[{n}] ~ if A[{i}] = A[{j}] then 0.9 else 0.2\n" for n, (i, j) in enumerate(pairs, 1))
    editor.write(f"{model}query P(A[0] | B[1..{len(pairs)}])\nquery 2 * P(A[0])\n")
    assert await labels(editor) == ["too costly here: use bnlang run", "= 1"]
    await editor.diagnostics()


async def test_a_worker_that_runs_out_of_time_is_replaced(monkeypatch):
    answerer, buffers = answers.Answerer(), Buffers({"model.bn": "query 1 + 1"})
    with monkeypatch.context() as patch:
        patch.setattr(answers, "_SECONDS", 0)
        assert await answerer.answer(buffers, "model.bn") == ([], True)
    [reply], too_late = await answerer.answer(buffers, "model.bn")
    await answerer.close()
    assert (reply.label, too_late) == ("= 2", False)


async def test_no_module_is_taken_from_the_open_folder(tmp_path, monkeypatch):
    (tmp_path / "lark.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    answerer = answers.Answerer()
    [reply], _ = await answerer.answer(Buffers({"model.bn": "query 1 + 1"}), "model.bn")
    await answerer.close()
    assert reply.label == "= 2"


async def test_hover_on_a_variable(editor):
    editor.write(MODEL + 'query P(groß, "😀 ‸Sky")\n')
    hover = await editor.request("hover")
    assert editor.under(hover.range) == '"😀 Sky"'
    assert hover.contents.value.split("\n\n") == [
        '```bn\nvariable "😀 Sky": sunny, bewölkt\n```',
        "How the sky looks\nat \\[dawn\\](x).",
        "No parents",
        '```text\nP("😀 Sky")\n  sunny    0.75\n  bewölkt  0.25\n```',
    ]


@pytest.mark.parametrize(
    ("end", "parts"),
    [
        ("‸w)", ["w  # stands for Wet = true", 'Parents: "😀 Sky"', "true   0.3"]),
        ("G‸ = klein)", ["G  # stands for Größe\n"]),
        ("gro‸ß)", ["groß  # stands for Größe = groß"]),
        ("‸Day[Mon])", ["variable Day[Mon]: true, false", "true   0.5"]),
        ("wet) * ‸p", ["let p = 0.2"]),
        ("wet)\nlet ‸klein = 1", ["let klein = 1"]),
        ("Gr‸öße = ", ["variable Größe: klein, groß"]),
    ],
)
async def test_hover(editor, end, parts):
    editor.write(MODEL + ASK + end)
    text = (await editor.request("hover")).contents.value
    assert [part for part in parts if part not in text] == []


async def test_nothing_is_said_of_a_keyword(editor):
    editor.write(MODEL + "que‸ry P(wet)")
    assert [await editor.request(method) for method in ("hover", "definition", "prepareRename")] == [None] * 3


@pytest.mark.parametrize(
    ("line", "first", "is_all"),
    [
        (ASK + "Größe = ‸", "klein groß", True),
        (ASK + "G != k‸)", "klein groß", True),
        (ASK + '"😀 Sky" in [sunny, ‸', "sunny bewölkt", True),
        (ASK + "Day[Mon] = ‸", "true false", True),
        (ASK + "Day[‸", "Mon Tue p", True),
        ("P(Wet | Größe, Day[Mon]) {\n  klein, true: 0.1\n  ‸\n}", "klein groß _ else", True),
        ("P(Wet | Day[Mon], Größe) {\n  true, ‸", "klein groß _", True),
        ("P(Wet | Day[1..2], Größe) { true, true, [klein, ‸", "klein groß _", True),
        ("P(Größe | Wet) { true: [‸", "klein groß", False),
        ("P(Größe | wet) = weights(klein: 1, ‸", "klein groß", False),
        ("Größe := if wet then ‸", "klein groß", False),
        (ASK + "‸", '"😀 Größe Wet Day p P mean', False),
        ("for t in 1..2 { query P(Day[‸", "Mon Tue p t", True),
        ("query P(wet\nque‸", "variable let query explain assert given for import P", False),
        ("variable Né‸", "", True),
        ("# Größe = ‸", "", True),
    ],
)
async def test_completion(editor, line, first, is_all):
    editor.write(MODEL + line)
    found = [item.label.split()[0] for item in await editor.request("completion")]
    assert (found if is_all else found[: len(first.split())]) == first.split()


@pytest.mark.parametrize(
    ("typed", "label"), [("Grö‸", "Größe"), ('"😀‸"', '"😀 Sky"'), ('"😀 S‸', '"😀 Sky"'), ("an‸", "and")]
)
async def test_completion_replaces_what_is_typed(editor, typed, label):
    editor.write(MODEL + ASK + typed)
    [item] = [item for item in await editor.request("completion") if item.label == label]
    assert editor.edited([item.text_edit]) == MODEL + ASK + label


@pytest.mark.parametrize(
    ("end", "line", "text"),
    [("w‸)", 4, "Wet"), ("G = ‸groß)", 3, "groß"), ("Day[T‸ue])", 4, "Tue"), ("wet) * p‸", 5, "p")],
)
async def test_definition(editor, end, line, text):
    editor.write(MODEL + ASK + end)
    place = await editor.request("definition")
    assert (place.range.start.line, editor.under(place.range)) == (line, text)


async def test_definition_in_another_tools_file(editor, tmp_path):
    (tmp_path / "rain.bif").write_text(BIF)
    editor.write('import "rain.bif"\nquery P(¬‸r)\n')
    place = await editor.request("definition")
    assert (place.uri, place.range.start.line) == ((tmp_path / "rain.bif").as_uri(), 1)


async def test_references(editor, tmp_path):
    (tmp_path / "user.bn").write_text('import "model.bn"\nquery P(¬wet)\n', "utf-8")
    (tmp_path / "other.bn").write_text("variable Wet  # imports nothing\n")
    editor.write(MODEL + ASK + "‸w, Wet = T)\n")
    for declaration in (True, False):
        places = await editor.request("references", context=types.ReferenceContext(declaration))
        found = [editor.under(place.range, place.uri) for place in places]
        assert found == ["Wet"] * declaration + ["Wet", "w", "Wet", "wet"]


async def test_outline(editor):
    editor.write(MODEL + "query P(\n")
    symbols = await editor.request("documentSymbol")
    names = ['"😀 Sky"', "Größe", "Wet", "Day[Mon, Tue]", "p", 'P("😀 Sky")', "P(Größe)", 'P(Wet | "😀 Sky")']
    assert [editor.under(symbol.selection_range) for symbol in symbols] == [*names, "for d in Mon, Tue"]
    assert [child.name for child in symbols[-1].children] == ["Day[d] ~ 0.5"]


@pytest.mark.parametrize(
    ("before", "after"),
    [('A->B\r\nquery P("😀"|é)', 'A -> B\r\nquery P("😀" | é)\r\n'), ("A->B\nquery P(", "A->B\nquery P(")],
)
async def test_formatting(editor, before, after):
    editor.write(before)
    assert editor.edited(await editor.request("formatting", options=types.FormattingOptions(8, False))) == after


@pytest.mark.parametrize(
    ("before", "title", "after"),
    [
        ('variable "😀", Größe\nquery P("😀" | Grö‸se)', "Change to `Größe`", 'query P("😀" | Größe)'),
        ("variable É, B\n‸P(É | B) {\n  true: 0.5\n}", "Insert the missing rows", "  true: 0.5\n  false: ?\n}"),
        ("variable É, B\r\n‸P(É | B) {\r\n  T: 1\r\n}", "Insert the missing rows", "  T: 1\r\n  false: ?\r\n}"),
        ("variable É, B\n‸P(é | b) = 1  # ü", "Insert the missing entries", "# ü\nP(É | B = false) = ?"),
        ("variable É\nvariable ‸B\nÉ -> B\n", "Insert a table for `B`", "\nP(B | É) {\n  true: ?\n  false: ?\n}\n"),
        ("variable É, B, C\nÉ -> B\n‸B := É or C", "Add the edge `C -> B`", "É -> B\nC -> B\nB := É or C"),
    ],
)
async def test_quick_fixes(editor, before, title, after):
    uri = editor.write(before)
    [action] = await editor.request("codeAction", context=types.CodeActionContext([]))
    assert action.title == title
    assert editor.edited(action.edit.changes[uri]).endswith(after)


async def test_any_request_anywhere_in_any_beginning(editor):
    text = (ROOT / "tests/editor/corners.bn").read_text("utf-8")
    for end in range(0, len(text), 37):
        editor.write(MODEL + text[:end] + "‸")
        assert isinstance(await editor.request("completion"), list | tuple)
        assert len(await editor.request("documentSymbol")) >= 9
        await editor.request("definition")


async def test_the_server_leaves_no_process_behind(tmp_path):
    editor = Editor("utf-16")
    await editor.start(tmp_path)
    editor.write("query 1 + 1\n")
    assert await labels(editor) == ["= 2"]
    server = psutil.Process(editor.client._server.pid)
    processes = [server, *server.children()]
    await editor.stop()
    assert len(processes) > 1
    assert not any(process.is_running() for process in processes)
