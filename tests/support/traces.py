"""Read the data of a trace page without a browser."""

import base64
import gzip
import json
import re


def unpacked(page):
    """The trace as JSON text, with no character escaped."""
    data = re.search(r'<script id="data"[^>]*>([^<]*)<', page.read_text(encoding="utf-8"))[1]
    return json.dumps(json.loads(gzip.decompress(base64.b64decode(data))), ensure_ascii=False)
