"""Fetch a file whole or not at all, with time-outs and retries."""

import time
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from molsleuth.errors import InputError
from molsleuth.files import replacing
from molsleuth.progress import report

TIMEOUT_S = 30
"""The longest silence, not the longest download."""
PAUSES_S = (2, 8, 30)


class DownloadError(InputError):
    """The message is the cause alone."""


class NotFoundError(DownloadError):
    pass


def download(address: str, path: Path) -> None:
    if not address.startswith(("https://", "http://")):
        raise DownloadError(f"{address[:80]} is no web address")
    with replacing(path) as file:
        for pause_s in (0, *PAUSES_S):
            time.sleep(pause_s)
            file.seek(0)
            file.truncate()
            try:
                for block in _blocks(address, f"Downloading {path.name} (kB)"):
                    file.write(block)
                return
            except NotFoundError:
                raise
            except DownloadError as error:
                cause = error
        raise DownloadError(f"{cause}, in {1 + len(PAUSES_S)} attempts")


def _blocks(address: str, job: str) -> Iterator[bytes]:
    """Only the network's faults are caught here; a full disk is not worth another attempt."""
    request = Request(address, headers={"User-Agent": "molsleuth"})
    try:
        with urlopen(request, timeout=TIMEOUT_S) as response:
            size, done = response.length or 0, 0
            while block := response.read(1 << 18):
                yield block
                done += len(block)
                report(job, done // 1000, max(size, done) // 1000)
    except HTTPError as error:
        # S3 answers 403 for a file that it does not have.
        kind = NotFoundError if error.code in (403, 404, 410) else DownloadError
        raise kind(f"the server answered {error.code}") from None
    except (OSError, HTTPException) as error:
        raise DownloadError(str(getattr(error, "reason", error)) or repr(error)) from None
    if done < size:
        raise DownloadError("the connection broke off")
