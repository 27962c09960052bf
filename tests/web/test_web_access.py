"""Who gets in, and how the process starts and ends."""

import shlex
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

import pytest
from web_support import PATIENCE, VIEWS, Site, add_session, edit_item, submitted_ticket


@pytest.mark.slow
def test_every_route_needs_the_token_the_host_and_the_origin(repo):
    session, (key,) = add_session(repo, "Secret plan")
    ticket = submitted_ticket(repo)[1]
    tip = repo.tip
    with Site(repo.path) as site:
        token = site.root.strip("/")
        forms = {
            f"items/{key}/verdict": {"answer": "approved", "digest": site.get(session).digest},
            f"{ticket}/verdict": {"answer": "approve", "digest": site.get(ticket).digest},
        }
        foreign = ["http://example.com", "null", f"http://127.0.0.1:{site.port + 1}"]
        refused = []
        for start in ("/", f"/{token[:-1]}/", f"/{token}0/", f"/{'0' * 32}/", "/%C3%A9/", f"/x/{token}/"):
            refused += [site.get(start + path) for path in [*VIEWS, session, ticket, "events", "nowhere"]]
            refused += [site.post(start + path, form) for path, form in forms.items()]
        for path, form in forms.items():
            refused += [site.post(path, form, Origin=origin) for origin in [*foreign, None]]
            refused.append(site.post(path, form, Host="example.com", Origin="http://example.com"))
        for path in (session, "events"):
            refused += [site.get(path, Origin=origin) for origin in foreign]
            refused += [site.get(path, Host=host) for host in ("example.com", "localhost.example.com")]
        assert {answer.status for answer in refused} == {403}
        assert not any(token in answer.html or "Secret" in answer.html for answer in refused)
        assert site.get(f"items/{key}/verdict?answer=approved").status == 405
        assert (
            site.ask("POST", f"{ticket}/verdict", Origin=site.origin, Content_Length="1100000").status == 413
        )
        assert repo.tip == tip
        # The same requests pass once nothing is wrong with them, also through a tunnel.
        tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
        assert [site.post(path, form, **tunnel).status for path, form in forms.items()] == [200, 200]

        for answer in (site.get(), site.get("/"), site.get("nowhere")):
            assert answer.headers["Content-Security-Policy"] == "frame-ancestors 'none'"
            assert answer.headers["Referrer-Policy"] == "strict-origin"
            assert answer.headers["Cache-Control"] == "no-store"
            assert "Set-Cookie" not in answer.headers


@pytest.mark.slow
def test_read_only_shows_no_form_and_refuses_one(repo):
    session, (key,) = add_session(repo, "Fix it")
    ticket = submitted_ticket(repo)[1]
    with Site(repo.path) as writable, Site(repo.path, "--read-only") as site:
        tip = repo.tip
        assert site.get(writable.root).status == 403
        for page, path, answer in ((session, f"items/{key}", "approved"), (ticket, ticket, "approve")):
            assert 'method="post"' in writable.get(page).html
            assert 'method="post"' not in site.get(page).html
            refusal = site.post(f"{path}/verdict", {"answer": answer, "digest": writable.get(page).digest})
            assert (refusal.status, "read-only" in refusal.text) == (403, True)
        assert repo.tip == tip


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C is sent as a POSIX signal")
def test_events_follow_writes_and_ctrl_c_ends_them_cleanly(repo):
    add_session(repo, "Fix it")
    with Site(repo.path) as site, site.open("GET", "events") as events:
        assert events.headers["Content-Type"].startswith("text/event-stream")
        assert [events.readline() for _ in range(3)][1] == b"data: changed\n"
        first = time.monotonic()
        edit_item(repo, "urgency", 5)
        assert [events.readline() for _ in range(3)][1] == b"data: changed\n"
        assert time.monotonic() - first < 12  # after 15 s one comes with no change
        assert site.interrupt() == ("", 0)
        assert events.read().replace(b"retry: 1000\ndata: changed\n\n", b"") == b""
    with Site(repo.path, "--port", site.port) as again:
        assert (again.port, again.get().status) == (site.port, 200)


def test_a_port_in_use_is_named(repo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = repo.oboe("web", "--port", port)
    assert (outcome.code, outcome.out) == (1, "")
    assert outcome.err == (
        f"error: Cannot listen on port {port}: it is in use.\n"
        "hint: Choose another, or leave out --port to get a free one.\n"
    )
    assert repo.oboe("web", "--port", 65536).code == 2


def test_outside_a_repository_no_address_is_printed(repo, home):
    outcome = repo.oboe("web", "--repo", home)
    assert (outcome.code, outcome.out) == (1, "")
    assert "repository" in outcome.err


def test_open_gives_the_browser_an_address_that_works_once(repo, tmp_path):
    seen = tmp_path / "seen"
    script = "import sys, pathlib; pathlib.Path(sys.argv[1]).write_text(sys.argv[2])"
    browser = shlex.join([sys.executable, "-c", script, str(seen)]) + " %s"
    with Site(repo.path, "--open", env={"BROWSER": browser.replace("; ", ";")}) as site:
        deadline = time.monotonic() + PATIENCE
        while not (seen.exists() and seen.read_text()) and time.monotonic() < deadline:
            time.sleep(0.02)
        path = urlsplit(seen.read_text()).path
        assert path != site.root
        assert site.get(path).headers["Location"] == site.root
        assert site.get(path).status == 403


@pytest.mark.slow
def test_the_page_does_not_load_the_mcp_library():
    code = "import sys, gitobo.cli.setup.web, gitobo.web.server; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
