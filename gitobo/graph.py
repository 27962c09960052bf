"""Cycles among dependencies. A graph maps each node to the nodes that it waits for."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

N = TypeVar("N", bound=str)
Graph = Mapping[N, Iterable[N]]


def cycle_through(graph: Graph[N], start: N) -> list[N]:
    """A shortest cycle from `start` back to it, each node waiting for the next; empty if there is none."""
    reached_from: dict[N, N] = {}
    frontier = deque([start])
    while frontier and start not in reached_from:
        node = frontier.popleft()
        for need in graph.get(node, ()):
            if need not in reached_from:
                reached_from[need] = node
                frontier.append(need)
    if start not in reached_from:
        return []
    cycle = [start, reached_from[start]]
    while cycle[-1] != start:
        cycle.append(reached_from[cycle[-1]])
    return cycle[::-1]


def cycle_members(graph: Graph[N]) -> set[N]:
    """Every node on some cycle: the strongly connected components, by Kosaraju's two passes."""
    waiters = defaultdict(list)
    for node, needs in graph.items():
        for need in needs:
            waiters[need].append(node)
    seen: set[N] = set()
    finished = [node for start in graph for node in _post_order(graph, start, seen)]
    members: set[N] = set()
    seen.clear()
    for start in reversed(finished):
        component = list(_post_order(waiters, start, seen))
        if len(component) > 1 or start in graph.get(start, ()):
            members.update(component)
    return members


def _post_order(graph: Graph[N], start: N, seen: set[N]) -> Iterator[N]:
    if start in seen:
        return
    seen.add(start)
    stack = [(start, iter(graph.get(start, ())))]
    while stack:
        following = next((node for node in stack[-1][1] if node not in seen), None)
        if following is None:
            yield stack.pop()[0]
        else:
            seen.add(following)
            stack.append((following, iter(graph.get(following, ()))))
