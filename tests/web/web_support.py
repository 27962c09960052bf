"""A real `git oboe web` process, a plain HTTP client for it, and a little state to show."""

import http.client
import json
import os
import re
import signal
import subprocess
from dataclasses import dataclass
from html import unescape
from urllib.parse import urlencode, urlsplit

from support import SESSION, Repository

PATIENCE = 60
HOSTILE = "<img src=x onerror=\"document.title='owned'\"></script><b>'\"&amp;{{ 7*7 }}"
VIEWS = ["", "search", "sessions", "tickets", "agents", "memory", "conflicts", "timeline"]


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    html: str

    @property
    def text(self):
        """What a reader sees, near enough."""
        body = self.html.partition("<body>")[2] or self.html
        return " ".join(unescape(re.sub(r"<[^>]*>", " ", body)).split())

    @property
    def digest(self):
        return re.search(r'name="digest" value="(\w+)"', self.html)[1]


class Site:
    def __init__(self, folder, *options, env=None):
        self.process = subprocess.Popen(
            ["git-oboe", "web", "--json", *map(str, options)],
            cwd=folder,
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        printed = ""
        while not printed.endswith("}\n"):
            line = self.process.stdout.readline()
            assert line, self.process.stderr.read()
            printed += line
        self.url = json.loads(printed)["url"]
        address = urlsplit(self.url)
        self.port, self.root, self.origin = address.port, address.path, f"http://{address.netloc}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.returncode is None:
            self.process.kill()
            assert self.process.communicate() == ("", "")

    def interrupt(self):
        """Ctrl-C. Returns the exit code and all that was printed after the address."""
        self.process.send_signal(signal.SIGINT)
        return "".join(self.process.communicate(timeout=PATIENCE)), self.process.returncode

    def open(self, method, path, body=None, **headers):
        """A path that starts with a slash is sent as it is, and any other after the token."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        target = path if path.startswith("/") else self.root + path
        headers = {name.replace("_", "-"): value for name, value in headers.items() if value}
        connection.request(method, target, body, headers | {"Connection": "close"})
        return connection.getresponse()

    def ask(self, method, path, body=None, **headers):
        with self.open(method, path, body, **headers) as response:
            return Answer(response.status, response.headers, response.read().decode())

    def get(self, path="", **headers):
        return self.ask("GET", path, **headers)

    def post(self, path, form, **headers):
        return self.ask("POST", path, urlencode(form), **{"Origin": self.origin} | headers)


def add_session(repo, *items, title="Review"):
    """Returns the session's path, and its items' keys in the order given."""
    entries = [{"title": item} if isinstance(item, str) else item for item in items]
    repo.call("oboe_create", title=title, description="Findings", session_file=SESSION, items=entries)
    listed = sorted(repo.call("oboe_list_items", session_file=SESSION)["items"], key=lambda item: item["id"])
    key = repo.git("ls-tree", "-r", "--name-only", "refs/oboe/state", "sessions/")[-17:-5]
    return f"sessions/{key}", [item["item_key"] for item in listed]


def item(repo, item_id=1):
    return repo.call("oboe_get_item", session_file=SESSION, item_id=item_id)


def edit_item(repo, field, value, item_id=1):
    repo.call("oboe_update_field", session_file=SESSION, item_id=item_id, field=field, value=value)


def join(repo, name, role="worker", **more):
    repo.call("memory_agent_join", agent_name=name, agent_role=role, agent_platform="codex", **more)


def add_ticket(repo, title, by="lead", **more):
    fields = {
        "description": "Do it",
        "target_url": "app.py",
        "scope": "interactive",
        "required_fields": ["x"],
    }
    return repo.call("memory_create_ticket", agent_name=by, title=title, **fields | more)["id"]


def submit(repo, ticket, summary="Done", by="coder"):
    repo.call("memory_submit_ticket", agent_name=by, ticket_id=ticket, summary=summary, stay_active=True)


def submitted_ticket(repo, title="Limit uploads"):
    """Returns its id and its path."""
    join(repo, "lead", "lead")
    join(repo, "coder")
    ticket = add_ticket(repo, title)
    repo.call("memory_claim_ticket", agent_name="coder", ticket_id=ticket)
    submit(repo, ticket)
    return ticket, f"tickets/{ticket[3:]}"


def second_clone(repo):
    remote = repo.path.parent / "remote.git"
    repo.git("init", "-q", "--bare", remote)
    other = Repository.create(repo.path.parent / "other")
    for clone in (repo, other):
        clone.git("remote", "add", "origin", remote)
        clone.call("oboe_sync", remote="origin")
    return other


def add_conflict(repo, ours, theirs):
    """Two clones give item 1 a different description."""
    other = second_clone(repo)
    for clone, text in ((other, theirs), (repo, ours)):
        edit_item(clone, "description", text)
        clone.call("oboe_sync")


def set_policy(repo, level):
    (repo.path / ".oboe.toml").write_text(f'[policy]\napproval = "{level}"\n')
