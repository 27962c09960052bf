"""The calls that are timed through MCP, and a server to time them on."""

import time
from statistics import median

from workload import WORDS, items, prose, ticket_id

from wire import Server  # isort: skip (workload puts it on the path)

ROUNDS, _IN_A_TURN = 40, 10
SESSION = "session_20260101_000000.json"
_ME = {"agent_name": "worker", "agent_platform": "codex", "agent_role": "worker"}
WORK = {
    "item next": lambda n: ("oboe_next", {}),
    "session status": lambda n: ("oboe_session_status", {}),
    "item complete": lambda n: ("oboe_mark_complete", {"item_id": str(n % 30 + 1), "resolution": f"Fix {n}"}),
    "ticket claim": lambda n: ("memory_claim_ticket", {"agent_name": "worker", "ticket_id": ticket_id(n)}),
    "memory write": lambda n: (
        "memory_write",
        {
            "agent_name": "worker",
            "memory_type": "progress",
            "title": prose(f"w{n}", 7),
            "content": prose(f"x{n}", 60),
        },
    ),
    "memory search": lambda n: (
        "memory_search",
        {"query": f"{WORDS[200 + n]} {WORDS[900 + n]}", "limit": 10},
    ),
    "memory read": lambda n: ("memory_read", {"limit": 10}),
    "onboard": lambda n: ("memory_onboard", _ME),
}
# The peers report a refusal as ordinary text.
_REFUSALS = ("ERROR", "Error", "❌", "⛔", "Ticket `", "No .agent-mem/")


class Contender(Server):
    def __init__(self, command, repo):
        self.repo, began = repo, time.perf_counter()
        quiet = ["sh", "-c", 'exec "$@" 2>/dev/null', "sh", *command]
        super().__init__(repo, command=quiet, env={"AGENT_PROJECT_DIR": str(repo)})
        self.started_in = time.perf_counter() - began
        tools = self.request("tools/list")["tools"]
        self.listed_in = time.perf_counter() - began
        self._wrapped = {
            each["name"] for each in tools if "params" in each["inputSchema"].get("properties", {})
        }

    def time(self, tool, arguments):
        if tool.startswith("oboe_"):
            arguments = {"base_dir": str(self.repo), "session_file": SESSION, **arguments}
        began = time.perf_counter()
        result = self.request(
            "tools/call", name=tool, arguments={"params": arguments} if tool in self._wrapped else arguments
        )
        elapsed = time.perf_counter() - began
        if result.get("isError") or result["content"][0]["text"].lstrip().startswith(_REFUSALS):
            raise SystemExit(f"{tool} was refused: {result['content'][0]['text'][:300]}")
        return elapsed * 1000

    def with_session(self, size):
        self.time("oboe_create", {"title": "Bench", "description": "Findings", "items": items(size // 10)})
        return self

    def on_board(self):
        self.time("memory_onboard", _ME)
        return self


def take_turns(contenders, call):
    """Each one's median, in milliseconds.

    They take turns, so that all meet the same machine. A turn is several calls, because a user runs one
    program and not all of them: only a turn's first call can wait for what another left unwritten.
    """
    times = [[] for _ in contenders]
    for first in range(0, ROUNDS, _IN_A_TURN):
        for contender, own in zip(contenders, times, strict=True):
            own += [contender.time(*call(n)) for n in range(first, first + _IN_A_TURN)]
    return [median(own) for own in times]
