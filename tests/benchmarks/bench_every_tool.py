"""Time every tool, and the commands that do more than call one, in a small state and in a large one.

    python tests/benchmarks/bench_every_tool.py [--sizes 10000 100000] [--keep FOLDER] [NAME ...]

Half of the records are memories and tickets, and half are findings in sessions of 500, with ten to a file.
The history has as many commits as there are records. At either size the code is the same, and each call names
the same few records. Exits 1 if one takes over twice as long in the large state, unless it is in `WHOLE`.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from workload import (
    WORDS,
    git,
    items,
    lengthen_history,
    new_repository,
    oboe,
    prose,
    ticket_id,
    wait_for_gc,
    write_board,
)

import gitobo

IN_A_SESSION, IN_A_FILE, ROUNDS = 500, 10, 3
SESSION = "session_20260101_000000.json"
# These may grow as the state does.
WHOLE = {
    *("oboe_reindex", "oboe_doctor", "oboe_export", "oboe_verify", "oboe_purge"),  # they read all of it
    *("oboe_status", "oboe_trim_sessions"),  # they list every open session, and every one that stays
    *("memory_prepare_compaction", "memory_compact"),  # they take all but the newest memories
    "memory_search",  # it scores more matches, up to the bounds in docs/search.md
    "memory_links",  # it looks for a part of a path in every path
}
# These need a server's cut texts, an empty board, and a model.
LEFT_OUT = {"oboe_read_more", "memory_bootstrap", "memory_search_vector"}
ENVIRONMENT = {"AGENT_MEM_CONTEXT_DIRS": "notes"}
# A difference below this is noise.
NOISE_MS = 5


def add_finished_work(call, times):
    """Sessions that are over, and tickets that were submitted and approved."""
    ticket = {"description": "Done", "target_url": ".", "scope": "interactive", "required_fields": ["diff"]}
    author, lead = {"agent_name": "author"}, {"agent_name": "lead"}
    for each in (author, lead):
        call("memory_agent_join", **each)
    for n in range(times):
        call("oboe_create", title=f"Review {n}", items=[{"title": "Not needed", "status": "skipped"}])
        made = {"ticket_id": call("memory_create_ticket", **lead, **ticket, title=f"Task {n}")["id"]}
        call("memory_claim_ticket", **author, **made)
        call("memory_submit_ticket", **author, **made, summary="Done", stay_active=True)
        call("memory_review_ticket", **lead, **made, verdict="approve", review_notes="Good")


def build(repo, size, largest):
    new_repository(repo)
    for number in range(largest // 2 // IN_A_FILE):
        (file := repo / f"src/part{number // 50}/file{number}.py").parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"value_{number}_{line} = compute({line})\n" for line in range(40)))
    (repo / "notes").mkdir()
    (repo / "notes/notes.md").write_text("Notes\n")
    (repo / ".oboe.toml").write_text('[policy]\napproval = "any"\n')
    git(repo, "add", ".")
    git(repo, "commit", "-qm", "Add the code", env=os.environ | {"GIT_COMMITTER_DATE": "2020-01-01T00:00Z"})
    git(repo, "config", "oboe.fsync", "false")
    write_board(repo.parent / f"board{size}", size * 5 // 11)
    with gitobo.Client(repo) as client:
        client.call("oboe_import", path=repo.parent / f"board{size}")
        for first in range(0, size // 2, IN_A_SESSION):
            findings = [
                {"title": prose(f"i{n}", 7), "description": prose(f"e{n}", 25), "rule": f"R{n % 20}"}
                | {"file": f"src/part{n // IN_A_FILE // 50}/file{n // IN_A_FILE}.py", "line": n % 40 + 1}
                for n in range(first, first + IN_A_SESSION)
            ]
            name = None if first else SESSION
            client.call("oboe_create", title=f"Scan {first}", items=findings, session_file=name)
        add_finished_work(client.call, size // 100)
    lengthen_history(repo, size)
    git(repo, "switch", "-qc", "fix")
    (repo / "src/part0/file0.py").write_text("fixed = True\n")
    git(repo, "commit", "-qam", "Fix")
    wait_for_gc(repo)
    git(repo, "gc", "-q")


class Calls:
    """The arguments of each call. A function gives them where the call needs something done first."""

    def __init__(self, repo, client):
        self.repo, self.call, self.numbers = repo, client.call, count(1)
        self.tickets = map(ticket_id, count())
        git(repo, "status")  # so that git need not read every file again after the folder was copied
        git(repo, "init", "-q", "--bare", "../hub.git")
        git(repo, "remote", "add", "origin", "../hub.git")
        git(repo, "config", "remote.fork.url", "../hub.git")
        git(repo, "push", "-q", "origin", "refs/oboe/state", "main")
        for name in ("reviewer", "worker"):
            self.call("memory_agent_join", agent_name=name, agent_role="lead")
        self.call("oboe_link", id="400", session_file=SESSION, commits=["HEAD"])
        self.call("oboe_set_approval", session_file=SESSION, item_id=400, approval_status="approved")
        self.call("oboe_history", limit=1)

    def item(self, **more):
        return {"session_file": SESSION, "item_id": next(self.numbers), **more}

    def text(self):
        return prose(f"t{next(self.numbers)}", 8)

    def session(self):
        return self.call("oboe_create", title=self.text(), items=[])["session_file"]

    def child(self):
        made = self.call("oboe_create_child_session", title="Child", parent_session_file=self.session())
        return made["child_session_file"]

    def memory(self, **more):
        return {"memory_type": "discovery", "title": self.text(), "content": self.text(), **more}

    def memory_id(self, **more):
        return self.call("memory_write", **self.memory(**more))["id"]

    def ticket(self, *steps):
        ticket = next(self.tickets)
        if "claim" in steps:
            self.call("memory_claim_ticket", ticket_id=ticket)
        if "submit" in steps:
            self.call("memory_submit_ticket", ticket_id=ticket, summary="Done", stay_active=True)
        return ticket

    def linked(self):
        given = {"id": str(next(self.numbers)), "session_file": SESSION, "commits": ["HEAD"]}
        self.call("oboe_link", **given)
        return given

    def checklist(self):
        (file := self.repo / ".git/tasks.md").write_text(f"- [ ] {self.text()}\n")
        return {"path": file}

    def conflict(self):
        """Set one value differently on two lines of the state, and let a sync merge them."""
        self.call("oboe_sync", remote="origin")
        before = git(self.repo, "rev-parse", "refs/oboe/state", text=True).strip()
        for _ in range(2):
            git(self.repo, "update-ref", "refs/oboe/state", before)
            self.call("memory_update_state", key="phase", value=self.text())
            self.call("oboe_sync", remote="origin")
        return {"conflict_id": self.call("oboe_conflicts")["conflicts"][0]["id"], "keep": 1}

    def handing_off(self):
        self.call("memory_agent_join", agent_name=(name := f"agent {next(self.numbers)}"))
        return {"agent_name": name, "summary": self.text(), "next_steps": ["Go on"]}

    def by_tool(self):
        ours, file, words = {"session_file": SESSION}, "src/part0/file0.py", f"{WORDS[200]} {WORDS[900]}"
        plain = """oboe_inbox oboe_reindex oboe_get_lock_policy oboe_status
            memory_agent_join memory_onboard memory_get_briefing memory_read memory_stale memory_list_tickets
            memory_status memory_doctor memory_token_usage memory_prepare_compaction memory_context_dirs
            memory_get_state oboe_conflicts oboe_doctor oboe_check oboe_report oboe_verify oboe_audit"""
        of_a_session = "oboe_list_items oboe_next oboe_get_session oboe_session_status oboe_group_items"
        return {
            **dict.fromkeys(plain.split(), dict),
            **dict.fromkeys(of_a_session.split(), ours.copy),
            **dict.fromkeys(("memory_search", "memory_search_archive"), {"query": words}.copy),
            "oboe_list_sessions": {"status_filter": "incomplete", "limit": 1}.copy,
            "oboe_history": {"limit": 20}.copy,
            **dict.fromkeys(("oboe_get_item", "oboe_mark_in_progress", "oboe_mark_skip"), self.item),
            "oboe_mark_deferred": self.item,
            "oboe_mark_complete": lambda: self.approved() | {"resolution": "Fixed"},
            "oboe_mark_blocked": lambda: self.item(blocker="Waiting"),
            "oboe_set_approval": lambda: self.item(approval_status="approved"),
            "oboe_update_field": lambda: self.item(field="title", value=self.text()),
            "oboe_update_items": lambda: ours | {"items": [{"id": next(self.numbers), "urgency": 1}]},
            "oboe_comment": lambda: self.item(text=self.text()),
            "oboe_request_approval": lambda: self.item(timeout_s=0),
            "oboe_create": lambda: {"title": self.text(), "items": items(10)},
            "oboe_merge_items": lambda: ours | {"items": [{"title": self.text()}]},
            "oboe_complete_session": lambda: {"session_file": self.session()},
            "oboe_cancel_session": lambda: {"session_file": self.session()},
            "oboe_create_child_session": lambda: {"title": "Child", "parent_session_file": self.session()},
            "oboe_complete_child_session": lambda: {"child_session_file": self.child()},
            "oboe_trim_sessions": lambda: {"before": "2020-01-01"},
            "oboe_search": lambda: {"query": f"{WORDS[9000]} status:open"},
            "oboe_triage": lambda: ours | {"action": "tag", "where": "rule:R7", "tags": [self.text()[:20]]},
            "oboe_set_lock_policy": lambda: {"blocking": True},
            "oboe_context": lambda: {"paths": ["src/part0/file7.py"]},
            "oboe_request_signoff": lambda: {"timeout_s": 0},
            "oboe_void_signoff": lambda: {"verdict": "rejected", "reason": self.text()},
            "oboe_sync": lambda: self.memory_id() and {"remote": "origin"},
            "oboe_settle_conflict": self.conflict,
            "oboe_adopt": lambda: {"fork": "fork", "dry_run": True},
            "oboe_import": self.checklist,
            "oboe_export": lambda: {"path": self.repo.parent / f"export{next(self.numbers)}"},
            "oboe_undo": lambda: self.memory_id() and {},
            "oboe_link": lambda: ours | {"id": str(next(self.numbers)), "commits": ["HEAD"]},
            "oboe_unlink": self.linked,
            "oboe_set_private": lambda: ours | {"id": str(next(self.numbers)), "private": False},
            "oboe_purge": lambda: {"text": prose("i3", 7), "dry_run": True},
            "oboe_why": lambda: {"file": file, "line": 1},
            "oboe_blame": lambda: {"file": file},
            "memory_checkpoint": lambda: {"summary": self.text()},
            "memory_handoff": self.handing_off,
            "memory_write": self.memory,
            "memory_get": lambda: {"memory_id": self.memory_id()},
            "memory_unpin": lambda: {"memory_id": self.memory_id(priority=3)},
            "memory_revise": lambda: {"memory_id": self.memory_id(), "action": "archive"},
            "memory_links": lambda: {"file": file},
            "memory_get_agent": lambda: {"name": "worker"},
            "memory_create_ticket": lambda: {"from_item": next(self.numbers), **ours},
            "memory_get_ticket": lambda: {"ticket_id": ticket_id(59)},
            "memory_claim_ticket": lambda: {"ticket_id": self.ticket()},
            "memory_update_ticket": lambda: {"ticket_id": self.ticket(), "note": self.text()},
            "memory_submit_ticket": lambda: (
                {"ticket_id": self.ticket("claim"), "summary": "Done", "stay_active": True}
            ),
            "memory_review_ticket": lambda: (
                {"ticket_id": self.ticket("claim", "submit"), "agent_name": "reviewer"}
                | {"verdict": "approve", "review_notes": "Good"}
            ),
            "memory_cancel_ticket": lambda: {"ticket_id": self.ticket(), "reason": "Not needed"},
            "memory_terminate_ticket": lambda: {"ticket_id": self.ticket("claim"), "reason": "Not needed"},
            "memory_wait_for_event": lambda: {"timeout_s": 0},
            "memory_init": lambda: {"description": self.text()},
            "memory_update_state": lambda: {"key": "step", "value": self.text()},
            "memory_context_read": lambda: {"filename": "notes.md"},
            # Last, since it archives the memories that the others search.
            "memory_compact": dict,
        }

    def approved(self):
        self.call("oboe_set_approval", **(item := self.item()), approval_status="approved")
        return item


COMMANDS = ("brief", "status", "log -n 20", "context --diff main..fix", "signoff --yes", "agent list")


def median_ms(rounds, prepare, run):
    def once():
        given, start = prepare(), time.perf_counter()
        run(**given)
        return (time.perf_counter() - start) * 1000

    return median(once() for _ in range(rounds))


def measure(repo, wanted):
    os.environ.update(ENVIRONMENT)
    with gitobo.Client(repo, agent="worker") as client:
        tools = Calls(repo, client).by_tool()
        calls = {words: (dict, partial(oboe, repo, *words.split())) for words in COMMANDS}
        calls |= {name: (prepare, partial(client.call, name)) for name, prepare in tools.items()}
        return {
            name: median_ms(1 if name in WHOLE else ROUNDS, *call)
            for name, call in calls.items()
            if not wanted or name.split()[0] in wanted
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="by default, all of them")
    parser.add_argument("--sizes", nargs=2, type=int, default=[10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="keep the states here, for another run")
    options = parser.parse_args()
    results = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for size in options.sizes:
            if not (built := (options.keep or Path(scratch)) / f"built{size}").exists():
                build(built, size, max(options.sizes))
                oboe(built, "log", "-n", 1)  # which builds the whole index
            results.append(
                measure(shutil.copytree(built, Path(scratch, str(size), "project")), options.names)
            )
    growth, too_steep = options.sizes[1] / options.sizes[0], []
    for name in results[0]:
        small, large = (times[name] for times in results)
        print(f"{name:30}{small:10.1f} ms{large:10.1f} ms{large / small:7.1f} times")
        too_steep += [name] if large > small * (1.5 * growth if name in WHOLE else 2) + NOISE_MS else []
    sys.exit(f"Grow too fast: {', '.join(too_steep)}." if too_steep else 0)


if __name__ == "__main__":
    main()
