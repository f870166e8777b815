"""JSON: a query of our own, what `molsleuth read --json` prints, or an NMRium project."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from molsleuth.errors import InputError
from molsleuth.evidence import Evidence, TechniqueName
from molsleuth.readers.contents import Contents
from molsleuth.readers.lists import describe, is_2d
from molsleuth.readers.nmrium import read_nmrium
from molsleuth.techniques import TECHNIQUES, Technique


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
    """One technique's field of a query. A cross peak may also be a row, such as (13C, 1H)."""
    if isinstance(data, np.ndarray):
        data = data.tolist()
    field: str = technique
    if technique == "ir" and isinstance(data, Mapping):
        data = {key: v.tolist() if isinstance(v, np.ndarray) else v for key, v in data.items()}
    elif technique == "ir" and isinstance(data, list | tuple):
        field = "ir_bands"
    elif is_2d(technique) and isinstance(data, list | tuple):
        row = TECHNIQUES[technique]
        data = [_cross_peak(p, row) if isinstance(p, list | tuple) else p for p in data]
    evidence = Evidence.from_query({field: data})
    return Contents(evidence, describe(evidence))


def _cross_peak(row: list[Any] | tuple[Any, ...], technique: Technique) -> dict[str, Any]:
    first, second = technique.axes
    is_signed = technique.name == "hsqc"
    if len(row) not in (2, 2 + is_signed):
        shifts = f"{first.nucleus}, {second.nucleus}"
        raise InputError(
            f"each {technique.label} row is ({shifts})" + f" or ({shifts}, sign)" * is_signed
        )
    peak = dict(zip((first.attribute, second.attribute, "sign"), row, strict=False))
    if all(isinstance(shift, int | float) for shift in row[:2]) and row[0] < 12 < row[1]:
        peak |= {first.attribute: row[1], second.attribute: row[0]}
    return peak
