"""The verbs that work on spectra."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from molsleuth.cli import options as o
from molsleuth.cli.console import say, showing_progress

_STRUCTURE_FILES = (".mol", ".sdf", ".sd", ".smi")
Finder = Annotated[
    Literal["best", "spectre"], typer.Option(help="spectre: by the predicted fingerprint alone.")
]
Proposer = Annotated[
    Literal["best", "transformer"], typer.Option(help="transformer: as it writes them, unscored.")
]


# fmt: off
def identify(
    files: o.Files = None,
    c13: o.C13 = None, h1: o.H1 = None, hsqc: o.Hsqc = None, ir: o.Ir = None,
    formula: o.Formula = None, mw: o.Mw = None, mz: o.Mz = None, adduct: o.Adduct = None,
    solvent: o.Solvent = None, phase: o.Phase = None, keep: o.Keep = None,
    organism: o.Organism = None, compound_class: o.Class = None,
    library: o.Libraries = None, models: o.Models = None, top: o.Top = 10, method: Finder = "best",
    batch: o.Batch = None, as_json: o.Json = False, csv: o.Csv = False, report: o.Report = None,
) -> None:
    """Find the compound among known molecules."""
    given = locals()
    from molsleuth.workflows.identify import identify

    names = ("library", "models", "top", "method", "organism", "compound_class")
    _run(partial(identify, **{name: given[name] for name in names}), given)


def elucidate(
    files: o.Files = None,
    c13: o.C13 = None, h1: o.H1 = None, hsqc: o.Hsqc = None, ir: o.Ir = None,
    formula: o.Formula = None, mw: o.Mw = None, mz: o.Mz = None, adduct: o.Adduct = None,
    solvent: o.Solvent = None, phase: o.Phase = None, keep: o.Keep = None,
    effort: Annotated[float, typer.Option(help="Search this many times as long.")] = 1.0,
    seed: Annotated[int, typer.Option(min=0, help="Another seed takes other paths.")] = 0,
    library: o.Libraries = None, models: o.Models = None, top: o.Top = 10,
    method: Proposer = "best",
    batch: o.Batch = None, as_json: o.Json = False, csv: o.Csv = False, report: o.Report = None,
) -> None:
    """Propose structures of a formula, known or not."""
    given = locals()
    from molsleuth.workflows.elucidate import elucidate

    names = ("library", "models", "top", "method", "effort", "seed")
    _run(partial(elucidate, **{name: given[name] for name in names}), given)


def verify(
    structures: Annotated[list[str], typer.Argument(help="SMILES, molfiles or library names.")],
    files: Annotated[list[str] | None, typer.Option("--file", help="A spectrum or list.")] = None,
    c13: o.C13 = None, h1: o.H1 = None, hsqc: o.Hsqc = None, ir: o.Ir = None,
    formula: o.Formula = None, mw: o.Mw = None, mz: o.Mz = None, adduct: o.Adduct = None,
    solvent: o.Solvent = None, phase: o.Phase = None, keep: o.Keep = None,
    library: o.Libraries = None, models: o.Models = None,
    batch: o.Batch = None, as_json: o.Json = False, csv: o.Csv = False, report: o.Report = None,
) -> None:
    """Check proposed structures against the spectra."""
    given = locals()
    from molsleuth.workflows.verify import verify

    proposed = [Path(s) if s.lower().endswith(_STRUCTURE_FILES) else s for s in structures]
    _run(partial(verify, proposed, library=library, models=models), given)


def read(
    files: o.Files = None,
    c13: o.C13 = None, h1: o.H1 = None, hsqc: o.Hsqc = None, ir: o.Ir = None,
    formula: o.Formula = None, mw: o.Mw = None, mz: o.Mz = None, adduct: o.Adduct = None,
    solvent: o.Solvent = None, phase: o.Phase = None, keep: o.Keep = None,
    as_json: o.Json = False,
) -> None:
    """Show what is understood of files and text."""
    facts = o.facts_among(locals())
    from molsleuth.workflows.read import read

    _show([read(*files or (), **facts)], as_json)
# fmt: on


def predict(
    smiles: Annotated[str | None, typer.Argument(help="The structure.", show_default=False)] = None,
    phase: o.Phase = "atr",
    models: o.Models = None,
    batch: Annotated[Path | None, typer.Option(metavar="FILE", help="One SMILES a line.")] = None,
    as_json: o.Json = False,
) -> None:
    """Predict the 13C, 1H, HSQC and IR spectra of a structure."""
    from molsleuth.cli.batch import attempt, in_order, lines_of
    from molsleuth.errors import InputError
    from molsleuth.workflows.predict import predict

    one = partial(predict, phase=(phase or "").lower(), models=models)
    if batch and not smiles:
        texts = [line.split()[0] for line in lines_of(batch)]
        with showing_progress():
            _show(in_order(lambda text: attempt(text, lambda: one(text)), texts, as_json), as_json)
    elif smiles and not batch:
        _show([one(smiles)], as_json)
    else:
        raise InputError("give one SMILES, or --batch with a file of them")


def _run(answer: Callable[[Any], Any], given: dict[str, Any]) -> None:
    from molsleuth.cli.batch import answer_queries
    from molsleuth.errors import InputError
    from molsleuth.library.installed import open_indexes
    from molsleuth.models.predictors import load_predictors
    from molsleuth.workflows.read import read

    facts, batch, report = o.facts_among(given), given["batch"], given["report"]
    if given["as_json"] and given["csv"]:
        raise InputError("choose one of --json and --csv")
    if batch and (given["files"] or report):
        raise InputError("--batch takes no other files and no --report; use --json or --csv")
    if report:
        from molsleuth.report.export import check_report_path

        check_report_path(report)
    if batch:
        # A library or a model that will not open fails the run, not each of its queries.
        open_indexes(given["library"], load_predictors(given["models"]))
        with showing_progress():
            outcomes = answer_queries(batch, answer, facts, given["as_json"])
            _show(outcomes, given["as_json"], given["csv"])
        return
    with showing_progress():
        result = answer(read(*given["files"] or (), **facts))
    try:
        _show([result], given["as_json"], given["csv"])
    finally:  # A reader of the output, such as `head`, may have stopped.
        if report:
            from molsleuth.report.export import save

            save(result, report)
            say(f"Wrote {report}")


def _show(outcomes: Iterable[Any], as_json: bool, csv: bool = False) -> None:
    """Print results as they come. The exit status is 1 if any of them is a failure."""
    from molsleuth.cli.batch import Failure

    failed = False
    for number, outcome in enumerate(outcomes):
        failed |= isinstance(outcome, Failure)
        if as_json:
            line = outcome if isinstance(outcome, str) else json.dumps(outcome.to_json())
            print(line, flush=True)
        elif csv:
            from molsleuth.report.export import to_csv

            print(to_csv(outcome.to_json(), header=not number), end="", flush=True)
        elif isinstance(outcome, Failure):
            from molsleuth.report.wording import one_line

            say(one_line(f"{outcome.id or 'error'}: {outcome.error}"))
        else:
            from molsleuth.report.terminal import show

            show(outcome)
    if failed:
        raise typer.Exit(1)
