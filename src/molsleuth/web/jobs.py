"""The page's searches, which run in the background so that it can show progress and cancel."""

import secrets
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from starlette.exceptions import HTTPException

from molsleuth.progress import reporting_to
from molsleuth.web.engine import Engine, Stopped
from molsleuth.web.schemas import Search
from molsleuth.workflows.read import Reading
from molsleuth.workflows.results import Result

MOST_JOBS = 32
_MOST_READINGS = 8
_THREADS = 4


@dataclass
class Job:
    outcome: Future[Result] = field(init=False)
    cancelled: threading.Event = field(default_factory=threading.Event)
    progress: tuple[str, int, int] | None = None


class Jobs:
    """Only the event loop calls this, so it needs no lock. Results are kept for downloading."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._pool = ThreadPoolExecutor(_THREADS, "search")
        self._jobs: dict[str, Job] = {}
        self._readings: dict[str, Reading] = {}

    def remember(self, reading: Reading) -> str:
        """The page sends back only peaks, but its reports are to show the spectra too."""
        key = secrets.token_urlsafe(16)
        self._readings = dict([*self._readings.items(), (key, reading)][-_MOST_READINGS:])
        return key

    def start(self, request: Search, reading: str = "") -> str:
        if len(self._jobs) >= MOST_JOBS:
            oldest = next((key for key, job in self._jobs.items() if job.outcome.done()), None)
            if oldest is None:
                raise HTTPException(429, "too many searches are running; wait, or cancel some")
            del self._jobs[oldest]
        # The key is all that keeps a result from the computer's other users.
        key, job = secrets.token_urlsafe(16), Job()
        job.outcome = self._pool.submit(self._run, job, request, self._readings.get(reading))
        self._jobs[key] = job
        return key

    def __getitem__(self, key: str) -> Job:
        if key not in self._jobs:
            raise HTTPException(404, "this result is no longer kept; run the search again")
        return self._jobs[key]

    def _run(self, job: Job, request: Search, reading: Reading | None) -> Result:
        def listen(name: str, done: int, total: int) -> None:
            self._engine.check_running()
            if job.cancelled.is_set():
                raise Stopped
            job.progress = (name, done, total) if done < total else None

        listen("", 0, 0)  # It may have been cancelled while it waited for a thread.
        with reporting_to(listen):
            return self._engine.answer(request).showing(reading)
