"""The MCP resources: list them, read them, and notify subscribers, on old and new protocol versions."""

import asyncio
import json

from mcp import MCPError, ServerSession, types
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ResourceUpdated

from gitobo.errors import OboeError
from gitobo.server.worker import Request, Worker
from gitobo.tools.internal.resources import DESCRIPTIONS, ResourceWatch, read_resources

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

    async def list_resources(self, request: Request, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(
            resources=[
                types.Resource(uri=uri, name=uri.partition("//")[2], description=text, mime_type=_JSON)
                for uri, text in DESCRIPTIONS.items()
            ]
        )

    async def list_templates(self, request: Request, params: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read(
        self, request: Request, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        uri = _known(params.uri)
        try:
            content = (await self._worker.read(lambda context: read_resources(context, uri)))[uri]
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
        """Start watching for changes. The first read precedes the reply to the client, so none is missed."""
        if self._poller is None or self._poller.done():
            watch = ResourceWatch()
            self._poller = asyncio.create_task(self._poll(watch))
            await self._worker.read(watch.changed)

    async def _poll(self, watch: ResourceWatch) -> None:
        while self._streams or self._sessions:
            await asyncio.sleep(_POLL_SECONDS)
            for uri in await self._worker.read(watch.changed):
                await self._bus.publish(ResourceUpdated(uri=uri))
                if session := self._sessions.get(uri):
                    await session.send_resource_updated(uri)


def _known(uri: str) -> str:
    if uri not in DESCRIPTIONS:
        raise MCPError(
            types.INVALID_PARAMS, f"There is no resource {uri}. There are {', '.join(DESCRIPTIONS)}."
        )
    return uri
