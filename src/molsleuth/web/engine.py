"""From a checked request to a workflow.

The workflows take a string or a `Path` for a file's name. Nothing from a request reaches them so.
"""

import json
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from molsleuth.cleanup import clean
from molsleuth.evidence import Evidence
from molsleuth.library.installed import LibraryChoice, open_libraries
from molsleuth.techniques import TECHNIQUES
from molsleuth.web import schemas
from molsleuth.web.structures import structures_in
from molsleuth.workflows.elucidate import elucidate
from molsleuth.workflows.identify import identify
from molsleuth.workflows.read import Reading, Typed, read
from molsleuth.workflows.results import Result
from molsleuth.workflows.verify import verify

FACTS = ("formula", "mw", "mz", "adduct", "solvent")


class Stopped(Exception):
    """Raised from a progress listener, to end the work that reports to it."""


@dataclass(frozen=True)
class Engine:
    library: LibraryChoice
    models: str | Path | None
    stopping: threading.Event = field(default_factory=threading.Event)

    def answer(self, request: schemas.Search) -> Result:
        evidence = _evidence_of(request)
        fixed: dict[str, Any] = {"library": self.library, "models": self.models}
        match request:
            case schemas.Verify():
                return verify(_each_of(request.structures), evidence, **fixed)
            case schemas.Elucidate():
                options = request.options()
                if request.start_from:
                    options["start_from"] = _each_of(request.start_from)
                return elucidate(evidence, **options, **fixed)
        return identify(evidence, **request.options(), **fixed)

    def filters(self) -> list[str]:
        """The options of `identify` that some library has the records for."""
        shards = [(one, n) for one in open_libraries(self.library) for n in range(len(one.shards))]
        return [
            option
            for option, column in (("organism", "organisms"), ("compound_class", "classes"))
            if any(len(library.column(shard, column).values) for library, shard in shards)
        ]

    def check_running(self, *_: object) -> None:
        if self.stopping.is_set():
            raise Stopped


def reading_of(request: schemas.Query) -> Reading:
    query = request.query()
    typed = {
        name: Typed(query.pop(name)) for name in TECHNIQUES if isinstance(query.get(name), str)
    }
    options: dict[str, Any] = {"phase": request.phase, "keep": request.keep, **typed}
    if not request.text:
        return read(text=json.dumps(query) if query else None, **options)
    options |= {name: query.pop(name) for name in (*TECHNIQUES, *FACTS) if name in query}
    reading = read(text=request.text, **options)
    return replace(reading, evidence=reading.evidence.replace(**query))


def _each_of(texts: list[str]) -> list[str]:
    return [structure for text in texts for structure in structures_in(text)]


def _evidence_of(request: schemas.Query) -> Evidence:
    query = request.query()
    if (
        request.text
        or request.phase
        or any(isinstance(query.get(name), str) for name in TECHNIQUES)
    ):
        return reading_of(request).evidence
    return clean(Evidence.from_query(query), request.keep)
