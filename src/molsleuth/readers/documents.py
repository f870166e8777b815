"""JSON: a query of our own, what `molsleuth read --json` prints, or an NMRium project."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from molsleuth.errors import InputError
from molsleuth.evidence import Evidence, TechniqueName
from molsleuth.readers.contents import Contents
from molsleuth.readers.lists import describe
from molsleuth.readers.nmrium import read_nmrium


def read_json(text: str, technique: TechniqueName | None) -> Contents:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            raise InputError("this holds several queries; run them with --batch") from None
        raise InputError(
            f"the JSON is broken at line {error.lineno}, column {error.colno} "
            f"({error.msg.lower()}); correct it or export it again"
        ) from None
    except (RecursionError, ValueError):
        raise InputError("the JSON is nested too deeply or has a huge number; check it") from None
    if technique and (isinstance(document, list) or "wavenumber" in document):
        return read_data(document, technique)
    if isinstance(document, list):
        raise InputError("give a JSON list with --c13, --h1, --hsqc or --ir, to say what it is")
    if "evidence" in document:
        document = document["evidence"]
    elif "spectra" in document or "data" in document:
        return read_nmrium(document)
    evidence = Evidence.from_query(document)
    return Contents(evidence, describe(evidence))


def read_data(data: Any, technique: TechniqueName) -> Contents:
    """One technique's field of a query. HSQC peaks may also be (13C, 1H[, sign]) rows."""
    if isinstance(data, np.ndarray):
        data = data.tolist()
    field: str = technique
    if technique == "ir" and isinstance(data, Mapping):
        data = {key: v.tolist() if isinstance(v, np.ndarray) else v for key, v in data.items()}
    elif technique == "ir" and isinstance(data, list | tuple):
        field = "ir_bands"
    elif technique == "hsqc" and isinstance(data, list | tuple):
        data = [_cross_peak(row) if isinstance(row, list | tuple) else row for row in data]
    evidence = Evidence.from_query({field: data})
    return Contents(evidence, describe(evidence))


def _cross_peak(row: list[Any] | tuple[Any, ...]) -> dict[str, Any]:
    if len(row) not in (2, 3):
        raise InputError("an HSQC row is (13C, 1H) or (13C, 1H, sign)")
    peak = dict(zip(("c", "h", "sign"), row, strict=False))
    if all(isinstance(shift, int | float) for shift in row[:2]) and row[0] < 12 < row[1]:
        peak |= {"c": row[1], "h": row[0]}
    return peak
