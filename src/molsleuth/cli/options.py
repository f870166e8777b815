"""The options that several verbs share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def _text(flag: str, metavar: str, about: str) -> Any:
    return Option(flag, metavar=metavar, help=about, show_default=False)


Files = Annotated[
    list[str] | None,
    Argument(help="Spectra, peak lists or folders; - is standard input.", show_default=False),
]
C13 = Annotated[str | None, _text("--c13", "FILE|TEXT", '13C shifts: "171.1, 60.4, 21.0".')]
H1 = Annotated[str | None, _text("--h1", "FILE|TEXT", '1H shifts: "4.12 (q, 2H), 2.05 (s, 3H)".')]
Hsqc = Annotated[str | None, _text("--hsqc", "FILE|TEXT", 'HSQC peaks: "60.4/4.12, 21.0/2.05".')]
Ir = Annotated[str | None, _text("--ir", "FILE|TEXT", "An IR spectrum, or a list of bands.")]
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
    Path | None, _text("--report", "FILE", "Write a .html report, or hits as .csv or .sdf.")
]

_FACTS = ("c13", "h1", "hsqc", "ir", "formula", "mw", "mz", "adduct", "solvent", "phase", "keep")


def facts_among(parameters: dict[str, Any]) -> dict[str, Any]:
    """The options that were given and that `read` takes."""
    return {name: parameters[name] for name in _FACTS if parameters.get(name) not in (None, (), [])}
