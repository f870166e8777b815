"""The verbs under `molsleuth library`."""

from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from molsleuth.cli import options as o
from molsleuth.cli.console import answer, say, showing_progress
from molsleuth.techniques import TECHNIQUES

if TYPE_CHECKING:
    from molsleuth.library.build import Built
    from molsleuth.library.records import Record

app = typer.Typer(help="Build and manage libraries of structures.", no_args_is_help=True)
_LISTED, _PEAKS_LISTED = 10, 4
Sources = Annotated[
    list[Path], typer.Argument(help=".smi, .csv, .tsv, .sdf, .parquet or .zip files.")
]
Own = Annotated[str, typer.Argument(help="A .lib file or an installed name; made if it is new.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
DiscardSpectra = Annotated[
    bool, typer.Option("--discard-spectra", help="Even if recorded spectra are lost.")
]
Existing = Annotated[str, typer.Argument(help="A .lib file or an installed name.")]


@app.command()
def build(
    sources: Sources,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="LIB", help="The new file.")],
    discard_spectra: DiscardSpectra = False,
    scheduler: Scheduler = None,
) -> None:
    """Make a library, to search with --library."""
    _build(sources, output, scheduler=scheduler, discard_spectra=discard_spectra)


@app.command()
def add(
    source: Annotated[
        Path, typer.Argument(help="lotus, coconut, npatlas, a file of structures, or a library.")
    ],
    scheduler: Scheduler = None,
) -> None:
    """Install and index a library, which is then searched with the bundled one."""
    from molsleuth.errors import InputError
    from molsleuth.library.databases import DATABASES, database_of
    from molsleuth.library.installed import install, installing

    if source.suffix == ".lib":
        with showing_progress():
            name = install(source)
        answer(f"{name} is installed")
        _make_ready(name, scheduler)
        return
    named = DATABASES.get(str(source).lower())
    if not (named or source.exists()):
        raise InputError(f"there is no file {source}; give one, or one of {', '.join(DATABASES)}")
    database = named or database_of(source)
    with installing(
        database.name if database else Path(source.name.removesuffix(".gz")).stem
    ) as path:
        if database:
            say(f"Licence: {database.licence}. Its terms, and how to cite it: {database.page}")
        if named:
            with showing_progress():
                source = named.fetch()
        _build([source], path, scheduler=scheduler)
        if named:
            source.unlink()
    _make_ready(path.stem, scheduler)


def _make_ready(name: str, scheduler: str | None) -> None:
    from molsleuth.library.installed import installed

    say("Predicting its NMR spectra; if this is stopped, the first search does the rest.")
    index([str(installed()[name])], scheduler=scheduler)


@app.command()
def extend(library: Own, sources: Sources, scheduler: Scheduler = None) -> None:
    """Add structures, and any spectra that the files name, to a library."""
    from molsleuth.library.installed import own_library

    _build(sources, own_library(library), scheduler=scheduler, extend=True)


@app.command()
@o.with_facts(masses=False)
def record(
    library: Own,
    structure: Annotated[str, typer.Argument(help="A SMILES, a molfile or a library name.")],
    files: o.Files = None,
    *,
    name: Annotated[str | None, typer.Option(help="What to call the compound.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Even if they do not fit it.")] = False,
    facts: o.Facts,
) -> None:
    """Add one compound's measured spectra, to be matched in place of the prediction."""
    from molsleuth.errors import InputError
    from molsleuth.library.installed import open_libraries, own_library
    from molsleuth.library.lookup import look_up
    from molsleuth.workflows.read import read
    from molsleuth.workflows.record import record_spectra

    found = look_up(o.structure_or_file(structure), open_libraries())
    if len(found) != 1:
        raise InputError(f"{structure} holds {len(found)} structures; give one")
    entry, evidence = found[0][0], read(*files or (), **facts).evidence
    for note in evidence.notes:
        say(note)
    name = name or entry.name
    with showing_progress():
        built = record_spectra(own_library(library), entry.smiles, evidence, name, force=force)
    answer(f"{_described(built)}, with {name or entry.smiles}")


@app.command()
def records(library: Existing) -> None:
    """List a library's recorded spectra, each with the id that withdraws it."""
    from molsleuth.library.installed import open_libraries
    from molsleuth.library.records import records_in

    lines = list(map(_record_line, records_in(open_libraries(library)[0])))
    answer(*lines or [f"{library} has no recorded spectra"])


@app.command()
def withdraw(
    library: Existing,
    ids: Annotated[list[str], typer.Argument(help="As `molsleuth library records` lists them.")],
) -> None:
    """Take recorded spectra out of a library. The structures stay."""
    from molsleuth.library.installed import own_library
    from molsleuth.library.records import withdraw_records

    for withdrawn in withdraw_records(own_library(library), ids):
        answer(f"Withdrawn: {_record_line(withdrawn)}")


def _record_line(record: "Record") -> str:
    from molsleuth.report.wording import first_of, one_line

    evidence, parts = record.evidence, []
    for technique in (TECHNIQUES[name] for name in evidence.techniques):
        if technique.is_nmr:
            positions = map(technique.position_of, getattr(evidence, technique.name))
            peaks = ["/".join(f"{shift:g}" for shift in position) for position in positions]
            parts.append(f"{technique.label} {first_of(peaks, _PEAKS_LISTED)}")
        elif evidence.ir:
            parts.append(f"{technique.label} ({evidence.ir.phase or 'phase unknown'})")
    cells = record.id, record.entry.name, record.entry.smiles, *parts, evidence.solvent
    return "  ".join(map(one_line, filter(None, cells)))


def _described(built: "Built") -> str:
    from molsleuth.report.wording import counted

    return f"{built.path}{' (new)' * built.is_new}: {counted(built.molecules, 'molecule')}"


def _build(sources: list[Path], output: Path, extend: bool = False, **options: Any) -> None:
    from molsleuth.files import refuse_overwriting, replacing
    from molsleuth.library.build import build_library
    from molsleuth.report.wording import counted

    refuse_overwriting(listing := Path(f"{output}.skipped.txt"), sources)
    with showing_progress():
        built = build_library(sources, output, extend=extend, **options)
    answer(
        f"{_described(built)} {'after adding' if extend else 'from'} {counted(built.rows, 'row')}"
    )
    faults = {
        "not used": built.skipped,
        "used without the spectra": built.unread_spectra,
    }
    lines = {what: [": ".join(fault) for fault in own] for what, own in faults.items() if own}
    for what, own in lines.items():
        say(f"{counted(len(own), 'row')} {what}:", *(f"  {line}" for line in own[:_LISTED]))
    if any(len(own) > _LISTED for own in lines.values()):
        with replacing(listing) as file:
            file.writelines(f"{line}\n".encode() for own in lines.values() for line in own)
        say(f"All are listed in {listing}")


@app.command("list")
def list_installed() -> None:
    """Show the installed libraries."""
    from molsleuth.library.installed import open_libraries

    for library in open_libraries():
        answer(f"{library.name:<20} {library.size:>10,} molecules  {library.path}")


@app.command()
def remove(name: str, discard_spectra: DiscardSpectra = False) -> None:
    """Uninstall a library that you added."""
    from molsleuth.library.installed import remove

    remove(name, discard_spectra)


@app.command()
def index(
    library: o.Libraries = None,
    ir: Annotated[bool, typer.Option("--ir", help="Index IR instead of NMR.")] = False,
    models: o.Models = None,
    scheduler: Scheduler = None,
) -> None:
    """Predict all of a library's spectra now, so that no later query waits for them."""
    from molsleuth.library.index import fingerprint_kind, predicted_kind
    from molsleuth.library.installed import open_indexed
    from molsleuth.models.folder import Models

    loaded = Models(models)
    kinds = [
        predicted_kind(TECHNIQUES["ir" if ir else "c13"].implementation.MATCH, loaded.predictors)
    ]
    kinds += [] if ir else [fingerprint_kind(loaded.spectre.fingerprint)]
    with showing_progress():
        for each, kind in product(open_indexed(library).indexes, kinds):
            each.require(kind, range(len(each.library.shards)), scheduler)
