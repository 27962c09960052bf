"""Secrets are found however they are wrapped, harmless text stays, and no route goes round redaction."""

import json
import random
import time
from contextlib import contextmanager

import pytest
from benchmarks.secret_samples import SHAPES, WRAPPINGS, boundary
from hypothesis import given, settings
from hypothesis import strategies as st
from store_support import commit_by_hand, create, path_of, titles
from support import REF, SESSION

from gitobo.board import delegation
from gitobo.board.ticket import Ticket
from gitobo.limits import RECORD_BYTES
from gitobo.sessions.models import Item
from gitobo.store import derive_key
from gitobo.store.redact import redact
from gitobo.text import printable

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
BEGIN, END = boundary("BEGIN"), boundary("END")
RANDOM = "q7Zk2Xw9Lm4Rb8Vn" + "3Tc6Yh1Jd5Fs0GpW"
KEY_LINE = RANDOM + RANDOM[::-1]
AWS_SECRET = RANDOM + "/" + RANDOM[:7]
COMMIT = "5718676a" * 5
PASSWORD = RANDOM[:14]
URL = "postgres://app:" + PASSWORD + "@db/shop"
CLEAN_URL = "postgres://app:[redacted: url-password]@db/shop"
# These break a long line in two, which may be in the middle of a token or between it and its label.
FOLDING = ("quoted-printable", "folded at 80 columns", "pprint")


def cleaned(value):
    return redact(value, set())


def history(repo):
    return repo.git("log", "-p", REF)


@contextmanager
def redaction_off(repo):
    """Also stands for an earlier version, which did not know the secrets that are stored meanwhile."""
    repo.git("config", "oboe.redactSecrets", "false")
    yield
    repo.git("config", "--unset", "oboe.redactSecrets")


# What is found


@pytest.mark.parametrize("kind", SECRETS)
@pytest.mark.parametrize("lead", ["token=", "Bearer%20", "line\\n", "«"])
def test_each_shape_is_redacted_in_values_and_keys(kind, lead):
    text, clean, found = f"{lead}{SECRETS[kind]} ok", f"{lead}[redacted: {kind}] ok", set()
    assert redact({text: [text, 1]}, found) == {clean: [clean, 1]}
    assert found == {kind}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_no_wrapping_hides_a_secret(wrapping):
    for shape, make in SHAPES.items():
        if wrapping not in FOLDING or shape.startswith("private-key"):
            sample, found = make(random.Random(shape + wrapping)), set()
            once = redact(WRAPPINGS[wrapping](sample.text), found)
            assert not sample.is_in(once), shape
            assert shape.partition(":")[0] in found
            assert cleaned(once) == once


@pytest.mark.parametrize(
    ("template", "secret", "kind"),
    [
        ("see https://ada:{}@example.com:8443/a@b.", "hunter2", "url-password"),
        ("smtp://ada@example.com:{}@mail:587", "p@ss:w0rd#1", "url-password"),
        ("redis://:{}@[::1]", "$ecret-42", "url-password"),
        ("https://x-access-token:{}@github.com/a/b", TOKEN, "github-token"),
        ("jdbc:sqlserver://db:1433;user=sa;password={};encrypt=true", PASSWORD, "url-password"),
        ("curl -H 'Authorization: Bearer {}' example.com", RANDOM, "authorization-header"),
        ("Proxy-Authorization: Basic {}.", "YWRhOmh1bnRlcjI=", "authorization-header"),
        ("authorization fails: Authorization: Token {}", COMMIT, "authorization-header"),
        ('headers["Authorization"] = "{}"', RANDOM, "authorization-header"),
        ("Authorization: AWS4-HMAC-SHA256 SignedHeaders=host, Signature={}", COMMIT, "authorization-header"),
        ("Authorization: Bearer {}", TOKEN, "github-token"),
        ("AWS Secret Access Key [None]: {}\nDefault region", AWS_SECRET, "aws-secret-key"),
        ("failed\x1b[31m{}\x1b[0m.", TOKEN, "github-token"),
        ("C:\\keys\\{}", SECRETS["npm-token"], "npm-token"),
        ("a%3D{}%26b", TOKEN.replace("_", "%5F"), "github-token"),
        ("-{}\n context", f"{BEGIN}\n-{KEY_LINE}\n-Qg==\n-{END}", "private-key"),
        ("{}\nThen OpenSSL failed in\n" + COMMIT, f"{BEGIN}\n{KEY_LINE}", "private-key"),
        ("{}\nPrivate-MAC: none", f"Private-Lines: 1\n{KEY_LINE}", "private-key"),
        (BEGIN + " starts a file that holds this line: {}", KEY_LINE, "private-key"),
    ],
)
def test_only_the_secret_is_replaced(template, secret, kind):
    assert cleaned(template.format(secret)) == template.format(f"[redacted: {kind}]")


@pytest.mark.parametrize(
    "value",
    [
        {"Authorization": f"Basic {RANDOM}"},
        {"authorization": RANDOM},
        {"Authorization": [f"Token {RANDOM}"]},
        {"Authorization": {"value": RANDOM}},
        {"name": "Authorization", "value": RANDOM},
        ("Authorization", f"Basic {RANDOM}"),
        {"aws_secret_access_key": AWS_SECRET},
        {"SecretAccessKey": AWS_SECRET},
    ],
)
def test_the_label_may_be_the_key_or_the_element_beside_the_secret(value):
    stored = json.dumps(cleaned(value))
    assert RANDOM not in stored
    assert stored.count("[redacted") == 1


def test_nothing_that_is_dropped_for_display_can_split_a_token():
    for dropped in (chr(code) for code in range(0x3000) if not printable(chr(code))):
        assert cleaned(TOKEN[:9] + dropped + TOKEN[9:]) == "[redacted: github-token]"


# What stays


@pytest.mark.parametrize(
    "text", ["5a6a6a12" * 5, "task-" + "a1" * 30, "ghp_short", "a -----BEGIN PRIVATE KEY----- header"]
)
def test_lookalikes_stay(text):
    assert redact(text, set()) == text


@pytest.mark.parametrize(
    "value",
    [
        "src/sk-" + "admin-dashboard-settings-panel-component.tsx",
        "dist/sk-" + "admin-dashboard-settings-panel-BxK3a9Zq.js",
        "sk-" + "proj-2027-03-01-release-notes-v2",
        "sk-" + f"proj-migration-{COMMIT}",
        "sk-" + "admin-DashboardSettingsPanelComponent",
        "task-" + f"admin-{RANDOM}",
        "xox" + "b-your-bot-token",
        "hf_" + "AutoModelForSequenceClassificationWrapper",
        "keyJsonSerializer.serializeWithTypeInformation.toString",
        *(f"Authorization: Bearer {each}" for each in ("<token>", "$TOKEN", "${API_TOKEN}", "{token}")),
        *(f"Authorization: Bearer {each}" for each in ("YOUR_ACCESS_TOKEN", "tokens expire", "%7Btoken%7D")),
        "Authorization: Basic base64encodedcredentials",
        'headers["Authorization"] = "Basic " + base64.b64encode(pair)',
        f"Fix authorization: {COMMIT}",
        f"authorization: see https://example.com/{RANDOM}",
        *(f"postgres://user:{each}@host" for each in ("password", "$PASS", "${PASSWORD}", "{password}")),
        *(f"postgres://user:{each}@host" for each in ("<password>", "****", "%s", "%(pw)s", "%DB_PASS%")),
        *(f"postgres://user:{each}@host" for each in ("&lt;pw&gt;", "your-password", "DB_PW", "user")),
        "https://example.com/login?password=<your password>",
        "git@host:path/to/a@b",
        "http://host:8080/a@b",
        f"http://host:8080/{RANDOM}@b",
        "http://host:8080,ada@example.com",
        "git+ssh://git@github.com:org/repo.git@v1.2",
        f"docker://node:latest@sha256:{COMMIT}",
        f"aws_secret_access_key was removed in {COMMIT}",
        "secret key: src/main/java/com/example/auth/KeyLoader",
        f"The loader wants {BEGIN} on the first line, and {END} on the last.",
        f"Between {BEGIN} and {END}",
        f"{BEGIN}\n...\n{END}",
        f"{BEGIN}\n<your key>\n{END}",
        f'START = "{BEGIN}"\nEND = "{END}"',
        f"{BEGIN} is refused since {COMMIT}, as is {END}",
        f"Not {BEGIN} but\n-----BEGIN CERTIFICATE-----\n{KEY_LINE}\n-----END CERTIFICATE-----",
        {"files": {"docs/authorization": COMMIT, "secret_key": COMMIT}},
        f"-----BEGIN SSH SIGNATURE-----\nU1NIU0lH/{SECRETS['aws-access-key']}\n-----END SSH SIGNATURE-----\n",
    ],
)
def test_harmless_text_stays(value):
    found = set()
    assert (redact(value, found), found) == (value, set())


PIECES = [*SECRETS.values(), BEGIN, END, KEY_LINE, AWS_SECRET, RANDOM, URL, "Authorization", "Bearer"]
PIECES += ["secret_key", "://a", "?password=", "\x1b[0m", "\\n", "%20", "a few more words ", *": \n@/=\\"]


@pytest.mark.slow
@settings(max_examples=500)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=3))
def test_redacting_again_changes_nothing(texts):
    once, found = cleaned(texts), set()
    assert (redact(once, found), found) == (once, set())


def test_a_text_in_which_each_secret_hides_the_next_is_replaced_whole():
    assert cleaned(SECRETS["aws-access-key"] * 50) == "[redacted: aws-access-key]"


@pytest.mark.slow
@pytest.mark.parametrize("lead", ["", "://user:", f"{BEGIN}\n", "Authorization: Bearer "])
def test_time_is_linear_on_hostile_text(lead):
    def seconds(unit, size):
        text, began = lead + unit * (size // len(unit)) + f"@host {END}", time.process_time()
        cleaned(text)
        return time.process_time() - began

    units = ["\\", "%25", "\x1b[0", "-eyJ", "sk-proj-", "://a:", "://a:b/", "authorization: a=", "Aaa"]
    for unit in [*units, BEGIN, f"{BEGIN}{RANDOM} ", f"{KEY_LINE}\n", SECRETS["aws-access-key"]]:
        assert seconds(unit, RECORD_BYTES // 8) < 30 * seconds(unit, RECORD_BYTES // 128) + 0.3, unit


# Every way in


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


def test_a_tuple_from_python_is_redacted(repo):
    repo.call("oboe_create", title="Review", items=[{"header": ("X-Token", TOKEN)}])
    assert repo.records("items")[0]["extra"] == {"header": ["X-Token", "[redacted: github-token]"]}


def test_a_value_is_labelled_by_its_name_and_setting_it_again_changes_nothing(repo):
    repo.call("memory_onboard", agent_name="ada")
    arguments = {"agent_name": "ada", "key": "AWS_SECRET_ACCESS_KEY", "value": AWS_SECRET}
    assert repo.call("memory_update_state", **arguments)["redacted"] == ["aws-secret-key"]
    tip = repo.tip
    repo.call("memory_update_state", **arguments)
    assert (repo.tip, RANDOM in history(repo)) == (tip, False)


def across(width):
    """A text in which a cut at this width would leave half of the token."""
    return "x" * (width - 25) + f" {TOKEN} end"


def scan(message):
    run = {"tool": {"driver": {"name": "lint"}}, "results": [{"ruleId": "R1", "message": {"text": message}}]}
    return {"version": "2.1.0", "runs": [run]}


def as_finding(repo):
    return repo.call("oboe_create", title="Scan", items=scan(across(120)))


def as_commit_subject(repo):
    create(repo, "A")
    repo.git("commit", "-q", "--allow-empty", "-m", across(200))
    return repo.oboe("--json", "link", 1).json


def as_readme(repo):
    (repo.path / "README.md").write_text(across(3000))
    return repo.call("memory_bootstrap", agent_name="ada", description="A shop")


def as_warning(repo):
    return repo.call("memory_bootstrap", agent_name="ada", description="A shop", known_warnings=[across(200)])


def as_pinned_summary(repo):
    repo.call("memory_onboard", agent_name="ada")
    return repo.call("memory_checkpoint", agent_name="ada", summary=across(180))


def as_agent_name(repo):
    return repo.call("oboe_create", title="Review", agent_name=across(100))


def as_title_in_a_subject(repo):
    return repo.call("oboe_create", title=across(100 - len("session: created with 0 items (")))


CUTS = [as_finding, as_commit_subject, as_readme, as_warning, as_pinned_summary, as_agent_name]


@pytest.mark.parametrize("write", [*CUTS, as_title_in_a_subject])
def test_text_is_redacted_before_it_is_cut(repo, write):
    assert write(repo)["redacted"] == ["github-token"]
    assert "ghp_" not in history(repo)


@pytest.mark.parametrize("write", [*CUTS, as_title_in_a_subject])
def test_text_is_only_cut_when_redaction_is_off(repo, write):
    with redaction_off(repo):
        assert "redacted" not in write(repo)
    assert TOKEN[:20] in history(repo)
    assert "[redac" not in history(repo)


def test_a_subject_does_not_join_a_token_that_a_colour_code_split(repo):
    repo.call("oboe_create", title=f"\x1b[01;31m\x1b[K{TOKEN[:4]}\x1b[m\x1b[K{TOKEN[4:]}")
    assert TOKEN[4:] not in history(repo)


def test_a_finding_is_recognised_by_its_message_before_redaction(repo):
    message = f"Do not use {TOKEN}"
    repo.call("oboe_create", session_file=SESSION, title="Scan", items=scan(message))
    (item,) = repo.records("items")
    assert item["finding"]["group"] == derive_key("lint", "R1", "", message.replace("1", "0"))
    assert repo.call("oboe_merge_items", session_file=SESSION, items=scan(message))["known_findings"] == 1


# Text that is stored already


def store_approved_item(repo):
    item = {"title": f"Open {URL}", "description": URL, "where": {URL: URL}, "approval_status": "approved"}
    with redaction_off(repo):
        repo.call("oboe_create", session_file=SESSION, title="Review", items=[item])
    return repo.records("items")[0]


def test_an_unrelated_write_leaves_stored_text_and_its_approval_alone(repo):
    before = store_approved_item(repo)
    (repo.path / ".oboe.toml").write_text('[policy]\napproval = "any"\n')
    reply = repo.call("oboe_mark_complete", session_file=SESSION, item_id=1, resolution="Done")
    (after,) = repo.records("items")
    assert "redacted" not in reply
    assert (after["status"], Item(**after).digest) == ("completed", before["approval"]["digest"])
    assert PASSWORD not in repo.git("log", "-1", "--format=%s", REF)
    assert repo.oboe("verify").code == 0


def test_an_edit_redacts_the_text_that_it_changes_and_an_undo_brings_back_the_old(repo):
    before = store_approved_item(repo)
    assert "url-password" in repo.oboe("update", 1, "description", f"Was {URL}").err
    (after,) = repo.records("items")
    assert (after["title"], after["description"]) == (before["title"], f"Was {CLEAN_URL}")
    assert repo.oboe("undo").code == 0
    assert repo.records("items") == [before]


def test_a_repair_restores_a_record_as_it_was(repo):
    before = store_approved_item(repo)
    commit_by_hand(repo, {path_of(repo, before["title"]): "{ not JSON"})
    repo.oboe("doctor", "--fix")
    assert repo.records("items") == [before]


def test_a_new_note_leaves_the_earlier_notes_alone(repo):
    repo.call("memory_onboard", agent_name="ada")
    ticket = {"ticket_id": repo.oboe("--json", "ticket", "create", "Port it").json["id"], "agent_name": "ada"}
    with redaction_off(repo):
        repo.call("memory_update_ticket", note=f"First {URL}", **ticket)
    repo.call("memory_update_ticket", note=f"Second {URL}", **ticket)
    notes = [note["text"] for note in repo.records("tickets")[0]["notes"]]
    assert notes == [f"First {URL}", f"Second {CLEAN_URL}"]
    assert repo.oboe("verify").code == 0


def test_an_item_follows_the_ticket_whose_summary_it_has_in_redacted_form():
    submission = {"id": "s", "by": "ada", "at": "", "summary": URL}
    ticket = {"key": "t", "title": "", "priority": "low", "created_by": "", "created_at": ""}
    ticket |= {"status": "closed", "submission": "s", "submissions": [submission]}
    item = Item.model_construct(status="completed", resolution=CLEAN_URL)
    assert delegation.follows(item, Ticket.model_validate(ticket))


def test_a_stored_text_does_not_stand_in_for_one_with_another_secret():
    stored = f"[redacted: github-token] {URL}"
    assert redact(f"{TOKEN} {URL}", set(), lambda: [stored]) == stored
    for changed in (f"{TOKEN} {URL.replace(PASSWORD, 'hunter2')}", f"{TOKEN} {CLEAN_URL}"):
        assert redact(changed, set(), lambda: [stored]) == f"[redacted: github-token] {CLEAN_URL}"


def session_files(text):
    item = {"id": 1, "title": text, "description": text, "approval_status": "approved"}
    return {SESSION: json.dumps({"title": text, "created": "2027-01-01", "items": [item]})}


def board_files(text):
    ticket = {"id": "TK-3f9c1a0b77de", "title": text, "description": text, "status": "closed"}
    head = "**{0} by**: `ada`\n**{0} at**: 2027-01-01T09:00:00\n\n## {1}\n"
    return {
        "tickets/_index.json": json.dumps({"tickets": [ticket]}),
        "tickets/closed/TK-3f9c1a0b77de-submit.md": head.format("Submitted", "Summary") + text,
        "tickets/closed/TK-3f9c1a0b77de-review.md": head.format("Reviewed", "Review Notes") + text,
    }


@pytest.mark.parametrize("files", [session_files, board_files])
@pytest.mark.parametrize("stored", ["{token} {url}", "[redacted: github-token] {url}"])
def test_importing_again_what_an_earlier_version_imported_changes_nothing(repo, tmp_path, files, stored):
    folder = tmp_path / ".agent-mem" if files is board_files else tmp_path / "sessions"

    def imported(text, *options):
        for name, content in files(text).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content)
        return repo.oboe("--json", "import", folder, *options).json

    with redaction_off(repo):
        added = imported(stored.format(token=TOKEN, url=URL))["added"]
    tip = repo.tip
    assert (imported(f"{TOKEN} {URL}", "--update")["same"], repo.tip) == (added, tip)
    assert imported(f"{TOKEN} {URL} and more")["differs"] == added
