"""Read the data of a trace page without a browser."""

import base64
import gzip
import json
import re


def unpacked(page):
    """The trace as JSON text, with no character escaped."""
    data = re.search(r'<script id="data"[^>]*>([^<]*)<', page.read_text(encoding="utf-8"))[1]
    return json.dumps(json.loads(gzip.decompress(base64.b64decode(data))), ensure_ascii=False)


def loaded(page):
    return json.loads(unpacked(page))


def screen_of(trace, index):
    """The text of a moment's screen."""
    rows = (trace["rows"][row] for row in trace["moments"][index]["rows"])
    return "\n".join("".join("".join(cells) for _, cells in runs).rstrip() for runs in rows).strip()


def names_of(trace, ids):
    names = {facts["id"]: facts["name"] for facts in trace["facts"]}
    return [names[each] for each in ids]
