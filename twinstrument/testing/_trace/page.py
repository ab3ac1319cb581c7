"""Put a trace and its viewer into one HTML file."""

from __future__ import annotations

import base64
import gzip
import hashlib
import json
from importlib.resources import files
from string import Template

from twinstrument.testing._trace import Helpers, Trace
from twinstrument.testing._trace.packing import FORMAT, Packer

_SCRIPTS = (
    "model.js",
    "lists.js",
    "screen.js",
    "comparison.js",
    "reports.js",
    "steps.js",
    "viewer.js",
)


def page_of(trace: Trace, helpers: Helpers) -> str:
    """The app's text is only ever inside the base64, and the page's policy allows no request."""
    packed = json.dumps(Packer(helpers).pack(trace), separators=(",", ":"))
    script = "\n".join(map(_asset, _SCRIPTS))
    return Template(_asset("page.html")).substitute(
        format=FORMAT,
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=base64.b64encode(gzip.compress(packed.encode(), 6, mtime=0)).decode(),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
