"""Each client's files, and the server that they start."""

import json
import os
import shutil
import subprocess
from functools import reduce

import pytest
from setup_support import (
    CONFIGS,
    SHORT_PATH,
    picture,
    servers_in,
    start,
    tool_names,
    users_config,
    write,
    write_servers,
)
from support import Repository

from gitobo.git.repo import Repo
from gitobo.setup import install, jsonc
from gitobo.setup.additions import MARK
from gitobo.setup.agent_instructions import WORKFLOW
from gitobo.setup.scope import Scope
from gitobo.store import discover


def config_of(repo, home, client, user):
    project, personal = CONFIGS[client]
    return home / personal if user or project is None else repo.path / project


@pytest.mark.parametrize("user", [False, True], ids=["project", "user"])
@pytest.mark.parametrize("client", CONFIGS)
def test_a_config_survives_set_up_a_repeat_and_removal(repo, home, client, user):
    path = config_of(repo, home, client, user)
    old = users_config(client)
    write(path, old)
    before, scope = picture(repo, home), ["--user"] if user else []

    assert repo.oboe("setup", client, *scope).code == 0
    assert list(servers_in(path)) == ["db", "oboe"]
    written = iter(path.read_text())
    assert all(character in written for character in old), "set-up only inserts"
    after = picture(repo, home)
    assert repo.oboe("setup", client, *scope, "--json").json["changes"] == []
    assert picture(repo, home) == after

    assert repo.oboe("setup", client, *scope, "--remove").code == 0
    assert picture(repo, home) == before


@pytest.mark.slow
@pytest.mark.parametrize(("client", "user"), [*((each, False) for each in CONFIGS), ("cursor", True)])
def test_the_entry_starts_a_working_server_with_a_short_path(repo, home, client, user):
    path = config_of(repo, home, client, user)
    write(path, users_config(client))
    repo.oboe("setup", client, *(["--user"] if user else []))
    folder = home if client in ("cursor", "claude-desktop") else repo.path
    with start(servers_in(path)["oboe"], folder, repo.path) as server:
        server.call("oboe_create", title="From the client", description="", items=[{"title": "One"}]).json  # noqa: B018
    assert [session["title"] for session in repo.records("sessions")] == ["From the client"]


@pytest.mark.slow
def test_a_linked_worktree_starts_its_own_server(repo):
    repo.oboe("setup", "claude")
    other = repo.worktree("other")
    with start(servers_in(repo.path / ".mcp.json")["oboe"], other.path) as server:
        assert f"Repository: {other.path}" in server.call("memory_onboard", agent_name="ada").text


@pytest.mark.slow
def test_the_alias_keeps_the_folder_that_a_command_was_typed_in(repo):
    repo.oboe("setup", "claude")
    write(repo.path / "sub/items.json", '[{"title": "One"}]')
    made = Repository(repo.path / "sub").run("create", "-i", "items.json", env={"PATH": SHORT_PATH})
    assert made.code == 0, made.err


@pytest.mark.slow
def test_the_mcp_inspector_calls_a_tool_through_the_config(repo):
    if not (inspector := shutil.which("mcp-inspector")):
        pytest.skip("needs mcp-inspector, from the npm package @modelcontextprotocol/inspector")
    repo.oboe("setup", "claude")
    repo.call("oboe_create", title="Seen from outside", description="", items=[{"title": "One"}])
    command = "--cli --config .mcp.json --server oboe --method tools/call --tool-name oboe_list_sessions"
    done = subprocess.run([inspector, *command.split()], cwd=repo.path, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    listing = json.loads(json.loads(done.stdout)["content"][0]["text"])
    assert [session["title"] for session in listing["sessions"]] == ["Seen from outside"]


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--uvx", "gitobo==1.0"]])
def test_shared_files_hold_no_path_of_this_machine(repo, home, tmp_path, options):
    uvx = write(tmp_path / "bin/uvx", "#!/bin/sh\n")
    uvx.chmod(0o755)
    assert repo.run("setup", "all", *options, env={"PATH": f"{uvx.parent}:{os.environ['PATH']}"}).code == 0
    files = repo.git("ls-files", "--others").splitlines()
    assert len(files) == 24
    for file in files:
        text = (repo.path / file).read_text()
        for path in (tmp_path, home, os.path.dirname(shutil.which("git-oboe"))):
            assert str(path) not in text, file


@pytest.mark.slow
def test_uvx_is_found_where_its_installer_puts_it(repo, home):
    stand_in = f'#!/bin/sh\necho "$@" > ~/asked\nshift 3\nexec "{shutil.which("git-oboe")}" "$@"\n'
    write(home / ".local/bin/uvx", stand_in).chmod(0o755)
    repo.oboe("setup", "claude", "--uvx", "gitobo[x]>=1; echo")
    with start(servers_in(repo.path / ".mcp.json")["oboe"], repo.path) as server:
        assert server.call("oboe_list_sessions").json["total"] == 0
    assert (home / "asked").read_text() == "--from gitobo[x]>=1; echo gitobo mcp\n"


@pytest.mark.parametrize(
    "source", ["/src/gitobo", "~/gitobo", "git+file:///src", "git+https://me:pw@example.com/g", ""]
)
def test_a_private_uvx_source_stays_out_of_a_project(repo, home, source):
    before = picture(repo, home)
    refusal = repo.oboe("setup", "claude", "--uvx", source)
    assert (refusal.code, picture(repo, home)) == (1, before)
    assert "--uvx" in refusal.err


def test_limits_and_variables_suit_each_client(repo, home):
    repo.oboe("setup", "codex", "cline")
    codex = servers_in(repo.path / ".codex/config.toml")["oboe"]
    assert "SSH_AUTH_SOCK" in codex["env_vars"] and codex["tool_timeout_sec"] > 50
    cline = servers_in(home / CONFIGS["cline"][1])["oboe"]
    assert cline["timeout"] > 50 and cline["args"] == ["mcp", "--reply-chars", "7500"]


def test_the_users_own_keys_and_options_stay_in_our_entry(repo):
    mine = {"command": "git-oboe", "args": ["mcp", "--agent", "ada", "--reply-chars=1000"], "env": {"A": "1"}}
    path = write_servers(repo.path / ".gemini/settings.json", reviews=mine)
    repo.oboe("setup", "gemini")
    arguments = ["oboe", "mcp", "--agent", "ada", "--reply-chars", "36000"]
    assert servers_in(path) == {"reviews": {"command": "git", "args": arguments, "env": {"A": "1"}}}


def test_what_two_clients_share_stays_until_both_are_gone(repo, home):
    before = picture(repo, home)
    repo.oboe("setup", "copilot")
    alone = picture(repo, home)
    repo.oboe("setup", "claude", "codex")
    assert servers_in(repo.path / ".mcp.json")["oboe"]["args"][-1] == "7500"
    repo.oboe("setup", "codex", "claude", "--remove")
    assert picture(repo, home) == alone
    repo.oboe("setup", "copilot", "--remove")
    assert picture(repo, home) == before


def test_the_skill_is_the_workflow_and_the_prompt_leads_to_it(repo):
    repo.oboe("setup", "cursor")
    skill = (repo.path / ".agents/skills/oboe/SKILL.md").read_text()
    assert skill.startswith("---\nname: oboe\ndescription: ") and skill.endswith(WORKFLOW)
    assert "`oboe` skill" in (repo.path / ".cursor/commands/obo.md").read_text()


@pytest.mark.parametrize(
    ("claude_md", "holders"),
    [(None, ["AGENTS.md"]), ("See @AGENTS.md\n", ["AGENTS.md"]), ("Be brief.\n", ["CLAUDE.md"])],
)
def test_claude_code_is_told_once_and_keeps_reading_agents_md(repo, claude_md, holders):
    write(repo.path / "AGENTS.md", "Use tabs.\n")
    if claude_md:
        write(repo.path / "CLAUDE.md", claude_md)
    repo.oboe("setup", "claude")
    assert [path.name for path in repo.path.glob("*.md") if "memory_onboard" in path.read_text()] == holders
    assert (repo.path / "CLAUDE.md").read_text().count("@AGENTS.md") == (holders == ["AGENTS.md"])


def test_gemini_is_told_in_the_file_that_it_reads(repo):
    write(repo.path / ".gemini/settings.json", '{"context": {"fileName": ["AGENTS.md"]}}')
    repo.oboe("setup", "gemini")
    assert [path.name for path in repo.path.glob("*.md")] == ["AGENTS.md"]


def test_a_moved_home_folder_is_followed(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "elsewhere"))
    repo.oboe("setup", "codex", "--user")
    assert list(servers_in(tmp_path / "elsewhere/config.toml")) == ["oboe"]


def test_clients_are_found_by_their_files(repo, home):
    scope = Scope(Repo(discover(repo.path)))
    write(repo.path / ".cursorrules", "")
    (home / ".codex").mkdir()
    assert [client.name for client in install.clients_in_use(scope)] == ["codex", "cursor"]
    assert install.clients_set_up(scope) == []
    install.plan_setup(scope, install.clients_in_use(scope)).apply()
    assert [client.name for client in install.clients_set_up(scope)] == ["codex", "cursor"]


def test_bad_usage_names_the_way_on(repo, home):
    unknown = repo.oboe("setup", "emacs")
    assert unknown.code == 2 and "claude-desktop or all" in unknown.err
    outside = Repository(home).oboe("setup", "claude")
    assert outside.code == 1 and "--user" in outside.err
    assert Repository(home).oboe("setup", "claude", "--user").code == 0


def tools_option(path):
    words = servers_in(path)["oboe"]["args"]
    return words[words.index("--tools") + 1] if "--tools" in words else None


@pytest.mark.parametrize(
    ("arguments", "tools"),
    [
        ("copilot", "core"),
        ("claude", None),
        ("claude copilot", None),
        ("copilot --tools sessions,board", "sessions,board"),
        ("claude --tools oboe_sync,Core", "core,oboe_sync"),
    ],
)
def test_the_core_set_is_picked_where_every_client_of_an_entry_limits_tools(repo, arguments, tools):
    assert repo.oboe("setup", *arguments.split()).code == 0
    assert tools_option(repo.path / ".mcp.json") == tools


@pytest.mark.slow
def test_an_entry_keeps_its_tools_until_others_are_asked_for(repo):
    path = repo.path / ".mcp.json"
    write_servers(path, oboe={"command": "git", "args": ["oboe", "mcp"]})
    repo.oboe("setup", "copilot")
    assert tools_option(path) is None
    assert repo.oboe("setup", "copilot", "--tools", "oboe_nonsense").code == 2
    repo.oboe("setup", "copilot", "--tools", "core")
    with start(servers_in(path)["oboe"], repo.path) as server:
        assert len(tool_names(server)) <= 15


@pytest.mark.parametrize(
    ("file", "old", "table"),
    [
        ("opencode.json", None, ["mcp"]),
        ("opencode.jsonc", "// Mine\n{}\n", ["mcp"]),
        ("opencode.json", '{"mcp": {"servers": {}}}', ["mcp", "servers"]),
    ],
)
def test_opencode_gets_the_file_and_shape_that_it_already_uses(repo, file, old, table):
    if old:
        write(repo.path / file, old)
    repo.oboe("setup", "opencode")
    assert [path.name for path in repo.path.glob("opencode.*")] == [file]
    entry = reduce(dict.get, [*table, "oboe"], jsonc.load((repo.path / file).read_text()))
    assert (entry["type"], entry["command"]) == ("local", ["git", "oboe", "mcp"])
    assert repo.oboe("setup", "opencode", "--json").json["changes"] == []


def test_windsurf_gets_the_config_of_its_present_name_unless_only_the_old_folder_exists(repo, home):
    def written():
        changes = repo.oboe("setup", "windsurf", "--user", "--dry-run", "--json").json["changes"]
        return [change["path"] for change in changes if change["what"] == ["server"]]

    assert written() == ["~/.config/devin/mcp_config.json"]
    (home / ".codeium/windsurf").mkdir(parents=True)
    assert written() == ["~/.codeium/windsurf/mcp_config.json"]
    (home / ".config/devin").mkdir(parents=True)
    assert written() == ["~/.config/devin/mcp_config.json"]


def test_claude_desktops_package_gets_the_entry_in_its_own_folder(repo, home, monkeypatch):
    package = home / "AppData/Local/Packages/Claude_pzs8sxrjxfjjc"
    package.mkdir(parents=True)
    monkeypatch.setenv("LOCALAPPDATA", str(home / "AppData/Local"))
    repo.oboe("setup", "claude-desktop")
    assert list(home.rglob("claude_desktop_config.json")) == [
        package / "LocalCache/Roaming/Claude/claude_desktop_config.json"
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("inherited", "passed", "expected"),
    [
        (None, "/agent", "/agent"),
        ("/agent", "${env:SSH_AUTH_SOCK}", "/agent"),
        (None, "${env:SSH_AUTH_SOCK}", ""),
    ],
    ids=["extension", "command line", "no agent"],
)
def test_clines_server_gives_ssh_the_users_agent(repo, home, inherited, passed, expected):
    repo.oboe("setup", "cline")
    entry = servers_in(home / CONFIGS["cline"][1])["oboe"]
    [name] = [name for name, value in entry["env"].items() if value == "${env:SSH_AUTH_SOCK}"]
    ssh = write(home / "ssh", '#!/bin/sh\nprintf %s "$SSH_AUTH_SOCK" > ~/seen\nexit 1\n')
    ssh.chmod(0o755)
    repo.git("config", "core.sshCommand", ssh)
    repo.git("remote", "add", "origin", "ssh://example.invalid/app.git")
    entry["env"] = {name: passed} | ({"SSH_AUTH_SOCK": inherited} if inherited else {})
    with start(entry, repo.path) as server:
        assert server.call("oboe_sync", remote="origin").is_error
    assert (home / "seen").read_text() == expected


def test_cline_gets_no_hook_where_its_rules_are_one_file(repo):
    rules = write(repo.path / ".clinerules", "Be brief.\n")
    done = repo.oboe("setup", "cline")
    assert (done.code, rules.read_text()) == (0, "Be brief.\n") and "Cline gets no hook" in done.err
    assert repo.oboe("setup", "cline", "--remove").code == 0


@pytest.mark.parametrize(
    ("client", "file"), [("cline", ".cline/hooks/TaskStart"), ("copilot", ".github/prompts/obo.prompt.md")]
)
def test_a_file_of_an_earlier_set_up_goes_and_the_users_own_stays(repo, client, file):
    path = write(repo.path / file, "Mine\n")
    repo.oboe("setup", client)
    assert path.read_text() == "Mine\n"
    write(path, f"# {MARK}\n")
    repo.oboe("setup", client)
    assert not path.exists()


def test_codex_users_hear_when_the_block_is_past_what_it_reads(repo):
    path = write(
        repo.path / "AGENTS.md", "- Règle\n" * 3700
    )  # under the limit in characters, but not in bytes
    assert "only the first 32 KiB of AGENTS.md" in repo.oboe("setup", "codex").err
    rules, marker, block = path.read_text().partition("<!-- gitobo:begin")
    write(path, marker + block + rules)
    assert repo.oboe("setup", "codex").err == ""
