"""How a tool is declared: a function whose docstring describes it and whose last parameter is its model."""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, Literal, TypeVar

from gitobo.replies import Reply, with_keys
from gitobo.store import Snapshot, Transaction
from gitobo.text import budget_length, one_line
from gitobo.tools.arguments import Arguments, Paged
from gitobo.tools.context import Context
from gitobo.tools.waiting_call import WaitingCall

A = TypeVar("A", bound=Arguments)
E = TypeVar("E")
R = TypeVar("R", bound=Mapping[str, Any])

# Room for the keys of a list reply other than its entries.
_FRAME_CHARS = 300


def as_text(reply: object) -> str:
    return json.dumps(reply, ensure_ascii=False, separators=(",", ":"))


@dataclass(frozen=True)
class Tool(Generic[R]):
    """A tool, as MCP, the command line and the Python API call it.

    `run` gives a reply as an object, or waits until there is one. `render` gives the text for MCP.
    """

    name: str
    description: str
    arguments: type[Arguments]
    run: Callable[[Context, Any], R | WaitingCall[R]]
    render: Callable[[R], str] = as_text
    read_only: bool = False
    destructive: bool = False
    open_world: bool = False

    def start(self, context: Context, arguments: Arguments, unknown: list[str]) -> R | WaitingCall[R]:
        context = context.for_call(arguments.origin, any_worktree=self.read_only and arguments.on_the_board)
        reply = self.run(context, arguments)
        context.note_caller()
        if isinstance(reply, WaitingCall):
            # What the caller waits for may happen in another clone.
            if syncer := context.auto_sync(context.store()):
                syncer.expect_news(reply.seconds)
            return reply
        return with_keys(reply, ignored_arguments=unknown) if unknown else reply

    def text_for(self, context: Context, arguments: Arguments, reply: R) -> str:
        """The reply as an agent gets it. Long texts are cut, and say how to read on."""
        if arguments.caller_limits is None:
            return context.fitted(reply, self.render)
        if arguments.caller_limits == "entries" and context.reply_chars and context.cuts_texts:
            reply = context.shared.cut_texts.cut_each(reply, context.reply_chars // 2)
        return self.render(reply)

    def call(
        self, context: Context, given: Mapping[str, Any], deliver: Callable[[R], None] = lambda reply: None
    ) -> R:
        """Run the tool, blocking until it has a reply, and pass that to `deliver`.

        If `deliver` raises, a tool that waits for events keeps them for its next call.
        """
        started = self.start(context, *self.arguments.read(self.name, given))
        reply = started.block() if isinstance(started, WaitingCall) else started
        deliver(reply)
        if isinstance(started, WaitingCall):
            started.delivered()
        return reply


def _declare(
    name: str, function: Callable[..., object], run: Callable[[Context, Any], Any], **more: Any
) -> Tool[Any]:
    model = function.__annotations__["args"]
    return Tool(name, one_line(inspect.getdoc(function) or ""), model, run, **more)


def tool(name: str, **more: Any) -> Callable[[Callable[[Context, A], R]], Tool[R]]:
    """A tool that decides for itself whether to read or write. `more` are fields of `Tool`."""
    return lambda function: _declare(name, function, function, **more)


def waits(name: str, **more: Any) -> Callable[[Callable[[Context, A], WaitingCall[R]]], Tool[R]]:
    return lambda function: _declare(name, function, function, **more)


def reads(name: str, **more: Any) -> Callable[[Callable[[Snapshot, A], R]], Tool[R]]:
    def declare(function: Callable[[Snapshot, A], R]) -> Tool[R]:
        def run(context: Context, args: A) -> R:
            return context.read(lambda view: function(view, args))

        return _declare(name, function, run, read_only=True, **more)

    return declare


def writes(
    name: str, *, fetch_first: bool = False, **more: Any
) -> Callable[[Callable[[Transaction, A], R]], Tool[R]]:
    def declare(function: Callable[[Transaction, A], R]) -> Tool[R]:
        def run(context: Context, args: A) -> R:
            return context.write(lambda tx: function(tx, args), fetch_first=fetch_first)

        return _declare(name, function, run, **more)

    return declare


class Ok(Reply):
    status: Literal["ok"]


class Done(Ok):
    """The base of the replies that name what was done, as oboe-mcp's do."""

    action: str


def done(action: str) -> Done:
    return {"status": "ok", "action": action}


class Page(Reply):
    """The keys that come before a list's entries."""

    total: int
    next_offset: int | None


def page(
    context: Context, args: Paged, total: int, rest: Iterable[E], beside: Mapping[str, object] = {}
) -> tuple[Page, list[E]]:
    """As many of the entries from `args.offset` on as fit a reply that also holds `beside`."""
    room = context.reply_chars if args.limit is None else None
    entries: list[E] = []
    used = _FRAME_CHARS + budget_length(as_text(beside))
    for entry in islice(rest, args.limit or None):
        if room is not None:
            used += budget_length(as_text(entry)) + 1
            if entries and used > room:
                break
        entries.append(entry)
    end = args.offset + len(entries)
    return {"total": total, "next_offset": end if end < total else None}, entries
