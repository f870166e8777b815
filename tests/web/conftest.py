import threading

import pytest
from fastapi.testclient import TestClient

import molsleuth
from molsleuth.progress import report
from molsleuth.web import create_app, engine
from molsleuth.workflows.results import Result


@pytest.fixture(scope="session")
def client(small_library):
    with TestClient(create_app(small_library), base_url="http://localhost") as client:
        yield client


@pytest.fixture
def options_passed(monkeypatch):
    """What the workflows are asked besides the evidence, the library and the models."""
    passed = []

    def workflow(evidence, library, models, **options):
        passed.append(options)
        return Result("identify", evidence, (), (), {})

    monkeypatch.setattr(engine, "identify", workflow)
    monkeypatch.setattr(engine, "elucidate", workflow)
    return passed


@pytest.fixture
def endless_search(monkeypatch):
    """Makes a search without a mass report progress until stopped; the event says it was."""
    ended, given_up = threading.Event(), threading.Event()

    def identify(evidence, **options):
        if evidence.mw:
            return molsleuth.identify(evidence, **options)
        try:
            while not given_up.wait(0.01):
                report("Predicting NMR for small (once only)", 1, 4)
        finally:
            ended.set()

    monkeypatch.setattr(engine, "identify", identify)
    yield ended
    given_up.set()
