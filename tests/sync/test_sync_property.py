"""Three clones act and sync at random. The oracle knows nothing of the merge: it reads history with git."""

import json
import random
from contextlib import suppress

import pytest
from support import REF, SESSION
from sync_support import converge

from gitobo import OboeError

STEPS = 110


def act(clone, rng, n):
    item = {
        "item_id": rng.choice(clone.queue("list_items", brief=True)["items"])["id"],
        "agent_name": clone.agent,
    }
    ticket = {
        "ticket_id": rng.choice(clone.call("memory_list_tickets", include_closed=True)["tickets"])["id"]
    }
    memory = rng.choice(clone.call("memory_read")["entries"])["id"]
    verdict = {
        "review_notes": f"r{n}",
        "allow_self_review": True,
        "verdict": rng.choice(["approve", "reject"]),
    }
    rng.choice(
        [
            lambda: clone.queue("merge_items", items=[{"title": f"i{n}"}]),
            lambda: clone.queue(
                "update_field", field=rng.choice(["title", "description", "note"]), value=f"v{n}", **item
            ),
            lambda: clone.queue(
                "update_field", field="depends_on", value=rng.choice(["1", "2,3", ""]), **item
            ),
            lambda: clone.queue("mark_in_progress", take_over=True, **item),
            lambda: clone.queue("mark_complete", resolution=f"c{n}", **item),
            lambda: clone.queue("mark_blocked", blocker=f"b{n}", **item),
            lambda: clone.queue(
                "set_approval",
                approval_status=rng.choice(["approved", "denied"]),
                approval_note=f"a{n}",
                **item,
            ),
            lambda: clone.call(
                "oboe_create_child_session",
                parent_session_file=SESSION,
                title=f"s{n}",
                parent_item_id=item["item_id"],
            ),
            lambda: clone.ticket(f"t{n}"),
            lambda: clone.board("claim_ticket", take_over=True, **ticket),
            lambda: (
                clone.board("claim_ticket", take_over=True, **ticket)
                and clone.board("submit_ticket", summary=f"s{n}", stay_active=True, **ticket)
            ),
            lambda: clone.board("review_ticket", **ticket, **verdict),
            lambda: clone.board("update_ticket", note=f"n{n}", tags=[f"g{n}"], title=f"e{n}", **ticket),
            lambda: clone.board("cancel_ticket", reason=f"x{n}", **ticket),
            lambda: clone.board(
                "write", memory_type="todo", title=f"m{n}", content="c", priority=3, retracts=memory
            ),
            lambda: clone.board("update_state", key="phase", value=f"p{n}"),
            lambda: clone.board("checkpoint", summary=f"k{n}"),
        ]
    )()


def facts(document):
    """What a record says, as (field, value) pairs. A list says each entry; times say nothing."""
    found = set()
    for name, value in (document | document.get("extra", {})).items():
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, dict):
                each = {part: inner for part, inner in each.items() if not part.endswith("at")}
            if name != "extra" and not name.endswith(("_at", "at")):
                found.add((name.removeprefix("extra."), json.dumps(each, sort_keys=True)))
    return found


class History:
    def __init__(self, clone):
        self.parents = {
            c[0]: c[1:] for c in map(str.split, clone.git("rev-list", "--parents", REF).splitlines())
        }
        self.writes, commit = [], None
        log = clone.git(
            "log",
            "--full-history",
            "--no-merges",
            "--raw",
            "--no-abbrev",
            "--no-renames",
            "--format=%H",
            REF,
            "--",
            "*/*",
        )
        for line in filter(None, log.splitlines()):
            if line.startswith(":"):
                self.writes.append((commit, *line.split()[2:4], line.split()[-1]))
            else:
                commit = line
        blobs = sorted({blob for write in self.writes for blob in write[1:3]} - {"0" * 40})
        texts = json.loads("[" + clone.git("show", *blobs).replace("}\n{", "},{") + "]")
        self.facts = {"0" * 40: set()} | {blob: facts(text) for blob, text in zip(blobs, texts, strict=True)}

    def saw(self, later, earlier):
        seen, pending = set(), [later]
        while pending:
            fresh = set(self.parents[pending.pop()]) - seen
            seen |= fresh
            pending += fresh
        return earlier in seen


def lost_facts(clone):
    history = History(clone)
    folders = {path.partition("/")[0] for *_, path in history.writes}
    kept = {record["key"]: facts(record) for folder in folders for record in clone.records(folder)}
    for conflict in clone.records("conflicts"):
        kept[conflict["record"]] |= facts(conflict["sides"][0]) | facts(conflict["sides"][1])
    return [
        (path, fact)
        for commit, old, new, path in history.writes
        for fact in history.facts[new] - history.facts[old] - kept[path[-17:-5]]
        if not any(
            other == path
            and fact in history.facts[before] - history.facts[after]
            and history.saw(later, commit)
            for later, before, after, other in history.writes
        )
    ]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_clones_converge_and_every_change_is_kept_superseded_or_in_a_conflict(pair, hub, seed):
    rng = random.Random(seed)
    clones = [*pair, hub.clone("third").join("gamma")]
    for _ in range(2):
        clones[0].ticket()
    clones[0].note("First")
    converge(*clones)
    acknowledged = set()
    for n in range(STEPS):
        clone = rng.choice(clones)
        if rng.random() < 0.15:
            clone.sync(fetch_only=rng.random() < 0.3)
            continue
        with suppress(OboeError):
            act(clone, rng, n)
        acknowledged.add(clone.tip)
    converge(*clones)
    assert acknowledged <= set(hub.git("rev-list", REF).split())
    assert clones[0].records("conflicts"), "the run must be contested enough to prove something"
    assert lost_facts(clones[0]) == []
    assert clones[0].oboe("conflicts").code == clones[0].oboe("doctor").code == 0


def test_the_oracle_sees_a_merge_that_drops_a_change(pair):
    one, other = pair
    for clone in pair:
        clone.queue("update_field", item_id=1, field="title", value=clone.agent)
    one.git("fetch", "-q", other.path, REF)
    one.git("update-ref", REF, one.git("commit-tree", one.tree, "-p", one.tip, "-p", other.tip, "-m", "ours"))
    assert [fact for _, fact in lost_facts(one)] == [("title", '"beta"')]
