"""The options that several verbs share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from molsleuth.techniques import TECHNIQUES


def _text(flag: str, metavar: str, about: str) -> Any:
    return Option(flag, metavar=metavar, help=about, show_default=False)


Files = Annotated[
    list[str] | None,
    Argument(help="Spectra, peak lists or folders; - is standard input.", show_default=False),
]
Formula = Annotated[str | None, _text("--formula", "FORMULA", "The molecular formula.")]
Mw = Annotated[float | None, _text("--mw", "MASS", "Average, nominal or monoisotopic mass.")]
Mz = Annotated[float | None, _text("--mz", "M/Z", "The m/z of a molecular ion.")]
Adduct = Annotated[str | None, _text("--adduct", "ION", "The kind of ion, such as [M+H]+.")]
Solvent = Annotated[str | None, _text("--solvent", "NAME", "The NMR solvent.")]
Phase = Annotated[str | None, _text("--phase", "PHASE", "IR: gas, liquid, solid, atr or solution.")]
Keep = Annotated[list[str] | None, _text("--keep", "STEP", "Switch off a clean-up step, or all.")]
Libraries = Annotated[
    list[str] | None, _text("--library", "LIB", "Search this instead of the installed libraries.")
]
Organism = Annotated[str | None, _text("--organism", "NAME", "Only from this genus or species.")]
Class = Annotated[str | None, _text("--class", "NAME", "Only of this class, such as alkaloids.")]
Models = Annotated[Path | None, _text("--models", "FOLDER", "Use models that you trained.")]
Top = Annotated[int, Option("--top", min=1, max=1000, help="How many candidates to show.")]
Batch = Annotated[
    Path | None, _text("--batch", "FILE|FOLDER", "One JSON query a line, or a folder of samples.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Csv = Annotated[bool, Option("--csv", help="Print CSV, one row a candidate.")]
Report = Annotated[
    Path | None, _text("--report", "FILE", "Write .html, .csv, .sdf or .nmredata.sdf.")
]

Facts = dict[str, Any]
"""The options that were given, of those that `read` takes."""
_SPECTRA = {
    name: Annotated[str | None, _text(f"--{name}", "FILE|TEXT", f'{one.content}: "{one.example}".')]
    for name, one in TECHNIQUES.items()
}
_MASSES = {"formula": Formula, "mw": Mw, "mz": Mz, "adduct": Adduct}
_CONDITIONS = {"solvent": Solvent, "phase": Phase, "keep": Keep}


def structure_or_file(text: str, folder: Path = Path()) -> str | Path:
    """A molfile is known by the end of its name."""
    return folder / text if text.lower().endswith((".mol", ".sdf", ".sd", ".smi")) else text


def with_facts(masses: bool = True) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command an option for each technique and fact, in place of its parameter `facts`."""
    options: dict[str, Any] = _SPECTRA | (_MASSES if masses else {}) | _CONDITIONS

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**given: Any) -> None:
            facts = {name: given.pop(name) for name in options}
            command(facts={k: v for k, v in facts.items() if v not in (None, (), [])}, **given)

        parameters = []
        for own in inspect.signature(command).parameters.values():
            parameters += (
                [own]
                if own.name != "facts"
                else [
                    own.replace(name=name, annotation=kind, default=None)
                    for name, kind in options.items()
                ]
            )
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in parameters}
        return run

    return decorate
