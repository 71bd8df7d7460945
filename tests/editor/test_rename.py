import pytest
from pygls.exceptions import JsonRpcException

from bnlang import loads
from bnlang.diagnostics import Error
from bnlang.editor.server.buffers import Buffers
from bnlang.editor.server.index import Index
from bnlang.editor.server.rename import rename
from tests.editor.programs import ROOT

over_the_protocol = pytest.mark.asyncio(loop_scope="session")


async def renamed(editor, text, new):
    editor.write(text)
    changes = (await editor.request("rename", new_name=new)).changes
    return {uri.rpartition("/")[2]: editor.edited(edits, uri) for uri, edits in changes.items()}


@over_the_protocol
@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        # Shorthands follow, and keep their form where they can.
        ('variable "😀", ‸Rain; query P(Rain | r, ¬rain, R)', "Öl", 'variable "😀", Öl; query P(Öl | ö, ¬öl, Ö)'),
        ("variable Sun, Rain; query P(R | ¬‸r)", "Snow", "variable Sun, Snow; query P(Snow | ¬snow)"),
        ("variable ‸Rain; query P(r) + P(¬rain)", "雨", "variable 雨; query P(雨 = true) + P(¬(雨 = true))"),
        ("variable ‸Rain; Rain ~ 0.5", "if", 'variable "if"; "if" ~ 0.5'),
        ("variable ‸Rain; Rain ~ 0.5", '"a \\" b"', 'variable "a \\" b"; "a \\" b" ~ 0.5'),
        ("variable ‸P; P(P) = 0.5  # P", "Q", "variable Q; P(Q) = 0.5  # P"),
        # Other shorthands would become ambiguous, or be captured.
        ("variable Sun, ‸Rain; query P(S | s)", "Snow", "variable Sun, Snow; query P(Sun | sun)"),
        ("variable Sun, ‸Rain; query P(sun)", "sun", "variable Sun, sun; query P(Sun = true)"),
        ("variable A: x, y; variable B: ‸u, v; query P(x | u)", "x",
         "variable A: x, y; variable B: x, v; query P(A = x | B = x)"),
        ("variable Test; let ‸a = 1; query a * P(t)", "t", "variable Test; let t = 1; query t * P(test)"),
        ("variable Test; for ‸i in 1..2 { query i * P(t) }; for i in 1..2 { query i }", "t",
         "variable Test; for t in 1..2 { query t * P(test) }; for i in 1..2 { query i }"),
        # Families and their labels.
        ("variable ‸Rain[1..2]; query P(R[1] | rain[2])", "Wet", "variable Wet[1..2]; query P(W[1] | wet[2])"),
        ("variable ‸Rain[1..2]; query P(¬rain[1])", "wet", "variable wet[1..2]; query P(¬(wet[1] = true))"),
        ("variable G[‸Al, Bo]; for x in Al, Bo { G[x] ~ 0.5 }; query P(G[Al])", "Cy",
         "variable G[Cy, Bo]; for x in Cy, Bo { G[x] ~ 0.5 }; query P(G[Cy])"),
        ("variable ‸A, B; for x in A, B { x ~ 0.5 }", "C", "variable C, B; for x in C, B { x ~ 0.5 }"),
        # A state is its variable's own, unless it meets another's.
        ("variable A: ‸lo, hi; variable B: lo, hi; P(B | A) { lo: [lo: 1]; hi: uniform }", "low",
         "variable A: low, hi; variable B: lo, hi; P(B | A) { low: [lo: 1]; hi: uniform }"),
        ("variable A, B: lo, hi; query P(A = ‸lo, B = lo)", "x", "variable A, B: x, hi; query P(A = x, B = x)"),
        ("variable A: ‸lo, hi; variable B: lo, hi; query P(A = B)", "x",
         "variable A: x, hi; variable B: x, hi; query P(A = B)"),
        ("variable A: ‸lo, hi; variable B: lo, hi; B := A", "x", "variable A: x, hi; variable B: x, hi; B := A"),
        ("variable A: ‸lo, hi; variable B: lo, hi; for v in A { query P(v = B) }", "x",
         "variable A: x, hi; variable B: x, hi; for v in A { query P(v = B) }"),
        ('variable A: "‸one"', "only", 'variable A: "only"'),
        # What the checker passes over.
        ("variable ‸Rain, W; let on = 0; W := if on = 1 then Rain or r else true", "Sun",
         "variable Sun, W; let on = 0; W := if on = 1 then Sun or s else true"),
        ("variable ‸A; for i in 1..0 { A ~ 0.5 }", "B", "variable B; for i in 1..0 { B ~ 0.5 }"),
        ("variable ‸A; query P(Typo | A)", "B", "variable B; query P(Typo | B)"),
    ],
)  # fmt: skip
async def test_rename(editor, before, new, after):
    assert await renamed(editor, before, new) == {"model.bn": after}


@over_the_protocol
@pytest.mark.parametrize(
    ("before", "new", "reason"),
    [
        ("variable ‸A, B", "B", "`B` is declared twice"),
        ("variable ‸A; query P(", "B", "has a syntax error"),
        ("variable ‸A", " ", "one line of text"),
        ("variable A; query P(A = ‸true)", "on", "a value, not a name"),
        ("variable A: a, b; let ‸a = 1", "c", "names two things"),
        ("variable A: ‸a, b", "1", "would be a number"),
        ("variable A: yes, ‸maybe", "no", "would be a yes/no variable"),
        ("variable A; let ‸p = 0.1; P(A) = uniform", "uniform", "would mean something else"),
    ],
)
async def test_refusals(editor, before, new, reason):
    with pytest.raises(JsonRpcException, match=reason):
        await renamed(editor, before, new)


@over_the_protocol
async def test_a_shorthand_offers_the_full_name(editor):
    editor.write('variable "😀", Rain; query P("😀" | ‸r)')
    prepared = await editor.request("prepareRename")
    assert (editor.under(prepared.range), prepared.placeholder) == ("r", "Rain")


@over_the_protocol
async def test_across_files_that_are_not_open(editor, tmp_path):
    (tmp_path / "base.bn").write_text("variable Rain; query P(r)")
    (tmp_path / "sibling.bn").write_text('import "base.bn"; variable Sun; query P(s | Rain)')
    (tmp_path / "stranger.bn").write_text("variable Rain  # no import")
    assert await renamed(editor, 'import "base.bn"; query P(‸Rain)', "Snow") == {
        "model.bn": 'import "base.bn"; query P(Snow)',
        "base.bn": "variable Snow; query P(s)",
        "sibling.bn": 'import "base.bn"; variable Sun; query P(sun | Snow)',
    }


@over_the_protocol
async def test_another_tools_file_is_not_edited(editor, tmp_path):
    loads("variable Rain; Rain ~ 0.5").save(tmp_path / "rain.bif")
    editor.write('import "rain.bif"; query P(‸Rain)')
    with pytest.raises(JsonRpcException, match=r"not a `\.bn` file"):
        await editor.request("prepareRename")


def answers(text):
    """All the numbers that a model's questions give."""

    def numbers(answer):
        if hasattr(answer, "values"):
            return [numbers(value) for value in answer.values()]
        return getattr(answer, "probability", answer)

    return [numbers(answer) for answer in loads(text).run()]


@pytest.mark.parametrize("name", ["burglary", "student", "heredity"])
def test_no_rename_changes_an_answer(name):
    text = (ROOT / "models" / f"{name}.bn").read_text("utf-8")
    buffers, right = Buffers({"model.bn": text}), answers(text)
    index = Index(buffers.check("model.bn", index=True))
    words = {index.symbols(word)[0]: word for word in index.words if word.mentions}
    taken = [word.token.text for word in index.words]
    done = 0
    for number, word in enumerate(words.values()):
        rival = taken[7 * number % len(taken)]
        for new in ("Zed", rival.lower(), rival[0].upper() + "x"):
            try:
                edits = rename(buffers, [index], word, new)
            except Error:
                continue
            edited = text
            for span, replacement in reversed(edits):
                edited = edited[: span.start] + replacement + edited[span.end :]
            assert answers(edited) == right, edited
            done += 1
    assert done >= 2 * sum(symbol.name not in ("true", "false") for symbol in words)
