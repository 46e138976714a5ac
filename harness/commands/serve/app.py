"""The web application: the page's files, the list of tokenizers, and `explain`."""

import asyncio
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from harness.base.text import require_unicode
from harness.commands.explain.result import explanation
from harness.commands.serve.served import Served
from harness.corpus.named import named_documents
from harness.errors import InputError
from harness.output.html import resource
from harness.report.why import MOST_OF_IT

T = TypeVar("T")

LONGEST_TEXT = 20_000
TOO_LONG = (
    f"This page takes up to {LONGEST_TEXT:,} characters in a text. For a longer one, use "
    "`harness count`."
)
# JSON may write one character as twelve bytes.
_LARGEST_BODY = 16 * LONGEST_TEXT
_own = partial(resource, package="harness.commands.serve")
_SCRIPTS = ("nodes.js", "address.js", "ranking.js", "rows.js", "page.js")
_HOSTS = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def application(served: Mapping[str, Served]) -> Starlette:
    """Make the application. No request can reach a tokenizer that is not in `served`."""
    opening = [named_documents("sample", [tag])[0].text for tag in ("en", "ko")]
    turns = {name: asyncio.Lock() for name in served}

    async def tokenizers(request: Request) -> Response:
        states = [tokenizer.state() for tokenizer in served.values()]
        limit = {"longest": LONGEST_TEXT, "too_long": TOO_LONG}
        return _json({"tokenizers": states, "opening": opening, "most_of_it": MOST_OF_IT, **limit})

    async def in_turn(request: Request, tokenizer: Served, work: Callable[[], T]) -> T:
        """Work for one request at a time, so that those abandoned meanwhile can be dropped."""
        if not tokenizer.loading.done():
            with suppress(Exception):  # Waiting here takes up no thread. A failure becomes its row.
                await asyncio.shield(asyncio.wrap_future(tokenizer.loading))
        async with turns[tokenizer.name]:
            if await request.is_disconnected():
                raise ClientDisconnect
            return await run_in_threadpool(work)

    async def explain(request: Request) -> Response:
        text, chosen, as_view = _asked(await _body(request), served)
        if as_view:
            views = [await in_turn(request, one, partial(one.view, text)) for one in chosen]
            return _json({"tokenizers": views})
        rows = [await in_turn(request, one, partial(one.row, text)) for one in chosen]
        notes = dict.fromkeys(note for tokenizer in chosen for note in tokenizer.notes)
        return _json(explanation(text, rows, list(notes)))

    async def saving(request: Request) -> Response:
        """Give the saving with the first tokenizer that has one."""
        text, chosen, _ = _asked(await _body(request), served)
        for tokenizer in chosen:
            sentences = await in_turn(request, tokenizer, partial(tokenizer.saving, text))
            if sentences:
                return _json({"saving": sentences})
        return _json({})

    return Starlette(
        routes=[
            _file("/", "text/html", _own("page.html")),
            _file(
                "/page.css",
                "text/css",
                resource("report.css"),
                resource("tokens.css"),
                _own("page.css"),
            ),
            _file("/page.js", "text/javascript", resource("tokens.js"), *map(_own, _SCRIPTS)),
            Route("/api/tokenizers", tokenizers),
            Route("/api/explain", explain, methods=["POST"]),
            Route("/api/saving", saving, methods=["POST"]),
        ],
        middleware=[Middleware(_only_from_this_page)],
        exception_handlers={HTTPException: _refusal, ClientDisconnect: _nothing},
    )


def _file(path: str, media_type: str, *parts: str) -> Route:
    return Route(path, Response("".join(parts), 200, _HEADERS, media_type), methods=["GET"])


def _json(content: object, status: int = 200) -> Response:
    # `vars` writes a result as `asdict` does, without the copying that would take most of the time.
    return Response(json.dumps(content, default=vars), status, _HEADERS, JSONResponse.media_type)


def _refusal(request: Request, error: Any) -> Response:
    return _json({"error": error.detail}, error.status_code)


def _nothing(request: Request, error: Any) -> Response:
    return Response(status_code=204)


def _only_from_this_page(app: ASGIApp) -> ASGIApp:
    """Refuse other sites, which a browser would let call this port, even under their own name."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        name, _, port = host.partition(":")
        is_own = name in _HOSTS and (port.isdecimal() or not port)
        if is_own and headers.get("origin") in (None, f"http://{host}"):
            await app(scope, receive, send)
        else:
            refusal = {"error": "Only this server's own page may call it, at 127.0.0.1."}
            await _json(refusal, 403)(scope, receive, send)

    return guarded


async def _body(request: Request) -> Any:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LARGEST_BODY:
            raise HTTPException(413, TOO_LONG)
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def _asked(body: Any, served: Mapping[str, Served]) -> tuple[str, list[Served], bool]:
    """Check a request, and give its text, its tokenizers, and whether it wants the page's view."""
    if not isinstance(body, dict):
        body = {}
    text = body.get("text")
    names = body.get("tokenizers")
    if not (isinstance(text, str) and isinstance(names, list | None)):
        raise HTTPException(400, 'Send JSON such as {"text": "tea", "tokenizers": ["qwen3"]}.')
    if len(text) > LONGEST_TEXT:
        raise HTTPException(413, TOO_LONG)
    try:
        require_unicode(text)
    except InputError as error:
        raise HTTPException(400, str(error)) from None
    names = names or list(served)
    if not all(isinstance(name, str) and name in served for name in names):
        raise HTTPException(400, f"This server has only {', '.join(served)}. Start it with others.")
    return text, [served[name] for name in dict.fromkeys(names)], bool(body.get("view"))
