"""Asking the person through the client's own form, on both generations of the protocol.

On the old one the server sends a request and awaits the answer. On the new one the call ends with the
form, and the client repeats it with the answer. The SDK checks neither that answer nor the state that
comes back with it, so the state is a random ticket, good once, for a question that is kept here.
"""

import secrets
from collections.abc import Mapping
from typing import Any

from mcp import MCPError, types
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from gitobo.errors import InvalidInput
from gitobo.server.worker import Request, Worker
from gitobo.sessions.answers import Answer
from gitobo.text import listed, quoted
from gitobo.tools import Context, asking
from gitobo.tools.asking import Asking, RequestApproval

_CHOICES: dict[str, Answer | None] = {
    "approve now": "approved",
    "approve for later": "approved_for_later",
    "deny": "denied",
    "next": None,
}
# No default, so that a client which accepts forms unseen has no answer to send.
_FORM = {
    "type": "object",
    "properties": {
        "decision": {
            "type": "string",
            "title": "Decision",
            "description": "deny also skips the item; next leaves it as it is",
            "enum": list(_CHOICES),
        },
        "note": {"type": "string", "title": "Note", "description": "Optional"},
    },
    "required": ["decision"],
}
_REQUEST = "approval"
_MOST_OPEN = 100


def _has_forms(request: Request) -> bool:
    capabilities = request.session.client_capabilities
    offer = capabilities.elicitation if capabilities else None
    # Before there were modes, an empty offer meant forms.
    return offer is not None and (offer.form is not None or offer.url is None)


def _message(question: Asking) -> str:
    # Later lines are indented, so that none of them can pass for a field.
    lines = (f"{label}: {value}".replace("\n", "\n    ") for label, value in question.text.text)
    return "\n".join([question.heading, "", *lines])


class Elicitation:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._open: dict[str, tuple[Mapping[str, Any], Asking]] = {}

    async def ask(
        self, request: Request, params: types.CallToolRequestParams, client: str | None
    ) -> asking.Outcome | types.InputRequiredResult | None:
        """oboe_request_approval through a form. None if it must go through a command instead."""
        given = params.arguments or {}
        asked = self._open.pop(params.request_state or "", None)
        result = (params.input_responses or {}).get(_REQUEST)
        if asked and asked[0] == given and isinstance(result, types.ElicitResult):
            return await self._take(asked[1], result)

        def prepare(context: Context) -> Asking | None:
            return asking.prepare(
                context.with_caller(client=client), RequestApproval.read(params.name, given)[0]
            )

        if not _has_forms(request) or (question := await self._worker.read(prepare)) is None:
            return None
        if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
            return self._hand_out(given, question)
        try:
            result = await request.session.elicit_form(_message(question), _FORM, request.request_id)
        except (MCPError, ValidationError):  # the client offered forms, and then could not show this one
            return None
        return await self._take(question, result)

    def _hand_out(self, given: Mapping[str, Any], question: Asking) -> types.InputRequiredResult:
        ticket = secrets.token_urlsafe()
        self._open[ticket] = given, question
        if len(self._open) > _MOST_OPEN:
            del self._open[next(iter(self._open))]
        form = types.ElicitRequestFormParams(message=_message(question), requested_schema=_FORM)
        return types.InputRequiredResult(
            input_requests={_REQUEST: types.ElicitRequest(params=form)}, request_state=ticket
        )

    async def _take(self, question: Asking, result: types.ElicitResult) -> asking.Outcome:
        content = result.content or {}
        if result.action != "accept":
            return await self._worker.read(lambda context: asking.leave(context, question, "unanswered"))
        choice, note = content.get("decision"), content.get("note")
        if not isinstance(choice, str) or choice not in _CHOICES or not isinstance(note, str | None):
            raise InvalidInput(
                f"The client's form gave {quoted(content)}, so nothing was recorded.",
                f"Ask again; the decision must be one of: {listed(_CHOICES)}.",
            )
        said = (note or "").encode(errors="replace").decode().strip() or None
        if answer := _CHOICES[choice]:
            return await self._worker.write(lambda context: asking.conclude(context, question, answer, said))
        return await self._worker.read(lambda context: asking.leave(context, question, "next", said))
