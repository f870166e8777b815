"""The public databases of natural products that `library add` knows by name."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from fnmatch import fnmatch
from pathlib import Path

import pooch
import requests

from molsleuth.errors import InputError
from molsleuth.files import cache_folder
from molsleuth.library.sources import read_source
from molsleuth.progress import report

TIMEOUT_S = 30
"""The longest silence, not the longest download."""
_RETRIES, _MONTHS_BACK = 3, 12
_REFUSED, _ABSENT = "the server refused it, with 403", "it is no longer at its address"
_FINAL_ANSWERS = {403: _REFUSED, 404: _ABSENT, 410: _ABSENT}
Candidate = tuple[str, str | None]
"""An address, and the file's checksum if its publisher states one."""


@dataclass(frozen=True)
class Database:
    name: str
    licence: str
    page: str
    """Where a person finds the file."""
    file: str
    """The pattern of the file's name."""
    address: str
    candidates: Callable[["Database"], Iterator[Candidate]]
    """Where the file may be, the newest first."""
    megabytes: int | None = None
    """Of the download, as others report it for 2026."""

    @property
    def copy(self) -> Path:
        return cache_folder() / "downloads" / (self.name + "".join(Path(self.file).suffixes))

    def fetch(self) -> Path:
        """Download it, unless a build that was stopped has left the file."""
        try:
            if not self.copy.exists():
                self._download()
            # Servers also answer "200 OK" with a page that apologises.
            for _ in read_source(self.copy):
                pass
        except (InputError, _UnavailableError) as error:
            self.copy.unlink(missing_ok=True)
            raise InputError(
                f"{self.name} could not be downloaded ({str(error).split('; ')[0]}); get "
                f"{self.file} from {self.page} and run `molsleuth library add FILE`"
            ) from None
        return self.copy

    def _download(self) -> None:
        answers = []
        for address, checksum in self.candidates(self):
            try:
                return _retrieve(address, checksum, self.copy)
            except _UnavailableError as error:
                # S3 answers 403 for a file that it does not have, so the next is still tried.
                answers.append(str(error))
        raise InputError(_REFUSED if _REFUSED in answers else _ABSENT)


class _UnavailableError(Exception):
    """No ValueError, so that pooch does not try again."""


def _retrieve(address: str, checksum: str | None, path: Path) -> None:
    def stop_if_final(response: requests.Response, **_: object) -> None:
        if response.status_code in _FINAL_ANSWERS:
            raise _UnavailableError(_FINAL_ANSWERS[response.status_code])

    bar, hooks = _ProgressBar(f"Downloading {path.name} (kB)"), {"response": stop_if_final}
    downloader = pooch.HTTPDownloader(bar, chunk_size=1 << 18, timeout=TIMEOUT_S, hooks=hooks)
    pooch.get_logger().setLevel("WARNING")
    fetcher = pooch.Pooch(
        path.parent, "", {path.name: checksum}, {path.name: address}, retry_if_failed=_RETRIES
    )
    try:
        fetcher.fetch(path.name, downloader=downloader)
    except requests.HTTPError as error:
        raise InputError(str(error).split(" for url")[0]) from None
    except requests.RequestException:
        raise InputError("the connection failed") from None
    except ValueError:
        raise InputError("it does not have the checksum that its publisher states") from None


@dataclass
class _ProgressBar:
    """What pooch asks of one."""

    job: str
    total: int = 0
    done: int = 0

    def update(self, size: int) -> None:
        self.done += size
        report(self.job, min(self.done, self.total) // 1000, self.total // 1000)

    def reset(self) -> None:
        self.done = 0

    close = reset


def _as_given(database: Database) -> Iterator[Candidate]:
    yield database.address, None


def _monthly(database: Database) -> Iterator[Candidate]:
    day = date.today()
    for _ in range(_MONTHS_BACK):
        yield database.address.format(day), None
        day = day.replace(day=1) - timedelta(days=1)


def _in_zenodo_record(database: Database) -> Iterator[Candidate]:
    (listing := database.copy.with_name(f"{database.name}.json")).unlink(missing_ok=True)
    _retrieve(database.address, None, listing)
    try:
        files = {own["key"]: own for own in json.loads(listing.read_bytes())["files"]}
        # Their names begin with the date.
        latest = files[max(name for name in files if fnmatch(name, database.file))]
        yield latest["links"]["self"], latest["checksum"]
    except (ValueError, LookupError, TypeError):
        raise InputError("the record does not list the file") from None


DATABASES = {
    database.name: database
    for database in (
        Database(
            "lotus",
            "LOTUS is reported to be under CC0, and its file under CC BY 4.0",
            "https://zenodo.org/records/5794106",
            "*_frozen_metadata.csv.gz",
            "https://zenodo.org/api/records/5794106",
            _in_zenodo_record,
            megabytes=90,
        ),
        Database(
            "coconut",
            "COCONUT is reported to be under CC0",
            "https://coconut.naturalproducts.net/download",
            "coconut_csv-*.zip",
            "https://coconut.s3.uni-jena.de/prod/downloads/{0:%Y-%m}/coconut_csv-{0:%m-%Y}.zip",
            _monthly,
        ),
        Database(
            "npatlas",
            "NPAtlas is reported to be under CC BY-NC (no commercial use) from release 2024_09, "
            "and CC BY before",
            "https://www.npatlas.org/download",
            "NPAtlas_download.tsv",
            "https://www.npatlas.org/static/downloads/NPAtlas_download.tsv",
            _as_given,
        ),
    )
}


def database_of(file: Path) -> Database | None:
    """The one whose download this is, packed or not, and whatever a browser added to its name."""
    for database in DATABASES.values():
        if fnmatch(file.name.lower(), database.file.lower().split(".")[0] + "*"):
            return database
    return None
