"""How many decisions a real scan takes in a browser: python tests/benchmarks/triage_in_browser.py REPO PATH

It clones REPO, runs ruff with all rules on PATH, and decides every finding in Chromium. The choices are
those of a plausible maintainer, and are model-labelled: the count shows the cost, not what is right.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
sys.path.insert(0, str(Path(__file__).parents[1] / "web"))

from playwright.sync_api import expect, sync_playwright
from ruff_scan import clone, parse_options, scan
from web_support import Site

# Families of rules, each decided through a filter. What is left is decided rule by rule.
FAMILIES = [
    ("rule:D2*,D4*", "Deny"),
    ("rule:D1*", "for later"),
    ("rule:EM*,TRY003", "Deny"),
    ("rule:FBT*", "Deny"),
    ("rule:PTH*", "for later"),
    ("rule:TC*", "Approve"),
    ("rule:PLR*,C901", "Deny"),
    ("rule:ARG*", "Deny"),
    ("rule:RET*,RSE*,SIM*,RUF*,UP*", "Approve"),
    ("rule:S1*,S3*,S7*", "Approve"),
]
# A rule with fewer findings than this goes into one last decision.
SMALLEST_GROUP = 5


def decide(page, fold, answer):
    """Returns the seconds from the click until the page has dropped the items."""
    gone = page.locator(f"[id='{fold.get_attribute('id')}']")
    fold.locator("summary").click()
    fold.get_by_label("Note").fill("Decided by rule")
    began = time.perf_counter()
    fold.get_by_role("button", name=answer).first.click()
    expect(gone).to_have_count(0)
    print(f"  {page.locator('#said').inner_text().strip()}")
    return time.perf_counter() - began


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("#connection")).to_have_text("live")


def triage(page):
    for text, answer in FAMILIES:
        search(page, text)
        if page.locator("#all-matched").count():
            yield decide(page, page.locator("#all-matched"), answer)
    search(page, "")
    while large := [
        group
        for group in page.locator("#list > details").all()
        if int(group.locator("summary .badge").inner_text().split()[0].replace(",", "")) >= SMALLEST_GROUP
    ]:
        yield decide(page, large[0], "Deny")
    search(page, "approval:unreviewed")
    if page.locator("#all-matched").count():
        yield decide(page, page.locator("#all-matched"), "for later")


def main():
    options = parse_options(__doc__)
    expect.set_options(timeout=120_000)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        repo = clone(options.repository, Path(folder))
        repo.call("oboe_create", title="Scan", input_file=scan(repo, options.path))
        found = repo.call("oboe_search", query="approval:needed")["total"]
        with Site(repo.path) as site:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.set_default_timeout(120_000)
            page.goto(site.url)
            page.locator("#approvals").get_by_role("link", name="Scan").click()
            seconds = list(triage(page))
        left = repo.call("oboe_search", query="approval:unreviewed")["total"]
        print(f"{found:,} findings, {len(seconds)} decisions, {left} left, the slowest {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
