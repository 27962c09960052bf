"""Input as clients and people really send it, input past the limits, and input that is noise."""

import json
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from session_support import CHILD, Queue, holds, refusal, start
from support import REF, SESSION

from gitobo import OboeError, limits
from gitobo.sessions.fields import CHECKS, DERIVED
from gitobo.tools import Tool, find_tool, history, items, maintenance, sessions


def test_arguments_may_be_wrapped_stringified_or_unknown(repo):
    repo.call("obo_create", params={"session_file": SESSION, "title": "T", "items": '[{"id": 7}]'})
    reply = Queue(repo).next(mark_in_progress="true", colour="red")
    holds(reply, id=7, status="in_progress", ignored_arguments=["colour"])
    assert "resolution is required" in refusal(repo, Queue(repo).mark_complete, 7)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_may_be_saved_as_windows_saves_it(repo, encoding):
    text = json.dumps([{"title": "Café", "status": "Deferred "}], indent=2, ensure_ascii=False)
    (repo.path / "items.json").write_text(text + "\n\n", encoding, newline="\r\n")
    Queue(repo).create(title="T", input_file="items.json")
    holds(Queue(repo).get_item(1), title="Café", status="deferred")


def test_a_bad_file_is_refused_with_its_cause(repo):
    file, create = repo.path / "items.json", Queue(repo).create
    assert "no file" in refusal(repo, create, title="T", input_file="items.json")
    assert "Cannot read" in refusal(repo, create, title="T", input_file=".git")
    causes = {
        b"": "is empty",
        b"[{},\n]": "not valid JSON",
        b'["caf\xe9"]': "not UTF-8",
        b"null": "must be a JSON array",
        b'[{"x": NaN}]': "JSON cannot store",
        b'[{"title": "\\ud800"}]': "not valid Unicode",
        b"[" * 65 + b"]" * 65: "64 levels",
        b"[" * 200_000: "64 levels",
    }
    for content, cause in causes.items():
        file.write_bytes(content)
        assert cause in refusal(repo, create, title="T", input_file="items.json")


def test_limits_are_refused_by_name_before_the_content_is_judged(repo):
    queue = start(repo, {})
    for tool in (queue.merge_items, queue.update_items):
        assert "limit is 100,000" in refusal(repo, tool, items=[None] * (limits.BATCH_ITEMS + 1))
    with (repo.path / "huge.json").open("wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    assert "256 MB" in refusal(repo, queue.merge_items, input_file="huge.json")
    assert "1 MB" in refusal(repo, queue.set, 1, "description", "x" * limits.RECORD_BYTES)


def test_python_values_that_json_cannot_hold_are_refused(repo):
    queue = start(repo)
    for item in ({1: "x"}, {"x": {None: 1}}, {"x": 10**5000}, {"id": 10**5000}, {"x": {1}}, {"x": b""}):
        assert "argument 'items'" in refusal(repo, queue.merge_items, items=[item])


WORDS = "in_progress blocked completed approved denied delayed cancelled any none now 2027-03-01 1,2"
LEAVES = (
    st.sampled_from([1, 2, "1", 0, None, True, "", "\0", "\ud800", 2**70, "0001-01-01", *WORDS.split()])
    | st.text(max_size=8)
    | st.integers()
    | st.floats()
)
FIELDS = st.sampled_from([*CHECKS, *DERIVED, "note"])
JSON = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=3), inner), max_leaves=4
)
ENTRIES = st.builds(dict.__or__, st.sampled_from([{}, {"id": 1}]), st.dictionaries(FIELDS, JSON, max_size=2))
# Noise alone would never get past the first check, so each call starts from arguments that work.
WORKING = {
    "session_file": SESSION,
    "parent_session_file": CHILD,
    "child_session_file": CHILD,
    "item_id": 1,
    "title": "T",
    "resolution": "R",
    "blocker": "B",
    "approval_status": "approved",
    "field": "note",
    "value": "V",
    "items": [],
}
# These name places on the disk, so their text must not lead out of the test's own repository.
PLACES = {"base_dir", "input_file", "session_file", "parent_session_file", "child_session_file"}
NOWHERE = JSON.filter(lambda value: not isinstance(value, str) or not set(value) & set("/\\~.:"))
LIKELY = {"items": st.lists(ENTRIES, max_size=2), "field": FIELDS}
SESSION_TOOLS = [
    tool.name
    for module in (sessions, items, history, maintenance)
    for tool in vars(module).values()
    if isinstance(tool, Tool)
]


@pytest.mark.parametrize("name", SESSION_TOOLS)
def test_any_json_gets_a_reply_or_a_refusal_with_no_commit(repo, name):
    start(repo, {"note": 1}, {"depends_on": [1]}).child(items=[]).hand_back()
    Queue(repo, CHILD).merge_items(items=[{}])
    origin, ref = repo.tip, repo.path / ".git" / REF
    fields = sorted(find_tool(name).arguments.model_fields)
    working = {field: WORKING[field] for field in fields if field in WORKING}
    if name.startswith("oboe_create"):
        del working["session_file"]

    def noise(field):
        return st.tuples(st.just(field), NOWHERE if field in PLACES else LIKELY.get(field, JSON) | JSON)

    likely = st.fixed_dictionaries({field: LIKELY[field] for field in fields if field in LIKELY})

    @settings(max_examples=30, suppress_health_check=list(HealthCheck))
    @given(likely, st.lists(st.sampled_from([*fields, "unknown"]).flatmap(noise), max_size=2))
    def call(plausible, arbitrary):
        ref.write_text(f"{origin}\n")
        try:
            reply = repo.call(name, **working | plausible | dict(arbitrary))
        except OboeError:
            assert ref.read_text().strip() == origin
        else:
            json.dumps(reply, allow_nan=False, ensure_ascii=False).encode()
            assert "unreadable" not in repo.call("oboe_list_sessions")

    call()


@pytest.mark.slow
def test_a_file_that_does_not_fit_in_memory_is_refused_by_name(repo):
    resource = pytest.importorskip("resource")
    (repo.path / "items.json").write_text("[" + "{}," * 20_000_000 + "{}]")
    done = subprocess.run(
        ["git-oboe", "create", "-i", "items.json"],
        cwd=repo.path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, repo.tip) == (1, None) and "100,000" in done.stderr
