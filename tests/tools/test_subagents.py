"""A parent and its subagents share one server. A call goes where its caller is, or is refused."""

import json

import pytest
from support import REF, SESSION, Repository

import gitobo

MEMORY = {"memory_type": "decision", "content": "Settled"}


def join(repo, name, where=None):
    repo.call("memory_onboard", agent_name=name, base_dir=where and where.path)


def start_item(repo, item, **caller):
    """The branch on which the state says that it was started."""
    repo.call("oboe_mark_in_progress", session_file=SESSION, item_id=item, **caller)
    return json.loads(repo.git("show", f"{REF}:event.json"))["by"]["branch"]


def create(repo):
    repo.call("oboe_create", session_file=SESSION, title="Review", items=[{"title": "One"}, {"title": "Two"}])


@pytest.mark.parametrize("parent_joins", [True, False])
def test_a_call_that_could_be_for_either_repository_is_refused_and_names_both(repo, tmp_path, parent_joins):
    library = Repository.create(tmp_path / "library")
    join(repo, "parent") if parent_joins else create(repo)
    join(repo, "child", library)
    tips = repo.tip, library.tip
    for tool, arguments in (
        ("memory_read", {}),
        ("oboe_create", {"title": "New", "items": [{"title": "A"}]}),
    ):
        with pytest.raises(gitobo.Ambiguous, match=f"{repo.path}, {library.path}"):
            repo.call(tool, **arguments)
    assert (repo.tip, library.tip) == tips
    repo.call("memory_write", agent_name="child", title="In the library", **MEMORY)
    assert (len(repo.records("memories")), len(library.records("memories"))) == (0, 1)


def test_work_is_taken_in_the_callers_own_worktree(repo):
    side = repo.worktree("side")
    join(repo, "parent", repo)
    create(repo)
    join(repo, "child", side)
    with pytest.raises(gitobo.Ambiguous):
        start_item(repo, 1)
    assert start_item(repo, 1, agent_name="parent") == "main"
    assert start_item(repo, 2, base_dir=side.path) == "side"


def test_the_board_is_read_without_a_name_while_all_work_in_one_repository(repo):
    join(repo, "parent")
    join(repo, "child", repo.worktree("side"))
    repo.call("memory_write", agent_name="child", title="Keep Postgres", **MEMORY)
    assert [entry["title"] for entry in repo.call("memory_read")["entries"]] == ["Keep Postgres"]


def test_a_subfolder_and_a_removed_worktree_are_no_other_place(repo):
    side, subfolder = repo.worktree("side"), Repository(repo.path / "src")
    subfolder.path.mkdir()
    create(repo)
    join(repo, "tester", subfolder)
    join(repo, "child", side)
    repo.git("worktree", "remove", side.path)
    assert start_item(repo, 1) == "main"


def test_an_agent_that_is_alone_takes_its_nameless_calls_with_it(repo, tmp_path):
    library = Repository.create(tmp_path / "library")
    join(repo, "ada")
    join(repo, "ada", library)
    create(repo)
    assert (len(repo.records("sessions")), len(library.records("sessions"))) == (0, 1)
