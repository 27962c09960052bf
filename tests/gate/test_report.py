"""What a reviewer reads, and that stored text stays text wherever it is shown."""

import re
import shlex
from html.parser import HTMLParser

import pytest
from approval_support import Person, ok, on_item, on_posix, stored
from gate_support import bare, clone, commit, put_link, sign, team, work_on
from markdown_it import MarkdownIt
from support import SESSION

from gitobo.gate.forks import without_login
from gitobo.gate.markdown import COMMENT_BYTES

HOSTILE = (
    '<script>alert(1)</script><img src=x onerror="y"> ![a](https://evil.example/a.png) '
    "@team #1 www.evil.example\n"
    "::error::forged\r\n/merge\n# Head `x` **b** | \x1b[31m\x1b]0;title\x07 "
    "%0A ##[error]old \u202e &#64;me {{ 7*7 }}"
)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def worked(repo):
    sign(team(repo))
    on_item(repo, "mark_in_progress")
    put_link(repo, work_on(repo), stored(repo)["key"])
    on_item(repo, "mark_complete", resolution="Rejects an empty title")
    on_item(repo, "mark_skip", 2, reason="The driver binds it")
    commit(repo, "Tidy up", {"app.py": "two\n"})
    return repo


@pytest.fixture
def hostile(repo):
    parts = [HOSTILE[:100], HOSTILE[100:]]
    team(repo, items=[{"id": HOSTILE[:30], "title": HOSTILE}, *({"title": part} for part in parts)])
    for item in repo.records("items"):
        repo.call(
            "oboe_update_field", session_file=SESSION, item_id=item["id"], field="description", value=HOSTILE
        )
        on_item(
            repo, "set_approval", item["id"], approval_status="denied", note=HOSTILE, agent_name="@team <b>"
        )
        commit(repo, f"{HOSTILE}\n\nOboe-Item: {item['key']}\nOboe-Item: <b>@team")
    commit(repo, "##[error]x @team <b>", {"`@team`": "x"}, "--author=@team *b* <a@example.com>")
    repo.git("branch", "-m", "`@team`#1")
    return repo


def test_the_markdown_leads_with_the_verdict_and_ends_with_plain_git(worked):
    text = ok(worked.oboe("report")).out.replace("\u200b", "")
    for pattern, name in (
        (r"\b[0-9a-f]{10,12}\b", "ID"),
        (r"\d{4}-\S+ \d\d:\d\d", "WHEN"),
        (r"/\w\w/", "/../"),
    ):
        text = re.sub(pattern, name, text)
    assert text.splitlines() == [
        "## ❌ gitobo: Failed",
        "",
        "1 problem must be put right.",
        "",
        '`main..fix` · 2 commits · `approval = "signed"`',
        *("", "### Needs attention", ""),
        "- ❌ **Commit ID: Tidy up** — It names no item or ticket. "
        "Link it, with its item or ticket for ID, then sync: `git oboe link ID ID`",
        *("", "### Work", ""),
        "- **Item 1: Validate the input** (completed; signed)",
        "  - Decision: Signed by lead@example.com, WHEN UTC",
        "  - Text: A missing title crashes the handler.",
        "  - Outcome: Rejects an empty title",
        "  - Commits: `ID`",
        "  - Timeline: added (Tester, WHEN) → approved with a signature (Tester, WHEN) → "
        "in progress (Tester, WHEN) → completed (Tester, WHEN)",
        *("", "### Commits", ""),
        "- `ID` Fix item 1 — Item 1",
        "- `ID` Tidy up — no work",
        *("", "### Skipped and open", ""),
        "- Session **Review**: 1 completed, 1 skipped, 1 open",
        "",
        "Open findings may be vulnerabilities, so only --full lists them.",
        *("", "### See it with git", ""),
        "```sh",
        "git fetch origin refs/oboe/state",
        "git log ID..ID",
        "git log -p --full-history ID -- :/items/../ID.json",
        "```",
    ]


@pytest.mark.slow
def test_the_plain_git_commands_show_the_records_in_a_new_clone(worked, tmp_path):
    remote = bare(tmp_path / "remote.git")
    worked.git("push", "-q", "--mirror", remote.path)
    reader = clone(remote, tmp_path / "reader")
    shown = "".join(
        reader.git(*shlex.split(line)[1:]) for line in worked.oboe("report", "--json").json["commands"]
    )
    assert "Tidy up" in shown
    assert '+    "channel": "signed"' in shown


@pytest.mark.slow
@pytest.mark.parametrize("scope", [(), ("--session", SESSION)])
def test_skipped_and_open_items_are_listed_only_with_full(worked, scope):
    for form in ("markdown", "html", "json"):
        brief, full = (ok(worked.oboe("report", "--format", form, *scope, *f)).out for f in ((), ("--full",)))
        assert "Rejects an empty title" in brief
        for withheld in ("the admin page", "Escape the query", "The driver binds it"):
            assert (withheld in brief, withheld in full) == (False, True)


def test_a_sessions_report_has_its_commits_and_no_others(worked):
    document = worked.oboe("report", "-s", SESSION, "--json").json
    assert (document["verdict"], [each["subject"] for each in document["commits"]]) == (
        "passed",
        ["Fix item 1"],
    )


def test_items_of_two_sessions_have_different_names(worked):
    first, other = stored(worked)["key"], "session_20270202_090000.json"
    worked.call("oboe_create", session_file=other, title="Review", description="", items=[{"title": "Two"}])
    second = next(each["key"] for each in worked.records("items") if each["title"] == "Two")
    commit(worked, f"Both\n\nOboe-Item: {first}\nOboe-Item: {second}", {"both.py": "b"})
    document = worked.oboe("report", "--json").json
    names = [f"Item 1 of {SESSION}", f"Item 1 of {other}"]
    assert [each["name"] for each in document["work"]] == names
    assert [each["name"] for each in document["commits"][-1]["work"]] == names
    assert document["attention"][0]["about"] == f"{names[1]}: Two"


def test_a_file_gets_the_format_of_its_name_and_mistakes_are_named(worked):
    assert worked.oboe("report", "-o", "r.HTML").out == "Wrote r.HTML.\n"
    assert (worked.path / "r.HTML").read_text(encoding="utf-8").startswith("<!doctype html>")
    assert "Cannot write" in worked.oboe("report", "-o", "no/such/folder.md").err
    assert worked.oboe("report", "main..fix", "-s", SESSION).code == 2
    assert worked.oboe("report", "--json", "--format", "html").code == 2


def test_hostile_text_in_markdown(hostile):
    page = Page(MarkdownIt().enable(["table", "strikethrough"]).render(ok(hostile.oboe("report")).out))
    assert page.tags == {"h2", "h3", "p", "ul", "li", "strong", "code", "pre"}
    assert "<script>alert(1)</script>" in page.text
    prose = page.text.replace("main..`@team`#1", "")  # in a code span, where hosts find no mention
    assert re.findall(r"@\w|#\d|://|www\.e|^\s*(?:/|::)|[\x1b\x07\u202e]", prose, re.MULTILINE) == []


def test_hostile_text_in_html(hostile):
    html = ok(hostile.oboe("report", "--format", "html", "--full")).out
    page = Page(html)
    assert not page.tags & {"script", "img", "iframe"}
    assert {name for name, _ in page.attributes if name in ("src", "onerror", "style")} == set()
    assert {value[0] for name, value in page.attributes if name == "href" and value != "data:,"} == {"#"}
    assert "<script>alert(1)</script>" in page.text
    assert "{{ 7*7 }}" in page.text
    assert not re.search("[\x1b\x07\u202e]", html)


def test_hostile_text_in_annotations(hostile, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    outcome = hostile.oboe("check")
    lines = outcome.err.splitlines()
    assert [line[:22] for line in lines] == ["::error title=gitobo::"] * 7
    assert "%250A" in outcome.err
    assert not re.search(r"%0A|##\[|\x1b", outcome.err + outcome.out)
    assert (tmp_path / "summary").read_text(encoding="utf-8") == hostile.oboe("report").out
    assert hostile.oboe("check", "nope").err.startswith('::error title=gitobo::"nope" is not a commit')


@pytest.mark.slow
@on_posix
@pytest.mark.parametrize("command", ["check", "report"])
def test_hostile_text_on_a_terminal(hostile, command):
    with Person(hostile, command, columns=200) as person:
        assert person.ends() == (command == "check")
    assert "<script>alert(1)</script>" in person.screen
    assert not re.search("[\x1b\x07\u202e]", person.screen)


def test_a_long_report_still_fits_a_comment(repo):
    team(repo, items=[{"title": "é@" * 100, "description": "*" * 600}] * 150)
    commit(repo, "All\n\n" + "\n".join(f"Oboe-Item: {item['key']}" for item in repo.records("items")))
    text = ok(repo.oboe("report")).out
    assert COMMENT_BYTES * 0.9 < len(text.encode()) <= COMMENT_BYTES
    assert "150 problems must be put right" in text
    shown, rest = text.count("- ❌"), re.search(r"And (\d+) more", text)[1]
    assert shown + int(rest) == 150
    assert text.count("```") == 2


def test_a_login_in_a_forks_url_is_not_published():
    assert without_login("https://ci:t@k@example.com/a@b.git") == "https://example.com/a@b.git"


def test_the_plain_git_commands_fetch_the_state_from_the_teams_own_repository(repo):
    team(repo, more='[sync]\nurl = "https://me:token@example.com/state.git"\n')
    commands = repo.oboe("report", "--json").json["commands"]
    assert commands[0] == "git fetch https://example.com/state.git refs/oboe/state"
