"""Each real engine colours each token as the language's own scanner reads it."""

import json
import re

import pytest
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename

from bnlang.diagnostics import Source, Span
from bnlang.editor import words
from bnlang.network.spelling import RESERVED
from bnlang.syntax import scan
from bnlang.syntax.grammar import lark
from tests.editor import programs
from tests.editor.programs import HERE, ROOT, SUPPORT

FILES = [HERE / "corners.bn", *sorted((ROOT / "models").glob("*.bn"))]
KEYWORDS = {t.pattern.value for t in lark().terminals if t.pattern.type == "str" and t.pattern.value.isalpha()}


def pygments(files, folder):
    tokens = [get_lexer_for_filename(file).get_tokens(file.read_text("utf-8")) for file in files]
    return [[str(kind) for kind, text in file for _ in text] for file in tokens]


def textmate(files, folder):
    return json.loads(programs.node(HERE / "drivers/textmate.js", SUPPORT / "vscode", *files).stdout)


def vim(files, folder, name="vim"):
    programs.vim(name, folder, "--cmd", "let g:bnlang_path = 'absent'", "-S", HERE / "drivers/colours.vim", *files)
    return json.loads((folder / "colours.json").read_text())


def neovim(files, folder):
    return vim(files, folder, "nvim")


def emacs(files, folder):
    return json.loads(programs.emacs("-l", HERE / "drivers/colours.el", *files).stdout)


# The first word found in an engine's name for a colour says which of ours it is.
COLOURS = {
    "comment": "comment",
    "string": "string",
    "num": "number",
    "constant": "constant",
    "operator.?word|wordoperator": "keyword",
    "operator": "sign",
    "keyword": "keyword",
    "function|builtin": "function",
    "error": "error",
}


def colour(name):
    return next((ours for theirs, ours in COLOURS.items() if re.search(theirs, name.lower())), "plain")


def expected(token):
    if token.type in ("COMMENT", "STRING", "NUMBER"):
        return token.type.lower()
    if token.text in KEYWORDS:
        return "keyword"
    if token.type != "NAME":
        return "plain" if token.text in "()[]{},:;\n" else "sign"
    called = token.span.source.text[token.span.end :].lstrip(" ").startswith("(")
    if token.text == "uniform" or (called and token.text in words.FUNCTIONS):
        return "function"
    return "constant" if token.text in ("true", "false", "_") else "plain"


def tokens_of(text):
    return [token for token in scan(Span(Source("", text), 0, len(text))) if token.text != "\n"]


@pytest.mark.parametrize("engine", [pygments, textmate, vim, neovim, emacs])
def test_colours(engine, tmp_path):
    for file, names in zip(FILES, engine(FILES, tmp_path), strict=True):
        wrong = [
            (file.name, token.span.line, token.text, seen)
            for token in tokens_of(file.read_text("utf-8"))
            if (seen := set(map(colour, names[token.span.start : token.span.end]))) != {expected(token)}
        ]
        assert wrong == []


@pytest.mark.parametrize("engine", [pygments, textmate, vim, emacs])
def test_an_open_quote_ends_with_its_line(engine, tmp_path):
    file = tmp_path / "open.bn"
    file.write_text('variable "A\nquery B\n')
    [names] = engine([file], tmp_path)
    assert (colour(names[12]), colour(names[18])) == ("keyword", "plain")


def test_the_corners_hold_every_word():
    assert KEYWORDS | set(words.FUNCTIONS) <= {token.text for token in tokens_of(FILES[0].read_text("utf-8"))}


def test_markdown_fences(tmp_path):
    file = tmp_path / "notes.md"
    text = "query\n```bn\nquery\n\nquery\n```\nquery\n```bnf\nquery\n```\n~~~ bn title\nquery\n~~~\nquery\n"
    file.write_text(text)
    [names] = textmate([file], tmp_path)
    coloured = [colour(names[match.start()]) == "keyword" for match in re.finditer("query", text)]
    assert coloured == [False, True, True, False, False, True, False]


def test_pygments_knows_the_fence_name():
    assert get_lexer_by_name("bn").name == "bnlang"


def words_after(file, pattern):
    lists = re.findall(pattern, (SUPPORT / file).read_text("utf-8"))
    return {word for found in lists for word in re.findall(r"\w+", found)}


TEXTMATE = "vscode/syntaxes/bn.tmLanguage.json"


def test_every_copy_of_the_keywords_is_the_grammars():
    assert RESERVED == KEYWORDS
    assert {*words.STATEMENTS, *words.CONTROL, *words.OPERATORS} == KEYWORDS
    assert words_after(TEXTMATE, r'"keyword\.[\w.]+", "match": "\(\?:(.*?)\)') == KEYWORDS
    assert words_after("vim/syntax/bn.vim", r"keyword bn(?:Keyword|WordOperator) (.*)") == KEYWORDS
    assert words_after("emacs/bn-mode.el", r"defconst bn-keywords\s+'\(([^)]*)") == KEYWORDS


def test_every_copy_of_the_functions_is_the_same():
    functions = set(words.FUNCTIONS)
    assert words_after(TEXTMATE, r'"support\.function\.bn",\s+"match": "\(\?:(.*?)\)') == functions
    assert words_after("vim/syntax/bn.vim", r"syntax \w+ bnFunction (?:/\\v<%\()?([\w|]+)") == functions
    assert words_after("emacs/bn-mode.el", r"defconst bn-functions\s+'\(([^)]*)") == functions
