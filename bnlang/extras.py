"""What to say when an optional part is not installed."""

from __future__ import annotations

import json

from bnlang.diagnostics import Error, error


def missing_extra(extra: str, purpose: str, *hints: str) -> Error:
    """`purpose` is what needs it: "a picture as SVG, PNG or PDF"."""
    return error("missing-extra", f"{purpose} needs the `{extra}` extra", None, _install_hint(extra), *hints)


def _install_hint(extra: str) -> str:
    """No registry has bnlang, so the command names the place that this copy was installed from (PEP 610)."""
    from importlib.metadata import distributions
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    record = next(filter(None, (found.read_text("direct_url.json") for found in distributions(name="bnlang"))), None)
    if not record:
        return f'in a clone of bnlang, run `pip install ".[{extra}]"`'
    origin = json.loads(record)
    url, vcs = origin["url"], origin.get("vcs_info")
    if origin.get("dir_info", {}).get("editable"):
        return f'run `pip install -e "{url2pathname(urlsplit(url).path)}[{extra}]"`'
    url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else url
    return f'run `pip install "bnlang[{extra}] @ {url}"`'
