"""Whatever JSON an importer is given, it makes one commit or none, and never crashes."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import SESSION

ANY = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=12)
    | st.sampled_from([1, "closed"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
    max_leaves=4,
)


def shaped(names, **known):
    """An object of any of these keys, with any values."""
    return st.dictionaries(st.sampled_from(names.split()), ANY, max_size=5).map(lambda given: known | given)


def holding(name, entry):
    return ANY | st.fixed_dictionaries({name: ANY | st.lists(entry | ANY, max_size=3)})


ITEM = shaped(
    "id title status urgency blocker depends_on approval_status approval_mode approved_at resolution"
)
SESSION_KEYS = "title status created completed_at parent_session_file parent_item_id child_session_files"
MEMORY = shaped("id agent_name memory_type title content tags priority pinned timestamp created_at retracts")
TICKET_KEYS = "id title status priority claimed_by claimed_at rejection_count reviewed_by review_notes tags"
FILES = {
    f".github/oboe_sessions/{SESSION}": ANY
    | st.tuples(shaped(SESSION_KEYS), st.lists(ITEM | ANY, max_size=3)).map(lambda s: s[0] | {"items": s[1]}),
    ".agent-mem/memories.json": holding("entries", MEMORY),
    ".agent-mem/tickets/_index.json": holding("tickets", shaped(TICKET_KEYS, id="TK-0123456789ab")),
    ".agent-mem/digests.json": holding("digests", shaped("id agent_name summary compressed_at")),
    ".agent-mem/agents.json": ANY
    | shaped("agent_name agent_role status joined_at last_activity").map(lambda a: {"a": a}),
    ".agent-mem/state.json": ANY | shaped("value updated_at updated_by").map(lambda value: {"phase": value}),
    ".agent-mem/project.json": ANY | shaped("description tech_stack created_at"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
def test_any_json_is_imported_whole_or_refused(repo, name):
    file = repo.path / name
    file.parent.mkdir(parents=True)

    @settings(max_examples=40, suppress_health_check=list(HealthCheck))
    @given(FILES[name])
    def attempt(content):
        file.write_text(json.dumps(content))
        before = repo.tip
        done = repo.oboe("import", ".", "--update")
        assert done.code == 0 or (done.code == 1 and repo.tip == before), done.err
        for reading in (["brief", "--mode", "deep"], ["sessions"], ["log", "-n", "1"]):
            shown = repo.oboe(*reading)
            assert (shown.code, shown.err) == (0, "")

    attempt()
