"""A real chat client streams its replies from a fake server on the loopback."""

import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from twinstrument.testing import expect


@pytest.fixture
def server():
    """Yield its address and a queue. Each word that is put there is streamed; None ends a reply."""
    words = queue.SimpleQueue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for word in iter(words.get, None):
                choice = {"index": 0, "delta": {"content": word}, "finish_reason": None}
                self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())
            self.wfile.write(b"data: [DONE]\n\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{http.server_port}/v1/", words
        http.shutdown()


@pytest.mark.parametrize("options", [[], ["--no_markdown"]], ids=["redrawn", "appended"])
def test_a_reply_is_whole_only_when_the_stream_has_ended(launch, server, fails, options):
    address, words = server
    env = {"OPENAI_BASE_URL": address, "OPENAI_API_KEY": "none", "NO_PROXY": "127.0.0.1"}
    app = launch("gpt-command-line", ["gpt", "--model", "oai-compat:fake", *options], env=env)

    reply = app.submit("Is it saved?")
    words.put("Saving ")
    expect(reply).to_contain_text("Saving")
    with fails("timed out"):
        expect(reply).not_to_contain_text("Error", timeout=1000)
    for word in "failed: ", "Error 28", None:
        words.put(word)
    expect(reply).to_have_text("Saving failed: Error 28")

    for word in "All ", "is well", None:
        words.put(word)
    reply = app.submit("And now?")
    expect(reply).not_to_contain_text("Error")
    expect(reply).to_have_text("All is well")

    app.submit("\\")  # from here on, Enter begins another line
    with fails("only began another line"):
        expect(app.submit("First line")).not_to_contain_text("Error")
    for word in "Noted", None:
        words.put(word)
    expect(app.press("Alt+Enter")).to_have_text("Noted")
