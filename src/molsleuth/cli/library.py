"""The verbs under `molsleuth library`."""

from pathlib import Path
from typing import Annotated

import typer

from molsleuth.cli import options as o
from molsleuth.cli.console import say, showing_progress

app = typer.Typer(help="Build and manage libraries of structures.", no_args_is_help=True)
_LISTED = 10


@app.command()
def build(
    sources: Annotated[
        list[Path], typer.Argument(help=".smi, .csv, .tsv, .sdf or .parquet files.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="LIB", help="The new file.")],
) -> None:
    """Make a library, to search with --library."""
    from molsleuth.files import replacing
    from molsleuth.library.build import build_library

    with showing_progress():
        built = build_library(sources, output)
    print(f"{built.path}: {built.molecules:,} molecules from {built.rows:,} rows")
    lines = [f"{place}: {reason}" for place, reason in built.skipped]
    if lines:
        say("\n  ".join([f"{len(lines):,} rows could not be used:", *lines[:_LISTED]]))
    if len(lines) > _LISTED:
        with replacing(listing := output.with_name(f"{output.name}.skipped.txt")) as file:
            file.write("".join(f"{line}\n" for line in lines).encode())
        say(f"All are listed in {listing}")


@app.command()
def add(
    source: Annotated[Path, typer.Argument(help="A file of structures, or a library.")],
) -> None:
    """Install a library, which is then searched with the bundled one."""
    from molsleuth.library.installed import install, place_for

    if source.suffix == ".lib":
        print(f"{install(source)} is installed")
    else:
        build([source], place_for(source))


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
) -> None:
    """Predict all of a library's spectra now, so that no later query waits for them."""
    from molsleuth.library.installed import open_indexes
    from molsleuth.models.predictors import load_predictors

    with showing_progress():
        for each in open_indexes(library, load_predictors(models)):
            each.require("ir" if ir else "nmr", range(len(each.library.shards)))
