"""The ##LABEL=value records of JCAMP-DX text, which Bruker's parameter files share."""

import math
import re
from dataclasses import dataclass, field

from molsleuth.errors import InputError, damaged
from molsleuth.readers.instruments.asdf import NUMBER

_COMMENT = re.compile(r"\$\$[^\r\n]*")
_RECORD_START = re.compile(r"(?:\A|[\r\n])[ \t]*+##")
_IGNORED_IN_LABELS = str.maketrans("", "", " \t-/_")


@dataclass
class Block:
    """Records in file order. Labels are in upper case, without spaces, "-", "/" or "_"."""

    records: list[tuple[str, str]] = field(default_factory=list)

    def every(self, label: str) -> list[str]:
        return [value for name, value in self.records if name == label]

    def text(self, *labels: str) -> str:
        """The first value that is not empty under any of the labels, less Bruker's brackets."""
        values = (value.strip("<> \t") for label in labels for value in self.every(label))
        return next(filter(None, values), "")

    def number(self, label: str, default: float | None = None) -> float:
        value = to_number(self.text(label), default)
        if value is None:
            raise damaged(f"its {label} is missing or not a number")
        return value

    def columns(self, label: str) -> list[str]:
        """A value that has one entry for each variable of an NTUPLES block."""
        return [entry.strip() for entry in self.text(label).split(",")]


def to_number(text: str, default: float | None = None) -> float | None:
    # Software under a European locale writes decimal commas in its header.
    match = re.match(NUMBER, text.strip().replace(",", ".", 1))
    return float(match[0]) if match and math.isfinite(float(match[0])) else default


def parse(data: bytes) -> list[Block]:
    """The blocks of a file, in the order in which they open."""
    # Labels and numbers are ASCII, and no other character is used.
    text = _COMMENT.sub("", data.decode("ascii", errors="ignore"))
    blocks: list[Block] = []
    unclosed: list[Block] = []
    for record in _RECORD_START.split(text)[1:]:
        name, _, value = record.partition("=")
        label = name.upper().translate(_IGNORED_IN_LABELS)
        if label.split()[:1] == ["END"]:  # Some programs leave out its "=".
            del unclosed[-1:]
            continue
        # ##JCAMP-DX may come before the title, in which case the block is open already.
        if not blocks or (label == "TITLE" and (not unclosed or len(unclosed[-1].records) > 1)):
            blocks.append(Block())
            unclosed.append(blocks[-1])
        (unclosed or blocks)[-1].records.append((label, value.strip()))
    if not blocks:
        raise InputError("the file holds no JCAMP-DX records; export it again")
    for block in unclosed:
        # A missing last ##END is common in linked files, and harmless if the blocks are whole.
        if not (block.number("BLOCKS", 0) and blocks[1:]):
            raise damaged("it has no ##END")
    return blocks
