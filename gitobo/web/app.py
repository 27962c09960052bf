"""The routes. Each parses its request, reads one snapshot or makes one change, and renders."""

import threading
from collections.abc import Awaitable, Callable, Mapping
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response, StreamingResponse
from starlette.routing import Mount, Route

from gitobo.board import queue
from gitobo.errors import Busy, InvalidInput, NotFound, OboeError, StorageError
from gitobo.store import Snapshot
from gitobo.sync.notices import sync_standing
from gitobo.tools.common import damage
from gitobo.web import board_pages, history_pages, live, session_pages, verdicts
from gitobo.web.guard import Access
from gitobo.web.paging import Query, Values
from gitobo.web.rendering import render
from gitobo.web.verdicts import Person

# A view's template has the name of its function.
View = Callable[[Snapshot, Query], Values]
Action = Callable[[Person, str, Mapping[str, str]], str]

_VIEWS: dict[str, View] = {
    "/": session_pages.sessions,
    "/sessions/{key}": session_pages.session,
    "/tickets": board_pages.tickets,
    "/tickets/{key}": board_pages.ticket,
    "/agents": board_pages.agents,
    "/memory": board_pages.memory,
    "/conflicts": history_pages.conflicts,
    "/timeline": history_pages.timeline,
}
_ACTIONS: dict[str, Action] = {
    "/items/{key}/verdict": verdicts.answer_item,
    "/tickets/{key}/verdict": verdicts.review_ticket,
}
_CODES = {InvalidInput: 400, NotFound: 404, StorageError: 500, Busy: 503}
_REFUSED = 409


def _standing(view: Snapshot) -> Values:
    """What every page says of the state as a whole."""
    sync = sync_standing(view).get("sync", {})
    return {
        "user": view.user,
        "to_review": queue.where(view, "status = 'submitted'")[0],
        "conflicts": sync.get("conflicts", 0),
        "notes": sync.get("notes", []),
        **damage(view),
    }


class Site:
    def __init__(self, person: Person, access: Access, stopping: Callable[[], bool]) -> None:
        self._person, self._stopping = person, stopping
        self._turn = threading.Lock()  # a context is not made for threads
        repo = person.store().repo
        self._folders = repo.common_dir, repo.local_dir
        self._frame = {"root": f"/{access.token}", "project": repo.root.name, "read_only": access.read_only}

    def app(self) -> Starlette:
        routes = [
            *(Route(path, self._view(view)) for path, view in _VIEWS.items()),
            *(Route(path, self._action(action), methods=["POST"]) for path, action in _ACTIONS.items()),
            Route("/events", self._events),
        ]
        handlers = {OboeError: self._refusal, 404: self._no_page, ClientDisconnect: lambda *_: Response()}
        return Starlette(routes=[Mount(str(self._frame["root"]), routes=routes)], exception_handlers=handlers)

    def _page(self, name: str, values: Values, code: int = 200) -> Response:
        return HTMLResponse(render(name, self._frame | {"standing": {}} | values), code)

    def _view(self, view: View) -> Callable[[Request], Response]:
        def endpoint(request: Request) -> Response:
            given = {name: text.strip() for name, text in request.query_params.items() if text.strip()}
            query = Query.read("The address", given | request.path_params)[0]
            with self._turn:
                values = self._person.read(lambda at: view(at, query) | {"standing": _standing(at)})
            return self._page(view.__name__, values | {"query": query})

        return endpoint

    def _action(self, action: Action) -> Callable[[Request], Awaitable[Response]]:
        def act(key: str, body: bytes) -> Response:
            fields = parse_qsl(body.decode(errors="replace"))
            form = {name: text.replace("\r\n", "\n").strip() for name, text in fields}
            with self._turn:
                message = action(self._person, key, form)
            return self._page("message", {"done": True, "message": message, "hint": ""})

        async def endpoint(request: Request) -> Response:
            return await run_in_threadpool(act, request.path_params["key"], await request.body())

        return endpoint

    async def _events(self, request: Request) -> Response:
        return StreamingResponse(live.changes(*self._folders, self._stopping), media_type="text/event-stream")

    def _refusal(self, request: Request, error: Exception) -> Response:
        assert isinstance(error, OboeError)
        values = {"done": False, "message": error.message, "hint": error.hint}
        code = next((code for kind, code in _CODES.items() if isinstance(error, kind)), _REFUSED)
        return self._page("message", values, code)

    def _no_page(self, request: Request, error: Exception) -> Response:
        return self._refusal(request, NotFound("There is no such page.", "Choose one above."))
