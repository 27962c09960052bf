"""Refuses a tool call that is far past a size limit before the SDK parses it, which could exhaust memory."""

import asyncio
import json
import re
from collections.abc import AsyncIterator

from gitobo.errors import InvalidInput
from gitobo.json_input import survey_call
from gitobo.limits import MB
from gitobo.server.pipes import StdioPipes
from gitobo.server.tool_calls import for_agent

# Up to this size, a message is parsed and left to the tool's own checks.
_LARGE = 8 * MB
_ENDS = 512
_TEXT = r'"[^"\\\x00-\x1f]*"'
_ID = rf'"id"\s*:\s*(0|[1-9]\d*|{_TEXT})\s*'
_MEMBER = rf"\s*{_TEXT}\s*:\s*{_TEXT}\s*"
# The Python SDK puts the id before the parameters, and the TypeScript SDK after them.
_ID_FIRST = re.compile(rf"\s*\{{(?:{_MEMBER},)*\s*{_ID},")
_ID_LAST = re.compile(rf",\s*{_ID}(?:,{_MEMBER})*\}}\s*\Z")


async def without_oversized(pipes: StdioPipes) -> AsyncIterator[str]:
    """The client's messages, apart from the calls that are refused here."""
    async for line in pipes:
        try:
            if len(line) > _LARGE and (
                found := _ID_FIRST.match(line[:_ENDS]) or _ID_LAST.search(line[-_ENDS:])
            ):
                await asyncio.to_thread(survey_call, line)
        except InvalidInput as error:
            assert found
            content = [{"type": "text", "text": for_agent(error)}]
            # The protocol's version is not known without parsing, and older ones pass over `resultType`.
            result = {"content": content, "isError": True, "resultType": "complete"}
            await pipes.write(
                json.dumps({"jsonrpc": "2.0", "id": json.loads(found[1]), "result": result}) + "\n"
            )
        else:
            yield line
