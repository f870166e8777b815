"""Many queries in one run: results in order, and a bad query costs only its own line."""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from molsleuth.errors import InputError
from molsleuth.parallel import parallel_map
from molsleuth.progress import report


class Failure(NamedTuple):
    id: Any
    error: str

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def lines_of(path: Path) -> list[str]:
    from molsleuth.readers.files import decode

    data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    lines = [line for line in decode(data).replace("\r", "\n").split("\n") if line.strip()]
    if not lines:
        raise InputError(f"{path} is empty; put one query on each line")
    return lines


def answer_queries(
    path: Path, answer: Callable[[Any], Any], facts: dict[str, Any], as_json: bool
) -> Iterator[Any]:
    """Answer each line of a file of JSON queries, or each sample of a folder."""
    from molsleuth.workflows.read import read, samples_in
    from molsleuth.workflows.request import evidence_of

    def from_files(sample: tuple[str, list[Path]]) -> Any:
        name, files = sample
        return attempt(name, lambda: answer(read(*files, **facts).evidence.replace(id=name)))

    def from_line(numbered: tuple[int, str]) -> Any:
        number, line = numbered
        try:
            query = json.loads(line)
        except (ValueError, RecursionError):
            query = None
        if not isinstance(query, dict):
            return Failure(None, f'query {number} is not a JSON object such as {{"c13": [60.4]}}')
        name = query.get("id") if isinstance(query.get("id"), str | int) else None
        return attempt(name, lambda: answer(evidence_of(query, facts)))

    if path.is_dir():
        return in_order(from_files, samples_in(path), as_json)
    return in_order(from_line, list(enumerate(lines_of(path), 1)), as_json)


def attempt(name: Any, work: Callable[[], Any]) -> Any:
    try:
        return work()
    except InputError as error:
        return Failure(name, str(error))


def in_order(work: Callable[[Any], Any], items: list[Any], as_json: bool) -> Iterator[Any]:
    """With `as_json`, a result comes as its line of JSON, which its worker has written."""

    def written(item: Any) -> Any:
        outcome = work(item)
        return outcome if isinstance(outcome, Failure) else json.dumps(outcome.to_json())

    for done, outcome in enumerate(
        parallel_map(written if as_json else work, items, "either", count=len(items)), 1
    ):
        report("Answering", done, len(items))
        yield outcome
