"""The `molsleuth` command. Each verb imports its workflow when run, so that help is immediate."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from molsleuth.cli import library, simulate, spectra, tools
from molsleuth.cli.console import say

app = typer.Typer(
    help="Identify a molecule from its NMR and IR spectra.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for verb in (spectra.identify, spectra.elucidate, spectra.verify, spectra.predict, spectra.read):
    app.command()(verb)
app.add_typer(library.app, name="library")
for tool in (simulate.simulate, tools.train, tools.fit, tools.evaluate, tools.serve):
    app.command()(tool)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("molsleuth", version("molsleuth"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Importing makes many objects and no garbage; looking for some takes a third of a command.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # We spread work over the cores ourselves; the linear algebra's own threads only get in the way.
    for name in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(name, "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe an old code page, which has no Greek letters.
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        status = app(standalone_mode=False)
    except typer.Abort:
        status = 130
    except Exception as error:
        from molsleuth.errors import InputError

        if hasattr(error, "format_message"):
            message = error.format_message()
        elif isinstance(error, OSError):
            message = f"{error.filename or 'a file'}: {error.strerror or error}"
        elif isinstance(error, InputError):
            message = str(error)
        else:
            raise
        if len(sys.argv) == 1 or message.startswith("Usage:"):
            print(message, file=sys.stderr)
        else:
            say(" ".join(["molsleuth:", *message.split()]))
        status = 2
    sys.exit(status)
