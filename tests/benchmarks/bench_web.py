"""How long each view of `git oboe web` takes on a large board, and how soon a write shows in a browser.

python tests/benchmarks/bench_web.py [--memories N] [--items N]

It fails if a view's median passes 100 ms, or the median delay a second. Processor time is the server's,
read from /proc, on Linux. The delay needs Playwright and chromium. There is a ticket for every ten memories.
"""

import argparse
import shutil
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import median

sys.path.extend(str(Path(__file__).parents[1] / folder) for folder in ("", "web"))

from bench_waiting import cpu_seconds
from support import Repository
from web_support import Site, add_conflict, add_session, join
from workload import WORDS, items, ticket_id, write_board

ROUNDS = 30
VIEW_MS, DELAY_MS = 100, 1000
AGENTS = [f"agent-{n}" for n in range(20)]


def fill(repo, sizes):
    """Returns the views to time. The import comes last, so that the timeline's first page holds it."""
    findings = (item | {"rule": f"R{n % 40}"} for n, item in enumerate(items(sizes.items)))
    session, _ = add_session(repo, *findings)
    add_conflict(repo, "Ours", "Theirs")
    for name in AGENTS:
        join(repo, name)
    write_board(repo.path / ".agent-mem", sizes.memories)
    imported = repo.oboe("import", ".agent-mem")
    assert imported.code == 0, imported.err
    return {
        "Inbox": "",
        "A session": session,
        "A session, in groups by rule": f"{session}?group=rule",
        "Ticket board": "tickets",
        "Finished tickets": "tickets?show=finished",
        "A ticket": f"tickets/{ticket_id(2).removeprefix('TK-')}",
        "Agents": "agents",
        "Memory": "memory",
        "Memory, last page": f"memory?page={sizes.memories // 25}",
        "Search, two ordinary words": f"memory?q={WORDS[200]}+{WORDS[900]}",
        "Search, the two commonest words": f"memory?q={WORDS[0]}+{WORDS[1]}",
        "Conflicts": "conflicts",
        "Timeline": "timeline",
    }


def processor_ms(site):
    return 1000 * cpu_seconds(site.process.pid) if sys.platform == "linux" else float("nan")


def fetch_ms(site, path):
    start = time.perf_counter()
    answer = site.get(path)
    elapsed = (time.perf_counter() - start) * 1000
    assert answer.status == 200 and 'id="empty"' not in answer.html, answer.text
    return elapsed


def delays_ms(repo, site):
    """From the start of a write in this process until the browser's document holds it."""
    from playwright.sync_api import sync_playwright

    watch = """title => { window.shown = new Promise(resolve => new MutationObserver(
        () => document.body.textContent.includes(title) && resolve(Date.now())
    ).observe(document.body, {childList: true, subtree: true})) }"""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(site.url + "memory")
        page.get_by_text("live", exact=True).wait_for()
        for n in range(ROUNDS):
            page.evaluate(watch, title := f"News {n}.")
            start = time.time() * 1000
            repo.call("memory_write", agent_name=AGENTS[0], memory_type="todo", title=title, content="Text")
            yield page.evaluate("window.shown") - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"memories": 10_000, "items": 1000}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    sizes, slow = parser.parse_args(), []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        repo = Repository.create(Path(folder, "project"))
        views = fill(repo, sizes)
        with Site(repo.path) as site:
            print("| View | First, ms | Median, ms | Processor, ms |\n|---|--:|--:|--:|")
            for name, path in views.items():
                first, before = fetch_ms(site, path), processor_ms(site)
                usual = median(fetch_ms(site, path) for _ in range(ROUNDS))
                print(
                    f"| {name} | {first:.0f} | {usual:.0f} | {(processor_ms(site) - before) / ROUNDS:.0f} |"
                )
                if usual > VIEW_MS:
                    slow.append(name)
            if find_spec("playwright") and shutil.which("chromium"):
                delays = list(delays_ms(repo, site))
                print(
                    f"\nA write shows after {median(delays):.0f} ms (median); at most {max(delays):.0f} ms."
                )
                if median(delays) > DELAY_MS:
                    slow.append("the delay")
            else:
                print("\nThe delay was not measured: that needs Playwright and chromium.")
        Repository.close_all()
    sys.exit(f"Too slow: {', '.join(slow)}." if slow else 0)


if __name__ == "__main__":
    main()
