"""A team's repository with a policy on main, a session, and a branch for an agent's commits."""

import json
import os
import shlex
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from approval_support import list_signer, new_key, new_session, ok, set_policy, stored
from support import REF, SESSION, Repository

from gitobo.links.link import Link
from gitobo.store import Caller, path_of
from gitobo.tools import Context

ITEMS = [
    {"title": "Validate the input", "description": "A missing title crashes the handler."},
    {"title": "Escape the query"},
    {"title": "Secret: the admin page has no login"},
]


def commit(repo, message, files=None, *options, seconds=0):
    """Commit these files (None deletes one), `seconds` from now."""
    for name, text in (files or {}).items():
        path = repo.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink() if text is None else path.write_text(text, encoding="utf-8")
    repo.git("add", "-A")
    dated(repo, seconds, "commit", "-q", "--allow-empty", "-m", message, *options)
    return repo.git("rev-parse", "HEAD")


def dated(repo, seconds, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        moment = datetime.now(UTC) + timedelta(seconds=seconds)
        patch.setenv("GIT_COMMITTER_DATE", moment.isoformat(timespec="seconds"))
        return repo.git(*arguments)


def team(repo, approval="signed", more="", items=ITEMS):
    """Leaves the repository on the branch `fix`, with a listed key to sign with."""
    set_policy(repo, approval, more)
    list_signer(repo, new_key(repo))
    commit(repo, "Add the policy", {"app.py": "one\n"}, seconds=-3600)
    repo.git("switch", "-qc", "fix")
    new_session(repo, *items)
    return repo


def sign(repo, item=1):
    ok(repo.oboe("approve", "--sign", "-s", SESSION, item))


def work_on(repo, item=1, files=None, **options):
    record = stored(repo, item)
    message = f"Fix item {item}\n\nOboe-Item: {record['key']} A title"
    return commit(repo, message, files or {f"fix{item}.py": f"fix {item}\n"}, **options)


def judged(repo, *arguments):
    """`check`'s document. Its exit code must agree with it."""
    outcome = repo.oboe("check", "--json", *arguments)
    assert outcome.out, outcome.err
    document = json.loads(outcome.out)
    assert outcome.code == (document["verdict"] == "failed")
    return document


def problems(repo, *arguments, level="error"):
    return [each["code"] for each in judged(repo, *arguments)["attention"] if each["level"] == level]


def follow_advice(repo, *arguments, more=(), **placeholders):
    """Run the command of the first problem, with these words in place of its placeholders."""
    words = shlex.split(judged(repo, *arguments)["attention"][0]["command"])
    ok(repo.oboe(*(placeholders.get(word, word) for word in words[2:]), *more))


def handed_over(repo, item=1):
    """A ticket with the item's text, which `worker` holds and `lead` may review."""
    for name in ("lead", "worker"):
        ok(repo.oboe("agent", "join", name, "--role", name))
    ticket = repo.oboe("ticket", "create", "--from-item", item, "--agent", "lead", "--json").json["id"]
    on_ticket(repo, "claim", ticket)
    return ticket


def on_ticket(repo, move, ticket, *words, agent="worker"):
    staying = ["--stay-active"] if move == "submit" else []
    ok(repo.oboe("ticket", move, ticket, *words, *staying, "--agent", agent))


def sign_review(repo, ticket, verdict):
    ok(repo.oboe("ticket", "review", "--sign", ticket, verdict, "I have read it"))


def forge(repo, folder, record):
    """Write a record with plain git, as someone who goes round gitobo would."""
    body = json.dumps(record) + "\n"
    stream = f"commit {REF}\ncommitter F <f@example.com> 1800000000 +0000\ndata 6\nforged\nfrom {repo.tip}\n"
    stream += f"M 100644 inline {path_of(folder, record['key'])}\ndata {len(body)}\n{body}\n"
    repo.git("fast-import", "--quiet", stdin=stream)


def put_link(repo, commit_id, key, **fields):
    link = Link(
        key=Link.key_of(commit_id, key),
        commit=commit_id,
        kind="item",
        work=key,
        at=datetime.now(UTC).isoformat(),
        **fields,
    )

    def change(tx):
        tx.describe("link.add", "link")
        return tx.put(link).document()

    context = Context(Caller("cli"), repo.path)
    context.write(change)
    context.close()


def bare(path):
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", path], check=True)
    return Repository(path)


def clone(source, path, *options):
    subprocess.run(["git", "clone", "-q", *options, source.path.as_uri(), os.fspath(path)], check=True)
    repo = Repository(path)
    repo.git("config", "oboe.fsync", "false")
    return repo
