"""Many processes on one board."""

import json
import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event
from time import monotonic

import pytest
from wire import Server

FIELDS = {"description": "Do it.", "target_url": ".", "scope": "interactive", "required_fields": ["summary"]}
TICKETS = 50
WORKERS = ("one", "two", "doomed")
_MOVE = re.compile(
    r"(?:\w+ → \w+, )?(created|claimed|submitted|rejected|approved|released|assigned|ready|its holder)"
)
_ACTIONS = {
    "ticket.create": ["created"],
    "ticket.claim": ["claimed"],
    "ticket.submit": ["submitted"],
    "ticket.reject": ["rejected"],
    "ticket.approve": ["approved"],
}


class Agent:
    """It learns of work only by waiting. `events` are the (ticket, move) pairs that it was told."""

    def __init__(self, server, name, role, over):
        self.server, self.name, self.over = server, name, over
        self.events = []
        self.call("onboard", agent_role=role)

    def call(self, tool, **arguments):
        reply = self.server.call(f"memory_{tool}", agent_name=self.name, **arguments)
        if "NOT ON BOARD" in reply.text and self.name == "lead":  # its short idle limit holds for itself too
            self.call("onboard")
            return self.call(tool, **arguments)
        assert not reply.is_error, reply.text
        return reply.text

    def wait(self):
        text = self.call("wait_for_event", timeout_s=1, only_mine=False)
        told = re.findall(r"(?m)^- (TK-\w+) \((\d+)\): (.*)", text)
        assert len(told) <= 50
        events = [(ticket, _MOVE.match(what)[1], int(number), what) for ticket, number, what in told]
        self.events += [event[:2] for event in events]
        return events

    def listen(self):
        deadline = monotonic() + 600
        while not self.over.is_set():
            assert monotonic() < deadline
            yield from self.wait()


def lead(me):
    """Every fifth ticket starts a chain of three, each link assigned to the next worker."""
    assignees, last = {}, None
    for n in range(TICKETS):
        assignee = WORKERS[(n + n // 5) % 3] if n % 5 < 3 else None
        needs = [last] if n % 5 in (1, 2) else []
        last = me.call("create_ticket", title=str(n), assigned_to=assignee, depends_on=needs, **FIELDS)[:15]
        assignees[last] = assignee
    for ticket, move, _, what in me.listen():
        if move == "its holder" and "doomed has left" in what and me.killed.is_set():
            for each in [each for each in assignees if assignees[each] == "doomed" or each == ticket]:
                if not re.search("Status: (closed|submitted)", me.call("get_ticket", ticket_id=each)):
                    me.call("update_ticket", ticket_id=each, assigned_to="one")
        if sum(move == "approved" for _, move in me.events) == TICKETS:
            return


def work(me):
    for _, move, _, _ in me.listen():
        while move in ("created", "ready", "rejected", "released", "assigned"):
            claimed = me.call("claim_ticket")
            if not claimed.startswith("TK-"):
                break
            if me.name == "doomed":
                me.server.kill()
                me.killed.set()
                return
            me.call("submit_ticket", ticket_id=claimed[:15], summary="Done", stay_active=True)


def review(me):
    rejected = set()
    for ticket, move, number, _ in me.listen():
        if move == "submitted":
            verdict = "reject" if number % 4 == 0 and ticket not in rejected else "approve"
            rejected.add(ticket)
            me.call("review_ticket", ticket_id=ticket, verdict=verdict, review_notes="Seen")


def moves_in(event):
    """What a commit of the log should have told the others."""
    for change in event["changes"]:
        if change["kind"] == "ticket":
            by_hand = ["assigned"] + ["released"] * ("status" in change.get("fields", ()))
            yield from ((change["id"], move) for move in _ACTIONS.get(event["action"], by_hand))


@pytest.mark.slow
def test_a_team_closes_50_tickets_by_waiting_though_a_worker_is_killed(repo):
    roles = {"lead": "lead", "judge": "reviewer"} | dict.fromkeys(WORKERS, "worker")
    places = {name: repo.worktree(name) if name in ("one", "doomed") else repo for name in roles}
    over, killed = Event(), Event()
    with ExitStack() as stack, ThreadPoolExecutor(len(roles)) as pool:

        def start(name):
            env = {"AGENT_MEM_IDLE_KIA_MIN": "0.05"} if name == "lead" else {}
            agent = Agent(stack.enter_context(Server(places[name].path, env=env)), name, roles[name], over)
            agent.killed = killed
            return agent

        def play(agent):
            try:
                {"lead": lead, "judge": review}.get(agent.name, work)(agent)
            finally:
                if not (agent.name == "doomed" and killed.is_set()):
                    over.set()

        agents = list(pool.map(start, roles))
        list(pool.map(play, agents))
        for agent in agents[:-1]:
            while agent.wait():
                pass

    tickets = {f"TK-{each['key']}": each for each in repo.records("tickets")}
    assert Counter(each["status"] for each in tickets.values()) == {"closed": TICKETS}
    log = repo.call("oboe_history")["events"][::-1]
    holders, closed = {}, set()
    for event in log:
        for ticket, move in moves_in(event):
            if move == "claimed":
                assert ticket not in holders and closed >= set(tickets[ticket].get("depends_on", ()))
                holders[ticket] = event["agent"]
            elif move == "submitted":
                assert holders[ticket] == event["agent"]
            elif move in ("rejected", "released"):
                del holders[ticket]
            elif move == "approved":
                closed.add(tickets[ticket]["key"])
    moves = Counter(move for event in log for _, move in moves_in(event))
    assert (moves["rejected"], moves["released"], moves["claimed"]) == (13, 1, TICKETS + 13 + 1)
    for agent in agents:
        due = [move for event in log if event["agent"] != agent.name for move in moves_in(event)]
        told = [event for event in agent.events if event[1] not in ("ready", "its holder")]
        assert told == (due[: len(told)] if agent.name == "doomed" else due)
    chained = sorted(name for name, each in tickets.items() if each.get("depends_on"))
    for agent in (agents[0], agents[2], agents[3]):
        assert sorted(ticket for ticket, move in agent.events if move == "ready") == chained


@pytest.mark.slow
def test_20_processes_add_a_note_at_once(repo):
    ticket = repo.oboe("ticket", "create", "Busy", "--json").json["id"]
    notes = [f"Note {n}" for n in range(20)]
    command = ["git-oboe", "ticket", "update", ticket, "--json", "--lock-timeout", "none", "--note"]
    writers = [subprocess.Popen([*command, note], cwd=repo.path, stdout=subprocess.PIPE) for note in notes]
    assert [json.loads(writer.communicate()[0])["id"] for writer in writers] == [ticket] * 20
    assert sorted(note["text"] for note in repo.records("tickets")[0]["notes"]) == sorted(notes)
