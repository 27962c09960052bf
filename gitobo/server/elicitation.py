"""Asks the person for a verdict through the MCP client's own form, which the protocol calls elicitation.

In the older protocol versions, the server sends a request and awaits the answer. If the person answers
elsewhere first, the request is cancelled and the call returns.

In the newer ones, the call ends by returning the form, and the client repeats the call with the answer. The
server cannot withdraw such a form, so an answer from elsewhere is delivered as soon as the form is closed.
The SDK checks neither the answer nor the state that comes back with it. That state is therefore a random
token, valid once, for a question that is kept here.
"""

import asyncio
import secrets
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any, NamedTuple

from mcp import MCPError, types
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from gitobo.errors import InvalidInput
from gitobo.server.worker import Request, Worker
from gitobo.sessions.answers import Answer
from gitobo.sessions.questions import RECENT_SECONDS
from gitobo.store.watch import POLL_SECONDS
from gitobo.text import listed, quoted
from gitobo.tools import Context, approval_requests
from gitobo.tools.approval_requests import ApprovalForm, ApprovalOutcome, RequestApproval

_CHOICES: dict[str, Answer | None] = {
    "approve now": "approved",
    "approve for later": "approved_for_later",
    "deny": "denied",
    "change this": "changes_requested",
    "next": None,
}
# No default, so that a client which accepts forms unseen has no answer to send.
_FORM = {
    "type": "object",
    "properties": {
        "decision": {
            "type": "string",
            "title": "Decision",
            "description": "deny also skips the item; change this sends it back with your note; next leaves "
            "it as it is. If you have answered elsewhere, close this form.",
            "enum": list(_CHOICES),
        },
        "note": {"type": "string", "title": "Note", "description": "What to change, or why"},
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


def _message(question: ApprovalForm) -> str:
    def lines(fields: list[tuple[str, str]]) -> str:
        # Later lines are indented, so that none of them can pass for a field.
        return "\n".join(f"{label}: {value}".replace("\n", "\n    ") for label, value in fields)

    return "\n\n".join(
        filter(None, [question.heading, lines(question.text.text), lines(question.conversation)])
    )


class _HandedOut(NamedTuple):
    """A form that a client on the new protocol is showing. Its agent waits until `waiting` is closed."""

    arguments: Mapping[str, Any]
    question: ApprovalForm
    waiting: ExitStack


class Elicitation:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._open: dict[str, _HandedOut] = {}

    async def ask(
        self, request: Request, params: types.CallToolRequestParams, client: str | None
    ) -> ApprovalOutcome | types.InputRequiredResult | None:
        """oboe_request_approval through a form. None if the tool itself must answer instead."""
        given = params.arguments or {}
        result = (params.input_responses or {}).get(_REQUEST)
        if form := self._open.pop(params.request_state or "", None):
            form.waiting.close()
            if form.arguments == given and isinstance(result, types.ElicitResult):
                return await self._take(form.question, result)
        for earlier in self._open.values():
            if earlier.arguments == given:  # the client has dropped that form, and asks anew
                earlier.waiting.close()

        def prepare(context: Context) -> ApprovalForm | None:
            return approval_requests.prepare(
                context.with_caller(client=client), RequestApproval.read(params.name, given)[0]
            )

        if not _has_forms(request) or (question := await self._worker.read(prepare)) is None:
            return None
        if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
            return await self._hand_out(given, question)
        try:
            return await self._await_answer(request, question)
        except (MCPError, ValidationError):  # the client offered forms, and then could not show this one
            return None

    async def _await_answer(self, request: Request, question: ApprovalForm) -> ApprovalOutcome:
        """Show the form, and take whichever comes first: its answer, or one from elsewhere."""

        def poll(context: Context) -> ApprovalOutcome | None:
            return (
                approval_requests.answer_from_elsewhere(context, question) if question.watch.moved() else None
            )

        with await self._start_waiting(question):
            form = asyncio.create_task(
                request.session.elicit_form(_message(question), _FORM, request.request_id)
            )
            try:
                while not (await asyncio.wait([form], timeout=POLL_SECONDS))[0]:
                    if (reply := await self._worker.read(poll)) and not form.done():
                        return await self._delivered(question, reply)
            finally:
                form.cancel()  # this tells the client to close the form
        return await self._take(question, form.result())

    async def _start_waiting(self, question: ApprovalForm) -> ExitStack:
        """Mark the agent as waiting for an answer, until the returned object is closed."""
        waiting = ExitStack()
        await self._worker.read(lambda _: waiting.enter_context(question.file.waiting()))
        return waiting

    async def _hand_out(self, given: Mapping[str, Any], question: ApprovalForm) -> types.InputRequiredResult:
        token, waiting = secrets.token_urlsafe(), await self._start_waiting(question)
        # A client does not say when it drops a form. After this long its agent no longer counts as waiting.
        asyncio.get_running_loop().call_later(RECENT_SECONDS, waiting.close)
        self._open[token] = _HandedOut(given, question, waiting)
        if len(self._open) > _MOST_OPEN:
            self._open.pop(next(iter(self._open))).waiting.close()
        form = types.ElicitRequestFormParams(message=_message(question), requested_schema=_FORM)
        return types.InputRequiredResult(
            input_requests={_REQUEST: types.ElicitRequest(params=form)}, request_state=token
        )

    async def _take(self, question: ApprovalForm, result: types.ElicitResult) -> ApprovalOutcome:
        return await self._delivered(question, await self._record(question, result))

    async def _delivered(self, question: ApprovalForm, reply: ApprovalOutcome) -> ApprovalOutcome:
        await self._worker.read(lambda _: question.file.clear())
        return reply

    async def _record(self, question: ApprovalForm, result: types.ElicitResult) -> ApprovalOutcome:
        content = result.content or {}
        if result.action != "accept":
            return await self._worker.read(
                lambda context: approval_requests.reply_without_verdict(context, question, "unanswered")
            )
        choice, note = content.get("decision"), content.get("note")
        if not isinstance(choice, str) or choice not in _CHOICES or not isinstance(note, str | None):
            raise InvalidInput(
                f"The client's form gave {quoted(content)}, so nothing was recorded.",
                f"Ask again; the decision must be one of: {listed(_CHOICES)}.",
            )
        said = (note or "").encode(errors="replace").decode().strip() or None
        if _CHOICES[choice] == "changes_requested" and not said:
            raise InvalidInput(
                "The user wants the item changed but did not say how, so nothing was recorded.",
                "Ask in the chat what to change, revise the item, and ask again.",
            )
        if answer := _CHOICES[choice]:
            return await self._worker.write(
                lambda context: approval_requests.record_form_answer(context, question, answer, said)
            )
        return await self._worker.read(
            lambda context: approval_requests.reply_without_verdict(context, question, "next", said)
        )
