"""A repository whose main asks for sign-offs, a branch with two commits, and people with keys."""

import json
from collections import defaultdict

from support import REF, ssh_key

SIGNERS = ".github/allowed_signers"
LIMITS = "def allowed(n):\n    if n > 300:\n        deny()\n    log(n)\n"


def app(**changes):
    """A file of thirty settings. `app(n3=300)` gives the third another value."""
    return {"app.py": "".join(f"n{n} = {changes.get(f'n{n}', n)}\n" for n in range(1, 31))}


class Team:
    """`lead` signs unless another is named. The git user, who writes the commits, is none of the signers."""

    def __init__(self, repo, policy='code_approval = "signed"', people=("lead",), files=None):
        self.repo, self.git = repo, repo.git
        self.keys = {name: ssh_key(repo.path.parent / name) for name in people}
        signers = "".join(self.listing(name) for name in people)
        rules = {".oboe.toml": f"[policy]\n{policy}\n"} | ({SIGNERS: signers} if people else {})
        self.commit("Add the app", rules | app() | (files or {}))
        self.git("switch", "-qc", "topic")
        self.commit("Raise the third setting", app(n3=300))
        self.commit("Add a limit", {"limits.py": LIMITS})
        if people:
            self.use(people[0])

    def listing(self, name):
        return f"{name}@example.com {self.keys[name].with_suffix('.pub').read_text()}"

    def use(self, name):
        if name not in self.keys:
            self.keys[name] = ssh_key(self.repo.path.parent / name)
        self.git("config", "oboe.signingKey", self.keys[name])

    def commit(self, message, files, *options):
        """None deletes a file."""
        for name, content in files.items():
            path = self.repo.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, *options)

    def advance_main(self, files):
        self.git("switch", "-q", "main")
        self.commit("Other work", files)
        self.git("switch", "-q", "-")

    def signoff(self, *arguments, by=None):
        if by:
            self.use(by)
        return self.repo.oboe("signoff", "--yes", "--json", *arguments).json

    def reads(self, *arguments):
        """What the command shows. With no terminal it then signs nothing."""
        before, outcome = self.repo.tip, self.repo.oboe("signoff", *arguments)
        assert self.repo.tip == before
        return outcome.out

    def check(self, *arguments):
        outcome = self.repo.oboe("check", "--json", *arguments)
        assert outcome.out, outcome.err
        document = json.loads(outcome.out)
        assert outcome.code == (document["verdict"] == "failed")
        return document

    def passes(self, *arguments):
        return self.check(*arguments)["verdict"] == "passed"

    def problems(self, *arguments):
        """The messages of a check that fails, by code."""
        document, found = self.check(*arguments), defaultdict(str)
        assert document["verdict"] == "failed"
        for each in document["attention"]:
            found[each["code"]] += each["message"]
        return dict(found)

    def forge(self, key, record):
        """Write a sign-off with plain git, or with None remove one."""
        path, body = f"signoffs/{key[:2]}/{key}.json", json.dumps(record) + "\n"
        stream = f"commit {REF}\ncommitter F <f@example.com> 1800000000 +0000\ndata 6\nforged\n"
        stream += f"from {self.repo.tip}\n"
        stream += f"M 100644 inline {path}\ndata {len(body)}\n{body}\n" if record else f"D {path}\n"
        self.git("fast-import", "--quiet", stdin=stream)

    def stored(self, verdict="approved"):
        return next(each for each in self.repo.records("signoffs") if each["verdict"] == verdict)
