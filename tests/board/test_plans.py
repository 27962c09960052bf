"""Creating several tickets, with dependencies among them, in one call."""

import json

import pytest
from members import pair, refused, ticket


def test_a_plan_is_one_commit_and_is_worked_in_order(repo):
    lead, worker = pair(repo)
    earlier, before = lead.create(title="Design"), repo.tip
    plan = [
        {"title": "Ship", "depends_on": [2, "tests"], "priority": "critical"},
        {"title": "Build", "depends_on": [earlier]},
        {"title": "Test", "id": "tests", "depends_on": ["2"], "tags": ["qa"]},
    ]
    reply = lead.create_ticket(tickets=plan, tags=["v2"], assigned_to="worker")
    ship, build, test = (each["id"] for each in reply["tickets"])
    assert repo.git("rev-parse", f"{repo.tip}^") == before
    assert [each["waiting_on"] for each in reply["tickets"]] == [[build, test], [earlier], [build]]
    assert [ticket(repo, each)["tags"] for each in (ship, test)] == [["v2"], ["qa"]]
    assert (ticket(repo, ship)["description"], ticket(repo, ship)["assigned_to"]) == ("Ship", "worker")
    for expected in (earlier, build, test, ship):
        assert worker.claim()["id"] == expected
        worker.submit(expected)
        lead.review(expected)
    assert repo.oboe("verify").code == 0


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ([], "must be a list of tickets"),
        ({"title": "A"}, "must be a list of tickets"),
        (["A"], 'Ticket 1 of the plan is "A"'),
        ([{"title": "A"}, {}], "Ticket 2 of the plan has no title"),
        ([{"title": "A", "needs": [2]}], 'no field "needs"'),
        ([{"title": "A", "priority": "soon"}], "Ticket 1 of the plan: priority must be"),
        ([{"title": "A", "id": 2}, {"title": "B"}], 'have the id "2"'),
        ([{"title": "A"}, {"title": "B", "depends_on": [7]}], 'Ticket "2" of the plan: There is no ticket'),
        ([{"title": "A", "depends_on": [1]}], 'cycle: "1" -> "1"'),
        ([{"title": "A", "depends_on": [2]}, {"title": "B", "depends_on": [1]}], '"1" -> "2" -> "1"'),
        ([{"title": "A"}] * 1001, "the limit is 1,000"),
    ],
)
def test_a_bad_plan_creates_nothing(repo, plan, words):
    lead, _ = pair(repo)
    with refused(repo, words):
        lead.create_ticket(tickets=plan)


def test_the_command_reads_a_plan_from_a_file(repo, tmp_path):
    file = tmp_path / "plan.json"
    file.write_text(json.dumps([{"title": "A"}, {"title": "B", "depends_on": [1]}]), encoding="utf-8-sig")
    first, second = repo.oboe("ticket", "create", "--plan", file, "--priority", "high", "--json").json[
        "tickets"
    ]
    assert (second["waiting_on"], second["priority"]) == ([first["id"]], "high")
    assert "no title" in repo.oboe("ticket", "create", "Title", "--plan", file).err
