"""An item that was handed over as a ticket, when two clones move that ticket differently."""

import pytest
from support import SESSION
from sync_support import converge

from gitobo.cli import terminal

MOVES = {
    "approve": lambda clone, ticket: review(clone, ticket, "approve"),
    "reject": lambda clone, ticket: review(clone, ticket, "reject"),
    "cancel": lambda clone, ticket: clone.board("cancel_ticket", ticket_id=ticket),
    "redo": lambda clone, ticket: submit(clone, ticket, "Second try"),
    "undo": lambda clone, ticket: succeed(clone, "undo"),
    "policy": lambda clone, ticket: (clone.path / ".oboe.toml").write_text('[policy]\napproval = "any"\n'),
    "start item": lambda clone, ticket: clone.queue("mark_in_progress", item_id=1),
    "finish item": lambda clone, ticket: clone.queue("mark_complete", item_id=1, resolution="By hand"),
}


def succeed(clone, *arguments):
    done = clone.oboe(*arguments, "--agent", clone.agent)
    assert done.code == 0, done.err


def submit(clone, ticket, summary):
    clone.call("memory_agent_join", agent_name="hand", agent_role="worker")
    clone.board("claim_ticket", ticket_id=ticket, agent_name="hand")
    clone.board("submit_ticket", ticket_id=ticket, agent_name="hand", summary=summary)


def review(clone, ticket, verdict):
    clone.board("review_ticket", ticket_id=ticket, verdict=verdict, review_notes="Seen")


@pytest.fixture
def ticket(pair):
    made = pair[0].board("create_ticket", from_item=1, session_file=SESSION)["id"]
    submit(pair[0], made, "First try")
    converge(*pair)
    return made


def diverge(pair, ticket, *moves):
    for clone, names in zip(pair, moves, strict=True):
        for name in names.split(", "):
            MOVES[name](clone, ticket)


def state(clone, ticket):
    item = clone.queue("get_item", item_id=1)
    return clone.get(ticket)["status"], item["status"], item.get("resolution")


@pytest.mark.slow
@pytest.mark.parametrize("first", [0, 1], ids=["one publishes", "the other publishes"])
@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("approve", "reject", ("open", "blocked", None)),
        ("policy, approve", "reject", ("open", "blocked", None)),
        ("approve", "reject, cancel", ("canceled", "pending", None)),
        ("approve", "cancel", ("closed", "completed", "First try")),
        ("approve", "reject, start item", ("open", "in_progress", None)),
        ("finish item, approve", "reject", ("open", "completed", "By hand")),
    ],
)
def test_the_item_goes_with_the_move_that_won(pair, ticket, first, ours, theirs, expected):
    diverge(pair, ticket, ours, theirs)
    converge(pair[first], pair[1 - first])
    assert state(pair[0], ticket) == expected
    assert pair[0].oboe("verify").code == 0


@pytest.mark.slow
def test_the_next_round_completes_the_item(pair, ticket):
    one, _ = pair
    diverge(pair, ticket, "approve", "reject")
    converge(*pair)
    assert sorted(each["kind"] for each in one.conflicts()["conflicts"]) == ["item", "ticket"]
    submit(one, ticket, "Second try")
    review(one, ticket, "approve")
    assert state(one, ticket) == ("closed", "completed", "Second try")


@pytest.mark.slow
def test_a_persons_approval_brings_its_own_summary(pair, ticket, monkeypatch):
    one, other = pair
    diverge([one], ticket, "reject, redo, approve")
    monkeypatch.setattr(terminal, "is_attended", lambda: True)
    assert other.oboe("ticket", "review", ticket, "approve", "Seen").code == 0
    converge(one, other)
    assert state(one, ticket) == ("closed", "completed", "First try")


@pytest.mark.slow
def test_an_undo_that_loses_does_not_block_the_item(pair, ticket, monkeypatch):
    one, other = pair
    diverge([one], ticket, "approve")
    converge(one, other)
    diverge([one], ticket, "undo")
    monkeypatch.setattr(terminal, "is_attended", lambda: True)
    assert other.oboe("ticket", "review", ticket, "approve", "Seen too").code == 0
    converge(one, other)
    assert state(one, ticket) == ("closed", "completed", "First try")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("approve", "reject", ("closed", "completed", "First try")),
        ("approve", "cancel", ("canceled", "pending", None)),
        ("cancel", "reject", ("open", "blocked", None)),
        ("cancel", "reject, start item", ("open", "in_progress", None)),
    ],
)
def test_settling_the_ticket_takes_the_item_along(pair, ticket, monkeypatch, ours, theirs, expected):
    one, other = pair
    diverge(pair, ticket, ours, theirs)
    converge(other, one)
    monkeypatch.setattr(terminal, "is_attended", lambda: True)
    [conflict] = [each for each in one.conflicts()["conflicts"] if each["kind"] == "ticket"]
    lost = next(side["number"] for side in conflict["sides"] if not side["current"])
    assert one.oboe("conflicts", conflict["id"], "--keep", lost).code == 0
    assert state(one, ticket) == expected
    assert one.oboe("verify").code == 0
