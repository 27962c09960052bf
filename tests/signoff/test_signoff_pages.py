"""The web page shows the same diff and what covers it, and takes a person's verdict."""

import pytest
from signoff_support import Team, app
from web_support import HOSTILE, Site

DIFF = "signoffs/diff?q=main..topic"
pytestmark = pytest.mark.slow


def answer(site, verdict, digest=None, **more):
    form = {"range": "main..topic", "answer": verdict, "digest": digest or site.get(DIFF).digest}
    return site.post("signoffs/diff/verdict", form | more)


def test_a_person_signs_off_on_the_page_only_the_diff_that_it_showed(repo):
    team = Team(repo, 'code_approval = "human"\nself_approval = true\nexempt_paths = ["*.md"]', people=())
    team.commit(HOSTILE, {"<b>.md": HOSTILE + "\n"})
    repo.call("oboe_request_signoff")
    with Site(repo.path) as site:
        assert "Asked for main..topic" in site.get("signoffs").text
        page = site.get(DIFF)
        assert "<img" not in page.html and "<b>.md" not in page.html and f"+{HOSTILE}" in page.text
        assert "<b>.md (new) Needs no sign-off exempt" in page.text
        assert "app.py Needs 1 sign-off from any person" in page.text and "-n3 = 3 +n3 = 300" in page.text
        team.commit("Slip", app(n3=301))
        assert (answer(site, "approved", page.digest).status, repo.tip) == (409, None)
        assert "Signed off by tester@example.com" in answer(site, "approved").text
        assert team.passes() and team.stored()["channel"] == "web"
        assert "app.py Signed off by tester@example.com covered" in site.get(DIFF).text
        assert "Asked for" not in site.get("signoffs").text
        team.commit("More", app(n3=301, n20=0))
        assert "+n20 = 0" in site.get(DIFF).text and "+n3 = 301" not in site.get(DIFF).text
        assert "+n3 = 301" in site.get(f"{DIFF}&show=whole").text
        assert answer(site, "withdrawn").status == 200 and not team.passes("main..topic~")
        assert site.get("signoffs/diff?q=main..nothing").status == 404
    assert repo.oboe("verify").code == 0


def test_the_page_never_uses_the_key_and_can_still_reject(repo):
    team = Team(repo)
    team.commit("Generate", {"long.txt": "line\n" * 20_001})
    with Site(repo.path) as site:
        page = site.get(DIFF)
        assert "git oboe signoff main..topic" in page.text and 'value="approved"' not in page.html
        assert "too long for a page" in page.text
        assert "only the command line can give" in answer(site, "approved", page.digest).text
        assert "needs a reason" in answer(site, "rejected", page.digest).text and repo.tip is None
        team.signoff()
        assert answer(site, "rejected", page.digest, note=HOSTILE).status == 200
        assert "<img" not in site.get("signoffs").html
    assert HOSTILE in team.problems()["code_rejected"]
