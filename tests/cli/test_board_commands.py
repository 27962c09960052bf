"""The board's commands: a person's story for each noun, their hints and JSON, and hostile text."""

import itertools
import re
import shlex
from pathlib import Path

import pytest
from members import join, pair
from transcripts import replay

from gitobo.cli import terminal
from gitobo.store import Transaction

STORIES = sorted((Path(__file__).parent / "stories/board").glob("*.txt"))
_VARYING = {
    r"\b[0-9a-f]{8}(?:[0-9a-f]{2})?\b": "<commit>",
    r"(?m)(?<=Repository: ).*|(?<=Bootstrapped )\S+": "<folder>",
}


@pytest.fixture(autouse=True)
def person(monkeypatch):
    keys = (f"{n:012d}" for n in itertools.count(1))
    monkeypatch.setattr(Transaction, "new_key", lambda self: next(keys))
    monkeypatch.setattr(terminal, "is_attended", lambda: True)


@pytest.mark.parametrize("story", STORIES, ids=lambda path: path.stem)
def test_story(repo, story):
    expected = story.read_text(encoding="utf-8")
    assert replay(repo, expected, _VARYING) == expected


def test_hints_work_as_written(repo):
    lead, worker = pair(repo)
    worker.claim(work := lead.create())
    for arguments in (
        ["ticket", "claim", work],
        ["agent", "join"],
        ["ticket", "show", "nothing"],
        ["memory", "show", "nothing"],
        ["memory", "state", "nothing"],
        ["agent", "show", "nobody"],
        ["memory", "create", "Title", "--agent", "it's new"],
        ["memory", "create", "Title", "--agent=-dash"],
    ):
        hint = re.search(r"hint: .*?`git oboe ([^`]*)`", repo.oboe(*arguments).err)[1]
        assert repo.oboe(*shlex.split(hint)).code == 0, hint


def test_json_is_the_tools_own_reply(repo):
    lead, _ = pair(repo)
    work = lead.create()
    lead.remember("Entry")
    assert repo.oboe("ticket", "list", "--json").json == repo.call("memory_list_tickets")
    assert repo.oboe("ticket", "show", work, "--json").json == repo.call("memory_get_ticket", ticket_id=work)
    assert repo.oboe("memory", "list", "--json").json == repo.call("memory_read")
    assert repo.oboe("agent", "show", "lead", "--json").json["agent_role"] == "lead"
    lead.update_state(key="unreadable", value="no")
    assert repo.oboe("memory", "state", "--json").json == {"values": {"unreadable": "no"}}
    assert repo.oboe("memory", "state").err == ""


def test_stored_text_sends_no_control_codes(repo):
    text = "A\x1b[2J\x1b]0;title\x07\u202eB"
    ada = join(repo, "ada", task_focus=text)
    work = ada.create(title=text, description=text, tags=[text])
    ada.do(work, summary=text)
    ada.update(work, note=text)
    memory = ada.remember(text, priority=3)
    ada.update_state(key=text, value=text)
    for line in (
        "ticket list",
        f"ticket show {work}",
        "memory list",
        f"memory show {memory}",
        "memory state",
    ):
        assert not re.search("[\x1b\x07\u202e]", shown := repo.oboe(*line.split()).out) and "titleB" in shown
    for line in ("agent list", "agent show ada", "brief", "log"):
        assert not re.search("[\x1b\x07\u202e]", shown := repo.oboe(*line.split()).out) and "titleB" in shown


def test_a_list_wraps_under_its_bullet_and_only_on_a_terminal(repo, monkeypatch):
    join(repo, "ada", task_focus="Making the login page accept a plus sign")
    assert (
        "- ada (worker, unknown; active): Making the login page accept a plus sign\n"
        in repo.oboe("brief").out
    )
    monkeypatch.setattr(terminal, "width", lambda: 40)
    assert (
        "- ada (worker, unknown; active): Making\n  the login page accept a plus sign\n"
        in repo.oboe("brief").out
    )
