"""A team's repository whose commits and actions all happen an hour apart, starting on 1 March 2025."""

import json
from datetime import UTC, datetime, timedelta

from approval_support import new_session, ok, stored
from support import SESSION, ssh_key

SIGNERS = ".github/allowed_signers"
SIGNED = 'approval = "signed"\n'
SIGNED_CODE = 'code_approval = "signed"\n'


class Team:
    def __init__(self, repo, monkeypatch, policy=SIGNED):
        self.repo, self._patch, self.now = repo, monkeypatch, datetime(2025, 3, 1, tzinfo=UTC)
        team = self

        class Clock(datetime):
            @classmethod
            def now(cls, tz=None):
                team.now += timedelta(microseconds=1)
                return team.now

        for module in ("gitobo.times", "gitobo.store.snapshot"):
            monkeypatch.setattr(f"{module}.datetime", Clock)
        self.wait()
        repo.git("commit", "-q", "--amend", "--allow-empty", "--no-edit")
        self.commit("Add the gate", {".oboe.toml": f"[policy]\n{policy}", SIGNERS: self.use_key("lead")})
        new_session(repo, *({"title": title} for title in ("Validate", "Cache", "Document")))

    def wait(self, **length):
        self.now = self.now.replace(microsecond=0) + timedelta(**(length or {"hours": 1}))
        self._patch.setenv("GIT_COMMITTER_DATE", self.now.isoformat())

    def git(self, *arguments):
        self.wait()
        return self.repo.git(*arguments)

    def oboe(self, *arguments):
        self.wait()
        return ok(self.repo.oboe(*arguments))

    def use_key(self, name):
        """Sign with this key from now on. Returns its line for the signers file."""
        key = self.repo.path.parent / name
        self.repo.git("config", "oboe.signingKey", key if key.exists() else ssh_key(key))
        return f"{name}@example.com {key.with_suffix('.pub').read_text()}"

    def sign(self, item, verdict="approved"):
        self.oboe("approve", "-s", SESSION, item, verdict, "--sign")

    def commit(self, subject, files=None, item=None):
        for name, text in (files or {f"{subject}.py": f"{subject}\n"}).items():
            (self.repo.path / name).parent.mkdir(exist_ok=True)
            (self.repo.path / name).write_text(text, encoding="utf-8")
        self.repo.git("add", "-A")
        trailer = f"\n\nOboe-Item: {stored(self.repo, item)['key']}" if item else ""
        self.git("commit", "-qm", subject + trailer)

    def branch(self, name="topic"):
        self.repo.git("switch", "-qC", name, "main")

    def land(self, subject, way="merge", name="topic"):
        if way == "rebase":
            self.git("rebase", "-q", "--force-rebase", "main", name)
        self.repo.git("switch", "-q", "main")
        if way == "squash":
            self.repo.git("merge", "-q", "--squash", name)
            self.git("commit", "-qm", f"{subject}\n\n{self.repo.git('log', '--format=%b', f'main..{name}')}")
        else:
            self.git("merge", "-q", "--no-ff" if way == "merge" else "--ff-only", "-m", subject, name)

    def change(self, subject, item=None, files=None):
        """One commit, merged from a branch."""
        self.branch()
        self.commit(subject, files, item)
        self.land(subject)

    def audit(self, *arguments):
        """The changes after the one that added the gate, in the order listed."""
        outcome = self.repo.oboe("audit", "--json", *arguments)
        assert outcome.out, outcome.err
        reply = json.loads(outcome.out)
        assert outcome.code == bool(reply["counts"]["failed"] + reply["counts"]["overridden"])
        return [each for each in reply["changes"] if each["subject"] not in ("Start", "Add the gate")]

    def verdicts(self, *arguments):
        """Each change's subject, with the codes of its errors or else its verdict."""

        def verdict(change):
            errors = (each["code"] for each in change["problems"] if each["level"] == "error")
            return " ".join(errors) or change["verdict"]

        return [(each["subject"], verdict(each)) for each in self.audit(*arguments)]
