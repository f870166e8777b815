"""JSON answers, and the one shape that every error has."""

import json
from typing import Any

from starlette.responses import JSONResponse


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        # ASCII, because JSON can bring in half of a surrogate pair, which UTF-8 cannot send back.
        return json.dumps(content, separators=(",", ":")).encode()


def failure(status: int, message: str) -> Json:
    return Json({"error": message}, status)
