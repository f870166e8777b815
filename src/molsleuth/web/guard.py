"""Keeping other web sites out, and requests within bounds.

Any page that the user visits can send requests to a local port, or point its own name at it.
"""

import re

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from molsleuth.web.responses import failure

MAX_UPLOAD_BYTES = 200 * 10**6
MAX_JSON_BYTES = 20 * 10**6
UPLOAD_PATH = "/page/read"
# Any port, since an SSH tunnel may have another at its near end.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    b"content-security-policy": b"default-src 'none'; script-src 'self'; style-src 'self'; "
    b"img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    b"frame-ancestors 'none'",
    b"cross-origin-resource-policy": b"same-origin",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        limit = MAX_UPLOAD_BYTES if scope["path"] == UPLOAD_PATH else MAX_JSON_BYTES
        too_large = f"the request is over {limit / 10**6:g} MB; use the command line for such data"
        received = 0

        async def receive_within_limit() -> Message:
            # A body sent in chunks states no length.
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, too_large)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS.items()]
            await send(message)

        headers, app = Headers(scope=scope), self.app
        host, length = headers.get("host", ""), headers.get("content-length", "")
        if not _LOOPBACK.fullmatch(host):
            app = failure(403, "molsleuth answers only at 127.0.0.1 or localhost")
        elif headers.get("origin", f"http://{host}") != f"http://{host}":
            app = failure(403, "requests from other web sites are refused")
        elif length.isdecimal() and int(length) > limit:
            app = failure(413, too_large)
        await app(scope, receive_within_limit, send_with_headers)
