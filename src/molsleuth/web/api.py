"""The JSON API: the command line's verbs, with the same queries and results."""

from collections.abc import Callable
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter

from molsleuth.parallel import CORES
from molsleuth.progress import reporting_to
from molsleuth.web import schemas
from molsleuth.web.engine import Engine, reading_of
from molsleuth.web.responses import Json
from molsleuth.workflows.predict import predict as predict_spectra


def routes(engine: Engine) -> APIRouter:
    router = APIRouter(responses={422: {"model": schemas.Error, "description": "Bad input"}})
    # With threads of their own, many searches at once cannot starve the page of its.
    threads = CapacityLimiter(max(CORES, 8))

    async def respond(work: Callable[[], Any]) -> Json:
        with reporting_to(engine.check_running):
            return await to_thread.run_sync(lambda: Json(work().to_json()), limiter=threads)

    @router.post("/identify", response_model=schemas.Result)
    async def identify(query: schemas.Identify) -> Json:
        """Find the compound among known molecules."""
        return await respond(lambda: engine.answer(query))

    @router.post("/elucidate", response_model=schemas.Result)
    async def elucidate(query: schemas.Elucidate) -> Json:
        """Propose structures, known or not. Needs a formula."""
        return await respond(lambda: engine.answer(query))

    @router.post("/verify", response_model=schemas.Result)
    async def verify(query: schemas.Verify) -> Json:
        """Check proposed structures against the spectra."""
        return await respond(lambda: engine.answer(query))

    @router.post("/predict", response_model=schemas.Prediction)
    async def predict(body: schemas.Predict) -> Json:
        """Predict the 13C, 1H, HSQC and IR spectra of a structure."""
        return await respond(
            lambda: predict_spectra(body.smiles, phase=body.phase, models=engine.models)
        )

    @router.post("/read", response_model=schemas.Reading)
    async def read(query: schemas.Query) -> Json:
        """Show what is understood of a query or a text."""
        return await respond(lambda: reading_of(query))

    return router
