"""Made-up state of any size: prose with Zipf's law, an On Board folder, a long history."""

import json
import random
import subprocess
import sys
import time
from datetime import datetime
from itertools import accumulate
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))  # for the tests' own helpers

_rng = random.Random(1)
WORDS = ["".join(_rng.choices("abcdefghijklmnopqrstuvwxyz", k=_rng.randint(4, 9))) for _ in range(20_000)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
OPEN_TICKETS = 60
OURS = [sys.executable, "-m", "gitobo"]


def prose(seed, words):
    return " ".join(random.Random(seed).choices(WORDS, cum_weights=_ZIPF, k=words))


def ticket_id(n):
    return "TK-" + random.Random(f"k{n}").randbytes(6).hex()


def items(count):
    return [
        {"title": prose(f"i{n}", 7), "description": prose(f"e{n}", 60), "urgency": n % 5 + 1}
        for n in range(count)
    ]


def git(repo, *arguments, **options):
    return subprocess.run(["git", "-C", repo, *arguments], check=True, capture_output=True, **options).stdout


def oboe(repo, *arguments):
    """Run a command, and return its seconds."""
    start = time.perf_counter()
    subprocess.run([*OURS, *map(str, arguments)], cwd=repo, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def wait_for_gc(*repos):
    """Git refuses to run a gc beside the one that a write or a fetch may have started."""
    while any((repo / name).exists() for repo in repos for name in ("gc.pid", ".git/gc.pid")):
        time.sleep(0.2)


def new_repository(path):
    path.mkdir(parents=True)
    git(path, "init", "-q", "-b", "main")
    git(path, "config", "user.name", "Bench")
    git(path, "config", "user.email", "bench@example.com")
    git(path, "commit", "-q", "--allow-empty", "-m", "Start")
    return path


def write_board(folder, size, first=0):
    """`size` memories from number `first` on, and a tenth as many tickets, as On Board keeps them."""
    now = time.time()

    def common(n, seed):
        created = datetime.fromtimestamp(now - size - first + n).astimezone().isoformat()
        return {
            "title": prose(f"{seed}{n}", 7),
            "related_files": [],
            "timestamp": now - size - first + n,
            "created_at": created,
        }

    memory = {
        "agent_name": "lead",
        "memory_type": "discovery",
        "related_tickets": [],
        "priority": 1,
        "pinned": False,
    }
    memories = [
        memory
        | common(n, "t")
        | {
            "id": random.Random(f"m{n}").randbytes(6).hex(),
            "content": prose(f"c{n}", 60),
            "tags": [WORDS[n % 40]],
        }
        for n in range(first, first + size)
    ]
    ticket = {
        "target_url": "src/app.py",
        "scope": "interactive",
        "required_fields": ["diff"],
        "priority": "medium",
    }
    ticket |= {"created_by": "lead", "assigned_to": None, "claimed_by": None, "tags": [], "forbidden": []}
    tickets = [
        ticket
        | common(n, "k")
        | {
            "id": ticket_id(n),
            "description": prose(f"d{n}", 60),
            "status": "open" if n < OPEN_TICKETS else "closed",
        }
        for n in range(first // 10, first // 10 + max(size // 10, OPEN_TICKETS))
    ]
    (folder / "tickets").mkdir(parents=True)
    (folder / "project.json").write_text(json.dumps({"description": "A benchmark board"}))
    (folder / "memories.json").write_text(json.dumps({"entries": memories}))
    (folder / "tickets/_index.json").write_text(json.dumps({"tickets": tickets}))


def lengthen_history(repo, commits):
    """Add commits such as setting a state value makes. Git writes them, since gitobo would take minutes."""
    stream = []
    for n in range(commits):
        key, at = f"{n % 16:02x}{0:010}", f"2026-01-01T00:00:00.{n:06}+00:00"
        files = {
            f"values/{key[:2]}/{key}.json": {
                "key": key,
                "space": "state",
                "name": f"_{key}",
                "value": str(n),
                "at": at,
            },
            "event.json": {"action": "state.set", "at": at, "by": {"via": "api", "place": "0" * 12}},
        }
        stream.append(
            f"commit refs/oboe/state\ncommitter B <b@example.com> {int(time.time())} +0000\ndata 5\nstate\n"
        )
        stream.append("from refs/oboe/state^0\n" if n == 0 else "")
        for path, document in files.items():
            text = json.dumps(document, indent=2, sort_keys=True) + "\n"
            stream.append(f"M 644 inline {path}\ndata {len(text)}\n{text}")
    git(repo, "fast-import", "--quiet", input="".join(stream).encode())
