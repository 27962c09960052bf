"""Smart HTTP on loopback, behind a password."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from sync_support import write_script
from wire import Server


@pytest.fixture
def url(hub, monkeypatch):
    class Backend(BaseHTTPRequestHandler):
        def serve(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.headers.get("Authorization") != "Basic " + base64.b64encode(b"me:word").decode():
                self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="x"\r\n\r\n')
                return
            path, _, query = self.path.partition("?")
            cgi = {
                "GIT_PROJECT_ROOT": str(hub.path.parent),
                "GIT_HTTP_EXPORT_ALL": "1",
                "REMOTE_USER": "me",
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            done = subprocess.run(
                ["git", "http-backend"], input=body, env=os.environ | cgi, capture_output=True
            )
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + done.stdout)

        do_GET = do_POST = serve

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Backend) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hub.git"
        server.shutdown()


@pytest.mark.slow
def test_a_server_uses_the_credential_helper_and_never_asks(pair, hub, url, tmp_path):
    one, other = pair
    other.note("Theirs")
    other.sync()
    one.note("Ours")
    one.git("config", "remote.origin.url", url)
    one.git("config", "core.askPass", write_script(tmp_path / "ask", f'touch "{tmp_path}/asked"'))
    with Server(one.path) as server:
        reply = server.call("oboe_sync")
        assert reply.is_error and "could not read Username" in reply.text
        one.git("config", "credential.helper", "!printf 'username=me\\npassword=word\\n'; :")
        assert server.call("oboe_sync").json["action"] == "synced"
    assert not (tmp_path / "asked").exists()
    assert hub.tip == one.tip and len(hub.records("memories")) == 2
