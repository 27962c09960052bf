"""How soon input past a stated limit is refused, with 1 GB of memory. A part of compare.py; needs no peer."""

import subprocess
import time

from workload import OURS, git, new_repository

from gitobo.limits import BATCH_ITEMS, FILE_BYTES, JSON_DEPTH, MB, RECORD_BYTES

from wire import Server  # isort: skip (workload puts it on the path)

CREATE, PIPE, IMPORT = ("create", "-i", "given.json"), ("create", "--items", "-"), ("import", "given.json")
MCP = ("mcp",)
_CAPPED = ["sh", "-c", 'ulimit -v 1048576 && exec "$@"', "sh", *OURS]
_ITEM = b'{"title": "Check the input", "description": "It is not checked.", "urgency": 3}'
_RESULT = b'{"ruleId": "E1", "message": {"text": "The input is not checked."}}'


def _record(size):
    return b'[{"description": "' + b"word " * (size // 5 + 1) + b'"}]'


def _batch(count, entry=b"{}"):
    return b"[" + (entry + b",") * (count - 1) + entry + b"]"


def _scan(count):
    return b'{"runs": [{"tool": {"driver": {"name": "lint"}}, "results": %b}]}' % _batch(count, _RESULT)


def _creating(items):
    params = b'{"name": "oboe_create", "arguments": {"title": "Big", "items": %b}}' % items
    return b'{"jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": %b}\n' % params


def _nested(depth):
    return b"[" * depth + b"]" * depth


# By what the refusal must say: each case's name, command and input. A number is the size of a sparse file.
CASES = {
    "1 MB": [
        ("record of 1 MB and a word", CREATE, lambda: _record(RECORD_BYTES)),
        ("record of 200 MB", CREATE, lambda: _record(200 * MB)),
        ("the same, piped", PIPE, lambda: _record(200 * MB)),
        ("the same, imported", IMPORT, lambda: b'{"items": %b}' % _record(200 * MB)),
        ("the same, in a call", MCP, lambda: _creating(_record(200 * MB))),
        ("record of 100 million numbers", CREATE, lambda: b'[{"more": %b}]' % _batch(100_000_000, b"0")),
        ("record of a million numbers", CREATE, lambda: b'[{"more": %b}]' % _batch(1_000_000, b"0")),
    ],
    "100,000": [
        ("batch of 100,001", CREATE, lambda: _batch(BATCH_ITEMS + 1, _ITEM)),
        ("the same, in a call", MCP, lambda: _creating(_batch(BATCH_ITEMS + 1, _ITEM))),
        ("batch of 3 million, 240 MB", CREATE, lambda: _batch(3_000_000, _ITEM)),
        ("the same, in a call", MCP, lambda: _creating(_batch(3_000_000, _ITEM))),
        ("batch of 30 million, 90 MB", CREATE, lambda: _batch(30_000_000)),
        ("the same, piped", PIPE, lambda: _batch(30_000_000)),
        ("the same, imported", IMPORT, lambda: b'{"title": "Old", "items": %b}' % _batch(30_000_000)),
        ("the same, in a call", MCP, lambda: _creating(_batch(30_000_000))),
        ("scan of 100,001 findings", CREATE, lambda: _scan(BATCH_ITEMS + 1)),
        ("scan of 3 million, 200 MB", CREATE, lambda: _scan(3_000_000)),
    ],
    "256 MB": [
        ("file of 256 MB and a byte", CREATE, lambda: FILE_BYTES + 1),
        ("file of 10 GB", CREATE, lambda: 10_240 * MB),
        ("the same, piped", PIPE, lambda: 10_240 * MB),
    ],
    "64 levels": [
        ("nested 65 deep", CREATE, lambda: _nested(JSON_DEPTH + 1)),
        ("nested 100 million deep", CREATE, lambda: _nested(100_000_000)),
    ],
}


def _write(path, content):
    with path.open("wb") as file:
        if isinstance(content, int):
            file.truncate(content)
        else:
            file.write(content)


def _by_command(repo, command, content):
    """What it says, and after how many seconds."""
    _write(repo / "given.json", content)
    with (repo / "given.json").open("rb") as given:
        began = time.perf_counter()
        done = subprocess.run([*_CAPPED, *command], cwd=repo, stdin=given, capture_output=True, text=True)
        elapsed = time.perf_counter() - began
    (repo / "given.json").unlink()
    assert done.returncode == 1, done.stderr
    return done.stderr, elapsed


def _by_server(repo, command, content):
    with Server(repo, command=[*_CAPPED, *command]) as server:
        began = time.perf_counter()
        server.process.stdin.buffer.write(content)
        server.process.stdin.flush()
        reply = server.finish(0)
        return reply.text, time.perf_counter() - began


def limits(scratch, peers):
    repo = new_repository(scratch / "limits")
    print(f"\n{'Refused':30}{'seconds':>9}")
    for limit, cases in CASES.items():
        for name, command, content in cases:
            said, elapsed = (_by_server if command == MCP else _by_command)(repo, command, content())
            assert limit in said and not git(repo, "for-each-ref", "refs/oboe"), said
            print(f"{name:30}{elapsed:9.2f}", flush=True)
