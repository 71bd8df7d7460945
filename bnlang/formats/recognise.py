"""Which format a text is in. Extensions lie, so one counts only when the content says nothing."""

import os
import re

from bnlang.diagnostics import Source

_EXTENSIONS = {
    ".bif": "bif",
    ".net": "net",
    ".oobn": "net",
    ".dne": "dne",
    ".dnet": "dne",
    ".dsc": "dsc",
    ".uai": "uai",
    **dict.fromkeys([".xmlbif", ".bifxml", ".xml", ".xdsl"], "markup"),
}
_GAP = r"(?>\s+|(?://|[%#]).*|/\*(?s:.*?)\*/)*+"
# The patterns are compiled on demand, because most runs read only `.bn` source. No statement of it opens like these.
_NAME = r'(?:"[^"\n]*"|[^"{}();,=|>→~#/%\n]*+)'
_OPENINGS = (
    ("", "markup", "<"),
    ("network", "bif", rf"\b{_GAP}{_NAME}{_GAP}\{{"),
    ("variable", "bif", rf"\b{_GAP}{_NAME}{_GAP}\{{{_GAP}(?:type|property)\b"),
    ("belief", "dsc", r"\s+network\b"),
    ("net", "net", rf"{_GAP}\{{"),
    ("class", "net", rf"\s+\w+{_GAP}\{{"),
    ("node", "net", rf"\s+\w+{_GAP}\{{"),
    ("bnet", "dne", rf"\s+\w+{_GAP}\{{"),
    ("BAYES", "uai", rf"\b{_GAP}[0-9]"),
    ("MARKOV", "uai", rf"\b{_GAP}[0-9]"),
)
_BN_STATEMENT = r'(?m)^[ \t]*+(?:import +"|variable [^{\n]*+\n\s*+[^{/])'


def extension(name: str) -> str:
    """`.bif`, for `Alarm.BIF.gz` too."""
    return os.path.splitext(name.lower().removesuffix(".gz"))[1]


def recognise(source: Source) -> str | None:
    """The module that reads this text, or `None` for `.bn` source."""
    text = source.text
    gap = re.match(_GAP, text)
    start = gap.end() if gap else 0
    for word, module, rest in _OPENINGS:
        if text.startswith(word, start) and re.compile(rest).match(text, start + len(word)):
            return module
    named = _EXTENSIONS.get(extension(source.name))
    return None if named is None or re.search(_BN_STATEMENT, text) else named
