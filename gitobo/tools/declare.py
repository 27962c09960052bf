"""How a tool is declared: a function whose docstring describes it and whose last parameter is its model."""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from gitobo.store import Snapshot, Transaction
from gitobo.sync.target import syncs_by_itself
from gitobo.text import one_line
from gitobo.tools.arguments import Arguments, InRepository, Paged
from gitobo.tools.context import Context
from gitobo.tools.parking import Aside, Parked

Reply = dict[str, Any]
A = TypeVar("A", bound=Arguments)
B = TypeVar("B", bound=InRepository)

# Room for the keys of a list reply other than its entries.
_FRAME_CHARS = 300


def as_text(reply: object) -> str:
    return json.dumps(reply, ensure_ascii=False, separators=(",", ":"))


class Tool(NamedTuple):
    """`run` gives a reply as an object, or parks until there is one. `render` gives the text for MCP."""

    name: str
    description: str
    arguments: type[Arguments]
    run: Callable[[Context, Any], Reply | Parked]
    render: Callable[[Reply], str] = as_text
    read_only: bool = False
    destructive: bool = False
    open_world: bool = False
    # It waits on the network, and so must not hold the thread that other calls share.
    slow: bool = False
    # It may park, or put a question to the client.
    waits: bool = False
    # A read that agents make all the time, and that is over before a thread could be woken for it.
    quick: bool = False

    def start(self, context: Context, arguments: Arguments, unknown: list[str]) -> Reply | Parked | Aside:
        context.begin_call(arguments.caller_name)

        def run(within: Context) -> Any:
            reply = self.run(within, arguments)
            return reply | {"ignored_arguments": unknown} if unknown and isinstance(reply, dict) else reply

        claiming = arguments.takes_hold and _remote_decides(context, arguments)
        if claiming or self.slow:
            return Aside(context.aside(claiming=claiming), run)
        started: Reply | Parked = run(context)
        return started

    def call(
        self,
        context: Context,
        given: Mapping[str, Any],
        deliver: Callable[[Reply], None] = lambda reply: None,
    ) -> Reply:
        """Run to the end. If `deliver` raises, a wait keeps its events for the next one."""
        started = self.start(context, *self.arguments.read(self.name, given))
        reply = started.block() if isinstance(started, Parked | Aside) else started
        deliver(reply)
        if isinstance(started, Parked):
            started.delivered()
        return reply


def _remote_decides(context: Context, arguments: Any) -> bool:
    return syncs_by_itself(context.store(arguments.origin.base_dir).repo)


def _declare(
    name: str, function: Callable[..., object], run: Callable[[Context, Any], Any], **more: Any
) -> Tool:
    model = function.__annotations__["args"]
    return Tool(name, one_line(inspect.getdoc(function) or ""), model, run, **more)


def tool(name: str, **more: Any) -> Callable[[Callable[[Context, A], Reply | Parked]], Tool]:
    """A tool that decides for itself whether to read, write or wait. `more` are fields of `Tool`."""
    return lambda function: _declare(name, function, function, **more)


def reads(name: str, **more: Any) -> Callable[[Callable[[Snapshot, B], Reply]], Tool]:
    def declare(function: Callable[[Snapshot, B], Reply]) -> Tool:
        def run(context: Context, args: B) -> Reply:
            return context.read(args.origin, lambda view: function(view, args))

        return _declare(name, function, run, read_only=True, **more)

    return declare


def writes(name: str, **more: Any) -> Callable[[Callable[[Transaction, B], Reply]], Tool]:
    def declare(function: Callable[[Transaction, B], Reply]) -> Tool:
        def run(context: Context, args: B) -> Reply:
            return context.write(args.origin, lambda tx: function(tx, args))

        return _declare(name, function, run, **more)

    return declare


def ok(action: str, **keys: Any) -> Reply:
    return {"status": "ok", "action": action, **keys}


def page(context: Context, args: Paged, name: str, total: int, rest: Iterable[Reply], **more: Any) -> Reply:
    """A list reply, from the entries at `args.offset` and after. The count and the way on come first."""
    room = context.reply_chars if args.limit is None else None
    entries: list[Reply] = []
    used = _FRAME_CHARS + len(as_text(more))
    for entry in islice(rest, args.limit or None):
        if room is not None:
            used += len(as_text(entry)) + 1
            if entries and used > room:
                break
        entries.append(entry)
    end = args.offset + len(entries)
    return {"total": total, "next_offset": end if end < total else None, **more, name: entries}
