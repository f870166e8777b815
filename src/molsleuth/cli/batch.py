"""Many queries in one run: results in order, and a bad query costs only its own line."""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from molsleuth.cli.options import structure_or_file
from molsleuth.errors import InputError
from molsleuth.parallel import parallel_map
from molsleuth.progress import report


class Failure(NamedTuple):
    id: Any
    error: str

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def text_of(path: Path) -> str:
    from molsleuth.readers.files import decode

    text = decode(sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes())
    if not text.strip():
        raise InputError(f"{path} is empty; put one query on each line")
    return text


def lines_of(text: str) -> list[str]:
    return [line for line in text.replace("\r", "\n").split("\n") if line.strip()]


def answer_queries(
    path: Path, answer: Callable[..., Any], facts: dict[str, Any], as_json: bool, is_verify: bool
) -> Iterator[Any]:
    """Answer each JSON query of a file, each sample of a folder, or each row of a plate."""
    from molsleuth.workflows.plate import Well, wells_in
    from molsleuth.workflows.read import read, samples_in
    from molsleuth.workflows.request import evidence_of

    def from_files(well: Well) -> Any:
        def answered() -> Any:
            if well.fault:
                raise InputError(well.fault)
            evidence = read(*well.files, **well.facts | facts).evidence.replace(id=well.id)
            own = [structure_or_file(one, path.parent) for one in well.structures]
            return answer(evidence, own) if is_verify else answer(evidence)

        return attempt(well.id, answered)

    def from_query(query: dict[str, Any]) -> Any:
        if not is_verify:
            return answer(evidence_of(query, facts))
        given = query.pop("structures", None) or query.pop("smiles", None) or []
        structures = given if isinstance(given, list) else [given]
        if not all(isinstance(one, str) for one in structures):
            raise InputError('structures is a list of SMILES or names, such as ["CCO"]')
        return answer(evidence_of(query, facts), structures)

    def from_line(numbered: tuple[int, str]) -> Any:
        number, line = numbered
        try:
            query = json.loads(line)
        except (ValueError, RecursionError):
            query = None
        if not isinstance(query, dict):
            return Failure(None, f'query {number} is not a JSON object such as {{"c13": [60.4]}}')
        name = query.get("id") if isinstance(query.get("id"), str | int) else None
        return attempt(name, lambda: from_query(query))

    if path.is_dir():
        return in_order(from_files, [Well(*sample, {}, []) for sample in samples_in(path)], as_json)
    text = text_of(path)
    if is_verify and not any(line.lstrip().startswith("{") for line in text.splitlines()):
        return in_order(from_files, wells_in(text, path), as_json)
    return in_order(from_line, list(enumerate(lines_of(text), 1)), as_json)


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
