"""TopSpin's `peaklist.xml`, 1D or 2D, and its old `peak.txt`."""

import re
from pathlib import Path
from xml.etree.ElementTree import ParseError

from defusedxml import ElementTree

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.readers.contents import Contents
from molsleuth.readers.others import other_nucleus
from molsleuth.readers.tables.blocks import Block
from molsleuth.readers.tables.peaks import read_cross_peaks, read_peaks


def read_topspin_xml(text: str, technique: TechniqueName | None, description: str) -> Contents:
    """The file names no nucleus, so the shifts tell it."""
    try:
        # The text is decoded already, so the declaration's encoding no longer applies.
        root = ElementTree.fromstring(re.sub(r"^\s*<\?xml[^>]*>", "", text))
    except (ParseError, ValueError):
        raise InputError("the TopSpin peak list is damaged or cut short; export it again") from None
    if peaks := root.findall(".//{*}Peak2D"):
        names = ["F2", "F1", "intensity"]
        rows = [[peak.get(name, "").strip() for name in names] for peak in peaks]
        block = Block(names, ["f2", "f1", "height"], rows)
        return read_cross_peaks(block, ("f2", "f1"), technique, description)
    names = ["F1", "intensity"]
    rows = [[peak.get(n, "").strip() for n in names] for peak in root.findall(".//{*}Peak1D")]
    if not rows:
        raise InputError("the TopSpin peak list is empty; pick peaks with pp and save it again")
    return read_peaks(Block(names, ["shift", "height"], rows), "shift", technique, description)


def read_topspin_listing(text: str, technique: TechniqueName | None, description: str) -> Contents:
    """The `peak.txt` of XWIN-NMR and early TopSpin: number, address, Hz, ppm and intensity."""
    rows = re.findall(r"(?m)^ *\d+(?: +-?\d+\.\d+){2} +(-?\d+\.\d+) +(-?\d+\.\d+)\s*$", text)
    if not rows:
        raise InputError("the TopSpin peak list is empty; pick peaks with pp and save it again")
    block = Block(["PPM", "INTENSITY"], ["shift", "height"], [list(row) for row in rows])
    return read_peaks(block, "shift", technique, description)


def describe_experiment(peak_list: Path) -> str:
    """The pulse program. A list of another nucleus is refused, since the file itself names none."""
    for name in ("NUC1", "NUC2"):
        nucleus = acquisition_parameter(peak_list, name)
        # In a 1D experiment, the second nucleus is only decoupled.
        if nucleus not in ("", "off", "1H", "13C") and (
            name == "NUC1" or (peak_list.resolve().parents[2] / "acqu2s").is_file()
        ):
            raise other_nucleus(f"this peak list is of {nucleus} NMR")
    return acquisition_parameter(peak_list, "PULPROG")


def acquisition_parameter(peak_list: Path, name: str) -> str:
    """A text parameter of the experiment, for a peak list that is still in its `pdata` folder."""
    folders = peak_list.resolve().parents
    if len(folders) < 3 or folders[1].name != "pdata" or not (folders[2] / "acqus").is_file():
        return ""
    found = re.search(rf"##\${name}= *<([^>\n]*)>", (folders[2] / "acqus").read_text("latin-1"))
    return found[1] if found else ""
