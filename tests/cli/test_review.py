"""`git oboe review` as a real process on a pseudo-terminal."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from approval_support import (
    Person,
    new_key,
    new_session,
    ok,
    on_item,
    on_posix,
    set_policy,
    signed_by,
    stored,
)
from rich.cells import cell_len
from support import SESSION

import gitobo

PROMPT = "stop\n> "


def press(person, key, *lines):
    """Returns what was shown ahead of the key. Each of `lines` is a prompt and its answer."""
    seen = person.answers(PROMPT, key)
    for prompt, text in lines:
        person.answers(prompt, f"{text}\n")
    return seen


def stop(person):
    seen = press(person, "q")
    assert person.ends() == 0
    return seen


def test_without_a_terminal_it_names_the_commands_to_use(repo):
    new_session(repo, {})
    refused = repo.run("review", stdin="a")
    assert (refused.code, refused.out) == (1, "")
    assert "needs a terminal" in refused.err
    assert "approval" not in stored(repo)


@on_posix
def test_each_key_records_its_answer_as_the_persons(repo):
    new_session(repo, *[{"title": f"Task {n}"} for n in range(1, 7)], {"approval_status": "approved"})
    with Person(repo, "review") as person:
        first = press(person, "a")
        assert "6, effort 18" in first and "Item 1 · 1 of 6" in first
        press(person, "l")
        press(person, "d", ("Why", "Too risky"))
        assert "Item 4 · 4 of 6" in press(person, "n")
        press(person, "s", ("Why", ""))
        press(person, "b", ("What blocks it", "Needs a key"))
        assert "Nothing is left" in stop(person)
    assert "1 item still to review" in " ".join(person.screen.split())
    items = [stored(repo, n) for n in range(1, 7)]
    assert [i["status"] for i in items] == ["pending", "deferred", "skipped", "pending", "skipped", "blocked"]
    verdicts = [(i["approval"]["status"], i["approval"]["channel"]) for i in items if "approval" in i]
    assert verdicts == [("approved", "terminal"), ("approved", "terminal"), ("denied", "terminal")]
    assert items[2]["skip_reason"] == "Too risky"
    ok(repo.oboe("verify"))


@on_posix
def test_undo_takes_back_the_persons_own_step_and_the_queue_can_be_rearranged(repo):
    new_session(repo, {}, {}, {"status": "skipped", "title": "Old idea"})
    with Person(repo, "review", "--json") as person:
        press(person, "d", ("Why", ""))
        person.sees("Item 2 ·")
        on_item(repo, "update_field", 2, field="effort", value=4)
        press(person, "u")
        assert "Item 1 · again" in press(person, "o", ("urgency", "9"), *[("]: ", "")] * 3)
        assert "from 0 to 5" in press(person, "o", ("urgency", "0"), *[("]: ", "")] * 3)
        assert "Item 2 ·" in press(person, "r", ("Which id", "3"))
        assert "Item 3 · again" in stop(person)
    assert json.loads(person.screen[person.screen.rindex('{\n  "session') :])["undecided"] == 3
    assert [stored(repo, n)["status"] for n in (1, 2, 3)] == ["pending"] * 3
    assert (stored(repo)["urgency"], stored(repo, 2)["effort"], stored(repo).get("approval")) == (0, 4, None)


@on_posix
def test_code_is_shown_only_from_the_work_tree_and_all_fits_a_narrow_terminal(repo):
    code = "".join(f"\tline {n} {'漢' * 40}\x1b[2J\r\n" for n in range(1, 30))
    (repo.path / "a.py").write_text("\ufeff" + code, encoding="utf-8")
    secret = repo.path.parent / "secret"
    secret.write_text("hunter2")
    (repo.path / "link").symlink_to(secret)
    os.mkfifo(repo.path / "pipe")
    outside = ["../secret", str(secret), "link", ".git/config", "pipe", "a\0b"]
    title = "A long title with \x1b[2J in it, " * 3
    new_session(repo, {"title": title, "file": "a.py", "line": "12"}, *({"file": name} for name in outside))
    with Person(repo, "review", columns=50) as person:
        page = press(person, "n")
        assert "> 12 │     line 12 " in page and "line 8 " not in page
        assert "Tester: session: created" in page
        for _ in outside:
            page = " ".join(press(person, "n").split())
            assert "location unknown" in page and "│" not in page
        stop(person)
    assert b"\x1b[2J" not in person.raw and b"hunter2" not in person.raw
    assert max(map(cell_len, person.screen.splitlines())) <= 50


@pytest.mark.slow
@on_posix
def test_it_signs_where_the_policy_asks_and_a_waiting_agent_goes_on(repo):
    new_session(repo, {"approval_status": "approved", "urgency": 5}, {}, {})
    set_policy(repo, "signed")
    with Person(repo, "review") as person:
        person.sees("oboe.signingKey is not set")
        assert person.ends() == 1
    key = new_key(repo)

    def wait(item_id):
        with gitobo.Client(repo.path) as agent:
            return agent.call("oboe_request_approval", session_file=SESSION, item_id=item_id)["outcome"]

    assert wait(3) == "cannot_ask"
    with ThreadPoolExecutor() as agents, Person(repo, "review") as person:
        waiting = agents.submit(wait, 3)
        assert "Item 3 · an agent is waiting" in person.sees("[a]")
        assert wait(2) == "cannot_ask"
        press(person, "a")
        assert waiting.result() == "approved"
        waiting = agents.submit(wait, 2)
        press(person, "n")
        assert waiting.result() == "next"
        assert "not enough" in stop(person)
    assert signed_by(key, stored(repo, 3), stored(repo, 3)["approval"])


@pytest.mark.slow
@on_posix
def test_text_that_changed_under_the_persons_eyes_is_shown_again(repo):
    new_session(repo, {"title": "Harmless"})
    with Person(repo, "review") as person:
        person.sees("Harmless")
        on_item(repo, "update_field", field="title", value="Drop the table")
        press(person, "a")
        assert "Drop the table" in stop(person)
    assert "approval" not in stored(repo)


@pytest.mark.slow
@on_posix
@pytest.mark.parametrize("at_a_reason", [False, True])
def test_arrows_and_pastes_answer_nothing_and_ctrl_c_ends_cleanly(repo, at_a_reason):
    import termios

    new_session(repo, {})
    before = repo.tip
    with Person(repo, "review") as person:
        press(person, "\x1b[A")
        person.answers("\a", "all done")
        if at_a_reason:
            person.answers("\a", "d")
        assert person.interrupts("Why" if at_a_reason else "\a") != 0
        assert termios.tcgetattr(person.terminal)[3] & termios.ECHO
    assert "Nothing was changed" in person.screen
    assert repo.tip == before


@on_posix
@pytest.mark.slow
def test_findings_are_decided_a_group_at_a_time(repo):
    rules = ["F401"] * 2 + ["E501"] * 3 + ["D100"] * 2
    new_session(repo, *({"rule": rule, "file": f"{n % 2}.py"} for n, rule in enumerate(rules)))
    with Person(repo, "review") as person:
        assert "Rule E501 · 1 to 3 of 7" in person.sees("[a]")
        on_item(repo, "update_field", 4, field="title", value="SQL injection")
        press(person, "a")
        assert "changed since they were shown" in press(person, "d", ("Why", "Not our style"))
        assert "3 items: denied" in press(person, "u")
        press(person, "d", ("Why", "Not our style"))
        assert "Rule F401 · 4 to 5 of 7" in press(person, "e")
        assert "Item 1 ·" in press(person, "a")
        press(person, "n")
        assert "Rule D100" in press(person, "g")
        assert "Item 6 ·" in stop(person)
    assert "3 denied, 1 approved, 1 passed. 3 items still to review." in person.screen
    assert [stored(repo, n)["approval"]["channel"] for n in (1, 3, 4, 5)] == ["terminal"] * 4
    ok(repo.oboe("verify"))
