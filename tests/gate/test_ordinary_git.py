"""Stacks, backports, merge queues and reverts pass, and each stops passing where it would bring new code."""

import pytest
from approval_support import new_key, on_item
from gate_support import commit, follow_advice, judged, problems, sign, team, work_on


def text(**changed):
    """Thirty lines, of which `_3="x"` replaces the fourth."""
    return {"app.py": "".join(f"{changed.get(f'_{n}', n)}\n" for n in range(30))}


@pytest.fixture
def repo(repo):
    """On `fix`, with two signed items and a long file."""
    team(repo).git("switch", "-q", "main")
    commit(repo, "A longer file", text(), seconds=-3000)
    repo.git("switch", "-qC", "fix")
    sign(repo, 1)
    sign(repo, 2)
    return repo


def squash(repo, branch, onto="main", message=None):
    repo.git("switch", "-q", onto)
    repo.git("merge", "-q", "--squash", branch)
    repo.git("commit", "-q", *(["-m", message] if message else ["--no-edit"]))


@pytest.fixture
def stack(repo):
    """`upper` stands on the two commits of `fix`, which main has as one."""
    work_on(repo, 1, text(_1="draft"))
    work_on(repo, 1, text(_1="final"))
    repo.git("switch", "-qc", "upper")
    work_on(repo, 2, text(_1="final", _10="upper"))
    squash(repo, "fix")
    return repo


def test_a_stack_passes_after_its_lower_branch_was_squashed_and_the_base_moved_on(stack):
    assert judged(stack, "main..upper")["attention"] == []
    commit(stack, "Other work", text(_1="final", _25="other"))
    assert judged(stack, "main..upper")["attention"] == []


def test_a_stack_cannot_bring_back_what_the_base_reverted(stack):
    stack.git("revert", "--no-edit", "HEAD")
    assert problems(stack, "main..upper") == ["merged"]


@pytest.mark.parametrize("more", [text(_1="final", _20="more"), text(), "mode"])
def test_a_merged_branch_that_goes_on_needs_a_newer_approval(stack, more):
    stack.git("switch", "-q", "fix")
    if more == "mode":
        (stack.path / "app.py").chmod(0o755)
    work_on(stack, 1, text(_1="final") if more == "mode" else more)
    assert problems(stack) == ["merged"]


def test_the_landed_part_of_a_stack_is_still_judged_by_its_approval(stack):
    on_item(stack, "set_approval", approval_status="denied")
    assert problems(stack, "main..upper") == ["denied"]


@pytest.mark.parametrize(("backport", "expected"), [("fix", []), ("something else", ["merged"])])
def test_a_forward_merge_may_hold_a_backport(repo, backport, expected):
    repo.git("branch", "release")
    work_on(repo, 1, text(_1="fix"))
    repo.git("switch", "-q", "main")
    commit(repo, "Other work", text(_25="other"))
    repo.git("merge", "-q", "--no-edit", "fix")
    repo.git("switch", "-q", "release")
    work_on(repo, 2, text(_10="only here"))
    work_on(repo, 1, text(_1=backport, _10="only here"))
    assert problems(repo, "main..release") == expected


@pytest.mark.parametrize("method", ["merge", "rebase", "squash", "squash with only a title"])
def test_a_merge_queue_passes_by_the_approvals_of_its_entries(repo, method):
    for item, line in ((1, "_1"), (2, "_20")):
        repo.git("switch", "-qc", f"request-{item}", "main")
        work_on(repo, item, text(**{line: "draft"}), seconds=-60)
        work_on(repo, item, text(**{line: "final"}), seconds=-60)
    repo.git("switch", "-qc", "queue", "main")
    for branch in ("request-1", "request-2"):
        if method == "merge":
            repo.git("merge", "-q", "--no-ff", "--no-edit", branch)
        elif method == "rebase":
            repo.git("cherry-pick", f"main..{branch}")
        else:
            squash(repo, branch, "queue", f"{branch} (#7)" if "title" in method else None)
    document = judged(repo, "main..queue")
    assert (document["summary"], document["attention"]) == ("2 items each have a signed approval.", [])
    on_item(repo, "set_approval", 2, approval_status="denied")
    assert problems(repo, "main..queue") == ["denied"]


def test_a_squash_is_not_taken_for_a_branch_that_it_differs_from(repo):
    work_on(repo, 1, text(_1="fix"))
    repo.git("switch", "-qc", "other", "main")
    commit(repo, "Only a title", text(_1="fix", _20="more"))
    assert problems(repo) == ["unlinked"]


def test_a_squashed_branch_does_not_hide_a_commit_that_names_no_work(repo):
    commit(repo, "Sneak", {"evil.py": "x"})
    work_on(repo, 1)
    repo.git("branch", "squashed", "main")
    squash(repo, "fix", "squashed", "Only a title")
    assert "No linked work accounts for evil.py" in judged(repo)["attention"][0]["message"]


@pytest.fixture
def reverted(repo):
    """On `undo`, where somebody other than the signer has reverted what main has."""
    work_on(repo, 1)
    repo.git("branch", "-f", "main")
    repo.git("switch", "-qc", "undo")
    repo.git("-c", "user.email=builder@example.com", "revert", "--no-edit", "HEAD")
    return repo


def sign_off(repo):
    [problem] = judged(repo)["attention"]
    assert (problem["level"], problem["code"]) == ("error", "revert")
    assert problem["command"] == "git oboe signoff main..undo"
    follow_advice(repo, more=["--yes"])


@pytest.mark.slow
def test_a_revert_is_named_and_one_command_approves_it_in_a_queue_too(reverted):
    sign_off(reverted)
    document = judged(reverted)
    assert (document["verdict"], document["summary"]) == ("passed", "lead@example.com signed off 1 revert.")
    assert "— revert, signed off" in reverted.oboe("report").out
    reverted.git("switch", "-qc", "queue", "main")
    work_on(reverted, 2)
    reverted.git("merge", "-q", "--no-edit", "undo")
    assert judged(reverted)["verdict"] == "passed"


def test_a_reverts_signoff_covers_only_that_diff(reverted):
    sign_off(reverted)
    commit(reverted, reverted.git("log", "-1", "--format=%B"), {"evil.py": "x"}, "--amend")
    assert problems(reverted) == ["revert"]


def test_a_reverts_signoff_needs_a_listed_key(reverted):
    new_key(reverted, "other")
    reverted.oboe("signoff", "--yes", "main..undo")
    assert len(reverted.records("signoffs")) == 1
    assert problems(reverted) == ["revert"]
