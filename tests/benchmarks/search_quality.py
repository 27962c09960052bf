"""How well each kind of search finds the answers in search_quality.toml. Needs gitobo[semantic].

python tests/benchmarks/search_quality.py [--onboard onboard-memory-mcp]
"""

import argparse
import asyncio
import os
import subprocess
import tempfile
import tomllib
from contextlib import closing
from pathlib import Path
from statistics import mean

from mcp import ClientSession, StdioServerParameters, stdio_client

import gitobo
from gitobo.board.search import entry_ids, semantic
from gitobo.kinds import KINDS
from gitobo.store import Caller, Store, discover

DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
NAMES = {title: name for name, (_, title, *_) in DATA["memories"].items()}
ANSWERS = {query: names for group in DATA["queries"].values() for query, names in group.items()}
QUERIES = [*ANSWERS, *DATA["unrelated"]]
SET_UP = [("memory_init", {"description": "A web shop"}), ("memory_agent_join", {"agent_name": "a1"})] + [
    (
        "memory_write",
        {"agent_name": "a1", "memory_type": kind, "title": title, "content": content}
        | {"tags": [tag], "related_files": [file]},
    )
    for kind, title, content, tag, file in DATA["memories"].values()
]
LIMIT = 20


def ours(folder):
    """For each kind of search, the names that each query gives."""
    subprocess.run(["git", "init", "-q", folder], check=True)
    meaning = semantic.SemanticSearch.load(patient=True)
    with gitobo.Client(folder) as client, closing(Store(discover(folder), KINDS)) as store:
        replies = [client.call(tool, **arguments) for tool, arguments in SET_UP]
        names = {reply["id"]: NAMES[reply["title"]] for reply in replies[2:]}

        def by_tool(tool, query):
            return [names[each["id"]] for each in client.call(tool, query=query, limit=LIMIT)["entries"]]

        def by_cosine(view, query):
            cosines, _ = meaning.cosines(view, query)
            near = sorted((e for e in cosines if cosines[e] >= semantic.FLOOR), key=cosines.get, reverse=True)
            sql = "SELECT key FROM memories WHERE rowid = ?"
            return [names[view.scalar(sql, entry & entry_ids.ROW_MASK)] for entry in near[:LIMIT]]

        return {
            "gitobo keyword": {query: by_tool("memory_search", query) for query in QUERIES},
            "gitobo vectors alone": store.read(
                Caller("api"), lambda v: {q: by_cosine(v, q) for q in QUERIES}
            ),
            "gitobo fused": {query: by_tool("memory_search_vector", query) for query in QUERIES},
        }


async def peer(command, folder):
    server = StdioServerParameters(command=command, cwd=folder, env={"AGENT_PROJECT_DIR": str(folder)})
    with open(os.devnull, "w") as log:
        async with stdio_client(server, log) as streams, ClientSession(*streams) as session:
            await session.initialize()

            async def call(tool, arguments):
                return (await session.call_tool(tool, {"params": arguments})).content[0].text

            async def ranking(tool, query, **more):
                text = await call(tool, {"query": query, "limit": LIMIT, **more})
                return [NAMES[title] for title in sorted(filter(text.__contains__, NAMES), key=text.index)]

            for step in SET_UP:
                await call(*step)
            return {
                "On Board keyword": {query: await ranking("memory_search", query) for query in QUERIES},
                "On Board vector": {
                    query: await ranking("memory_search_vector", query, backend="local") for query in QUERIES
                },
            }


def figures(results, answers):
    recall = mean(len({*results[query][:5]} & {*names}) / len(names) for query, names in answers.items())
    reciprocal = mean(
        next((1 / rank for rank, name in enumerate(results[query], 1) if name in names), 0)
        for query, names in answers.items()
    )
    return f"{recall:.2f} / {reciprocal:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--onboard", metavar="COMMAND", help="On Board's server, to measure it too")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        searches = ours(Path(first))
        if options.onboard:
            searches |= asyncio.run(peer(options.onboard, Path(second)))
    groups = {"all": ANSWERS, **DATA["queries"]}
    headings = [f"{name.capitalize()} ({len(group)})" for name, group in groups.items()]
    rows = [["Recall@5 / MRR", *headings, "Results for an unrelated query"], ["---"] * (len(groups) + 2)]
    for name, results in searches.items():
        noise = mean(len(results[query]) for query in DATA["unrelated"])
        rows.append([name, *(figures(results, group) for group in groups.values()), f"{noise:.1f}"])
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    main()
