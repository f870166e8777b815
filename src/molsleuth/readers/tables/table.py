"""Decide what a grid of cells is, and read it."""

import re
from dataclasses import replace
from itertools import pairwise

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.readers.contents import Contents
from molsleuth.readers.correlations import experiments_named, is_long_range, unused_experiment
from molsleuth.readers.lists import contents_of, is_2d, one_bond_share, oriented, quoted
from molsleuth.readers.merge import merge
from molsleuth.readers.others import refuse_other_title
from molsleuth.readers.tables import positions
from molsleuth.readers.tables.blocks import Block, headed_blocks, is_comment, line_of, stacked
from molsleuth.readers.tables.cells import Row, number
from molsleuth.readers.tables.columns import AXES, LONG_RANGE, guess_roles, is_index
from molsleuth.readers.tables.curves import read_curve
from molsleuth.readers.tables.dates import drop_dates
from molsleuth.readers.tables.peaks import read_cross_peaks, read_peaks
from molsleuth.readers.text.sections import solvent_in

_NAMED: dict[TechniqueName, str] = {
    "c13": r"13C|C13|carbon|DEPT|APT",
    "h1": r"1H|H1|proton",
    "ir": r"(?:FT)?IR",
}


def technique_named(name: str) -> TechniqueName | None:
    """The technique in the name of a sheet or a file, or in a title."""
    found = [
        t
        for t, word in _NAMED.items()
        if re.search(rf"(?<![a-z\d])(?:{word})(?![a-z])", name, re.I)
    ]
    return next(iter(experiments_named(name)), found[0] if len(found) == 1 else None)


def read_table(
    rows: list[Row], technique: TechniqueName | None, name: str = ""
) -> tuple[Contents, list[str]] | None:
    """The contents and the lines around the table, or None if the rows are not a table.

    `name` is that of the sheet or file. It only settles what the cells leave open.
    """
    if curve := read_curve(rows, technique, name):
        return curve, []
    blocks, around = headed_blocks(rows)
    notes = []
    if not blocks:
        if not (block := _headless_block(rows, around, technique, name)):
            return None
        blocks = [block]
        if "height" in block.roles and "f1" not in block.roles and "type" not in block.roles:
            notes.append("The table has no header; it was read as positions, then intensities.")
    parts = []
    for index, block in enumerate(blocks, 1):
        notes += drop_dates(block)
        title = " ".join(title for title in block.titles[-3:] if not title.startswith("#"))
        if len(blocks) > 1 and "f1" in block.roles and (experiment := unused_experiment(title)):
            notes.append(f"The {experiment} table was not used.")
        else:
            parts.append((f"table {index}", _read_block(block, technique, f"{title} {name}")))
    contents = merge(parts)
    evidence = contents.evidence
    caption = " ".join([*blocks[0].header, *(t for t in blocks[0].titles if t[0] != "#")])
    solvent = solvent_in(caption) if set(evidence.techniques) - {"ir"} else None
    evidence = evidence.replace(solvent=solvent, notes=(*evidence.notes, *notes))
    return replace(contents, evidence=evidence), around


def _read_block(block: Block, technique: TechniqueName | None, description: str) -> Contents:
    said = technique_named(description) or technique
    if not (is_2d(said) and block.roles in (["shift"] * 2, ["proton"] * 2)):
        block = stacked(block)
    roles = set(block.roles)
    if not roles & set(AXES):
        refuse_other_title(line_of(block.header))
        raise InputError(
            f"a table headed {quoted(line_of(block.header))} is not NMR or IR data; "
            "give a mass with --mz or --mw"
        )
    if {"f1", "f2"} <= roles:
        return read_cross_peaks(block, ("f2", "f1"), technique, description)
    if roles & set(LONG_RANGE) and roles & {"carbon", "proton"}:
        return positions.read_block(block)
    is_named = is_long_range(said) and "position" not in roles
    if {"carbon", "proton"} <= roles:
        if _is_plain_hsqc(block) or is_named:
            return read_cross_peaks(block, ("carbon", "proton"), technique, description)
        if _are_separate_lists(block):
            note = "The two columns were read as separate lists, not as HSQC pairs."
            lists = [read_peaks(replace(block), a, None, description) for a in ("carbon", "proton")]
            return merge([("13C", lists[0]), ("1H", lists[1]), ("", contents_of([note]))])
        return positions.read_block(block)
    axes = [role for role in block.roles if role in AXES]
    if axes == ["shift"] * 2 or (is_named and axes == ["proton"] * 2):
        block.roles[block.roles.index(axes[0])] = "f2"
        block.roles[block.roles.index(axes[1])] = "f1"
        return read_cross_peaks(block, ("f2", "f1"), technique, description)
    if len(axes) > len(set(axes)):
        raise InputError(positions.SEVERAL_COMPOUNDS)
    if len(axes) > 1:
        raise InputError(
            f"cannot tell which columns of {quoted(line_of(block.header))} hold what; "
            "name them 1H and 13C"
        )
    if axes[0] == "shift" or axes[0] == "wavenumber":
        refuse_other_title(" ".join(block.titles[-3:]) if technique else description)
    if "position" in roles and axes[0] in ("carbon", "proton") and "height" not in roles:
        return positions.read_block(block)
    return read_peaks(block, axes[0], technique, description)


def _is_plain_hsqc(block: Block) -> bool:
    """Whether every row is a cross peak, rather than an atom that may lack a proton."""
    if block.roles.count("carbon") > 1 or block.roles.count("proton") > 1:
        return False
    if {"height", "volume"} & set(block.roles):
        return True
    cells = block.column("carbon") + block.column("proton")
    is_assigned = "position" in block.roles and bool({"type", "multiplicity"} & set(block.roles))
    odd = [cell for cell in cells if number(cell) is None]
    # One gap in a long bare list is a missing value, not a quaternary carbon.
    is_gap = (
        len(odd) == 1
        and len(cells) > 20
        and "position" not in block.roles
        and all(block.column("carbon"))
    )
    return not is_assigned and (is_gap or all(re.match(r"[^\d-]", cell) for cell in odd))


def _are_separate_lists(block: Block) -> bool:
    """Whether two sorted columns of different lengths merely stand side by side."""
    if sorted(role for role in block.roles if role not in ("", "remark")) != ["carbon", "proton"]:
        return False
    for role in ("carbon", "proton"):
        cells = block.column(role)
        values = [value for value in block.numbers(role) if value is not None]
        if any(cells[len(values) :]) or sorted(values) not in (values, values[::-1]):
            return False
    return True


def _headless_block(
    rows: list[Row], around: list[str], technique: TechniqueName | None, name: str
) -> Block | None:
    """One unbroken run of rows that all have their numbers in the same columns."""
    rows = [row for row in rows if not is_comment(row)]
    shapes = [tuple(i for i, cell in enumerate(row) if number(cell) is not None) for row in rows]
    shape = shapes[len(shapes) // 2] if shapes else ()
    run = [index for index, other in enumerate(shapes) if shape and other[:3] == shape[:3]]
    if len(run) < 2 or run[-1] - run[0] >= len(run):
        return None
    data = rows[run[0] : run[-1] + 1]
    titles = [line_of(row) for row in rows[: run[0]]]
    after = [line_of(row) for row in rows[run[-1] + 1 :]]
    # Lists that wrap over several lines can look like tables.
    is_list = re.compile(r"(?:^|NMR|δ|IR\b|\().*?(?<![\d.:/-])\d+\.\d+(?![\d.]| ?MHz)")
    headed = [t for t in titles if re.search(r"^[\d-]|NMR|δ|IR", t) or experiments_named(t)]
    if any(is_list.search(line[:300]) for line in headed):
        return None
    if any(re.match(r"-?\d+\.\d", line) for line in after):
        return None
    if any(
        re.search(r"[()/→]|->|\d:(?!\d)|\dH\b|NMR|^J|\d[ ,]+\d", cell)
        for row in data
        for cell in row[:4]
        if number(cell) is None
    ):
        return None
    named = technique_named(" ".join([*titles, name]))
    technique = named if is_long_range(named) and len(shape) > 1 else technique
    is_pairs = is_long_range(technique) and len(shape) < 4
    if len(shape) > 1 and not is_pairs and _is_wrapped_list(data, shape):
        return None
    width = max(map(len, data))
    data = [(row + [""] * width)[:width] for row in data]
    try:
        roles = guess_roles(data, technique)
    except InputError:
        if not named:
            raise
        roles = guess_roles(data, named)
    if not set(roles) & set(AXES):
        return None
    around[:] = titles + after
    return Block([""] * width, roles, data, titles)


def _is_wrapped_list(data: list[Row], shape: tuple[int, ...]) -> bool:
    """Whether the numbers run in order across the rows, or fill many like columns."""
    columns = [[number(row[index]) or 0.0 for row in data] for index in shape[:3]]
    if is_index(columns[0]):
        return False
    if max(columns[0] + columns[1]) > 13 and one_bond_share(oriented(*columns[:2])) >= 0.8:
        return False
    values = [value for row in data for cell in row if (value := number(cell)) is not None]
    steps = [b - a for a, b in pairwise(values)]
    in_order = max(sum(s >= 0 for s in steps), sum(s <= 0 for s in steps)) >= 0.9 * len(steps)
    return in_order or (len(shape) > 4 and len(values) == sum(sum(map(bool, r)) for r in data))
