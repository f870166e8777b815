"""Listening, on this computer only."""

import errno
import os
import socket
import sys
from pathlib import Path
from types import FrameType

import uvicorn
from fastapi import FastAPI

from molsleuth.errors import InputError
from molsleuth.library.installed import LibraryChoice, open_libraries
from molsleuth.models.predictors import load_predictors
from molsleuth.web.app import create_app

LOOPBACK = "127.0.0.1"


def serve(
    port: int = 8765, library: LibraryChoice = None, models: str | Path | None = None
) -> None:
    """Serve until interrupted. Port 0 takes any free one."""
    with listen(port) as listener:
        # A wrong path should stop the command, not puzzle the first request.
        open_libraries(library)
        load_predictors(models)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        print(f"molsleuth is at {address} (Ctrl-C stops it)", file=sys.stderr, flush=True)
        Server(create_app(library, models)).run([listener])


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        taken = error.errno == errno.EADDRINUSE
        reason = "is in use" if taken else f"cannot be used ({os.strerror(error.errno or 0)})"
        raise InputError(f"port {port} {reason}; choose another with --port") from None


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        super().__init__(uvicorn.Config(app, log_level="warning", proxy_headers=False, ws="none"))
        self._engine = app.state.engine

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Uvicorn waits for open requests, and one may be minutes into indexing a library.
        self._engine.stopping.set()
        super().handle_exit(sig, frame)
