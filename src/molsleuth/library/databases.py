"""The public databases of natural products that `library add` knows by name."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from fnmatch import fnmatch
from pathlib import Path

from molsleuth.errors import InputError
from molsleuth.files import cache_folder
from molsleuth.library.download import DownloadError, NotFoundError, download
from molsleuth.library.sources import read_source

_MONTHS_BACK = 12


@dataclass(frozen=True)
class Database:
    name: str
    licence: str
    page: str
    """Where a person finds the file."""
    file: str
    """The pattern of the file's name."""
    address: str
    candidates: Callable[["Database"], Iterator[str]]
    """Where the file may be, the newest first."""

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
        except InputError as error:
            self.copy.unlink(missing_ok=True)
            raise InputError(
                f"{self.name} could not be downloaded ({str(error).split('; ')[0]}); get "
                f"{self.file} from {self.page} and run `molsleuth library add FILE`"
            ) from None
        return self.copy

    def _download(self) -> None:
        for address in self.candidates(self):
            try:
                return download(address, self.copy)
            except NotFoundError:
                continue
        raise NotFoundError("the file is no longer at its address")


def _as_given(database: Database) -> Iterator[str]:
    yield database.address


def _monthly(database: Database) -> Iterator[str]:
    day = date.today()
    for _ in range(_MONTHS_BACK):
        yield database.address.format(day)
        day = day.replace(day=1) - timedelta(days=1)


def _in_zenodo_record(database: Database) -> Iterator[str]:
    download(database.address, listing := database.copy.with_name(f"{database.name}.json"))
    try:
        files = {
            own["key"]: own["links"]["self"] for own in json.loads(listing.read_bytes())["files"]
        }
        # Their names begin with the date.
        yield files[max(name for name in files if fnmatch(name, database.file))]
    except (ValueError, LookupError, TypeError):
        raise DownloadError("the record does not list the file") from None
    finally:
        listing.unlink(missing_ok=True)


DATABASES = {
    database.name: database
    for database in (
        Database(
            "lotus",
            "LOTUS is reported to be under CC0",
            "https://zenodo.org/records/5794106",
            "*_frozen_metadata.csv.gz",
            "https://zenodo.org/api/records/5794106",
            _in_zenodo_record,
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
