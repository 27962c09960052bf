"""A bare remote and its clones."""

import json
import time
from pathlib import Path

from support import SESSION, Repository

TICKET = {"description": "Do it.", "target_url": ".", "scope": "interactive", "required_fields": ["diff"]}


class Clone(Repository):
    def sync(self, **options):
        return self.call("oboe_sync", **{"remote": "origin"} | options)

    def join(self, name, role="lead"):
        self.call("memory_agent_join", agent_name=name, agent_role=role)
        self.agent = name
        return self

    def board(self, verb, **arguments):
        return self.call(f"memory_{verb}", **{"agent_name": self.agent} | arguments)

    def ticket(self, title="A ticket", **fields):
        return self.board("create_ticket", title=title, **TICKET | fields)["id"]

    def get(self, ticket):
        return self.call("memory_get_ticket", ticket_id=ticket)

    def note(self, title):
        return self.board("write", memory_type="context", title=title, content=title)["id"]

    def queue(self, verb, **arguments):
        return self.call(f"oboe_{verb}", **{"session_file": SESSION} | arguments)

    def conflicts(self):
        return self.oboe("conflicts", "--json").json

    @property
    def tree(self):
        return self.git("rev-parse", "refs/oboe/state^{tree}")

    def commit_files(self, files):
        """A commit on the state that gitobo did not make. None deletes a file."""
        lines = [
            f"commit refs/oboe/state\ncommitter T <t@example.com> {int(time.time())} +0000\ndata 4\nhand"
        ]
        if self.tip:
            lines.append(f"from {self.tip}")
        for path, text in files.items():
            text = text if isinstance(text, str | None) else json.dumps(text)
            lines.append(f"D {path}" if text is None else f"M 644 inline {path}\ndata {len(text)}\n{text}")
        self.git("fast-import", "--quiet", stdin="\n".join(lines) + "\n")


class Hub(Repository):
    @classmethod
    def beside(cls, repo):
        path = repo.path.parent / "hub.git"
        repo.git("clone", "-q", "--bare", repo.path, path)
        hub = cls(path)
        hub.git("config", "uploadpack.allowFilter", "true")
        return hub

    def clone(self, name, *options, url=None):
        path = self.path.parent / name
        self.git("clone", "-q", "-c", "oboe.fsync=false", *options, url or self.path.as_uri(), path)
        return Clone(path)

    def hook(self, name, script):
        write_script(self.path / "hooks" / name, script)


def write_script(path: Path, script):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def converge(*clones):
    for clone in [*clones, *clones[:-1]]:
        clone.sync()
    assert len({clone.tree for clone in clones}) == 1
