"""Decide what a piece of text is, and read it."""

import re

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.readers.contents import Contents
from molsleuth.readers.documents import read_json
from molsleuth.readers.lists import contents_of, quoted
from molsleuth.readers.merge import merge
from molsleuth.readers.nmredata import read_nmredata
from molsleuth.readers.sdbs import read_sdbs_bands
from molsleuth.readers.tables.cells import split_rows
from molsleuth.readers.tables.table import read_table
from molsleuth.readers.text.normalise import normalise
from molsleuth.readers.text.pasted_table import read_pasted_table
from molsleuth.readers.text.prose import MAX_CHARACTERS, read_prose
from molsleuth.readers.text.sections import solvent_in, split_sections
from molsleuth.techniques import TECHNIQUES

_LONG_CHARACTERS = 10**6
_MOST_LINES = 2**19 + 1000  # The most points that a 1D spectrum is usually given.
_NOT_A_NUMBER = re.compile(r"(?<![\w.])(?:nan|inf(?:inity)?)(?![\w.])", re.IGNORECASE)


def read_text(text: str, technique: TechniqueName | None = None, name: str = "") -> Contents:
    """`technique` is what the user said it is, and `name` that of the file or sheet it is from."""
    _refuse_too_long(text)
    # Text copied from a terminal or a chat brings colour codes and code fences with it.
    text = re.sub(r"(?m)\x1b\[[\d;]*m|^```\w*\r?$", "", text).lstrip("\ufeff")
    if re.match(r'\s*(?:\{\s*["}]|\[\s*\{)', text):
        return read_json(text, technique)
    if "<NMREDATA_" in text:
        return read_nmredata(text)
    if re.match(r"\s*<[?!A-Za-z]", text) and "<PeakList" in text:
        from molsleuth.readers.topspin import read_topspin_xml

        return read_topspin_xml(text, technique, name)
    if re.match(r"\s*<(?:\?xml|!doctype|html)", text, re.IGNORECASE):
        raise InputError("this XML or HTML is not a TopSpin peak list; export the peaks as CSV")
    if re.search(r"^M  END", text, re.MULTILINE):
        raise InputError("this is a structure file with no NMReDATA spectra; give a peak list")
    if re.search(r"ADDRESS +FREQUENCY +INTENSITY\s+\[Hz\] +\[PPM\]", text[:5000]):
        from molsleuth.readers.topspin import read_topspin_listing

        return read_topspin_listing(text, technique, name)
    text = normalise(text)
    if not text.strip():
        raise InputError("there is nothing to read; give a list of peaks or a spectrum")
    _refuse_lost_values(text)
    if len(text) < 5000 and (bands := read_sdbs_bands(text)):
        return _with_surroundings(*bands)
    is_spaced = len(text) < MAX_CHARACTERS and not _has_delimited_header(text)
    table = (is_spaced and read_pasted_table(text)) or read_table(split_rows(text), technique, name)
    return _with_surroundings(*table) if table else read_prose(text, technique)


def _refuse_too_long(text: str) -> None:
    """Only JSON, XML and a spectrum in columns or in two rows run to megabytes."""
    if len(text) < _LONG_CHARACTERS or re.match(r'[\s\ufeff]*(?:\{\s*"|\[\s*\{|<)', text[:200]):
        return
    step = len(text) // 20
    sample = "".join(text[start : start + 2000] for start in range(step, len(text), step))
    has_words = len(re.findall(r"[^\d\s.,;|\"eE+%-]", sample)) > 0.1 * len(sample)
    lines = max(text.count("\n"), text.count("\r"))
    if (
        lines > _MOST_LINES
        or len(text) > 1000 * max(lines, 3000)
        or (has_words and "<NMREDATA_" not in text)
    ):
        raise InputError(
            f"{len(text) / 1e6:.0f} MB of text is too long for a peak list or one spectrum; "
            "give just the peaks, or export the spectrum as JCAMP-DX"
        )


def _refuse_lost_values(text: str) -> None:
    """In a bare list of shifts, NaN is a peak whose position was lost.

    In a table of positions it is only an empty cell, and in a long curve a point to pass over.
    """
    if len(text) > 5000 or not (found := _NOT_A_NUMBER.search(text)):
        return
    header, _, body = text.strip().partition("\n")
    rest = _NOT_A_NUMBER.sub("", body or header)
    columns = max(len(re.findall(r"[^\s,;]+", line)) for line in text.split("\n"))
    if re.fullmatch(r"[\d\s.,;/()+-]*", rest) and (columns <= 2 or not body):
        raise InputError(f"the list holds {found[0]}, which is not a number; correct or remove it")


def _has_delimited_header(text: str) -> bool:
    return bool(re.search(r'^\W{0,3}(?:position|pos|no|atom|#)\.?"? *[\t;|,]', text, re.I | re.M))


def _with_surroundings(table: Contents, lines: list[str]) -> Contents:
    """A caption may name the solvent, and a paragraph below may hold the IR or the HRMS."""
    parts, unread = [("the table", table)], []
    for line in lines[:50]:
        kinds = {section.kind for section in split_sections(line[:2000])}
        has_list = re.search(r"\d{3}, \d{3}|\d\.\d+(?:[,/]| ?[(→])|(?:19F|31P).*\d\.\d", line)
        if kinds & {"mass", "formula", "solvent"} or (kinds & {*TECHNIQUES, "other"} and has_list):
            parts.append((quoted(line, 30), read_prose(line, None)))
        elif solvent := solvent_in(line):
            parts.append(("the caption", contents_of(solvent=solvent)))
        elif re.search(r"\d[.,]\d", line):
            unread.append(quoted(line))
    if unread:
        parts.append(("", contents_of([f"Not read: {', '.join(unread[:12])}."])))
    return merge(parts)
