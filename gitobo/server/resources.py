"""The board's resources, and telling subscribers of either protocol generation when one changes."""

import asyncio
import json
from typing import Any

from mcp import types
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ResourceUpdated
from mcp.shared.exceptions import MCPError

from gitobo.board.summaries import SUMMARIES, summary
from gitobo.errors import OboeError
from gitobo.server.worker import Request, Worker
from gitobo.store import Watch
from gitobo.tools.context import Context

_JSON = "application/json"
# Changes within one interval come as one notification.
_POLL_SECONDS = 0.25


class Resources:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._bus = InMemorySubscriptionBus()
        self._listen = ListenHandler(self._bus)
        self._streams = 0
        self._sessions: dict[str, ServerSession] = {}
        self._poller: asyncio.Task[None] | None = None
        self._watch: Watch | None = None
        self._seen: dict[str, Any] = {}

    async def list_resources(self, request: Request, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(
            resources=[
                types.Resource(
                    uri=uri, name=uri.partition("//")[2], description=make.__doc__, mime_type=_JSON
                )
                for uri, make in SUMMARIES.items()
            ]
        )

    async def list_templates(self, request: Request, params: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read(
        self, request: Request, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        uri = _known(params.uri)
        try:
            content = (await self._worker.read(lambda context: _read(context, uri)))[uri]
        except OboeError as error:
            raise MCPError(types.INTERNAL_ERROR, f"{error.message} {error.tool_hint}") from error
        text = json.dumps(content, ensure_ascii=False)
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=uri, mime_type=_JSON, text=text)]
        )

    async def subscribe(self, request: Request, params: types.SubscribeRequestParams) -> types.EmptyResult:
        self._sessions[_known(params.uri)] = request.session
        await self._start_polling()
        return types.EmptyResult()

    async def unsubscribe(
        self, request: Request, params: types.UnsubscribeRequestParams
    ) -> types.EmptyResult:
        self._sessions.pop(params.uri, None)
        return types.EmptyResult()

    async def listen(
        self, request: Request, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        self._streams += 1
        try:
            await self._start_polling()
            return await self._listen(request, params)
        finally:
            self._streams -= 1

    async def _start_polling(self) -> None:
        """The first look is taken before the client is answered, so that no later change is missed."""
        if self._poller is None or self._poller.done():
            self._watch, self._seen = None, {}
            self._poller = asyncio.create_task(self._poll())
            await self._worker.read(self._changed)

    def _changed(self, context: Context) -> list[str]:
        before = self._seen
        try:
            common_dir = context.for_call().store().repo.common_dir
            if self._watch is None or self._watch.common_dir != common_dir:
                self._watch = Watch(common_dir)
            elif not self._watch.moved():
                return []
            self._seen = _read(context, *SUMMARIES)
        except OboeError:  # there may be no repository until an agent names one
            self._watch = None  # so that the next poll reads, whether or not the ref moves again
        return [uri for uri in self._seen if self._seen[uri] != before.get(uri)]

    async def _poll(self) -> None:
        while self._streams or self._sessions:
            await asyncio.sleep(_POLL_SECONDS)
            for uri in await self._worker.read(self._changed):
                await self._bus.publish(ResourceUpdated(uri=uri))
                if session := self._sessions.get(uri):
                    await session.send_resource_updated(uri)


def _read(context: Context, *uris: str) -> dict[str, Any]:
    return context.for_call().read(lambda view: {uri: summary(view, uri) for uri in uris})


def _known(uri: str) -> str:
    if uri not in SUMMARIES:
        raise MCPError(types.INVALID_PARAMS, f"There is no resource {uri}. There are {', '.join(SUMMARIES)}.")
    return uri
