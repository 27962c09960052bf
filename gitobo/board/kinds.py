"""The board's records as kinds of the store: their actions, their guards and their part of the index."""

import json

from gitobo.board.guards import guard_agent, guard_membership, guard_ticket
from gitobo.board.models import PIN_ORDER, Agent, Memory, Value
from gitobo.board.queries import ABOUT_CODE, LIST_ORDER, NEWEST
from gitobo.board.rights import member
from gitobo.board.search import schema, words
from gitobo.board.ticket import PRIORITIES, Ending, Ticket
from gitobo.code.anchoring import with_anchors
from gitobo.sessions.kinds import MOVE_ITEM
from gitobo.store import Action, Kind, Transaction, searchable
from gitobo.store.actions import ADD, ANYTHING, CHANGE, actions, only
from gitobo.store.queries import full_text_schema
from gitobo.times import sortable

_REMEMBER = only("pin", "retraction", add=True)
_LEAVE = only("handed_off_at")


def _for_anyone(declared: list[Action]) -> list[Action]:
    return [action._replace(needs_no_member=True) for action in declared]


def _emptied(value: Value, reason: str, tx: Transaction) -> Value:
    # A digest would be listed even when empty. Nothing looks it up by key, so it can leave its space.
    return value.but(space="undone") if value.space == "digest" else value.but(value="", at=tx.now())


def _cancelled(ticket: Ticket, reason: str, tx: Transaction) -> Ticket:
    ending = Ending(by=member(tx).name, at=tx.now(), reason=reason)
    return ticket if ticket.is_finished else ticket.but(status="canceled", ended=ending)


def _terms(memory: Memory) -> str | None:
    lists = {"tag": memory.tags, "file": memory.related_files, "ticket": memory.related_tickets}
    terms = {f"{kind} {term}" for kind, each in lists.items() for term in each}
    return json.dumps(sorted(terms)) if terms else None


AGENTS = Kind(
    Agent,
    columns=("name", "clone", "joined", "departed"),
    row=lambda agent: (agent.name, agent.clone, sortable(agent.joined_at), sortable(agent.handed_off_at)),
    schema=("CREATE INDEX agents_by_name ON agents (name, joined)",),
    actions=(
        *_for_anyone(actions("agent.join", agents=ANYTHING)),
        *actions("agent.checkpoint", memories=_REMEMBER),
        *actions("agent.handoff", memories=_REMEMBER, agents=_LEAVE),
    ),
    guard=guard_agent,
    hide=lambda agent, reason, tx: agent.but(handed_off_at=agent.handed_off_at or tx.now()),
    hidden="off the board",
)

VALUES = Kind(
    Value,
    columns=("space", "name", "at"),
    row=lambda value: (value.space, value.name, sortable(value.at)),
    schema=('CREATE INDEX values_by_age ON "values" (space, at)',),
    actions=(
        *_for_anyone(
            actions("project.init project.bootstrap", values=ANYTHING, memories=ADD, agents=ANYTHING)
        ),
        # A call with no name is taken to come from the one agent that is active.
        *_for_anyone(actions("state.set", values=ANYTHING)),
    ),
    guard=guard_membership,
    hide=_emptied,
)

MEMORIES = Kind(
    Memory,
    columns=(
        *("archived", "created", "type", "agent", "priority", "pin_rank", "retracted_by", "fingerprint"),
        *("terms", *words.COLUMNS),
    ),
    row=lambda memory: (
        memory.archived,
        sortable(memory.created_at),
        memory.type,
        memory.agent,
        memory.priority,
        (*PIN_ORDER, memory.type).index(memory.type) if memory.pinned else None,
        memory.retracted_by,
        memory.fingerprint,
        _terms(memory),
        *words.columns(memory),
    ),
    schema=(
        "CREATE INDEX memories_by_age ON memories (archived, created, key)",
        "CREATE INDEX memories_by_type ON memories (archived, type, created, key)",
        "CREATE INDEX memories_by_agent ON memories (archived, agent, created, key)",
        "CREATE INDEX memories_by_fingerprint ON memories (fingerprint)",
        f"""CREATE INDEX memories_pinned ON memories (archived, pin_rank, {NEWEST}, type)
            WHERE pin_rank IS NOT NULL""",
        f"CREATE INDEX memories_about_code ON memories (archived, created, key) WHERE {ABOUT_CODE}",
        # A term is "tag NAME", "file PATH" or "ticket ID".
        "CREATE TABLE memory_terms (term, created, key, PRIMARY KEY (term, created, key)) WITHOUT ROWID",
        "CREATE TABLE memory_counts (archived, type, pinned, n, chars, PRIMARY KEY (archived, type, pinned))",
        """CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN
            INSERT OR IGNORE INTO memory_terms SELECT value, new.created, new.key FROM json_each(new.terms);
            INSERT INTO memory_counts VALUES (new.archived, new.type, new.pin_rank IS NOT NULL, 1,
                length(new.in_title) + length(new.in_content))
            ON CONFLICT (archived, type, pinned) DO UPDATE SET n = n + 1, chars = chars + excluded.chars;
        END""",
        """CREATE TRIGGER memory_removed AFTER DELETE ON memories BEGIN
            DELETE FROM memory_terms WHERE term IN (SELECT value FROM json_each(old.terms))
                AND created = old.created AND key = old.key;
            UPDATE memory_counts SET n = n - 1, chars = chars - length(old.in_title) - length(old.in_content)
            WHERE (archived, type, pinned) = (old.archived, old.type, old.pin_rank IS NOT NULL);
        END""",
        *schema.SCHEMA,
    ),
    distinct={"vocabulary": words.in_row},
    actions=(
        *actions("memory.write memory.unpin", memories=_REMEMBER),
        *actions("memory.confirm", memories=only("related_files", "anchors")),
        *actions("memory.archive", memories=only("archived", "pin")),
        *_for_anyone(actions("memory.compact", memories=only("archived"), values=ADD)),
    ),
    complete=with_anchors,
    guard=guard_membership,
    hide=lambda memory, reason, tx: memory.but(archived=True, pinned=False),
    hidden="archived",
)

TICKETS = Kind(
    Ticket,
    columns=(
        *("private", "finished", "status", "rank", "created", "creator", "assignee", "holder", "claimed"),
        *("submitter", "finished_at", "approved_through"),
        *("needs", "files", "from_item", "submitted_commits"),
        *("verdict", *searchable.COLUMNS),
    ),
    row=lambda ticket: (
        ticket.private,
        ticket.is_finished,
        ticket.status,
        PRIORITIES.index(ticket.priority),
        sortable(ticket.created_at),
        ticket.created_by,
        ticket.assigned_to,
        ticket.holder,
        sortable(ticket.hold.at) if ticket.hold and not ticket.started else "",
        submission.by if (submission := ticket.latest_submission) else None,
        sortable(ticket.finished_at),
        ticket.approved_through,
        json.dumps(ticket.depends_on) if ticket.depends_on else None,
        "\n".join(ticket.related_files) or None,
        ticket.from_item,
        json.dumps([each.commit for each in ticket.submissions if each.commit]),
        review.verdict if (review := ticket.latest_review) else None,
        *searchable.row(ticket, ticket.tags),
    ),
    schema=(
        *full_text_schema(Ticket.folder),
        f"""CREATE INDEX tickets_in_order
            ON tickets (finished, {LIST_ORDER}, status, assignee, holder, creator)""",
        "CREATE INDEX tickets_private ON tickets (private) WHERE private",
        "CREATE INDEX tickets_by_status ON tickets (status, rank, created, key)",
        "CREATE INDEX tickets_finished ON tickets (finished_at DESC, key) WHERE finished = 1",
        "CREATE INDEX tickets_by_approval ON tickets (approved_through) WHERE approved_through IS NOT NULL",
        "CREATE INDEX tickets_by_item ON tickets (from_item) WHERE from_item IS NOT NULL",
        "CREATE INDEX tickets_with_needs ON tickets (finished) WHERE needs IS NOT NULL",
        "CREATE INDEX tickets_with_files ON tickets (files) WHERE files IS NOT NULL",
        "CREATE TABLE ticket_needs (need, key, PRIMARY KEY (need, key)) WITHOUT ROWID",
        "CREATE TABLE ticket_commits (code_commit, key, PRIMARY KEY (code_commit, key)) WITHOUT ROWID",
        """CREATE TRIGGER ticket_added AFTER INSERT ON tickets BEGIN
            INSERT OR IGNORE INTO ticket_commits SELECT value, new.key FROM json_each(new.submitted_commits);
            INSERT OR IGNORE INTO ticket_needs SELECT value, new.key FROM json_each(new.needs);
        END""",
        """CREATE TRIGGER ticket_removed AFTER DELETE ON tickets BEGIN
            DELETE FROM ticket_commits
            WHERE code_commit IN (SELECT value FROM json_each(old.submitted_commits)) AND key = old.key;
            DELETE FROM ticket_needs WHERE need IN (SELECT value FROM json_each(old.needs)) AND key = old.key;
        END""",
    ),
    actions=(
        *actions("ticket.create=open", tickets=ADD, items=MOVE_ITEM),
        *actions("tickets.create", tickets=ADD),
        *actions(
            "ticket.claim=claimed ticket.start=claimed ticket.take_over=claimed", tickets=only("status")
        ),
        *actions("ticket.release ticket.assign ticket.update", tickets=CHANGE),
        *actions("privacy.set", sessions=only("private"), items=only("private"), tickets=only("private")),
        *actions("ticket.note", tickets=only("notes")),
        *actions(
            "ticket.submit=submitted", tickets=only("status", "submissions"), memories=ADD, agents=_LEAVE
        ),
        *actions(
            "ticket.approve=closed ticket.reject=open ticket.cancel=canceled ticket.terminate=terminated",
            tickets=only("status", "reviews"),
            memories=_REMEMBER,
            items=MOVE_ITEM,
        ),
    ),
    outcomes=lambda ticket: (ticket.status,),
    complete=with_anchors,
    guard=guard_ticket,
    hide=_cancelled,
    hidden="canceled",
)
