"""Each forbidden change meets the same refusal on every route.

Every write names its action, so the actions that the kinds declare stand for every tool that there is or
will be. The routes that people and agents really take follow from the fields that the change sets.
"""

import json
import re
from contextlib import closing
from dataclasses import dataclass, field, replace

import pytest
from support import SESSION
from web_support import Site

from gitobo.board.ticket import Review, Ticket
from gitobo.errors import OboeError
from gitobo.kinds import KIND_OF, KINDS
from gitobo.sessions.models import Hold, Item
from gitobo.store import Caller, Store, discover
from gitobo.store.kind import actions_of
from gitobo.sync.conflict import Conflict
from gitobo.sync.rules import part

# The web page acts as the git user, so the agent on the other routes has that name too.
ME, NOW = "Tester", "2027-01-01T09:00:00+00:00"
TICKET = {"description": "Do it", "target_url": "a.py", "scope": "interactive", "required_fields": ["x"]}


@dataclass
class Forbidden:
    """`values` are the fields that the change sets, and `group` is their merge group."""

    record: Item | Ticket
    group: str
    values: dict
    refusal: str
    # The arguments of oboe_update_items that ask for it.
    item_fields: dict = field(default_factory=dict)
    tools: list = field(default_factory=list)
    commands: list = field(default_factory=list)
    web_form: dict | None = None

    @property
    def changed(self):
        return self.record.but(**self.values)


def write(repo, action, *records, kinds=KINDS):
    def change(tx):
        tx.describe(action, "test: a change")
        for record in records:
            tx.put(record)

    with closing(Store(discover(repo.path), kinds)) as store:
        store.write(Caller("api", agent=ME), change)


def read(repo, model, key):
    with closing(Store(discover(repo.path), KINDS)) as store:
        return store.read(Caller("api"), lambda view: (view.get(model, key), view.place))


def policy(repo, line):
    (repo.path / ".oboe.toml").write_text(f"[policy]\n{line}\n")


def items(repo, *entries):
    """The keys of the new items, and a hold of the caller's."""
    repo.call("oboe_create", title="Review", session_file=SESSION, items=list(entries))
    keys = [on_item(repo, "oboe_get_item", n + 1)["item_key"] for n in range(len(entries))]
    return keys, Hold(agent=ME, place=read(repo, Item, keys[0])[1], at=NOW)


def on_item(repo, tool, item_id=1, **arguments):
    return repo.call(tool, session_file=SESSION, item_id=item_id, **arguments)


def starting(repo, key, hold, refusal):
    return Forbidden(
        read(repo, Item, key)[0],
        "status",
        {"status": "in_progress", "hold": hold},
        refusal,
        {"status": "in_progress"},
        [("oboe_mark_in_progress", {"session_file": SESSION, "item_id": 1})],
        [["in-progress", 1]],
    )


def taking_anothers_item(repo):
    [key], hold = items(repo, {"title": "Held"})
    on_item(repo, "oboe_mark_in_progress", agent_name="other")
    return starting(repo, key, hold, "is held by other")


def starting_a_denied_item(repo):
    [key], hold = items(repo, {"title": "Denied", "approval_status": "denied"})
    policy(repo, 'approval = "any"')
    return starting(repo, key, hold, "cannot be started: .oboe.toml asks for approval, and it was denied")


def completing_without_approval(repo):
    [key], _ = items(repo, {"title": "Unreviewed"})
    policy(repo, 'approval = "any"')
    return Forbidden(
        read(repo, Item, key)[0],
        "status",
        {"status": "completed", "closed_at": NOW},
        "cannot be completed: .oboe.toml asks for approval",
        {"status": "completed"},
        [("oboe_mark_complete", {"session_file": SESSION, "item_id": 1, "resolution": "Done"})],
        [["complete", 1, "Done"]],
    )


def a_cycle_of_items(repo):
    keys, _ = items(repo, {"title": "First"}, {"title": "Second", "depends_on": [1]})
    item = read(repo, Item, keys[0])[0]
    return Forbidden(item, "depends_on", {"depends_on": keys[1:]}, "cycle", {"depends_on": [2]})


def replacing_a_tickets_block(repo):
    [key], _ = items(repo, {"title": "Delegated"})
    repo.call("memory_agent_join", agent_name="lead", agent_role="lead")
    repo.call("memory_create_ticket", agent_name="lead", from_item=1, title="T", **TICKET)
    blocker = {"session_file": "session_20270101_090001.json"}
    child = {"parent_session_file": SESSION, "parent_item_id": 1, "title": "Detour", "items": [{}]}
    return Forbidden(
        read(repo, Item, key)[0],
        "status",
        {"blocker": blocker},
        "is already waiting for TK-",
        {"blocker": blocker},
        [("oboe_create_child_session", child)],
        [["create-child", "--parent-item-id", 1, "--items", "[{}]"]],
    )


def ticket(repo, role, by="lead", **more):
    for name, its_role in (("lead", "lead"), (ME, role)):
        repo.call("memory_agent_join", agent_name=name, agent_role=its_role)
    made = repo.call("memory_create_ticket", agent_name=by, title="Limit uploads", **TICKET | more)
    return read(repo, Ticket, made["id"][3:])[0]


def editing_anothers_ticket(repo):
    record = ticket(repo, "worker")
    return Forbidden(
        record,
        "title",
        {"title": "Mine now"},
        "Tester, as worker, may not edit",
        tools=[("memory_update_ticket", {"ticket_id": record.id, "title": "Mine now"})],
        commands=[["ticket", "update", record.id, "--title", "Mine now"]],
    )


def a_cycle_of_tickets(repo):
    first = ticket(repo, "lead")
    second = ticket(repo, "lead", depends_on=[first.id])
    return Forbidden(
        first,
        "depends_on",
        {"depends_on": [second.key]},
        "cycle",
        tools=[("memory_update_ticket", {"ticket_id": first.id, "depends_on": [second.id]})],
        commands=[["ticket", "update", first.id, "--depends-on", second.id]],
    )


def reviewing_ones_own_work(repo):
    made = ticket(repo, "lead")
    repo.call("memory_claim_ticket", agent_name=ME, ticket_id=made.id)
    repo.call("memory_submit_ticket", agent_name=ME, ticket_id=made.id, summary="Done", stay_active=True)
    policy(repo, "self_review = false")
    record = read(repo, Ticket, made.key)[0]
    review = Review(
        id="0" * 12,
        submission=record.submission,
        verdict="rejected",
        by=ME,
        at=NOW,
        channel="agent",
        digest="0",
    )
    asked = {"ticket_id": made.id, "verdict": "reject", "review_notes": "No", "allow_self_review": True}
    return Forbidden(
        record,
        "status",
        {"status": "open", "hold": None, "review": review.id, "reviews": [review]},
        f"Tester submitted {made.id}, and .oboe.toml forbids self-review.",
        tools=[("memory_review_ticket", asked)],
        commands=[["ticket", "review", made.id, "reject", "No", "--allow-self-review"]],
        web_form={"answer": "reject", "note": "No"},
    )


@pytest.fixture(
    params=[
        *(taking_anothers_item, starting_a_denied_item, completing_without_approval, a_cycle_of_items),
        *(replacing_a_tickets_block, editing_anothers_ticket, a_cycle_of_tickets, reviewing_ones_own_work),
    ]
)
def forbidden(request, repo):
    return request.param(repo)


def refused(repo, forbidden, route, *arguments, **keywords):
    before = repo.tip
    with pytest.raises(OboeError, match=re.escape(forbidden.refusal)):
        route(*arguments, **keywords)
    assert repo.tip == before


def refused_command(repo, forbidden, *command):
    before, outcome = repo.tip, repo.oboe(*command, "--agent", ME)
    assert outcome.code == 1 and forbidden.refusal in outcome.err, command
    assert repo.tip == before


@pytest.mark.slow
def test_no_action_makes_the_change(repo, forbidden):
    new = [action.name for action in actions_of(KINDS).values() if not action.is_history]
    assert len(new) > 40
    for action in [*new, "not.declared"]:
        refused(repo, forbidden, write, repo, action, forbidden.changed)


def test_no_tool_or_command_makes_the_change(repo, forbidden):
    tools, commands = [*forbidden.tools], [*forbidden.commands]
    for name, value in forbidden.item_fields.items():
        batch, text = [{"id": 1, name: value}], value if isinstance(value, str) else json.dumps(value)
        tools.append(("oboe_update_items", {"session_file": SESSION, "items": batch}))
        commands.append(["update-items", "--items", json.dumps(batch)])
        if not isinstance(value, dict):  # as text, an object would be taken for a summary
            tools.append(
                ("oboe_update_field", {"session_file": SESSION, "item_id": 1, "field": name, "value": text})
            )
            commands.append(["update", 1, name, text])
    for tool, arguments in tools:
        refused(repo, forbidden, repo.call, tool, agent_name=ME, **arguments)
    for command in commands:
        refused_command(repo, forbidden, *command)
    if forbidden.web_form:
        page, before = f"tickets/{forbidden.record.key}", repo.tip
        with Site(repo.path) as site:
            form = forbidden.web_form | {"digest": site.get(page).digest}
            assert forbidden.refusal in site.post(f"{page}/verdict", form).text
        assert repo.tip == before


def with_history(forbidden):
    """The record as it is, but with the entries that the change appends: those are never taken away."""
    return forbidden.record.but(**{k: v for k, v in forbidden.values.items() if k == "reviews"})


def test_no_undo_makes_the_change(repo, forbidden):
    lawless = [replace(kind, guard=lambda before, after, tx: None) for kind in KINDS]
    write(repo, "import", forbidden.changed)
    update = f"{type(forbidden.record).__name__.lower()}.update"
    write(repo, update, with_history(forbidden), kinds=lawless)
    refused_command(repo, forbidden, "undo")


def test_no_settling_of_a_conflict_makes_the_change(repo, forbidden):
    record = with_history(forbidden)
    group = KIND_OF[record.folder].group(forbidden.group)
    sides = [part(version.document(), group) for version in (record, forbidden.changed)]
    conflict = Conflict.between(record.folder, record.key, group.name, *sides)
    write(repo, "import", record, conflict)
    refused_command(repo, forbidden, "conflicts", conflict.key, "--keep", conflict.sides.index(sides[1]) + 1)
