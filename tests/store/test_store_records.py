"""What is stored: damaged and unknown records, the format version, secrets and the size limit."""

import json
from contextlib import closing
from datetime import datetime, timedelta

import pytest
from store_support import commit_by_hand, create, path_of, titles
from store_worker import CALLER, Note, open_store
from support import REF, SESSION

from gitobo.errors import InvalidInput
from gitobo.limits import RECORD_BYTES
from gitobo.store import snapshot
from gitobo.store.records import encode
from gitobo.store.redact import redact

# Put together here, so that no scanner takes this file for a leak.
SECRETS = {
    "github-token": "ghp_" + "a1" * 18,
    "gitlab-token": "glpat-" + "a1" * 10,
    "aws-access-key": "AKIA" + "A1" * 8,
    "google-api-key": "AIza" + "a" * 35,
    "anthropic-key": "sk-ant-" + "a1" * 20,
    "openai-key": "sk-proj-" + "a1" * 20,
    "stripe-key": "sk_live_" + "a1" * 12,
    "slack-token": "xoxb-" + "12-a" * 6,
    "npm-token": "npm_" + "a1" * 18,
    "pypi-token": "pypi-AgE" + "a1" * 30,
    "huggingface-token": "hf_" + "ab" * 17,
    "private-key": "-----BEGIN RSA PRIVATE" + " KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----",
}
TOKEN = SECRETS["github-token"]


@pytest.mark.parametrize("text", ["", "{ not JSON", "[]", '{"key": "0"}', "[" * 5000])
def test_a_damaged_record_is_named_and_hides_no_other(repo, text):
    create(repo, "A", "B")
    path = path_of(repo, "A")
    commit_by_hand(repo, {path: text})
    listed = repo.oboe("list")
    assert (listed.code, path in listed.err, titles(repo)) == (0, True, ["B"])
    assert repo.oboe("complete", 2, "Done").code == 0
    assert repo.git("show", f"{REF}:{path}") == text


def test_unknown_fields_and_folders_survive_a_write(repo):
    create(repo, "A")
    path, later = path_of(repo, "A"), {"nested": [1, None, 2.5]}
    foreign = {"plans/ab/abcdefabcdef.json": "{}", "NOTICE": "text", "format.json": '{"version": 1, "x": 2}'}
    commit_by_hand(repo, {path: json.dumps(repo.records("items")[0] | {"later": later}), **foreign})
    repo.call("oboe_mark_complete", session_file=SESSION, item_id=1, resolution="Done")
    (item,) = repo.records("items")
    assert (item["status"], item["later"]) == ("completed", later)
    assert {name: repo.git("show", f"{REF}:{name}") for name in foreign} == foreign


@pytest.mark.parametrize(
    ("text", "advice"), [('{"version": 3}', "Upgrade gitobo"), ("no", "does not hold gitobo state")]
)
def test_another_format_is_refused(repo, text, advice):
    create(repo, "A")
    commit_by_hand(repo, {"format.json": text})
    tip = repo.tip
    for command in (["list"], ["add", "B"], ["log"]):
        refused = repo.oboe(*command)
        assert (refused.code, advice in refused.err, repo.tip) == (1, True, tip)


@pytest.mark.parametrize("kind", SECRETS)
@pytest.mark.parametrize("lead", ["token=", "Bearer%20", "line\\n", "«"])
def test_each_shape_is_redacted_in_values_and_keys(kind, lead):
    text, clean, found = f"{lead}{SECRETS[kind]} ok", f"{lead}[redacted: {kind}] ok", set()
    assert redact({text: [text, 1]}, found) == {clean: [clean, 1]}
    assert found == {kind}


@pytest.mark.parametrize(
    "text", ["5a6a6a12" * 5, "task-" + "a1" * 30, "ghp_short", "a -----BEGIN PRIVATE KEY----- header"]
)
def test_lookalikes_stay(text):
    assert redact(text, set()) == text


def test_no_object_or_local_file_holds_a_secret(repo):
    repo.git("switch", "-q", "-c", TOKEN)
    item = {"title": f"Leak {TOKEN}", "where": {TOKEN: TOKEN}}
    reply = repo.call("oboe_create", session_file=SESSION, title=TOKEN, items=[item])
    assert reply["redacted"] == ["github-token"]
    assert "github-token" in repo.oboe("complete", 1, f"Revoked {TOKEN}", "--agent", TOKEN).err
    stored = repo.git("log", "-p", REF)
    assert "Leak [redacted: github-token]" in stored
    assert "ghp_" not in stored
    assert not any(b"ghp_" in file.read_bytes() for file in (repo.path / ".git" / "oboe").glob("index-*"))


def test_redaction_can_be_turned_off(repo):
    repo.git("config", "oboe.redactSecrets", "false")
    create(repo, TOKEN)
    assert titles(repo) == [TOKEN]


def test_a_record_may_be_as_large_as_the_limit_and_no_larger(repo):
    key = "a" * 12
    room = RECORD_BYTES - len(encode({"key": key, "text": ""}))

    def put(size):
        def change(tx):
            tx.put(Note(key=key, text="x" * size))
            tx.describe("note.add", "A large note")

        return store.write(CALLER, change)

    with closing(open_store(repo.path)) as store:
        with pytest.raises(InvalidInput, match="the limit for a record is 1 MB"):
            put(room + 1)
        assert repo.tip is None
        assert put(room).commit == repo.tip
        assert put(room).commit is None


def test_a_clock_set_back_leaves_the_log_in_order(repo, monkeypatch):
    class LastYear(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) - timedelta(days=365)

    create(repo, "A", "B")
    repo.oboe("complete", 1, "Done")
    monkeypatch.setattr(snapshot, "datetime", LastYear)
    repo.oboe("complete", 2, "Done")
    log = repo.oboe("log").out
    assert log.index("item 2: completed") < log.index("item 1: completed") < log.index("session: created")
    assert repo.oboe("doctor").code == 0
