"""A Markdown checklist as a session, and importing it again."""

import pytest

PLAN = """---
owner: me
---
# Release

Some prose, and [a link](https://example.com).

- [ ] Write the notes
  for the release

  Mention `--close-fixed`.
  - a plain point
- [x] Bump the version
- [x](https://example.com) is a link

## Checks

1. [ ] Test
   * [X] On Linux
   * [ ] On macOS
2. [-] Test on DOS

```
- [ ] An example
```
"""


def bring(repo, text, *flags, encoding="utf-8", newline="\n"):
    (repo.path / "TODO.md").write_text(text, encoding=encoding, newline=newline)
    return repo.oboe("--json", "import", "TODO.md", *flags).json


def items(repo):
    return sorted(repo.oboe("--json", "list", "-n", 0).json["items"], key=lambda item: item["id"])


def states(repo):
    return [(item["title"], item["status"]) for item in items(repo)]


def test_a_checklist_becomes_a_session(repo):
    report = bring(repo, PLAN)
    assert [(i["title"], i["category"], i["status"], i.get("depends_on")) for i in items(repo)] == [
        ("Write the notes for the release", "General", "pending", None),
        ("Bump the version", "General", "completed", None),
        ("Test", "Checks", "pending", [4, 5]),
        ("On Linux", "Checks", "completed", None),
        ("On macOS", "Checks", "pending", None),
        ("Test on DOS", "Checks", "skipped", None),
    ]
    assert items(repo)[0]["description"] == "Mention `--close-fixed`.\n- a plain point"
    (session,) = repo.records("sessions")
    assert (session["title"], [session["name"]]) == ("Release", report["session_files"])
    assert "line 24 is no item" in report["notes"][0]


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_the_same_file_as_another_editor_saves_it_changes_nothing(repo, encoding, newline):
    bring(repo, PLAN)
    tip = repo.tip
    assert (bring(repo, PLAN, encoding=encoding, newline=newline)["same"], repo.tip) == (7, tip)


def test_importing_again_takes_the_files_changes_and_keeps_ours(repo):
    bring(repo, "- [ ] One\n- [ ] Two\n- [ ] Three\n- [ ] Gone\n- [ ] Write the relase notes\n")
    repo.oboe("complete", 1, "Done here")
    report = bring(repo, "- [ ] New\n- [ ] Three\n- [x] Two\n- [ ] One\n- [ ] Write the release notes\n")
    assert states(repo) == [
        ("One", "completed"),
        ("Two", "completed"),
        ("Three", "pending"),
        ("Gone", "pending"),
        ("Write the release notes", "pending"),
        ("New", "pending"),
    ]
    assert (report["added"], report["updated"], report["differs"]) == (1, 2, 0)
    assert report["notes"] == ["1 open item is no longer in the checklist: 4."]
    bring(repo, "- [x] One\n- [ ] Write the release notes\n")
    assert items(repo)[0]["resolution"] == "Done here"
    assert bring(repo, "- [ ] One\n- [ ] Write the release notes\n")["added"] == 0
    assert (items(repo)[0]["status"], items(repo)[0]["resolution"]) == ("pending", None)
    assert repo.oboe("verify").code == 0


def test_what_both_sides_changed_is_kept_until_update(repo):
    bring(repo, "- [ ] One\n- [ ] Two\n")
    repo.oboe("in-progress", 1)
    repo.oboe("in-progress", 2)
    ticked, tip = "- [x] One\n- [ ] Two\n", repo.tip
    assert ([each["fields"] for each in bring(repo, ticked)["differences"]], repo.tip) == ([["status"]], tip)
    assert "Add --update" in repo.oboe("import", "TODO.md").out
    bring(repo, ticked, "--update")
    assert [(item["status"], "held_by" in item) for item in items(repo)] == [
        ("completed", False),
        ("in_progress", True),
    ]


def test_a_similar_new_task_does_not_inherit_an_end(repo):
    bring(repo, "- [x] Fix the test of module a\n")
    repo.oboe("add", "-s", repo.records("sessions")[0]["name"], "Fix the test of module c")
    bring(repo, "- [ ] Fix the test of module b\n")
    assert [status for _, status in states(repo)] == ["completed", "pending", "pending"]


def test_no_entry_is_lost_without_a_word(repo):
    report = bring(repo, "\x1b[32m- [ ] Pasted\x1b[0m\n\n-[ ] No space\n\n[x] No bullet\n\n[x](a link)\n")
    assert states(repo) == [("Pasted", "pending")]
    assert "line 3, 5 is no item" in report["notes"][0]
    assert "git oboe import" in repo.oboe("create", "-i", "TODO.md").err


def test_equal_entries_go_by_their_headings(repo):
    bring(repo, "## A\n- [x] Test\n## B\n- [ ] Test\n")
    assert bring(repo, "## B\n- [ ] Test\n")["same"] == 2


def test_a_secret_is_redacted_and_its_entry_is_still_known(repo):
    text = f"- [ ] Rotate ghp_{'a1B2' * 9}\n"
    assert bring(repo, text)["redacted"]
    assert bring(repo, text)["same"] == 2


@pytest.mark.slow
def test_a_checklist_from_standard_input_is_known_by_its_title(repo):
    assert [repo.run("--json", "import", "-", stdin=PLAN).json["added"] for _ in "12"] == [7, 0]


@pytest.mark.parametrize("text", ["# Notes\n- plain\n", "```\n- [ ] An example\n```\n", ""])
def test_a_file_without_tasks_is_refused(repo, text):
    (repo.path / "TODO.md").write_text(text)
    assert ("has no checklist" in repo.oboe("import", "TODO.md").err, repo.tip) == (True, None)
