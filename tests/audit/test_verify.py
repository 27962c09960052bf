"""`git oboe verify` on honest histories, and on ones that plain git has tampered with."""

import json
import os
import subprocess

import pytest
from approval_support import list_signer, new_key, new_session, ok, on_item, stored, submitted_ticket
from support import REF, Repository

REMOTE = "refs/oboe-remotes/origin/state"


def path_of(item):
    return f"items/{item['key'][:2]}/{item['key']}.json"


def event(action, via="cli"):
    return {"event.json": {"action": action, "at": "2027-01-01T00:00:00Z", "by": {"via": via}}}


def by_hand(repo, files, parents=None):
    """Commit the tip's tree with these files set. None removes one."""
    index = os.environ | {"GIT_INDEX_FILE": str(repo.path.parent / "index")}

    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=repo.path, env=index, text=True).strip()

    git("read-tree", REF)
    for path, content in files.items():
        if content is None:
            git("update-index", "--force-remove", path)
        else:
            blob = repo.git("hash-object", "-w", "--stdin", stdin=json.dumps(content) + "\n")
            git("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}")
    flags = [word for parent in parents or [REF] for word in ("-p", parent)]
    repo.git("update-ref", REF, git("commit-tree", git("write-tree"), *flags, "-m", "By hand"))


def findings(repo):
    outcome = repo.oboe("verify", "--json")
    found = json.loads(outcome.out)["findings"]
    assert outcome.code == any(each["level"] == "failure" for each in found)
    return [f"{each['level']}: {each['message']}" for each in found]


def only(repo, level, words):
    (found,) = findings(repo)
    assert found.startswith(level) and words in found, found


def signed(repo):
    new_session(repo, {}, {})
    key = new_key(repo)
    ok(repo.oboe("approve", "1", "--sign"))
    return key


def test_no_state_is_said_to_be_unchecked(repo):
    assert "nothing was checked" in ok(repo.oboe("verify")).out


@pytest.mark.slow
def test_an_honest_history_of_many_actions_has_no_finding(repo):
    list_signer(repo, signed(repo))
    ticket = submitted_ticket(repo, "--from-item", "2")
    for line in [
        f"ticket review {ticket} reject No --agent lead",
        f"ticket claim {ticket} --agent worker",
        f"ticket claim {ticket} --agent worker",
        f"ticket claim {ticket} --take-over --agent lead",
        f"ticket update {ticket} --assign worker --note Yours --agent lead",
        f"ticket claim {ticket} --agent worker",
        f"ticket submit {ticket} Again --agent worker",
        f"ticket review {ticket} approve Yes --sign",
        "update 1 title Other",
        "approve 1 --note Again --mode delayed",
        "approve 1 unreviewed",
        "skip 1",
    ]:
        ok(repo.oboe(*line.split()))
    repo.call("memory_init", agent_name="lead", description="A parser")
    repo.call("memory_checkpoint", agent_name="lead", summary="Half way")
    repo.call("memory_handoff", agent_name="lead", summary="Done", next_steps=["Rest"])
    assert findings(repo) == []
    assert "The history is sound. Checked 22 commits and 2 signatures." in repo.oboe("verify").out


@pytest.mark.parametrize(
    ("change", "said", "words"),
    [
        ({"title": "Other"}, {}, "no event of its own"),
        ({"title": "Other"}, {"event.json": None}, "no event of its own"),
        ({"title": "Other"}, {"event.json": []}, "cannot be read"),
        ({"title": "Other", "status": "skipped"}, event("item.skip"), "it changes title"),
        ({"status": "completed"}, event("item.skip"), "is not skipped"),
        ({"title": "Other"}, event("memory.write"), "it changes title"),
        ({"title": "Other"}, event("sync.merge"), "it changes title"),
        ({"title": "Other"}, event("undo"), "names no commit"),
        ({"urgency": "high"}, event("items.update"), "damages"),
        (None, event("items.update"), "removes"),
        ({"title": "Other"}, event("item.update") | {"format.json": None}, "format.json"),
        (
            {"approval": {"status": "approved", "channel": "terminal", "digest": "0"}},
            event("item.update", "mcp"),
            "cannot give",
        ),
    ],
)
def test_a_tampered_commit_is_found_under_later_honest_ones(repo, change, said, words):
    new_session(repo, {}, {})
    item, other = stored(repo), stored(repo, 2)
    by_hand(repo, {path_of(item): change and item | change, **said})
    tampered = repo.tip
    by_hand(
        repo,
        {
            "format.json": {"version": 1},
            path_of(other): other | {"effort": 1},
            **event("item.update", "api"),
        },
    )
    only(repo, "failure", words)
    assert f"failure in commit {tampered[:8]}" in repo.oboe("verify").out


def test_a_merge_may_neither_drop_a_record_nor_invent_a_value(repo):
    new_session(repo, {}, {})
    base, item, other = repo.tip, stored(repo), stored(repo, 2)
    on_item(repo, "mark_skip")
    side = repo.tip
    repo.git("update-ref", REF, base)
    on_item(repo, "mark_deferred")
    files = {path_of(item): item | {"title": "Other"}, path_of(other): None, **event("sync.merge")}
    by_hand(repo, files, [REF, side])
    assert sorted(each.split()[2] for each in findings(repo)) == ["merges,", "removes"]


def test_a_later_versions_action_is_only_a_note(repo):
    new_session(repo, {})
    by_hand(repo, {"plans/ab/abcdefabcdef.json": {}, **event("plan.make")})
    only(repo, "note", "plan.make")


@pytest.mark.parametrize("change", [{"at": "2030-01-01T00:00:00Z"}, {"signature": None}, "another item"])
def test_a_signature_that_does_not_match_fails(repo, change):
    signed(repo)
    item, approval = stored(repo, 2 if change == "another item" else 1), stored(repo)["approval"]
    forged = approval if change == "another item" else approval | change
    by_hand(repo, {path_of(item): item | {"approval": forged}, **event("item.update")})
    only(repo, "failure", "does not match")


def test_an_unlisted_key_fails_until_a_listed_one_signs(repo):
    signed(repo)
    assert "no signers file" in ok(repo.oboe("verify")).out
    list_signer(repo, new_key(repo, "listed"))
    only(repo, "failure", "not in .github/allowed_signers")
    ok(repo.oboe("approve", "1", "--sign"))
    only(repo, "note", "replaced")
    file = repo.path / ".github/allowed_signers"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    only(repo, "note", "replaced")
    file.write_text("nobody")
    assert "line 1, is not a signer" in repo.oboe("verify").err


@pytest.mark.parametrize("way", ["commit", "merge"])
def test_a_signed_approval_put_back_after_a_denial_fails(repo, way):
    signed(repo)
    approved, item = repo.tip, stored(repo)
    ok(repo.oboe("approve", "1", "denied"))
    if way == "commit":
        ok(repo.oboe("approve", "1"))
        by_hand(repo, {path_of(item): item, **event("item.approve")})
    else:
        by_hand(repo, {path_of(item): item, **event("sync.merge")}, [REF, approved])
    on_item(repo, "mark_in_progress")
    only(repo, "failure", "puts back a signed approval")


def test_a_lost_object_fails_until_doctor_has_rebuilt_the_history(repo):
    new_session(repo, {}, {})
    on_item(repo, "mark_skip")
    lost = repo.git("rev-parse", f"{REF}:event.json")
    on_item(repo, "mark_skip", 2)
    (repo.path / ".git/objects" / lost[:2] / lost[2:]).unlink()
    only(repo, "failure", "cannot be read to its end")
    repo.oboe("doctor", "--fix")
    only(repo, "note", "rebuilt")


def test_a_remote_that_is_ahead_is_told_from_a_state_that_lost_commits(repo, tmp_path):
    new_session(repo, {})
    first, item = repo.tip, stored(repo)
    on_item(repo, "mark_skip")
    repo.git("update-ref", REMOTE, REF)
    assert "last seen on origin" in ok(repo.oboe("verify")).out
    other = Repository.create(tmp_path / "other")
    other.git("fetch", "-q", repo.path, f"{REMOTE}:{REMOTE}")
    other.git("update-ref", REF, first)
    only(other, "note", "origin is ahead by 1 commit")
    by_hand(repo, {path_of(item): item | {"status": "skipped", "skip_reason": "Other"}}, [first])
    other.git("fetch", "-q", repo.path, f"{REF}:{REF}")
    only(other, "failure", "rewritten")
    repo.git("update-ref", REF, first)
    only(repo, "failure", "set back")


def test_a_shallow_history_is_never_passed(repo, tmp_path):
    new_session(repo, {})
    on_item(repo, "mark_skip")
    other = Repository.create(tmp_path / "other")
    other.git("remote", "add", "origin", repo.path.as_uri())
    other.git("fetch", "-q", "--depth=1", "origin", f"{REF}:{REF}")
    refused = other.oboe("verify")
    assert refused.code == 1
    other.git(*refused.err.split("`")[1].replace("'", "").split()[1:])
    assert findings(other) == []


def test_since_checks_only_what_is_new_and_needs_a_commit_of_the_history(repo):
    new_session(repo, {}, {})
    first, item = repo.tip, stored(repo)
    by_hand(repo, {path_of(item): item | {"title": "Other"}})
    start = repo.tip
    assert repo.call("oboe_verify", since=start)["commits"] == 0
    on_item(repo, "mark_skip", 2)
    assert f"Checked 1 commit since {start[:8]}" in ok(repo.oboe("verify", "--since", start[:10])).out
    assert repo.oboe("verify", "--since", first).code == 1
    repo.git("update-ref", REF, first)
    for since in (start, "HEAD", "--all", "nothing"):
        refused = repo.oboe("verify", f"--since={since}")
        assert refused.code == 1 and "is not in the state's history" in refused.err


def test_since_follows_a_merged_branch_back_past_the_start(repo):
    new_session(repo, {}, {})
    base, item = repo.tip, stored(repo)
    by_hand(repo, {path_of(item): item | {"title": "Other"}})
    side = repo.tip
    repo.git("update-ref", REF, base)
    on_item(repo, "mark_skip", 2)
    start = repo.tip
    by_hand(repo, {path_of(item): item | {"title": "Other"}, **event("sync.merge")}, [start, side])
    reply = repo.call("oboe_verify", since=start)
    assert (reply["commits"], [each["commit"] for each in reply["findings"]]) == (2, [side])


@pytest.mark.parametrize("ended_by", ["a denial", "a removal"])
def test_since_finds_an_approval_put_back_that_was_ended_before_the_start(repo, ended_by):
    signed(repo)
    item = stored(repo)
    if ended_by == "a denial":
        ok(repo.oboe("approve", "1", "denied"))
    else:
        by_hand(repo, {path_of(item): item | {"approval": None}, **event("item.update")})
    on_item(repo, "mark_skip", 2)
    start = repo.tip
    by_hand(repo, {path_of(item): item, **event("item.approve")})
    (found,) = repo.call("oboe_verify", since=start)["findings"]
    assert (found["level"], found["commit"]) == ("failure", repo.tip) and "puts back" in found["message"]
    assert repo.call("oboe_verify", since=repo.tip)["ok"]
