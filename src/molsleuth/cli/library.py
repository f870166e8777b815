"""The verbs under `molsleuth library`."""

from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from molsleuth.cli import options as o
from molsleuth.cli.console import say, showing_progress

if TYPE_CHECKING:
    from molsleuth.library.build import Built

app = typer.Typer(help="Build and manage libraries of structures.", no_args_is_help=True)
_LISTED = 10
Sources = Annotated[
    list[Path], typer.Argument(help=".smi, .csv, .tsv, .sdf, .parquet or .zip files.")
]
Own = Annotated[str, typer.Argument(help="A .lib file or an installed name; made if it is new.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]


@app.command()
def build(
    sources: Sources,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="LIB", help="The new file.")],
    scheduler: Scheduler = None,
) -> None:
    """Make a library, to search with --library."""
    _build(sources, output, scheduler)


@app.command()
def add(
    source: Annotated[
        Path, typer.Argument(help="lotus, coconut, npatlas, a file of structures, or a library.")
    ],
    scheduler: Scheduler = None,
) -> None:
    """Install a library, which is then searched with the bundled one."""
    from molsleuth.errors import InputError
    from molsleuth.library.databases import DATABASES, database_of
    from molsleuth.library.installed import install, installing

    if source.suffix == ".lib":
        print(f"{install(source)} is installed")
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
        _build([source], path, scheduler)
        if named:
            source.unlink()


@app.command()
def extend(library: Own, sources: Sources, scheduler: Scheduler = None) -> None:
    """Add structures, and any spectra that the files name, to a library."""
    from molsleuth.library.installed import own_library

    _build(sources, own_library(library), scheduler, extend=True)


# fmt: off
@app.command()
def record(
    library: Own,
    structure: Annotated[str, typer.Argument(help="A SMILES, a molfile or a library name.")],
    files: o.Files = None,
    name: Annotated[str | None, typer.Option(help="What to call the compound.")] = None,
    c13: o.C13 = None, h1: o.H1 = None, hsqc: o.Hsqc = None, ir: o.Ir = None,
    solvent: o.Solvent = None, phase: o.Phase = None, keep: o.Keep = None,
) -> None:
    """Add one compound's measured spectra, to be matched in place of the prediction."""
    facts = o.facts_among(locals())
    from molsleuth.errors import InputError
    from molsleuth.library.build import record_spectra
    from molsleuth.library.installed import open_libraries, own_library
    from molsleuth.library.lookup import look_up
    from molsleuth.workflows.read import read

    is_file = structure.lower().endswith((".mol", ".sdf", ".sd", ".smi"))
    found = look_up(Path(structure) if is_file else structure, open_libraries())
    if len(found) != 1:
        raise InputError(f"{structure} holds {len(found)} structures; give one")
    entry, evidence = found[0][0], read(*files or (), **facts).evidence
    for note in evidence.notes:
        say(note)
    built = record_spectra(own_library(library), entry.smiles, evidence, name or entry.name)
    print(f"{_described(built)}, with {name or entry.name or entry.smiles}")
# fmt: on


def _described(built: "Built") -> str:
    from molsleuth.report.wording import counted

    return f"{built.path}{' (new)' * built.is_new}: {counted(built.molecules, 'molecule')}"


def _build(sources: list[Path], output: Path, scheduler: str | None, extend: bool = False) -> None:
    from molsleuth.files import replacing
    from molsleuth.library.build import build_library
    from molsleuth.report.wording import counted

    with showing_progress():
        built = build_library(sources, output, extend=extend, scheduler=scheduler)
    print(
        f"{_described(built)} {'after adding' if extend else 'from'} {counted(built.rows, 'row')}"
    )
    faults = {
        "not used": built.skipped,
        "used without the spectra": built.unread_spectra,
    }
    lines = {what: [": ".join(fault) for fault in own] for what, own in faults.items() if own}
    for what, own in lines.items():
        say("\n  ".join([f"{counted(len(own), 'row')} {what}:", *own[:_LISTED]]))
    if any(len(own) > _LISTED for own in lines.values()):
        with replacing(listing := output.with_name(f"{output.name}.skipped.txt")) as file:
            file.writelines(f"{line}\n".encode() for own in lines.values() for line in own)
        say(f"All are listed in {listing}")


@app.command("list")
def list_installed() -> None:
    """Show the installed libraries."""
    from molsleuth.library.installed import open_libraries

    for library in open_libraries():
        print(f"{library.name:<20} {library.size:>10,} molecules  {library.path}")


@app.command()
def remove(name: str) -> None:
    """Uninstall a library that you added."""
    from molsleuth.library.installed import remove

    remove(name)


@app.command()
def index(
    library: o.Libraries = None,
    ir: Annotated[bool, typer.Option("--ir", help="Index IR instead of NMR.")] = False,
    models: o.Models = None,
    scheduler: Scheduler = None,
) -> None:
    """Predict all of a library's spectra now, so that no later query waits for them."""
    from molsleuth.library.installed import open_indexes
    from molsleuth.models.predictors import load_predictors
    from molsleuth.models.spectre import load_spectre
    from molsleuth.propose.fingerprint import index_kind

    kinds: list = ["ir"] if ir else ["nmr", index_kind(load_spectre(models).fingerprint)]
    with showing_progress():
        for each, kind in product(open_indexes(library, load_predictors(models)), kinds):
            each.require(kind, range(len(each.library.shards)), scheduler)
