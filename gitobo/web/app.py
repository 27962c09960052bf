"""The routes. Each parses its request, calls a tool, and renders what that returns."""

import threading
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from urllib.parse import parse_qsl, urlencode

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response, StreamingResponse
from starlette.routing import Mount, Route

from gitobo.errors import Busy, InvalidInput, NotFound, OboeError, StorageError
from gitobo.replies import warnings_of
from gitobo.text import listed
from gitobo.tools import Context
from gitobo.tools.internal.pages import (
    agents,
    conflicts,
    groups,
    inbox,
    items,
    memory,
    search,
    sessions,
    signoffs,
    tickets,
    timeline,
    verdicts,
)
from gitobo.tools.internal.pages.common import Summary
from gitobo.tools.internal.pages.paging import PageQuery
from gitobo.tools.internal.pages.verdicts import ItemVerdict, TicketVerdict, VerdictReply
from gitobo.tools.internal.repository import repository
from gitobo.web import live
from gitobo.web.access import Access
from gitobo.web.rendering import Values, render

ReadPage = Callable[[Context, PageQuery], tuple[object, Summary]]
Action = Callable[[Context, str, Mapping[str, str]], VerdictReply]

# Each path's template, and the function whose result's fields are that template's variables.
_PAGES: dict[str, tuple[str, ReadPage]] = {
    "/": ("inbox", inbox.inbox),
    "/search": ("search", search.search),
    "/sessions": ("sessions", sessions.sessions),
    "/sessions/{key}": ("session", sessions.session),
    "/items/{key}": ("item", items.item),
    "/tickets": ("tickets", tickets.tickets),
    "/tickets/{key}": ("ticket", tickets.ticket),
    "/agents": ("agents", agents.agents),
    "/agents/held": ("held", agents.held_by),
    "/memory": ("memory", memory.memory),
    "/memory/{key}": ("one_memory", memory.one_memory),
    "/conflicts": ("conflicts", conflicts.conflicts),
    "/signoffs": ("signoffs", signoffs.overview),
    "/signoffs/diff": ("diff", signoffs.diff),
    "/timeline": ("timeline", timeline.timeline),
    "/timeline/{key}": ("action", timeline.action),
}
_CODES = {InvalidInput: 400, NotFound: 404, StorageError: 500, Busy: 503}
_REFUSED = 409


def _answer_item(context: Context, key: str, form: Mapping[str, str]) -> VerdictReply:
    return verdicts.answer_item(context, key, ItemVerdict.read("The form", form)[0])


def _decide_batch(context: Context, key: str, form: Mapping[str, str]) -> VerdictReply:
    return groups.decide_batch(context, key, groups.BatchVerdict.read("The form", form)[0])


def _review_ticket(context: Context, key: str, form: Mapping[str, str]) -> VerdictReply:
    return verdicts.review_ticket(context, key, TicketVerdict.read("The form", form)[0])


def _judge_code(context: Context, key: str, form: Mapping[str, str]) -> VerdictReply:
    return signoffs.give_verdict(context, signoffs.CodeVerdict.read("The form", form)[0])


_ACTIONS: dict[str, Action] = {
    "/signoffs/{key}/verdict": _judge_code,
    "/items/{key}/verdict": _answer_item,
    "/sessions/{key}/verdict": _decide_batch,
    "/tickets/{key}/verdict": _review_ticket,
}


def _link(query: PageQuery, **changes: object) -> str:
    """The address of the same list, on its first page unless `changes` say otherwise."""
    values = {"show": query.show, "group": query.group, "q": query.q} | changes
    return "?" + urlencode({name: value for name, value in values.items() if value})


def _message(reply: VerdictReply) -> str:
    secrets = [f"Secrets were left out: {listed(reply['redacted'])}."] if "redacted" in reply else []
    return "\n".join([reply["message"], *warnings_of(reply), *secrets])


class Routes:
    def __init__(self, context: Context, access: Access, stopping: Callable[[], bool]) -> None:
        self._context, self._stopping = context, stopping
        self._lock = threading.Lock()  # a context is not made for threads
        self._repo = repository(context)
        self._root = f"/{access.token}"
        self._layout = {"root": self._root, "project": self._repo.root.name, "read_only": access.read_only}

    def app(self) -> Starlette:
        routes = [
            *(Route(path, self._page(*page)) for path, page in _PAGES.items()),
            *(Route(path, self._action(action), methods=["POST"]) for path, action in _ACTIONS.items()),
            Route("/events", self._events),
        ]
        handlers = {OboeError: self._refusal, 404: self._no_page, ClientDisconnect: lambda *_: Response()}
        return Starlette(routes=[Mount(self._root, routes=routes)], exception_handlers=handlers)

    def _html(self, template: str, values: Values, code: int = 200) -> Response:
        return HTMLResponse(render(template, {**self._layout, "summary": None, **values}), code)

    def _page(self, template: str, read_page: ReadPage) -> Callable[[Request], Response]:
        def endpoint(request: Request) -> Response:
            given = {name: text.strip() for name, text in request.query_params.items() if text.strip()}
            query = PageQuery.read("The address", given | request.path_params)[0]
            with self._lock:
                content, summary = read_page(self._context, query)
            around = {"summary": summary, "query": query, "link": partial(_link, query)}
            return self._html(template, vars(content) | around)

        return endpoint

    def _action(self, action: Action) -> Callable[[Request], Awaitable[Response]]:
        def act(key: str, body: bytes) -> Response:
            fields = parse_qsl(body.decode(errors="replace"))
            form = {name: text.replace("\r\n", "\n").strip() for name, text in fields}
            with self._lock:
                reply = action(self._context, key, form)
            return self._html("message", {"done": True, "message": _message(reply), "hint": "", "typed": ""})

        async def endpoint(request: Request) -> Response:
            return await run_in_threadpool(act, request.path_params["key"], await request.body())

        return endpoint

    async def _events(self, request: Request) -> Response:
        return StreamingResponse(live.changes(self._repo, self._stopping), media_type="text/event-stream")

    def _refusal(self, request: Request, error: Exception) -> Response:
        assert isinstance(error, OboeError)
        values: Values = {"done": False, "message": error.message, "hint": error.hint}
        values["typed"] = request.query_params.get("q", "")  # so that a filter can be corrected in place
        code = next((code for kind, code in _CODES.items() if isinstance(error, kind)), _REFUSED)
        return self._html("message", values, code)

    def _no_page(self, request: Request, error: Exception) -> Response:
        return self._refusal(request, NotFound("There is no such page.", "Choose one above."))
