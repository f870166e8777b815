"""Reading the page's form. Uploads live in a private folder, for the length of one request."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from starlette.datastructures import FormData, UploadFile

from molsleuth.errors import InputError
from molsleuth.readers import instruments
from molsleuth.readers.files import entries_of
from molsleuth.techniques import TECHNIQUES
from molsleuth.web.engine import FACTS
from molsleuth.web.wording import for_the_page
from molsleuth.workflows.read import Reading, Typed, read

MOST_FILES = 1000
_DEEPEST = 8
_MASSES = {"mw": "mass", "mz": "m/z"}
_MASS = re.compile(
    r"(?:m/z|mw|mr?)?[\s=:]*(\d[\d,]*\.\d*|\d+(?:,\d+)?)\s*"
    r"(?:g ?/ ?mol|g mol-1|da(?:ltons?)?|amu|u)?",
    re.I,
)
# On Windows a colon names a drive or a stream, and some plain words name devices.
_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*]|^(?=(con|prn|aux|nul|com\d|lpt\d)\b)|[. ]$', re.I)


def read_form(form: FormData) -> Reading:
    """Files come as `files`, or under a technique's name when the user has said what they are."""
    with TemporaryDirectory(prefix="molsleuth-") as scratch:
        # Readers look for a spectrum's parameters in the folders above it; these have none.
        root = Path(scratch, "upload", "of", "one", "sample")
        folders = {name: root / name for name in ("files", *TECHNIQUES)}

        def unplaced(message: str) -> str:
            for folder in folders.values():
                message = message.replace(f"{folder}{os.sep}", "").replace(str(folder), "the files")
            return message

        stored = {name: _store(form.getlist(name), folder) for name, folder in folders.items()}
        options: dict[str, Any] = {name: _text(form, name) for name in ("text", "phase", *FACTS)}
        options |= {name: _mass(options[name], label) for name, label in _MASSES.items()}
        for technique in TECHNIQUES:
            typed = _text(form, technique)
            given = [*stored[technique], *([Typed(typed)] if typed else [])]
            if len(given) > 1:
                raise InputError(
                    f"two inputs are marked as {TECHNIQUES[technique].label}; remove one"
                )
            options[technique] = given[0] if given else None
        try:
            reading = read(*stored["files"], keep=_text(form, "keep") or (), **options)
        except InputError as error:
            raise InputError(unplaced(str(error))) from None
        notes = tuple(for_the_page(unplaced(note)) for note in reading.evidence.notes)
        return replace(reading, evidence=reading.evidence.replace(notes=notes))


def _text(form: FormData, name: str) -> str | None:
    texts = [value for value in form.getlist(name) if isinstance(value, str) and value.strip()]
    return texts[0] if texts else None


def _mass(text: str | None, label: str) -> float | None:
    """As people write it: "152 amu", "88,11 g/mol" or "1,088.2"."""
    if text is None:
        return None
    if not (found := _MASS.fullmatch(text.strip())):
        raise InputError(f"the {label} {text[:40]!r} is not a number; give one, such as 152.15")
    return float(found[1].replace(",", "" if "." in found[1] else "."))


def _store(values: list[UploadFile | str], folder: Path) -> list[Path]:
    """Write the files with the folders they came in, and return what is at the top."""
    folder.mkdir(parents=True)
    for upload in values:
        if isinstance(upload, str):
            continue
        name = upload.filename or ""
        parts = re.split(r"[/\\]", name)
        if len(parts) > _DEEPEST or {"", ".", ".."} & set(parts):
            raise InputError(f"{name[:60]!r} is not a plain file name; rename the file")
        path = folder.joinpath(*(_UNSAFE.sub("_", part) for part in parts))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                shutil.copyfileobj(upload.file, file)
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", "odd characters")
            raise InputError(f"{name[:60]!r} cannot be stored ({reason}); rename it") from None
    # The loose files of one NMR experiment mean something only together.
    return [folder] if instruments.recognises(folder) else entries_of(folder)
