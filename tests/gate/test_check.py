"""Each way that the gate must fail, beside the nearest case that passes."""

import shlex

import pytest
from approval_support import (
    claimed_ticket,
    list_signer,
    listing,
    new_key,
    ok,
    on_item,
    set_policy,
    stored,
    submitted_ticket,
)
from gate_support import (
    clone,
    commit,
    dated,
    follow_advice,
    forge,
    judged,
    problems,
    put_link,
    sign,
    team,
    work_on,
)
from support import REF, SESSION


def test_signed_work_passes(repo):
    sign(team(repo))
    work_on(repo)
    assert repo.oboe("check").out == "Passed (main..fix). 1 item has a signed approval.\n"
    assert judged(repo)["work"][0]["approval"]["signer"] == "lead@example.com"


def test_an_unapproved_item_in_progress_fails_with_advice_that_works(repo):
    on_item(team(repo), "mark_in_progress")
    work_on(repo)
    outcome = repo.oboe("check")
    assert (outcome.code, outcome.err) == (1, "")
    assert outcome.out == (
        "error: Item 1: Validate the input\n"
        "  It has no approval, and is in progress.\n"
        "  To approve it, a listed signer runs this, then syncs:\n"
        f"    git oboe approve --sign -s {SESSION} 1\n"
        "Failed (main..fix). 1 problem must be put right.\n"
    )
    follow_advice(repo)
    assert judged(repo)["verdict"] == "passed"


@pytest.mark.parametrize(("level", "expected"), [("any", []), ("human", ["weak"]), ("signed", ["weak"])])
def test_an_approval_relayed_by_an_agent(repo, level, expected):
    on_item(team(repo, level), "set_approval", approval_status="approved")
    work_on(repo)
    assert problems(repo) == expected


@pytest.mark.parametrize("level", ["human", "signed"])
def test_an_unlisted_key(repo, level):
    new_key(team(repo, level), "other")
    sign(repo)
    work_on(repo)
    [finding] = judged(repo)["attention"]
    assert (finding["level"], finding["code"]) == ("error", "weak")
    assert "its key is not among the base branch's signers" in finding["message"]


def test_text_edited_after_approval_even_with_the_digest_brought_along(repo):
    sign(team(repo))
    work_on(repo)
    signed = stored(repo)["approval"]
    on_item(repo, "update_field", field="description", value="And drop the users table.")
    assert problems(repo) == ["stale"]
    on_item(repo, "set_approval", approval_status="approved")
    edited = stored(repo)
    forge(repo, "items", edited | {"approval": signed | {"digest": edited["approval"]["digest"]}})
    assert problems(repo) == ["weak"]


def test_a_request_cannot_loosen_the_policy(repo):
    set_policy(team(repo), "none")
    work_on(repo)
    assert problems(repo) == ["unapproved"]
    assert problems(repo, level="warning") == ["rules_changed"]


def test_a_request_cannot_add_its_own_signer(repo):
    list_signer(repo, new_key(team(repo), "mine"))
    sign(repo)
    work_on(repo)
    assert problems(repo) == ["weak"]


def test_another_items_signature(repo):
    sign(team(repo, items=[{"title": "Same"}, {"title": "Same"}]))
    forge(repo, "items", stored(repo, 2) | {"approval": stored(repo)["approval"]})
    work_on(repo, 2)
    assert "its signature is not for this record" in judged(repo)["attention"][0]["message"]
    assert problems(repo) == ["weak"]


@pytest.mark.parametrize("change", [{"signature": None}, {"signature": "x"}, {"at": "2099-01-01T00:00:00Z"}])
def test_the_signed_channel_alone_proves_nothing(repo, change):
    sign(team(repo))
    work_on(repo)
    forge(repo, "items", stored(repo) | {"approval": stored(repo)["approval"] | change})
    assert problems(repo) == ["weak"]


def test_a_signed_denial_cannot_be_turned_into_an_approval(repo):
    ok(team(repo).oboe("approve", "--sign", "1", "denied"))
    work_on(repo)
    assert problems(repo) == ["denied"]
    forge(repo, "items", stored(repo) | {"approval": stored(repo)["approval"] | {"status": "approved"}})
    assert problems(repo) in (["weak"], ["void"])


@pytest.mark.parametrize("how", ["denied", "unreviewed", "by a slow clock", "erased"])
def test_a_signed_approval_put_back_is_void_until_it_is_signed_again(repo, how):
    sign(team(repo))
    work_on(repo)
    signed = stored(repo)
    if how in ("denied", "unreviewed"):
        on_item(repo, "set_approval", approval_status=how)
    else:
        denial = signed["approval"] | {"status": "denied", "at": "2001-01-01T00:00:00+00:00"}
        forge(repo, "items", signed | {"approval": None if how == "erased" else denial})
    forge(repo, "items", signed)
    assert problems(repo) == ["void"]
    follow_advice(repo)
    assert problems(repo) == []


def test_a_denial_hidden_behind_a_merge_of_the_state_still_counts(repo):
    sign(team(repo))
    work_on(repo)
    signed = repo.tip
    on_item(repo, "set_approval", approval_status="denied")
    merge = repo.git("commit-tree", f"{signed}^{{tree}}", "-p", signed, "-p", repo.tip, "-m", "merge")
    repo.git("update-ref", "refs/oboe/state", merge)
    assert problems(repo) == ["void"]


@pytest.mark.parametrize("side", [0, 1])
def test_a_new_clone_finds_a_denial_deep_in_a_long_history(repo, tmp_path, side):
    sign(team(repo))
    work_on(repo)
    signed = stored(repo)
    filler = f"commit {REF}\ncommitter F <f@example.com> 1 +0000\ndata 0\n"
    repo.git("fast-import", "--quiet", stdin=f"{filler}from {repo.tip}\n{filler * 200}")
    clean = repo.tip
    denial = signed["approval"] | {"status": "denied", "at": "2001-01-01T00:00:00+00:00"}
    forge(repo, "items", signed | {"approval": denial})
    parents = [clean, repo.tip] if side else [repo.tip, clean]
    merge = repo.git("commit-tree", f"{clean}^{{tree}}", "-p", parents[0], "-p", parents[1], "-m", "merge")
    for tip, expected in ((clean, []), (merge, ["void"])):
        repo.git("update-ref", REF, tip)
        fresh = clone(repo, tmp_path / tip)
        fresh.git("fetch", "-q", "origin", f"{REF}:{REF}")
        assert problems(fresh, "origin/main") == expected


@pytest.mark.parametrize(("more", "level"), [("", "error"), ('unlinked_commits = "warn"', "warning")])
def test_a_commit_that_names_nothing(repo, more, level):
    sign(team(repo, more=more))
    work_on(repo)
    commit(repo, "Sneak", {"evil.py": "x"})
    assert [(each["level"], each["code"]) for each in judged(repo)["attention"]] == [(level, "unlinked")]


@pytest.mark.parametrize("trailer", ["Oboe-Item: 0123456789ab Gone", "Oboe-Ticket: soon"])
def test_a_trailer_that_names_no_record_fails_under_any_policy(repo, trailer):
    commit(team(repo, "none"), f"Fix\n\n{trailer}", {"a": "a"})
    assert problems(repo) == ["missing"]


def test_an_unlinked_link_overrules_a_trailer(repo):
    sign(team(repo))
    put_link(repo, work_on(repo), stored(repo)["key"], unlinked=True)
    assert (problems(repo), problems(repo, level="warning")) == (["unlinked"], ["withdrawn"])


@pytest.mark.slow
def test_a_ticket_needs_its_own_review(repo):
    ticket = submitted_ticket(team(repo))
    commit(repo, f"Parse\n\nOboe-Ticket: {ticket} Fix the parser", {"parser.py": "p"})
    assert problems(repo) == ["unapproved"]
    ok(repo.oboe("ticket", "review", ticket, "approve", "Fine", "--agent", "lead"))
    assert problems(repo) == ["weak"]
    follow_advice(repo)
    assert problems(repo) == []


@pytest.mark.slow
def test_a_ticket_may_rest_on_its_item_unless_either_is_refused(repo):
    sign(team(repo, items=[{"title": "Fix the parser"}]))
    ticket = submitted_ticket(repo, "--from-item", "1")
    commit(repo, f"Parse\n\nOboe-Ticket: {ticket}", {"parser.py": "p"})
    assert problems(repo) == []
    ok(repo.oboe("ticket", "review", ticket, "reject", "No", "--fix", "Redo", "--agent", "lead"))
    assert problems(repo) == ["denied"]
    ok(repo.oboe("ticket", "claim", ticket, "--agent", "worker"))
    ok(repo.oboe("ticket", "submit", ticket, "Again", "--agent", "worker"))
    ok(repo.oboe("ticket", "review", "--sign", ticket, "approve", "Good"))
    assert problems(repo) == []
    on_item(repo, "set_approval", approval_status="denied")
    assert problems(repo) == ["denied"]


@pytest.mark.parametrize(("allowed", "level"), [("true", "warning"), ("false", "error")])
def test_a_self_review(repo, allowed, level):
    ticket = claimed_ticket(team(repo, "any", f"self_review = {allowed}"))
    commit(repo, f"Parse\n\nOboe-Ticket: {ticket}", {"parser.py": "p"})
    set_policy(repo, "none")
    ok(repo.oboe("agent", "join", "worker", "--role", "reviewer"))
    ok(repo.oboe("ticket", "submit", ticket, "Done", "--stay-active", "--agent", "worker"))
    ok(repo.oboe("ticket", "review", ticket, "approve", "Mine", "--allow-self-review", "--agent", "worker"))
    assert [(each["level"], each["code"]) for each in judged(repo)["attention"]] == [(level, "self_review")]


@pytest.mark.parametrize("how", ["merge", "squash", "rebase", "merge, unlinked", "squash, disguised"])
def test_work_already_merged_needs_a_newer_approval(repo, how):
    """The commit is older than the approval, and reaches main after it."""
    key = stored(team(repo))["key"]
    first = work_on(repo, seconds=-600)
    sign(repo)
    files = {"fix1.py": repo.git("rev-parse", "HEAD:fix1.py")}
    put_link(repo, first, key, files=files)
    repo.git("switch", "-q", "main")
    if how.startswith("squash"):
        repo.git("merge", "--squash", "fix")
        commit(repo, "Only a title")
    elif how == "rebase":
        commit(repo, "Other work", {"other": "o"})
        repo.git("cherry-pick", "fix")
    else:
        repo.git("merge", "--no-ff", "-m", "Merge", "fix")
    if "," in how:
        put_link(repo, first, key, files=files, unlinked=True)
        put_link(repo, repo.git("rev-parse", "main"), stored(repo, 2)["key"])
    repo.git("switch", "-qc", "more")
    work_on(repo, files={"evil.py": "x"})
    assert problems(repo) == ["merged"]


def test_merged_work_that_is_approved_again_passes(repo):
    work_on(team(repo), seconds=-600)
    repo.git("switch", "-q", "main")
    dated(repo, -300, "merge", "--no-ff", "-m", "Merge", "fix")
    repo.git("switch", "-qc", "more")
    work_on(repo, files={"more.py": "x"})
    sign(repo)
    assert problems(repo) == []


def test_a_new_ticket_cannot_spend_a_merged_items_approval(repo):
    sign(team(repo, items=[{"title": "Fix the parser"}]))
    work_on(repo)
    repo.git("branch", "-f", "main")
    commit(repo, f"More\n\nOboe-Ticket: {claimed_ticket(repo, '--from-item', '1')}", {"evil.py": "x"})
    assert problems(repo) == ["unapproved"]


def diverged(repo, ours=None):
    sign(team(repo))
    work_on(repo, files=ours)
    repo.git("switch", "-q", "main")
    commit(repo, "Close a hole", {"app.py": "safe\n"})
    repo.git("switch", "-q", "fix")


def test_a_clean_merge_is_exempt_and_one_that_adds_code_is_not(repo):
    diverged(repo)
    repo.git("merge", "-q", "-m", "Merge main", "main")
    assert judged(repo)["attention"] == []
    commit(repo, "Merge main", {"evil.py": "x"}, "--amend")
    assert problems(repo) == ["merge_changes"]
    assert "evil.py" in judged(repo)["attention"][0]["message"]
    follow_advice(repo, ID=1)
    assert problems(repo) == []


def test_a_merge_that_silently_drops_the_base_fails(repo):
    diverged(repo)
    repo.git("merge", "-q", "-s", "ours", "-m", "Merge main", "main")
    assert problems(repo) == ["merge_changes"]


def test_a_merge_that_settles_a_conflict_is_pointed_out(repo):
    diverged(repo, {"app.py": "ours\n"})
    repo.git("merge", "-q", "-X", "ours", "-m", "Merge main", "main")
    assert (problems(repo), problems(repo, level="warning")) == ([], ["merge_changes"])


@pytest.mark.parametrize(
    ("files", "exempt"),
    [
        ({"docs/a/b.txt": "x", "README.md": "x"}, "paths"),
        ({"docs/a.txt": "x", "evil.py": "x"}, None),
        ({"docs/app.py": "one\n", "app.py": None}, None),
        ({"docs.py": "x"}, None),
        ({".oboe.toml": ""}, None),
        ({}, None),
    ],
)
def test_exempt_paths_must_cover_the_whole_commit(repo, files, exempt):
    commit(team(repo, more='exempt_paths = ["docs/", "*.md", "*.toml"]'), "Words", files)
    document = judged(repo)
    assert document["commits"][0]["exempt"] == exempt
    assert document["verdict"] == ("unchecked" if exempt else "failed")


def test_an_exempt_author_cannot_change_the_rules(repo):
    bot = "--author=bot[bot] <bot@example.com>"
    commit(team(repo, more='exempt_authors = ["bot[bot]"]'), "Bump", {"lock": "2"}, bot)
    assert problems(repo) == []
    commit(repo, "Bump", {".oboe.toml": ""}, bot)
    assert problems(repo) == ["unlinked"]


def test_with_no_rule_it_says_that_nothing_was_checked(repo):
    work_on(team(repo, "none"))
    outcome = repo.oboe("check")
    assert outcome.code == 0
    assert "Nothing was checked (main..fix). The base branch's policy asks for no approval." in outcome.out
    assert "Nothing was checked (fix..fix). There are no commits" in repo.oboe("check", "fix").out


@pytest.mark.slow
def test_missing_state_and_a_shallow_clone_fail_and_name_the_fix(repo, tmp_path):
    sign(team(repo))
    work_on(repo)
    fresh = clone(repo, tmp_path / "fresh", "--depth=1", "--no-single-branch")
    assert problems(fresh, "origin/main..HEAD") == ["shallow", "no_state"]
    assert "git fetch --unshallow" in fresh.oboe("check", "HEAD~1").err
    for finding in judged(fresh, "origin/main..HEAD")["attention"]:
        fresh.git(*shlex.split(finding["command"])[1:])
    assert judged(fresh, "origin/main...HEAD")["verdict"] == "passed"


def test_the_request_that_adds_the_policy_needs_no_state(repo):
    repo.git("switch", "-qc", "fix")
    set_policy(repo, "human")
    commit(repo, "Set up gitobo")
    assert (problems(repo), problems(repo, level="warning")) == ([], ["no_state", "rules_changed"])
    commit(repo, "Fix\n\nOboe-Item: 0123456789ab")
    assert problems(repo) == ["no_state"]


@pytest.mark.parametrize("given", ["nope..HEAD", "main..nope", "--all", "a..b..c", "^main", "HEAD:app.py"])
def test_an_unknown_range_is_named(repo, given):
    outcome = team(repo).oboe("check", "--", given)
    assert (outcome.code, outcome.out) == (1, "")
    assert "is not a commit or branch of this repository" in outcome.err


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (".oboe.toml", '[policy]\naproval = "signed"', 'unknown key "policy.aproval"'),
        (".github/allowed_signers", None, "there is no .github/allowed_signers"),
        (".github/allowed_signers", "# nobody\n", "lists nobody"),
        (".github/allowed_signers", "\nme@example.com ssh-ed25519 AAAA\n", "line 2, is not a signer"),
    ],
)
def test_broken_rules_fail_both_on_the_way_in_and_on_the_base(repo, name, text, cause):
    sign(team(repo))
    work_on(repo, files={name: text})
    assert cause in judged(repo)["attention"][0]["message"]
    assert judged(repo)["verdict"] == "failed"
    document = judged(repo, "fix..fix")
    assert (document["verdict"], cause in document["attention"][0]["message"]) == ("failed", True)


def test_signers_as_an_editor_on_windows_saves_them(repo):
    sign(team(repo))
    line = listing(repo.path.parent / "key").replace(" ", ' namespaces="gitobo-approval" ', 1)
    commit(repo, "Resave", {".github/allowed_signers": f"\ufeff{line}\n".replace("\n", "\r\n")})
    work_on(repo)
    assert judged(repo, "HEAD~1")["verdict"] == "passed"
