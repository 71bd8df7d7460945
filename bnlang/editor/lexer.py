"""The Pygments lexer. It colours half-written text too, so it does not use the parser."""

from pygments.lexer import RegexLexer, words
from pygments.token import Comment, Error, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

from bnlang.editor.words import CONTROL, FUNCTIONS, OPERATORS, STATEMENTS

_LETTER = r"(?:\w|[^\x00-\x7f\s¬∧∨→≠≤≥≈])"
_ENDS = f"(?!{_LETTER})"
_DIGITS = r"[0-9](?:_?[0-9])*"


class BnLexer(RegexLexer):
    """Bayesian networks in the `.bn` language."""

    name = "bnlang"
    aliases = ["bn", "bnlang"]  # noqa: RUF012
    filenames = ["*.bn"]  # noqa: RUF012
    mimetypes = ["text/x-bn"]  # noqa: RUF012

    tokens = {  # noqa: RUF012
        "root": [
            (r"\s+", Whitespace),
            (r"#.*", Comment.Single),
            (r'"(?:[^"\\\n]|\\.)*"?', String.Double),
            (rf"(?:{_DIGITS}(?:\.{_DIGITS})?|\.{_DIGITS})(?:[eE][+-]?[0-9]+)?(?: ?%)?", Number),
            (words(STATEMENTS + CONTROL, suffix=_ENDS), Keyword),
            (words(OPERATORS, suffix=_ENDS), Operator.Word),
            (words(FUNCTIONS, suffix=r"(?=[ \t]*\()"), Name.Builtin),
            (rf"uniform{_ENDS}", Name.Builtin),
            (rf"(?:true|false|_){_ENDS}", Keyword.Constant),
            (rf"[^\W\d]{_LETTER}*", Name),
            (r"->|:=|\.\.|\*\*|[!<>~=]=|[-+*/=<>~!|¬∧∨→≠≤≥≈]", Operator),
            (r"[()\[\]{},:;]", Punctuation),
            (r".", Error),
        ]
    }
