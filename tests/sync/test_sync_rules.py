"""The merge of one record, case by case."""

import pytest

from gitobo.board.kinds import TICKETS
from gitobo.sessions.kinds import ITEMS
from gitobo.sync.rules import Past, merge_record

ITEM = {"key": "a" * 12, "session": "b" * 12, "id": 1, "title": "T", "category": "C", "status": "pending"}
ITEM |= {"urgency": 3, "importance": 3, "effort": 3, "dependencies": 1}
TICKET = {
    "key": "a" * 12,
    "title": "T",
    "priority": "low",
    "created_by": "x",
    "created_at": "",
    "status": "open",
}


def merged(ours, theirs, base=None, kind=ITEMS, bases=None):
    record = ITEM if kind is ITEMS else TICKET
    bases = [record | each for each in (bases if bases is not None else [base or {}])]
    past = Past(bases, bases)
    result, conflicts = merge_record(kind, kind.model.folder, "a" * 12, past, record | ours, record | theirs)
    return {name: value for name, value in result.items() if record.get(name) != value}, conflicts


def approval(status, channel="agent", at="1"):
    return {"approval": {"status": status, "channel": channel, "digest": "d", "at": at}}


def reviewed(status, verdict, channel="agent"):
    review = {
        "id": verdict + channel,
        "verdict": verdict,
        "by": "x",
        "at": "",
        "channel": channel,
        "digest": "",
    }
    return {"status": status, "review": review["id"], "reviews": [review]}


def test_different_groups_both_arrive():
    ours = {"title": "New", "extra": {"a": 1}, "later": 1}
    theirs = {"status": "skipped", "skip_reason": "No", "extra": {"b": True}} | approval("denied")
    assert merged(ours, theirs) == (ours | theirs | {"extra": {"a": 1, "b": True}}, [])


def test_a_move_is_taken_whole():
    started = {"status": "in_progress", "hold": {"place": "p", "at": "1"}}
    result, [conflict] = merged({"status": "blocked", "blocker": {"summary": "s"}}, started)
    assert result == started
    assert {"status": "blocked", "blocker": {"summary": "s"}} in conflict.sides


def test_lists_merge_as_sets():
    result = merged({"depends_on": ["b", "c"]}, {"depends_on": ["a", "b", "d"]}, {"depends_on": ["a", "b"]})
    assert result == ({"depends_on": ["b", "d", "c"]}, [])


def test_notes_only_grow():
    first, second, third = ({"id": each, "by": "x", "at": "", "text": "same"} for each in "123")
    result = merged({"notes": [second]}, {"notes": [first, third]}, {"notes": [first]}, TICKETS)
    assert result == ({"notes": [first, third, second]}, [])


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        (approval("denied"), approval("approved", "signed")),
        (approval("approved", "signed"), approval("approved", "terminal")),
        (approval("approved", "web"), approval("approved")),
        ({"status": "skipped"}, {"status": "deferred"}),
    ],
)
def test_the_weightier_side_wins_whichever_is_published(winner, loser):
    one, other = merged(winner, loser), merged(loser, winner)
    assert one[0] == other[0] == winner
    assert len(one[1]) == 1 and one[1] == other[1]


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        (reviewed("open", "rejected"), reviewed("closed", "approved", "signed")),
        ({"status": "canceled"}, reviewed("open", "rejected")),
        (reviewed("closed", "approved", "terminal"), reviewed("closed", "approved")),
    ],
)
def test_the_weightier_move_of_a_ticket_wins(winner, loser):
    for sides in ((winner, loser), (loser, winner)):
        result, conflicts = merged(*sides, {"status": "submitted"}, TICKETS)
        assert (result.get("status", "open"), result.get("review")) == (
            winner["status"],
            winner.get("review"),
        )
        assert len(result["reviews"]) == len(winner.get("reviews", []) + loser["reviews"])
        assert len(conflicts) == 1


def test_a_rejection_that_both_had_seen_does_not_beat_the_approval_after_it():
    base = reviewed("open", "rejected")
    result, _ = merged(reviewed("closed", "approved"), base | {"status": "claimed"}, base, TICKETS)
    assert result["status"] == "closed"


def test_otherwise_the_published_side_wins_whatever_the_times():
    result, [conflict] = merged(approval("approved", "web", at="9"), approval("approved", "terminal", at="1"))
    assert result == approval("approved", "terminal", at="1")
    assert conflict.group == "approval"


def test_the_same_act_at_two_times_is_no_conflict_unless_the_time_is_the_callers():
    assert merged({"status": "skipped", "closed_at": "1"}, {"status": "skipped", "closed_at": "2"})[1] == []
    assert len(merged({"extra": {"due_at": "1"}}, {"extra": {"due_at": "2"}})[1]) == 1


def test_one_and_true_are_different_values():
    assert len(merged({"extra": {"x": 1}}, {"extra": {"x": True}})[1]) == 1


def test_what_several_bases_disagree_on_has_no_base():
    result, [conflict] = merged(
        {"title": "A", "urgency": 5}, {"title": "B"}, bases=[{"title": "A"}, {"title": "B"}]
    )
    assert result == {"title": "B", "urgency": 5}
    assert conflict.sides == [{"title": "A"}, {"title": "B"}]


def test_a_kind_that_a_later_version_added_merges_by_field():
    past = Past(*[[{"a": 1, "b": 1}]] * 2)
    result = merge_record(None, "later", "a" * 12, past, {"a": 2, "b": 1}, {"a": 1, "b": 2})
    assert result == ({"a": 2, "b": 2}, [])


@pytest.mark.parametrize("name", ["extra", "later"])
def test_a_list_that_is_not_marked_as_a_set_is_one_value(name):
    base, ours, theirs = (
        {name: {"range": each} if name == "extra" else each} for each in ([10, 20], [12, 20], [10, 25])
    )
    result, [conflict] = merged(ours, theirs, base)
    assert result == theirs
    assert [[*side.values()] for side in conflict.sides] == [[[10, 25]], [[12, 20]]]


def test_a_note_that_an_import_rewrote_is_kept_or_in_a_conflict():
    base, ours, theirs = ({"notes": [{"id": "1", "by": "x", "at": "", "text": each}]} for each in "abc")
    longer = {"notes": [*base["notes"], {"id": "2", "by": "x", "at": "", "text": "d"}]}
    assert merged(ours, longer, base, TICKETS) == ({"notes": ours["notes"] + longer["notes"][1:]}, [])
    result, [conflict] = merged(ours, theirs, base, TICKETS)
    assert (result, conflict.sides) == (theirs, [ours, theirs])


def test_an_edit_replaces_either_of_two_values_that_were_in_conflict():
    for other in "AB":
        result = merged({"title": "C"}, {"title": other}, bases=[{"title": "A"}, {"title": "B"}])
        assert result == ({"title": "C"}, [])


def test_two_clones_that_chose_differently_choose_alike_the_next_time():
    bases = [{"title": "A", "depends_on": ["a", "b"]}, {"title": "B", "depends_on": ["b", "a"]}]
    assert merged(*bases, bases=bases) == merged(*bases[::-1], bases=bases)


def test_where_both_added_a_record_a_first_value_gives_way_only_to_a_side_that_had_it():
    first, second = ITEM | {"title": "A"}, ITEM | {"title": "B"}
    ours = first | {"title": "C", "status": "blocked"}
    result, [conflict] = merge_record(ITEMS, "items", "a" * 12, Past([first], [second]), ours, second)
    assert (result["status"], conflict.sides) == ("blocked", [{"title": "B"}, {"title": "C"}])
