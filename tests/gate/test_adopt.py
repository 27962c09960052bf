"""A fork's state is a stranger's text: it is read where it lies, and only what a range names is copied."""

import shlex
import sys

import pytest
from approval_support import ok, on_item, stored, submitted_ticket
from ci_support import Runner, open_request
from gate_support import bare, clone, commit, forge, judged, problems, put_link, sign, team, work_on
from support import REF, SESSION

THEIRS = "session_20270202_090000.json"


class Fork:
    """A maintainer's `repo` and its `upstream`, and a `contributor` whose own remote is `remote`."""

    def __init__(self, repo, approval="signed"):
        self.repo, folder = team(repo, approval), repo.path.parent
        self.upstream, self.remote = bare(folder / "upstream.git"), bare(folder / "fork.git")
        repo.git("switch", "-q", "main")
        repo.git("remote", "add", "origin", self.upstream.path)
        repo.git("push", "-q", "origin", "main")
        ok(repo.oboe("sync", "--remote", "origin"))
        self.contributor = clone(self.upstream, folder / "contributor")
        ok(self.contributor.oboe("sync", "--fetch-only"))
        self.contributor.git("remote", "set-url", "origin", self.remote.path)
        self.contributor.git("switch", "-qc", "fix")
        items = [{"id": 8, "title": "Fix the typo", "depends_on": [9]}, {"id": 9, "title": "PRIVATE finding"}]
        self.contributor.call("oboe_create", session_file=THEIRS, title="Mine", description="", items=items)

    def request(self):
        """Publish, open the request, and return the arguments that judge it."""
        self.contributor.git("push", "-q", "origin", "fix")
        ok(self.contributor.oboe("sync", "--remote", "origin"))
        self.head = open_request(self.upstream, self.remote, "fix")
        self.repo.git("fetch", "-q", "origin", "+refs/pull/7/head:refs/heads/pr")
        return "main..pr", "--from", self.remote.path


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="The workflows run on Linux")
def test_a_forks_request_is_reported_adopted_signed_and_passed(repo):
    fork = Fork(repo)
    contributor, upstream = fork.contributor, fork.upstream
    ok(contributor.oboe("agent", "join", "PRIVATE-agent"))
    contributor.call("oboe_set_approval", session_file=THEIRS, item_id=8, approval_status="approved")
    put_link(contributor, work_on(contributor, 8), stored(contributor, 8)["key"])
    put_link(contributor, "1" * 40, stored(contributor, 8)["key"], subject="PRIVATE commit")
    arguments = fork.request()

    runner = Runner(upstream)
    assert runner.check(fork.head, fork.remote) == 1
    assert "Item 8: Fix the typo** (pending, in the fork" in runner.read("summary")
    assert "git oboe adopt --from" in runner.log

    refs = repo.git("for-each-ref")
    assert problems(repo, "main..pr") == ["missing"]
    advice = judged(repo, *arguments)["attention"][0]["command"]
    assert repo.oboe("adopt", "--dry-run", *arguments).out.startswith("Would adopt 3 records.")
    assert repo.git("for-each-ref") == refs
    assert "Mine" not in repo.oboe("sessions").out

    [adopted] = repo.oboe(*shlex.split(advice)[2:], "--json").json["adopted"]
    assert problems(repo, *arguments) == ["weak"]
    tip = repo.tip
    assert repo.oboe("adopt", *arguments).out.startswith("There is nothing to adopt.")
    assert repo.tip == tip
    ok(repo.oboe(*shlex.split(adopted["command"])[2:]))
    ok(repo.oboe("sync"))

    runner = Runner(upstream)
    assert runner.check(fork.head, fork.remote) == 0, runner.log
    assert "1 item has a signed approval" in runner.log
    assert "PRIVATE" in fork.remote.git("log", "--all", "-p")
    assert "PRIVATE" not in upstream.git("log", "--all", "-p")


@pytest.mark.slow
@pytest.mark.parametrize("channel", ["terminal", "signed"])
def test_a_forks_approval_never_counts_as_one_of_our_peoples(repo, channel):
    """Not even with a maintainer's true signature, which could have been copied from another project."""
    fork = Fork(repo, "human")
    fork.contributor.git("config", "oboe.signingKey", repo.git("config", "oboe.signingKey"))
    ok(fork.contributor.oboe("approve", "--sign", "-s", THEIRS, 8))
    item = stored(fork.contributor, 8)
    forge(fork.contributor, "items", item | {"approval": item["approval"] | {"channel": channel}})
    work_on(fork.contributor, 8)
    arguments = fork.request()
    assert problems(repo, *arguments) == ["weak"]
    ok(repo.oboe("adopt", *arguments))
    assert problems(repo, *arguments) == ["weak"]
    assert stored(repo, 8)["approval"]["channel"] == "imported"


@pytest.mark.slow
def test_a_fork_cannot_override_or_unlink_what_upstream_denied(repo):
    fork = Fork(repo, "any")
    contributor = fork.contributor
    on_item(repo, "set_approval", approval_status="denied")
    on_item(contributor, "set_approval", approval_status="approved")
    contributor.call("oboe_set_approval", session_file=THEIRS, item_id=8, approval_status="approved")
    head = work_on(contributor)
    put_link(contributor, head, stored(contributor)["key"], unlinked=True)
    put_link(contributor, head, stored(contributor, 8)["key"])
    arguments, denied = fork.request(), stored(repo)
    assert problems(repo, *arguments) == ["denied"]
    assert repo.oboe("adopt", *arguments, "--json").json["already_here"] == [denied["key"]]
    assert (problems(repo, *arguments), stored(repo)) == (["denied"], denied)

    # Nor does it fill the gap when our record is gone from the tip.
    repo.git("read-tree", REF)
    repo.git("rm", "-rq", "--cached", "-f", "items")
    repo.git("update-ref", REF, repo.git("commit-tree", repo.git("write-tree"), "-p", REF, "-m", "gone"))
    assert "missing" in problems(repo, *arguments)


@pytest.mark.slow
def test_a_ticket_comes_with_its_item_and_can_be_signed(repo):
    fork = Fork(repo)
    ticket = submitted_ticket(fork.contributor, "--from-item", "9", "-s", THEIRS)
    commit(fork.contributor, f"Parse\n\nOboe-Ticket: {ticket}", {"parser.py": "p"})
    arguments = fork.request()
    adopted = repo.oboe("adopt", *arguments, "--json").json["adopted"]
    assert [each["name"] for each in adopted] == [ticket, "Item 9"]
    ok(repo.oboe(*shlex.split(adopted[0]["command"])[2:]))
    assert judged(repo, *arguments)["verdict"] == "passed"


@pytest.mark.slow
def test_a_maintainer_can_vouch_for_a_fork_that_has_no_state(repo):
    fork = Fork(repo)
    commit(fork.contributor, "Fix", {"a": "a"})
    arguments = fork.request()
    fork.remote.git("update-ref", "-d", REF)
    assert (problems(repo, *arguments), problems(repo, *arguments, level="warning")) == (
        ["unlinked"],
        ["no_fork"],
    )
    refused = repo.oboe("adopt", *arguments)
    assert (refused.code, f"has no {REF}" in refused.err) == (1, True)
    ok(repo.oboe("link", "-s", SESSION, 1, "pr"))
    sign(repo)
    assert judged(repo, "main..pr", "--from", repo.path / "deleted")["verdict"] == "passed"


@pytest.mark.slow
def test_a_small_tree_that_stands_for_millions_of_files_is_refused(repo):
    fork = Fork(repo)
    work_on(fork.contributor, 8)
    arguments, remote = fork.request(), fork.remote
    version = remote.git("rev-parse", f"{REF}:format.json")
    entry = f"100644 blob {version}"
    for _ in range(3):
        listing = "".join(f"{entry}\tn{n}\n" for n in range(300))
        entry = f"040000 tree {remote.git('mktree', stdin=listing)}"
    top = remote.git("mktree", stdin=f"{listing}100644 blob {version}\tformat.json\n")
    remote.git("update-ref", REF, remote.git("commit-tree", top, "-m", "bomb"))
    assert "more than 200,000 files" in repo.oboe("adopt", *arguments).err
    assert problems(repo, *arguments) == ["missing"]
