"""Moving a project off oboe-mcp and On Board."""

import json

import pytest
from setup_support import APPS, CONFIGS, picture, servers_in, start, tool_names, write, write_servers
from support import SESSION


def session(root, *titles, folder="oboe_sessions", created="2027-01-01T09:00:00"):
    items = [{"id": n, "title": title} for n, title in enumerate(titles, 1)]
    document = {"session_file": SESSION, "title": "Old", "created": created, "items": items}
    return write(root / ".github" / folder / SESSION, json.dumps(document))


def board(root):
    entry = {
        "id": "m1",
        "agent_name": "ada",
        "memory_type": "decision",
        "title": "Use tabs",
        "content": "Yes",
    }
    write(
        root / ".agent-mem/memories.json",
        json.dumps({"entries": [entry | {"created_at": "2027-01-01T09:00:00"}]}),
    )


def counts(reply):
    return [[each[name] for name in ("added", "same", "differs")] for each in reply["imports"]]


def test_data_comes_from_every_worktree_as_the_dry_run_said(repo, home):
    other = repo.worktree("other")
    session(repo.path, "One", "Two")
    session(other.path, "One", "Two, reworded", "Three", folder="obo_sessions")
    board(other.path)
    write_servers(repo.path / ".mcp.json", old={"command": "oboe-mcp"})
    before = picture(repo, home)
    foreseen = repo.oboe("migrate", "--dry-run", "--json").json
    assert (repo.tip, picture(repo, home)) == (None, before)

    done = repo.oboe("migrate", "--json").json
    assert counts(done) == counts(foreseen) and done["imports"][1]["differs"] == 1
    assert sorted(item["title"] for item in repo.records("items")) == ["One", "Three", "Two"]
    assert [memory["title"] for memory in repo.records("memories")] == ["Use tabs"]

    tip, after = repo.tip, picture(repo, home)
    again = repo.oboe("migrate")
    assert (repo.tip, picture(repo, home)) == (tip, after)
    assert "git oboe sync" in again.out and "1 record differs" in again.err


def test_two_sessions_of_one_name_stay_two(repo):
    session(repo.path, "Here")
    session(repo.worktree("other").path, "There", created="2027-01-02T09:00:00")
    repo.oboe("migrate")
    assert len(repo.records("sessions")) == len(repo.records("items")) == 2


@pytest.mark.slow
def test_an_entry_keeps_its_name_environment_and_permissions(repo):
    kept = {"env": {"AGENT_PROJECT_DIR": str(repo.path), "AGENT_MEM_MAX_HOT": "9"}, "trust": True}
    path = write_servers(
        repo.path / ".mcp.json",
        memory={"command": "python3", "args": ["/src/onboard_server.py"], "cwd": "/src"} | kept,
        obo={"command": "uvx", "args": ["oboe-mcp"], "autoApprove": ["obo_next"]},
    )
    old = path.read_text()
    allowed = write(
        repo.path / ".claude/settings.local.json", '{"permissions": {"allow": ["mcp__obo__obo_next"]}}'
    )
    [backup] = repo.oboe("migrate", "--json").json["backups"]
    assert (repo.path / backup / ".mcp.json").read_text() == old
    servers = servers_in(path)
    assert servers["memory"].items() >= kept.items() and "cwd" not in servers["memory"]
    assert servers["obo"]["autoApprove"] == ["oboe_next"] and "mcp__obo__oboe_next" in allowed.read_text()
    for name, has, lacks in (("memory", "memory_write", "oboe_next"), ("obo", "oboe_next", "memory_write")):
        with start(servers[name], repo.path) as server:
            assert tool_names(server) & {has, lacks} == {has}
    repo.oboe("setup", "claude")
    assert servers_in(path) == servers, "set-up adds no second server"


@pytest.mark.parametrize(
    ("words", "tools"),
    [
        ("/opt/bin/oboe-mcp", "sessions"),
        ("uvx --from git+https://example.com/oboe-mcp oboe-mcp", "sessions"),
        ("uvx oboe-mcp@0.4.0", "sessions"),
        ("python -m oboe_mcp.server", "sessions"),
        (r"C:\bin\onboard-memory-mcp.EXE", "board"),
        ("npx files /src/oboe-mcp", None),
        ("uvx mcp-server-git --repository /src/oboe-mcp", None),
        ("docker run oboe-mcp", None),
    ],
)
def test_peers_are_known_by_their_command(repo, words, tools):
    command, *arguments = words.split()
    write_servers(repo.path / ".vscode/mcp.json", "servers", x={"command": command, "args": arguments})
    found = [each["tools"] for each in repo.oboe("migrate", "--json").json["servers"]]
    assert found == ([tools] if tools else [])


def test_the_users_entries_change_only_for_a_project_that_used_a_peer(repo, home):
    def onboard(project):
        return {"command": "onboard-memory-mcp", "env": {"AGENT_PROJECT_DIR": str(project)}}

    desktop = write_servers(
        home / CONFIGS["claude-desktop"][1], here=onboard(repo.path), there=onboard(home / "b")
    )
    write_servers(home / APPS / "Code/User/mcp.json", "servers", all={"command": "oboe-mcp"})
    write(home / ".codex/config.toml", '[mcp_servers.toml] # mine\ncommand = "oboe-mcp"\n')
    assert repo.oboe("migrate").out.startswith("Nothing to migrate.")

    local = {"projects": {str(repo.path): {"mcpServers": {"local": {"command": "oboe-mcp"}}}}}
    write(home / ".claude.json", json.dumps(local))
    reply = repo.oboe("migrate", "--json").json
    assert sorted(each["name"] for each in reply["servers"]) == ["all", "here", "local", "toml"]
    assert servers_in(desktop)["there"] == onboard(home / "b")
    assert (home / ".codex/config.toml").read_text().startswith("[mcp_servers.toml] # mine\n")
    assert any("in each of them" in note for note in reply["notes"])


def test_old_tool_names_are_updated_in_instruction_files_alone(repo):
    text = "Call obo_next, then `obo_mark_complete`; not obo_sessions, turbo_next or obo_nextly.\r\n"
    files = ["CLAUDE.md", "AGENTS.md", ".github/AGENTS.md", ".github/prompts/a.prompt.md", "{x}/SKILL.md"]
    paths = [write(repo.path / file, text) for file in [*files, "src/code.py"]]
    assert repo.oboe("migrate").code == 0
    new = "Call oboe_next, then `oboe_mark_complete`; not obo_sessions, turbo_next or obo_nextly.\r\n"
    assert [path.read_bytes().decode() for path in paths] == [new] * len(files) + [text]


def test_scripts_that_call_oboe_cli_are_listed_and_left(repo):
    script = write(repo.path / "ci/my check.sh", "set -e\noboe-cli status\n  oboe-cli next\n")
    write(repo.path / "CHANGES.md", "We use oboe-cli.\n")
    assert repo.oboe("migrate", "--json").json["scripts"] == [
        {"path": "ci/my check.sh", "line": 2, "text": "oboe-cli status"},
        {"path": "ci/my check.sh", "line": 3, "text": "oboe-cli next"},
    ]
    assert "oboe-cli status" in script.read_text()


def test_damaged_data_stops_everything(repo, home):
    session(repo.path, "One")
    write(repo.worktree("other").path / ".github/oboe_sessions" / SESSION, "{")
    write_servers(repo.path / ".mcp.json", old={"command": "oboe-mcp"})
    before = picture(repo, home)
    outcome = repo.oboe("migrate")
    assert outcome.code == 1 and f"other/.github/oboe_sessions/{SESSION} is not valid JSON" in outcome.err
    assert (repo.tip, picture(repo, home)) == (None, before)


def test_a_broken_config_is_named_and_the_data_still_moves(repo):
    session(repo.path, "One")
    write(repo.path / ".mcp.json", '{"mcpServers": {\n"x": {"command" "oboe-mcp"}}}')
    outcome = repo.oboe("migrate")
    assert outcome.code == 1 and outcome.err.count(".mcp.json was left as it is. Line 2") == 1
    assert len(repo.records("items")) == 1


@pytest.mark.parametrize("name", ["reviews", "oboe"])
def test_removal_leaves_an_entry_that_was_the_users_before_the_migration(repo, name):
    path = write_servers(repo.path / ".mcp.json", **{name: {"command": "oboe-mcp", "env": {"TEAM": "a"}}})
    repo.oboe("migrate")
    migrated = servers_in(path)
    repo.oboe("setup", "claude")
    assert f"the entry {name} stays" in repo.oboe("setup", "claude", "--remove").err
    assert servers_in(path) == migrated and not (repo.path / ".claude").exists()
    assert repo.git("config", "alias.oboe"), "the entry still needs it"
