"""The manual says what the code does."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
import reference

from gitobo.cli.setup.command_docs import command_docs

PAGES = [reference.DOCS.parent / "README.md", *sorted(reference.DOCS.glob("*.md"))]


def test_the_references_are_up_to_date():
    stale = [
        name for name, text in reference.pages().items() if (reference.DOCS / name).read_text("utf-8") != text
    ]
    assert not stale, "run `python tests/reference.py`"


def test_every_command_takes_json():
    assert [each.usage for each in command_docs() if not each.verbs and "--json" not in each.flags] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_names_only_commands_flags_and_pages_that_exist(page):
    text, known = page.read_text("utf-8"), {each.words: each for each in command_docs()}
    for line in re.findall(r"git[ -]oboe ([a-z][^`#\n|>&;]*)", text):
        words = tuple(line.split())
        doc = known.get(words[:2]) or known.get(words[:1])
        assert doc, line
        assert doc.verbs or set(re.findall(r"(?<= )--[a-z-]+", line)) <= {*doc.flags, "--help"}, line
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@needs("man")
def test_git_opens_the_man_page(repo, tmp_path):
    (tmp_path / "man1").mkdir()
    (tmp_path / "man1/git-oboe.1").write_text(repo.oboe("manual").out)
    done = repo.run("--help", env={"MANPATH": str(tmp_path), "MANWIDTH": "100"})
    assert done.code == 0 and "git oboe ticket claim [ID]" in done.out and done.err == ""


@needs("bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("git oboe tick", ["ticket"]),
        ("git oboe ticket c", ["create", "claim", "cancel"]),
        ("git oboe ticket list --a", ["--assigned-to", "--all", "--agent"]),
    ],
)
def test_bash_completes_nouns_verbs_and_flags(repo, typed, offered):
    words = typed.split()
    ask = f'COMP_WORDS=({typed}); COMP_CWORD={len(words) - 1}; _git_oboe; echo "${{COMPREPLY[@]}}"'
    done = subprocess.run(
        ["bash"], input=repo.oboe("completion", "bash").out + ask, capture_output=True, text=True
    )
    assert done.stdout.split() == offered


@pytest.mark.slow
def test_the_readmes_example_prints_what_it_shows(repo):
    example = re.search(r"```console\n(.*?)```", PAGES[0].read_text("utf-8"), re.DOTALL)[1]
    (repo.path / "src").mkdir()
    (repo.path / "src/app.py").write_text(
        'import os\n\ndef settings():\n    return open("app.toml").read()\n'
    )
    repo.git("add", ".")
    repo.git("commit", "-m", "Read the settings")
    repo.git("config", "user.name", "Dev")
    dates = re.compile(r"\d{4}-\d\d-\d\d|\d{8}_\d{6}")
    for step in example.split("$ git ")[1:]:
        line, _, shown = step.partition("\n")
        printed = repo.git(*shlex.split(line))
        assert not shown or dates.sub("", shown.strip()) == dates.sub("", printed)
    assert shown


def test_the_python_example_runs(repo):
    example = re.search(r"```python\n(.*?)```", (reference.DOCS / "python.md").read_text("utf-8"), re.DOTALL)[
        1
    ]
    subprocess.run([sys.executable, "-c", example], cwd=repo.path, check=True)
    assert [item["resolution"] for item in repo.records("items")] == ["Removed"]
