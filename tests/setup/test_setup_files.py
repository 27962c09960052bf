"""The user's files as they really are: odd spellings, links, faults, and a write that fails."""

import json
import os
import shutil
import stat
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from setup_support import JSON_CONFIG, TOML_CONFIG, picture, servers_in, write, write_servers
from support import Repository

from gitobo.errors import Refused
from gitobo.setup import install, jsonc
from gitobo.setup.clients import named
from gitobo.setup.plan import Plan
from gitobo.setup.scope import Scope

BOM = b"\xef\xbb\xbf"


@pytest.mark.parametrize(
    ("client", "file", "text"),
    [
        ("cursor", ".cursor/mcp.json", JSON_CONFIG),
        ("codex", ".codex/config.toml", TOML_CONFIG),
        ("codex", "AGENTS.md", "# Rules\n\nUse tabs.\n"),
    ],
)
def test_a_bom_and_crlf_are_kept(repo, client, file, text):
    old = BOM + text.replace("\n", "\r\n").encode()
    path = write(repo.path / file, old)
    repo.oboe("setup", client)
    new = path.read_bytes()
    assert new.startswith(BOM) and b"oboe" in new and new.count(b"\n") == new.count(b"\r\n")
    repo.oboe("setup", client, "--remove")
    assert path.read_bytes() == old


@pytest.mark.parametrize(
    ("file", "old"),
    [
        (".gemini/settings.json", b""),
        (".gemini/settings.json", b"{}"),
        (".gemini/settings.json", b"// only this"),
        (".gemini/settings.json", b'{"mcpServers": { }, "hooks": {"SessionStart": []}}\n'),
        (".gemini/settings.json", b'{\n\t"mcpServers": {\n\t\t// none yet\n\t},\n}'),
        (".gemini/settings.json", b'{"mcpServers": {"a": {}}, "mcpServers": {"b": {},},}'),
        (".codex/config.toml", b'model = "small"'),
        (".codex/config.toml", b"[mcp_servers]\n"),
        (".codex/config.toml", b'mcp_servers = { db = { command = "db" } }\n'),
        (".codex/config.toml", b'[mcp_servers.a]\ncommand = "a"\n[x]\n[mcp_servers.b]\ncommand = "b"\n'),
        ("AGENTS.md", b""),
        ("AGENTS.md", b"No last newline"),
        ("AGENTS.md", b"Caf\xe9\r\nmixed\n\n\n"),
    ],
)
def test_removal_restores_the_very_bytes(repo, file, old):
    path = write(repo.path / file, old)
    assert repo.oboe("setup", "codex", "gemini").code == 0
    assert b"gitobo:begin" in path.read_bytes() if file == "AGENTS.md" else "oboe" in servers_in(path)
    assert repo.oboe("setup", "codex", "gemini", "--remove").code == 0
    assert path.read_bytes() == old


def test_removal_keeps_what_the_user_changed_since(repo):
    config, rules = write(repo.path / ".cursor/mcp.json", JSON_CONFIG), write(repo.path / "AGENTS.md", "A\n")
    repo.oboe("setup", "cursor")
    write(config, config.read_text().replace("5432", "6543"))
    write(rules, rules.read_text() + "B\n")
    repo.oboe("setup", "cursor", "--remove")
    assert (config.read_text(), rules.read_text()) == (JSON_CONFIG.replace("5432", "6543"), "A\nB\n")


def test_other_hooks_stay(repo):
    theirs = {"matcher": "startup", "hooks": [{"type": "command", "command": "make hello"}]}
    path = write(repo.path / ".claude/settings.json", json.dumps({"hooks": {"SessionStart": [theirs]}}))
    repo.oboe("setup", "claude")
    assert repo.oboe("setup", "claude", "--uvx", "gitobo").code == 0
    first, ours = json.loads(path.read_text())["hooks"]["SessionStart"]
    assert first == theirs and ours["hooks"][0]["command"].endswith("oboe-uvx brief --hook claude")


_gaps = st.sampled_from(["", " ", "\n", "\r\n\t", ' // a "note", }\n', "/* ], \n */"])
_values = st.recursive(
    st.none() | st.integers() | st.text('ab"/*\\,}é\n', max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text("xy/", max_size=2), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(
    st.dictionaries(st.sampled_from("abc"), _values, min_size=1), st.sampled_from("abcd"), _values, st.data()
)
def test_a_splice_changes_one_value_and_no_comment(document, key, value, data):
    def gap():
        return data.draw(_gaps)

    members = [f"{gap()}{json.dumps(k)}:{json.dumps(v)}{gap()}" for k, v in document.items()]
    text = gap() + "{" + ",".join(members) + data.draw(st.sampled_from(["", ","])) + gap() + "}" + gap()
    assert jsonc.load(text) == document
    added = jsonc.put(text, [key], value)
    assert list(jsonc.load(added).items()) == list((document | {key: value}).items())
    dropped = jsonc.drop(added, [key])
    assert jsonc.load(dropped) == {k: v for k, v in document.items() if k != key}
    for comment in ('// a "note", }', "/* ], \n */"):
        assert text.count(comment) == added.count(comment) == dropped.count(comment)


@pytest.mark.parametrize(
    ("client", "file", "content", "cause"),
    [
        ("cursor", ".cursor/mcp.json", '// hi\n{\n  "a": 1\n  "b": 2\n}', "Line 4 is not valid JSON"),
        ("cursor", ".cursor/mcp.json", "{\n/* open\n}", "Line 2 is not valid JSON"),
        ("cursor", ".cursor/mcp.json", "[]", "The top level is not an object"),
        ("cursor", ".cursor/mcp.json", '{"mcpServers": null}', '"mcpServers" is not an object'),
        ("cursor", ".cursor/mcp.json", "[" * 100_000, "nested too deeply"),
        ("cursor", ".cursor/mcp.json", "{}".encode("utf-16"), "not UTF-8"),
        ("codex", ".codex/config.toml", "a = 1\nb = \n", "Line 2 is not valid TOML"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_config_that_does_not_parse_is_left_with_the_entry_to_paste(repo, client, file, content, cause):
    path = write(repo.path / file, content)
    old = path.read_bytes()
    outcome = repo.oboe("setup", client, "claude")
    assert (outcome.code, path.read_bytes()) == (1, old)
    assert f"{file} was left as it is." in outcome.err and cause in outcome.err
    assert "oboe" in servers_in(repo.path / ".mcp.json"), "the other client is set up"
    write(path, outcome.err.partition("by hand:\n")[2])
    assert repo.oboe("setup", client, "--json").json["changes"] == []


def test_anothers_server_of_our_name_is_not_replaced(repo):
    path = write_servers(repo.path / ".mcp.json", oboe={"command": "oboe-mcp"})
    outcome = repo.oboe("setup", "claude")
    assert outcome.code == 1 and "git oboe migrate" in outcome.err
    repo.oboe("setup", "claude", "--remove")
    assert servers_in(path) == {"oboe": {"command": "oboe-mcp"}}


def test_a_users_own_prompt_and_alias_are_theirs(repo):
    path = write(repo.path / ".github/skills/obo/SKILL.md", "Mine.\n")
    repo.git("config", "alias.oboe", "!true")
    outcome = repo.oboe("setup", "copilot")
    assert outcome.code == 0 and outcome.err.count("is your own") == 2
    repo.oboe("setup", "copilot", "--remove")
    assert (path.read_text(), repo.git("config", "alias.oboe")) == ("Mine.\n", "!true")


def test_a_lone_marker_costs_no_text(repo):
    path = write(repo.path / "AGENTS.md", "Top\n<!-- gitobo:begin -->\nMine\n")
    outcome = repo.oboe("setup", "codex")
    assert outcome.code == 1 and "(line 2)" in outcome.err
    assert path.read_text() == "Top\n<!-- gitobo:begin -->\nMine\n"


def test_a_dry_run_shows_the_diff_and_writes_nothing(repo, home):
    write(repo.path / ".cursor/mcp.json", JSON_CONFIG)
    before = picture(repo, home)
    shown = repo.oboe("setup", "cursor", "--dry-run").out
    assert '+        "oboe": {\n' in shown and "+++ AGENTS.md\n" in shown and "+alias.oboe = " in shown
    assert picture(repo, home) == before and not (repo.path / ".git/oboe/backups").exists()


def test_backups_are_private_and_outside_the_work_tree(repo):
    path = write(repo.path / ".cursor/mcp.json", JSON_CONFIG)
    path.chmod(0o640)
    [folder] = repo.oboe("setup", "cursor", "--json").json["backups"]
    assert folder.startswith(".git/") and (repo.path / folder / ".cursor/mcp.json").read_text() == JSON_CONFIG
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, repo.path / folder)] == [0o640, 0o700]
    assert sorted(os.listdir(path.parent)) == ["commands", "hooks.json", "mcp.json"]


def test_links_are_followed_but_not_out_of_the_project(repo, home):
    rules, private = write(repo.path / "AGENTS.md", "Rules\n"), write(home / "notes", "Private\n")
    (repo.path / "CLAUDE.md").symlink_to("AGENTS.md")
    (repo.path / "GEMINI.md").symlink_to(private)
    outcome = repo.oboe("setup", "claude", "codex", "gemini")
    assert outcome.code == 1 and "outside its files" in outcome.err and private.read_text() == "Private\n"
    assert (repo.path / "CLAUDE.md").is_symlink()
    assert rules.read_text().count("gitobo:begin") == 1 and "@AGENTS.md" not in rules.read_text()


def test_a_failure_part_way_undoes_the_rest(repo, home):
    write(repo.path / "AGENTS.md", "Rules\n")
    before = picture(repo, home)
    write(repo.path / ".git/config.lock", "")  # the alias is set last
    outcome = repo.oboe("setup", "codex")
    assert outcome.code == 1 and "No file was changed" in outcome.err
    assert picture(repo, home) == before


def test_ctrl_c_leaves_nothing_half_written(repo, home, monkeypatch):
    before, write_file = picture(repo, home), Plan._write

    def interrupted(plan, path, data, *rest, **named):
        write_file(plan, path, data, *rest, **named)
        if path.name == "SKILL.md" and data:
            raise KeyboardInterrupt

    monkeypatch.setattr(Plan, "_write", interrupted)
    with pytest.raises(KeyboardInterrupt):
        install.plan_setup(Scope(None), named(["claude"])).apply()
    assert picture(repo, home) == before


def test_a_file_that_a_client_saved_meanwhile_is_not_overwritten(home):
    path = write(home / ".claude.json", "{}")
    plan = install.plan_setup(Scope(None), named(["claude"]))
    write(path, '{"new": 1}')
    with pytest.raises(Refused, match="changed meanwhile"):
        plan.apply()
    assert path.read_text() == '{"new": 1}'


def test_a_config_may_be_a_link_to_a_file_of_any_name(repo, home):
    link = home / ".codex/config.toml"
    link.parent.mkdir()
    link.symlink_to(write(home / "dotfiles/codex", TOML_CONFIG))
    assert repo.oboe("setup", "codex", "--user").code == 0
    assert link.is_symlink() and list(servers_in(link)) == ["db", "oboe"]


def test_the_diff_of_a_long_file_gives_the_right_lines(repo):
    write(repo.path / "GEMINI.md", "".join(f"Rule {n}\n" for n in range(1, 101)))
    shown = repo.oboe("setup", "gemini", "--dry-run").out
    assert "+++ GEMINI.md\n@@ -99,2 +99," in shown and " Rule 100\n+\n+<!-- gitobo:begin -->" in shown


def test_links_that_git_checked_out_as_files_are_followed_and_left_whole(repo, tmp_path):
    write(repo.path / "AGENTS.md", "Rules\n")
    write(repo.path / "team/skills/README.md", "Ours\n")
    (repo.path / "CLAUDE.md").symlink_to("AGENTS.md")
    (repo.path / ".claude").mkdir()
    (repo.path / ".claude/skills").symlink_to("../team/skills")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Share the rules")
    repo.git("clone", "-q", "-c", "core.symlinks=false", ".", tmp_path / "clone")
    clone = Repository(tmp_path / "clone")
    assert clone.oboe("setup", "claude").code == 0
    assert clone.git("diff", "--name-only") == "AGENTS.md"
    assert (clone.path / "team/skills/oboe/SKILL.md").exists()


@pytest.mark.parametrize("link", [".claude/commands/obo.md", ".claude/commands", "AGENTS.md"])
def test_nothing_is_written_through_a_link_to_nothing(repo, link):
    (repo.path / link).parent.mkdir(parents=True, exist_ok=True)
    (repo.path / link).symlink_to(repo.path / "submodule/shared")
    done = repo.oboe("setup", "claude")
    assert done.code == 1 and f"The link {link} leads to" in done.err
    assert (repo.path / ".mcp.json").exists() and not (repo.path / "submodule").exists()
    assert repo.oboe("setup", "claude", "--remove").code == 0 and (repo.path / link).is_symlink()


def test_a_link_to_a_file_that_set_up_makes_is_followed(repo):
    (repo.path / "CLAUDE.md").symlink_to("AGENTS.md")
    assert repo.oboe("setup", "claude").code == 0
    assert "memory_onboard" in (repo.path / "CLAUDE.md").read_text()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("prettier"), reason="needs prettier")
def test_prettier_would_change_nothing_that_set_up_writes(repo):
    def write_all(folder, *options):
        project = Repository.create(repo.path / folder)
        if folder == "used":
            write(project.path / "AGENTS.md", "# Rules\n\n- Use tabs.\n")
            write(project.path / ".mcp.json", '{ "mcpServers": { "db": { "command": "db" } } }\n')
            hooks = '{\n  "hooks": { "SessionStart": [{ "hooks": [] }] },\n  "model": "small"\n}\n'
            write(project.path / ".claude/settings.json", hooks)
            project.oboe("setup", "all")
        assert project.oboe("setup", "all", *options).code == 0
        assert project.oboe("init", "--ci", "github").code == project.oboe("init", "--ci", "gitlab").code == 0

    write_all("new")
    write_all("used", "--tools", "core,oboe_list_sessions,oboe_list_items,memory_list_tickets")
    done = subprocess.run(["prettier", "--check", "."], cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
