"""What a purge takes out of one clone, and what it leaves."""

import json
import os
import random
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from purge_support import SECRET, findings, purge, traces
from support import SESSION
from sync_support import Clone

from gitobo import InvalidInput
from gitobo.sync.purge.spans import ReplacedSpans
from gitobo.text import one_line, places_in_one_line
from gitobo.tools import all_tools


@pytest.fixture
def clone(repo):
    clone = Clone(repo.path).join("alpha")
    clone.call(
        "oboe_create", title="Review", session_file=SESSION, items=[{"title": "One"}, {"title": "Two"}]
    )
    return clone


def edit(clone, item=1, **fields):
    clone.queue("update_items", items=[{"id": item, **fields}])


def item(clone, number=1):
    return clone.queue("get_item", item_id=number)


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [f'say "{SECRET}"', f"{SECRET}\\ü😀\nsecond\tline", f"\x1b[31m{SECRET[:9]}\x1b[0m{SECRET[9:]}"],
    ids=["quotes", "escapes", "colour"],
)
def test_only_the_text_goes_whatever_json_makes_of_it(clone, text):
    edit(clone, title=f"Before é {text} after")
    clone.queue("mark_in_progress", item_id=1)
    purge(clone, text=text)
    assert one_line(item(clone)["title"]) == "Before é [purged] after"
    assert traces(clone) == findings(clone) == []


def test_text_goes_from_every_copy_that_was_cut_short(clone):
    for length in range(55, 85, 3):
        edit(clone, title=f"{'x' * length} {SECRET}")
        clone.queue("mark_blocked", item_id=1, blocker=f"{length}")
    clone.board("write", memory_type="todo", title="Pin", content=f"{'y' * 168} {SECRET}", priority=3)
    assert clone.records("memories")[0]["pinned_summary"].endswith(f"{SECRET[:10]}…")
    clone.queue("merge_items", items=[{SECRET: [{"deep": SECRET}]}])
    purge(clone)
    assert traces(clone) == findings(clone) == []


def test_a_field_goes_from_the_tickets_memories_and_links_made_of_it(clone):
    edit(clone, title=f"Log in with {SECRET}")
    edit(clone, 2, description="Log in as usual")
    key = item(clone)["item_key"]
    ticket = clone.board("create_ticket", from_item=1)["id"]
    clone.git("commit", "-q", "--allow-empty", "-m", f"Log in with {SECRET}")
    assert clone.oboe("link", ticket).code == 0
    for verdict in ("reject", "approve"):
        clone.board("claim_ticket", ticket_id=ticket)
        clone.board("submit_ticket", ticket_id=ticket, summary="Done", stay_active=True)
        clone.board(
            "review_ticket", ticket_id=ticket, verdict=verdict, review_notes="N", allow_self_review=True
        )
    edit(clone, title="Log in")
    kinds = {each["kind"] for each in purge(clone, key=key, field="title")["changes"]}
    assert kinds == {"item", "ticket", "memory", "link", "commit"}
    assert SECRET not in clone.git("log", "-p", "refs/oboe/state")
    assert (item(clone)["status"], item(clone, 2)["description"]) == ("completed", "Log in as usual")
    assert findings(clone) == []


def test_a_handoffs_summary_goes_from_its_pin_and_its_subject(clone):
    memory = clone.board("handoff", summary=f"The password is\n{SECRET}", next_steps=["Go on"])["id"]
    purge(clone, key=memory, field="content")
    assert traces(clone) == []


def test_a_sessions_title_goes_from_the_subjects_of_its_batches(repo):
    repo.call("oboe_create", title=SECRET, session_file=SESSION, items=[{}])
    repo.call("oboe_update_items", session_file=SESSION, items=[{"id": 1, "urgency": 5}])
    purge(repo, key=SESSION, field="title")
    assert traces(repo) == []


def test_an_unrelated_record_with_the_same_value_is_named_and_left(clone):
    for number in (1, 2):
        edit(clone, number, description=f"Log in with {SECRET}")
    reply = purge(clone, key="1", field="description")
    assert [(each["name"], each["field"]) for each in reply["elsewhere"]] == [
        (f"Item 2 of {SESSION}", "description")
    ]
    assert [item(clone, n)["description"] for n in (1, 2)] == ["[purged]", f"Log in with {SECRET}"]


def test_one_extra_key_is_purged_and_its_neighbours_stay(clone):
    clone.queue("merge_items", items=[{"id": 3, "token": SECRET, "file": "a.py"}])
    purge(clone, key="3", field="token")
    assert (item(clone, 3)["token"], item(clone, 3)["file"]) == ("[purged]", "a.py")


def test_numbers_and_keys_that_would_collide_are_named_and_left(clone):
    clone.queue(
        "merge_items", items=[{"id": 3, "card": 41111111, "users": {"k-1111": "ann", "j-1111": "bob"}}]
    )
    with pytest.raises(InvalidInput, match="is a number"):
        purge(clone, key="3", field="card")
    assert {each["field"] for each in purge(clone, text="1111")["elsewhere"]} >= {"a number", "extra.users"}
    assert item(clone, 3)["users"] == {"k-1111": "ann", "j-1111": "bob"}


def test_a_short_value_goes_from_a_summary_on_one_line(clone):
    work = {"ticket_id": clone.ticket()}
    clone.board("claim_ticket", **work)
    clone.board("submit_ticket", summary="Done", stay_active=True, **work)
    said = {"review_notes": "hunter2", "fix_instructions": "Again", "allow_self_review": True}
    clone.board("review_ticket", verdict="reject", **said, **work)
    purge(clone, key=work["ticket_id"], field="reviews.notes")
    assert traces(clone, text="hunter2") == []


def test_names_statuses_and_verdicts_cannot_be_purged(clone):
    clone.queue("set_approval", item_id=1, approval_status="denied", agent_name=SECRET)
    tip = clone.tip
    for field in ("status", "approval_status", "approval.by", "closed_at"):
        with pytest.raises(InvalidInput, match="only free text can be purged"):
            purge(clone, key="1", field=field)
    reply = purge(clone)
    assert {each["field"] for each in reply["elsewhere"]} == {"approval.by", "by.agent"}
    assert (reply["changes"], clone.tip) == ([], tip)


def test_an_approval_of_purged_text_is_stale_and_a_denial_stands(clone):
    for number, verdict in ((1, "approved"), (2, "denied")):
        edit(clone, number, description=SECRET)
        clone.queue("set_approval", item_id=number, approval_status=verdict)
    purge(clone)
    assert (item(clone)["approval_stale"], item(clone, 2)["approval_status"]) == (True, "denied")
    assert findings(clone) == []


def test_commits_that_come_to_change_nothing_still_verify(clone):
    for title in (f"A {SECRET}", f"B {SECRET}", "[purged]"):
        clone.queue("update_field", item_id=1, field="title", value=title)
    purge(clone, key="1", field="title")
    assert findings(clone) == []


def test_an_undo_still_names_its_commit_and_a_purge_cannot_be_undone(clone):
    edit(clone, description=SECRET)
    clone.queue("mark_skip", item_id=2)
    assert clone.oboe("undo").code == 0
    purge(clone)
    undo, skip = clone.git("rev-parse", "refs/oboe/state~1", "refs/oboe/state~2").split()
    assert json.loads(clone.git("show", f"{undo}:event.json"))["undoes"] == skip
    assert "is a purge" in clone.oboe("undo").err


def test_a_wait_goes_on_where_it_was(clone):
    waiter = Clone(clone.path).join("beta")
    clone.ticket(f"First {SECRET}")
    assert len(waiter.board("wait_for_event", timeout_s=1)["events"]) == 1
    second = clone.ticket("Second")
    purge(clone)
    purge(clone, text="First")
    assert [each["ticket_id"] for each in waiter.board("wait_for_event", timeout_s=1)["events"]] == [second]


def test_a_damaged_record_is_purged_too(clone):
    clone.commit_files({"items/aa/aaaaaaaaaaaa.json": f"{{ cut off {SECRET}"})
    purge(clone)
    assert traces(clone) == []


def test_a_marker_holds_no_old_commit_id(clone):
    edit(clone, description=SECRET)
    old = clone.tip
    purge(clone)
    assert old[:12] not in clone.git("log", "-p", "refs/oboe/state")
    assert json.loads(clone.git("show", "refs/oboe/state:format.json")) == {"version": 2}


@pytest.mark.slow
def test_the_command_shows_asks_and_never_prints_the_text(clone):
    edit(clone, title=f"Log in with {SECRET}")
    tip = clone.tip
    shown = clone.run("purge", "--text", "-", "--dry-run", stdin=f"\ufeff{SECRET}\r\n")
    assert shown.out.splitlines() == [
        "The text would become [purged] in:",
        "Record                                  Field  Versions",
        f"Item 1 of {SESSION}  title  1",
    ]
    unasked = clone.run("purge", "--text", "-", stdin=SECRET)
    assert (unasked.code, clone.tip) == (1, tip) and "Add --yes" in unasked.err
    assert clone.run("purge", "--text", SECRET).code == clone.run("purge", 1).code == 2
    done = clone.run("purge", "--text", "-", "--yes", stdin=SECRET)
    assert done.code == 0 and "Rotate the secret" in done.err
    assert SECRET not in unasked.err + done.out + done.err
    assert item(clone)["title"] == "Log in with [purged]"


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("answer", "title"), [("y", "[purged]"), ("", SECRET)])
def test_the_question_goes_to_the_terminal_while_the_text_comes_through_a_pipe(clone, answer, title):
    edit(clone, title=SECRET)
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    script = f"exec 3<>{os.ttyname(terminal)}; git oboe purge --text - 2>&3"
    subprocess.run(
        ["sh", "-c", script], cwd=clone.path, input=SECRET.encode(), start_new_session=True, timeout=60
    )
    assert b"[y/N]" in os.read(keyboard, 10_000)
    assert item(clone)["title"] == title


def test_no_server_offers_it():
    assert not [name for name in all_tools() if "purge" in name]


@given(st.text("ab \n\t\r\x1b[3m\u202e\xa0", max_size=30))
def test_each_character_of_a_line_is_traced_to_its_place(text):
    traced = "".join(" " if text[n].isspace() else text[n] for n in places_in_one_line(text))
    assert traced.rstrip() == one_line(text)


def test_the_order_of_purges_makes_no_difference():
    rng, text = random.Random(0), "abcdefghijklmnopqrstuvwxyz"
    for _ in range(300):
        first, second = ([tuple(sorted(rng.sample(range(27), 2))) for _ in range(2)] for _ in range(2))
        whole, both = ReplacedSpans(26), ReplacedSpans(26, first + second)
        for earlier in (ReplacedSpans(26, first), ReplacedSpans(26, second)):
            assert earlier.replace(whole.replace(text, earlier), both) == whole.replace(text, both)
