"""The start-up hook, and the words that agents are taught."""

import json
import os
import re
import subprocess
from contextlib import closing

import pytest
from setup_support import SHORT_PATH, write
from support import REF, Repository

from gitobo.setup import agent_instructions, startup_hook
from gitobo.store import Caller
from gitobo.tools import Context, all_tools


def nested(reply):
    assert reply["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    return reply["hookSpecificOutput"]["additionalContext"]


HOOKS = {
    "claude": (".claude/settings.json", nested),
    "codex": (".codex/hooks.json", nested),
    "gemini": (".gemini/settings.json", nested),
    "copilot": (".github/hooks/oboe.json", lambda reply: nested(reply) and reply["additionalContext"]),
    "cursor": (".cursor/hooks.json", lambda reply: reply["additional_context"]),
    "cline": (".clinerules/hooks/PreToolUse", lambda reply: reply["contextModification"]),
}


@pytest.fixture
def busy(repo):
    repo.call("oboe_create", title="Unfinished review", description="", items=[{"title": "One"}])
    return repo


def hook(repo, client, **event):
    outcome = repo.run("brief", "--hook", client, stdin=json.dumps(event))
    assert (outcome.code, outcome.err) == (0, "")
    return outcome.out and json.loads(outcome.out)


@pytest.mark.slow
@pytest.mark.parametrize("client", HOOKS)
def test_the_hook_as_written_briefs_the_agent(busy, client):
    file, text_of = HOOKS[client]
    busy.oboe("setup", client)
    written = re.search(r'"command": "(.*--hook.*)"', (busy.path / file).read_text())
    environment = os.environ | {"PATH": SHORT_PATH}
    command = written[1] if written else f"./{file}"
    done = subprocess.run(
        command, shell=True, cwd=busy.path, env=environment, input=b"{}", capture_output=True
    )
    assert "Unfinished review" in text_of(json.loads(done.stdout)), done.stderr


@pytest.mark.parametrize("word", ["plain", "潮汐表", "🌊🌊"])
def test_a_full_board_fits_2_kb(busy, word):
    busy.call("memory_onboard", agent_name="ada")
    for n in range(12):
        text = f"{n} " + f"{word} " * 25
        busy.call("memory_write", agent_name="ada", memory_type="decision", title=text[:90], content=text)
    printed = busy.oboe("brief", "--hook", "claude").out
    assert 1000 < len(printed.encode()) <= 2048
    assert "Left out" in nested(json.loads(printed))


@pytest.mark.slow
def test_it_is_silent_with_no_state_no_repository_or_a_broken_one(repo, home):
    assert hook(repo, "claude") == hook(Repository(home), "claude") == ""
    assert repo.tip is None
    write(repo.path / ".git" / REF, "1" * 40 + "\n")
    assert hook(repo, "claude") == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    "event", ["", "not JSON", "[1]", '{"cwd": 1, "workspace_roots": [], "session_id": {"a": 1}}']
)
def test_an_odd_event_does_not_stop_it(busy, event):
    assert "Unfinished review" in busy.run("brief", "--hook", "claude", stdin=event).out


@pytest.mark.slow
def test_a_client_that_keeps_its_pipe_open_is_answered(busy):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["git-oboe", "brief", "--hook", "codex"], cwd=busy.path, **pipes) as process:
        assert process.wait(60) == 0
        assert b"Unfinished review" in process.stdout.read()


@pytest.mark.slow
def test_of_two_hooks_in_one_start_one_speaks_in_the_running_clients_format(busy, home):
    event = {"conversation_id": "c1", "cursor_version": "3", "workspace_roots": [str(busy.path)]}
    assert list(hook(Repository(home), "claude", **event)) == ["additional_context"]
    assert hook(busy, "cursor", **event) == ""
    assert hook(busy, "cursor", **event | {"conversation_id": "c2"})


def test_a_session_is_briefed_again_when_it_is_resumed(tmp_path, monkeypatch):
    event = {"session_id": "s"}
    assert [startup_hook._is_first(tmp_path, event) for _ in range(2)] == [True, False]
    monkeypatch.setattr(startup_hook, "_SAME_START_SECONDS", 0)
    assert startup_hook._is_first(tmp_path, event)


def test_cline_is_briefed_before_a_tasks_first_tool_only(busy, monkeypatch):
    monkeypatch.setattr(startup_hook, "_SAME_START_SECONDS", 0)
    with closing(Context(Caller("cli"), busy.path)) as context:
        events = [{"taskId": task, "preToolUse": {"toolName": "read_files"}} for task in "aaba"]
        replies = [startup_hook.reply(context, "cline", event) for event in events]
    assert [bool(reply) for reply in replies] == [True, False, True, False]


def test_the_workflow_names_only_tools_that_exist():
    names = set(
        re.findall(
            r"\b(?:oboe|memory)_[a-z_]+", agent_instructions.WORKFLOW + agent_instructions.INSTRUCTIONS
        )
    )
    assert len(names) > 15 and names <= all_tools().keys()
