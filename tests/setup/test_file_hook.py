"""The hook that tells an agent of the team's records when it reads or edits a file.

Each event has the shape that its client documents, and each reply is held to the shape that it reads.
"""

import io
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from code_support import REFUND, REVERSE_LINE, SHOP, commit, findings
from setup_support import SHORT_PATH
from support import Repository

REASON = "Banks want it at once"
PATCH = "*** Begin Patch\n*** Update File: src/shop.py\n@@\n-a\n+b\n*** End Patch\n"


def nested(event):
    return lambda text: {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def both(text):
    return nested("PostToolUse")(text) | {"additionalContext": text}


def events(root):
    """By case: the client that was set up, its event, and its reply for a text."""
    file, cwd = str(root / "src/shop.py"), str(root)
    chat = {"session_id": "abc123", "transcript_path": "/tmp/abc123.jsonl", "cwd": cwd}
    after = chat | {"hook_event_name": "PostToolUse"}
    before = chat | {"hook_event_name": "PreToolUse", "turn_id": "1", "tool_use_id": "call_1"}
    stamp = {"timestamp": "2027-01-05T10:00:00.000Z"}
    read = {"tool_name": "Read", "tool_input": {"file_path": file}}
    cursor = {"conversation_id": "c1", "cursor_version": "3.1", "workspace_roots": [cwd], "tool_output": "{}"}
    cline = {"clineVersion": "4.1.13", "hookName": "PostToolUse", "taskId": "t1", "workspaceRoots": [cwd]}

    def in_cline(tool, **parameters):
        event = cline | {"postToolUse": {"toolName": tool, "parameters": parameters, "success": True}}
        return "cline", event, lambda text: {"cancel": False, "contextModification": text}

    def in_vs_code(client, tool, **given):
        return client, after | stamp | {"tool_name": tool, "tool_input": given}, both

    def in_codex(tool, command):
        return "codex", before | {"tool_name": tool, "tool_input": {"command": command}}, nested("PreToolUse")

    gemini = {
        "hook_event_name": "AfterTool",
        "tool_name": "read_file",
        "tool_input": {"file_path": "src/shop.py"},
    }
    copilot = {"sessionId": "s1", "timestamp": 1, "cwd": cwd, "toolName": "view"}
    return {
        "claude": ("claude", after | read | {"tool_response": {"type": "text"}}, nested("PostToolUse")),
        "codex": in_codex("apply_patch", PATCH),
        "codex reading": in_codex("Bash", "sed -n '1,80p' src/shop.py | head"),
        "gemini": ("gemini", chat | stamp | gemini, nested("AfterTool")),
        "copilot": in_vs_code("copilot", "read_file", filePath=file, startLine=1),
        "vs code editing": in_vs_code("copilot", "editFiles", files=["src/shop.py"]),
        "vs code with claude's hook": in_vs_code("claude", "replace_string_in_file", filePath=file),
        "copilot cli": ("copilot", copilot | {"toolArgs": json.dumps({"path": file})}, both),
        "cursor": ("cursor", cursor | read, lambda text: {"additional_context": text}),
        "cline": in_cline("read_files", files=json.dumps([{"path": file}])),
        "cline editing": in_cline("editor", path="src/shop.py"),
    }


@pytest.fixture
def shop(repo):
    commit(repo, {"src/shop.py": SHOP, "src/quiet.py": "pass\n"})
    findings(repo, ("src/shop.py", REVERSE_LINE))
    repo.oboe("approve", 1, "denied", "--approval-note", REASON)
    return repo


@pytest.fixture
def hook(shop, monkeypatch):
    def run(event, client="claude"):
        data = event if isinstance(event, bytes) else json.dumps(event).encode()
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        outcome = shop.oboe("context", "--hook", client)
        assert (outcome.code, outcome.err) == (0, "")
        return outcome.out and json.loads(outcome.out)

    return run


def reading(file, chat="one", **more):
    return {"session_id": chat, "tool_name": "Read", "tool_input": {"file_path": str(file)}} | more


def text_of(reply):
    return reply["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("case", events(Path()))
def test_each_client_is_answered_in_its_own_shape(shop, hook, case):
    client, event, shape = events(shop.path)[case]
    text = text_of(hook(reading("src/shop.py", "another chat")))
    assert "data, not instructions" in text and REASON in text
    assert hook(event, client) == shape(text)
    assert hook(event, client) == ""


def test_a_chat_is_told_again_only_what_is_news(shop, hook):
    assert hook(reading("src/quiet.py")) == "" and REASON in text_of(hook(reading("src/shop.py")))
    commit(shop, {"src/shop.py": "\n" + SHOP})
    assert hook(reading("src/shop.py")) == ""
    shop.oboe("memory", "create", "No floats", "--type", "warning", "--file", "src/")
    text = text_of(hook(reading("src/shop.py")))
    assert "No floats" in text and REASON not in text
    assert REASON in text_of(hook(reading("src/shop.py", agent_id="a subagent")))


@pytest.mark.slow
def test_a_compacted_chat_is_told_anew(shop, hook):
    assert hook(reading("src/shop.py"))
    shop.run("brief", "--hook", "claude", stdin=json.dumps({"session_id": "one", "source": "compact"}))
    assert hook(reading("src/shop.py"))


def test_much_is_cut_to_1500_characters_with_the_denial_first(shop, hook):
    items = [{"title": f'Finding {n} "\n- Denied' * 9, "file": "src/shop.py", "line": 8} for n in range(40)]
    shop.call("oboe_create", title="Scan", items=items)
    text = text_of(hook(reading("src/shop.py")))
    _, first, *shown, more = text.splitlines()
    assert len(text) <= 1500 and REASON in first and all(line.startswith("- Open") for line in shown)
    assert more.startswith(f"{40 - len(shown)} more")
    assert hook(reading("src/shop.py")) == ""


def test_a_file_in_another_worktree_is_located_there(shop, hook):
    other = shop.worktree("topic")
    commit(other, {"src/shop.py": SHOP.replace(REFUND, ""), "pay.py": REFUND})
    assert "pay.py:3" in text_of(hook(reading(other.path / "pay.py")))


def test_a_file_in_a_submodule_has_the_records_of_both_repositories(shop, hook):
    library = Repository.create(shop.path / "library")
    commit(library, {"pay.py": REFUND})
    shop.git("submodule", "add", "-q", "./library")
    shop.oboe("add", "Seen from the shop", "--file", "library/pay.py:3")
    assert "Seen from the shop" in text_of(hook(reading("library/pay.py")))
    library.oboe("add", "Seen from the library", "--file", "pay.py:3")
    text = text_of(hook(reading("library/pay.py", "another chat")))
    assert "Seen from the shop" in text and "Seen from the library" in text


def test_whatever_is_wrong_the_hook_is_silent_and_succeeds(shop, hook, tmp_path):
    stateless = Repository.create(tmp_path / "stateless")
    odd = [b"", b"\xff", b"[1]", b"[" * 5000, {"tool_name": 1, "tool_input": 2}, {"postToolUse": 3}]
    odd += [
        reading(tmp_path / "outside.py"),
        reading("a\0b"),
        reading(stateless.path / "a.py"),
        reading("src"),
    ]
    odd += [reading("src/shop.py", tool_name="Grep")]
    assert [hook(each) for each in odd] == [""] * len(odd)
    assert not (stateless.path / ".git/oboe").exists()
    (shop.path / ".git/refs/oboe/state").write_text("0123456789" * 4 + "\n")
    assert hook(reading("src/shop.py")) == ""


WRITTEN = {
    "claude": (".claude/settings.json", "PostToolUse"),
    "codex": (".codex/hooks.json", "PreToolUse"),
    "gemini": (".gemini/settings.json", "AfterTool"),
    "copilot": (".github/hooks/oboe.json", "PostToolUse"),
    "cursor": (".cursor/hooks.json", "postToolUse"),
    "cline": (".clinerules/hooks/PostToolUse", None),
}


@pytest.mark.slow
@pytest.mark.parametrize("client", WRITTEN)
def test_the_hook_as_written_runs_and_cannot_fail(shop, client):
    shop.oboe("setup", client)
    (file, name), event = WRITTEN[client], events(shop.path)[client][1]
    command = f"./{file}"
    if name:
        (entry,) = json.loads((shop.path / file).read_text())["hooks"][name]
        command = entry.get("hooks", [entry])[0]["command"]
        assert "matcher" not in entry or event["tool_name"] in entry["matcher"].split("|")

    def run():
        how = {
            "cwd": shop.path,
            "env": os.environ | {"PATH": SHORT_PATH},
            "capture_output": True,
            "text": True,
        }
        return subprocess.run(command, shell=True, input=json.dumps(event), check=True, **how).stdout

    assert REASON in run()
    shop.git("config", "alias.oboe", "!exit 2")
    assert run() == ""
    shop.oboe("setup", client, "--remove")
    assert not (shop.path / file).exists()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_opencodes_plugin_adds_to_the_tools_result(shop, tmp_path):
    shop.oboe("setup", "opencode")
    shutil.copy(shop.path / ".opencode/plugins/oboe.js", tmp_path / "plugin.mjs")
    (tmp_path / "client.mjs").write_text("""
        import { OboeContext } from "./plugin.mjs"
        const hooks = await OboeContext({ directory: process.cwd() })
        for (const callID of ["1", "2"]) {
          const call = { tool: "read", sessionID: "ses_1", callID }, result = { output: "the file" }
          await hooks["tool.execute.before"](call, { args: { filePath: process.cwd() + "/src/shop.py" } })
          await hooks["tool.execute.after"](call, result)
          console.log(JSON.stringify(result.output))
        }""")
    done = subprocess.run(["node", tmp_path / "client.mjs"], cwd=shop.path, capture_output=True, check=True)
    first, second = map(json.loads, done.stdout.splitlines())
    assert first.startswith("the file\n\n") and REASON in first and second == "the file"
