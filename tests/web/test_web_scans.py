"""What later scans have said about a finding, as the page shows it."""

import pytest
from web_support import Site, add_session


def scan(*files):
    places = ({"physicalLocation": {"artifactLocation": {"uri": file}}} for file in files)
    results = [{"message": {"text": "No licence"}, "locations": [place]} for place in places]
    return {"runs": [{"tool": {"driver": {"name": "lint"}}, "results": results}]}


@pytest.mark.slow
def test_a_carried_denial_and_an_absent_finding_say_what_they_are(repo):
    first = repo.call("oboe_create", title="First", items=scan("a.py"))["session_file"]
    verdict = {"approval_status": "denied", "approval_note": "<b>Generated</b>", "agent_name": "bot"}
    repo.call("oboe_set_approval", session_file=first, item_id=1, **verdict)
    later = repo.call("oboe_create", title="Later", items=scan("a.py", "b.py"))["session_file"]
    repo.call("oboe_merge_items", session_file=later, items=scan("a.py"))
    keys = [item["item_key"] for item in repo.call("oboe_list_items", session_file=later)["items"]]
    with Site(repo.path) as site:
        carried, absent = (site.get(f"items/{key}").html for key in keys)
    assert "denied (carried)" in carried
    assert f"carried over from item 1 of {first}, which bot (agent) denied: &lt;b&gt;Generated" in carried
    assert "no longer found" in absent


@pytest.mark.slow
def test_the_place_of_an_item_is_given_once_until_its_code_moves(repo):
    code = "def total(rows):\n    return sum(row.price for row in rows)\n"
    (repo.path / "cart.py").write_text(code)
    _, (key,) = add_session(repo, {"title": "Round it", "file": "cart.py", "line": 2})
    with Site(repo.path) as site:
        text = site.get(f"items/{key}").text
        assert ("cart.py:2" in text, text.count("cart.py")) == (True, 1)
        (repo.path / "cart.py").write_text(f"import os\n\n{code}")
        assert "file cart.py line 2 cart.py:4" in site.get(f"items/{key}").text
