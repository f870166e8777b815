"""Lists as journals and patents print them, and as people type them."""

import re
from dataclasses import replace

from molsleuth.errors import InputError
from molsleuth.evidence import Phase, TechniqueName
from molsleuth.readers.contents import Contents
from molsleuth.readers.correlations import count_note, is_long_range, peaks_at
from molsleuth.readers.labels import Labels
from molsleuth.readers.lists import (
    LIMITS,
    Peak,
    contents_of,
    one_bond_share,
    oriented,
    quoted,
    technique_of,
    unread_note,
)
from molsleuth.readers.merge import merge
from molsleuth.readers.text import signals
from molsleuth.readers.text.cross_peaks import are_pairs, cross_peaks, unbracket_pairs
from molsleuth.readers.text.details import proton_details
from molsleuth.readers.text.items import Item, Scan, scan
from molsleuth.readers.text.long_range import labels_in, read_pairs
from molsleuth.readers.text.mass import read_mass
from molsleuth.readers.text.sections import Section, solvent_in, split_sections
from molsleuth.techniques import TECHNIQUES

MAX_CHARACTERS = 100_000
_TECHNIQUES: dict[str, TechniqueName] = {t.name: t.name for t in TECHNIQUES.values()}
_TECHNIQUES["dept"] = "c13"
_PHASES: dict[Phase, str] = {
    "atr": r"ATR|diamond|ZnSe",
    "solid": r"KBr|nujol|mull|pellet|dis[ck]|solid|CsI",
    "solution": r"C[HD]Cl ?3|CCl ?4|CH ?2 ?Cl ?2|CS ?2|solution",
    "gas": r"gas|vapou?r",
    "liquid": r"neat|film|liquid|NaCl",
}
_MISSING = re.compile(
    r"(?i)not (?:be )?(?:observed|detected|seen|found|visible)|hidden|obscured|missing|under the"
)
_ELEMENT = re.compile(r"(?:19|31|11|29|77|δ|^) ?(F|P|B|Si|Se)(?![a-z])")
_PER_CM = re.compile(r"/?\s?cm\s?\^?\s?(?:-\s?1|1(?![\d.,]?\d| \d))?(?![a-z])|1/cm", re.IGNORECASE)


def read_prose(text: str, technique: TechniqueName | None) -> Contents:
    """Read every section of normalised text. `technique` applies to a list with no heading."""
    if len(text) > MAX_CHARACTERS:
        raise InputError("this is too long for a peak list and is not a table; give just the peaks")
    sections = split_sections(text)
    if is_long_range(technique) and all(section.heading[:1] in "δ" for section in sections):
        sections = [Section("", "", text)]
    has_headings = any(section.kind in (*_TECHNIQUES, "nmr") for section in sections)
    parts: dict[str, Contents] = {}
    labels = Labels()
    # Correlations come last, since they may name atoms by the labels of the 1D lists.
    for index, section in enumerate(sorted(sections, key=lambda s: is_long_range(s.kind))):
        if section.kind == "" and has_headings and re.search(r"[A-Za-z]{3}|^[^.]*$", section.body):
            section = replace(section, kind="other")
        part = _read_section(section, technique, labels)
        name = f"the {section.kind} text {index}"
        if part.spectra and not is_long_range(part.spectra[0].technique):
            label = TECHNIQUES[part.spectra[0].technique].label
            name = f"the {'DEPT' if part.evidence.dept else label} list"
        if name in parts:
            raise InputError(f"the text has {name} twice; give one compound, in one solvent")
        parts[name] = part
    return merge(list(parts.items()))


def _read_section(section: Section, stated: TechniqueName | None, labels: Labels) -> Contents:
    whole = section.heading + section.body
    if section.kind == "mass":
        return read_mass(whole)
    if section.kind in ("formula", "solvent"):
        value, *rest = re.split(r"[\n;]|[,.]\s|\.$", section.body.strip(), maxsplit=1)
        return contents_of(unread_note(rest), **{section.kind: value.strip() or None})
    if section.kind == "other":
        return _read_other(section)
    body = _bare_list(section.body)
    technique = _TECHNIQUES.get(section.kind, stated)
    if technique and is_long_range(technique):
        return _read_long_range(replace(section, body=body), technique, labels)
    if technique == "ir" or (technique is None and _PER_CM.search(body)):
        technique, body = "ir", _without_thousands(_PER_CM.sub(" ", body))
    elif technique in (None, "hsqc"):
        body = unbracket_pairs(body)
    listed = scan(body)
    notes = ["Commas between digits were read as decimal marks."] * listed.decimal_commas
    header = section.heading + listed.header
    items = _trusted(listed, headed=section.kind != "", technique=technique)
    if not items:
        return contents_of(unread_note([whole]))
    if section.kind == "":
        titled = bool(re.search(r"[A-Za-z]{4}", header)) and not solvent_in(header)
        described = sum("." in item.text and bool(item.tail) for item in items)
        is_doubtful = (titled or listed.unread) and 2 * described <= len(items)
        if (technique is None and is_doubtful) or len(listed.unread) > 3 + len(items):
            raise InputError(
                f"cannot tell what {quoted(whole, 40)} lists; start it with 1H NMR, 13C NMR, HSQC "
                "or IR, or give it with --h1, --c13, --hsqc or --ir"
            )
        listed.unread[:0] = [header] * titled
    if technique == "hsqc" or (technique is None and are_pairs(items)):
        fields: Peak = {"hsqc": cross_peaks(items), "solvent": solvent_in(header)}
        notes.append(f"Read {len(fields['hsqc'])} HSQC peaks.")
    else:
        items = _in_usual_units(items, header, body, technique, notes)
        _refuse_pairs(items, technique)
        technique = technique_of([item.value for item in items], technique)
        items = _in_range(items, technique, notes) if section.kind else items
        fields = _fields(items, technique, header, whole, notes)
        if nucleus := TECHNIQUES[technique].axes[0].nucleus:
            labels_in(items, nucleus, labels)
    if section.kind == "dept":
        fields = _as_dept(fields, section.heading)
    return contents_of(notes + unread_note(listed.unread), **fields)


def _read_other(section: Section) -> Contents:
    """Of another nucleus's spectrum, all that is used is that it shows a signal."""
    notes = unread_note([section.heading + section.body])
    element = _ELEMENT.match(section.heading)
    shifts = re.sub(r"\([^()]*\)|\{[^{}]*\}", "", section.body)
    if not element or not re.match(r"[^A-Za-z\d]*(?:(?:d|delta|ppm)\W+)*\d", shifts):
        return contents_of(notes)
    note = f"The {section.heading.strip()} signals show that the sample holds {element[1]}."
    return contents_of([*notes, note], elements=[element[1]])


def _read_long_range(section: Section, technique: TechniqueName, labels: Labels) -> Contents:
    unread: list[str] = []
    try:
        pairs = read_pairs(section.body, technique, labels, unread)
    except InputError as error:
        if not section.kind:
            raise
        # A paragraph's other lists are of use without this one.
        return contents_of([f"Not read: {quoted(section.heading + section.body)} ({error})."])
    if not pairs:
        return contents_of(unread_note([section.heading + section.body]))
    peaks = peaks_at(technique, pairs)
    notes = [count_note(technique, peaks), *unread_note(list(dict.fromkeys(unread)))]
    solvent = solvent_in(re.split(r"\d\.\d", section.body)[0])
    return contents_of(notes, solvent=solvent, **{technique: peaks})


def _fields(
    items: list[Item], technique: TechniqueName, header: str, whole: str, notes: list[str]
) -> Peak:
    """The query's fields for a 1D list. The totals are echoed, for the user to check."""
    if technique == "ir":
        phase = next((p for p, words in _PHASES.items() if re.search(words, header, re.I)), None)
        notes.append(f"Read {len(items)} IR bands.")
        return {"ir_bands": signals.bands(items), "ir_bands_phase": phase}
    fields: Peak = {"solvent": solvent_in(header)}
    if technique == "h1":
        if re.search(r"\b[2-9]H\b", header) and items[0].tail and not items[-1].tail:
            raise InputError("the integrals come before their shifts; write as in 4.12 (q, 2H)")
        peaks = signals.protons(items, notes)
        counts = [peak.get("n") or 0 for peak in peaks]
        total = f", {sum(counts):g} H" + " where stated" * (not all(counts)) if any(counts) else ""
        if _MISSING.search(whole):
            notes.append("The text says that some protons were hidden or not observed.")
    else:
        peaks = signals.carbons(items, notes)
        total = f", {sum(peak.get('n') or 1 for peak in peaks)} C"
        fields["c13_incomplete"] = bool(_MISSING.search(whole))
        if (found := re.search(r"(\d{2,4}(?:\.\d+)?) ?MHz", header)) and (mhz := float(found[1])):
            # Papers often quote the magnet's 1H frequency, four times that of 13C.
            fields["c13_mhz"] = max(2, mhz / 3.977 if mhz >= 300 else mhz)
            if mhz >= 300:
                notes.append(f"13C at {found[1]} MHz was taken for the magnet's 1H frequency.")
    label = TECHNIQUES[technique].label
    notes.append(f"Read {len(peaks)} {label} signal{'s' * (len(peaks) > 1)}{total}.")
    return fields | {technique: peaks}


def _as_dept(fields: Peak, heading: str) -> Peak:
    """A DEPT list that includes carbons without protons is a whole 13C list."""
    if any(peak.get("hydrogens") == (0,) for peak in fields["c13"]):
        return fields
    untyped = {"hydrogens": (1,) if "90" in heading else (1, 2, 3)}
    return fields | {"c13": None, "dept": [untyped | peak for peak in fields["c13"]]}


def _trusted(listed: Scan, headed: bool, technique: TechniqueName | None) -> list[Item]:
    """The items that belong to the list; page numbers and numbers in sentences become unread."""
    has_decimals = any("." in item.text for item in listed.items)
    has_words = headed or bool(listed.unread) or bool(re.search("[a-z]{3}", listed.header))
    items: list[Item] = []
    for index, item in enumerate(listed.items):
        counted = bool(proton_details(item.tail).get("n"))
        in_sentence = item.after_prose and bool(items) and not counted
        follows_word = index == 0 and bool(re.search(r"[a-z]{3}\.? $", listed.header))
        stray = has_words and technique != "ir" and "." not in item.text and not counted
        if in_sentence or (
            stray and ((item.loose and has_decimals) or (follows_word and item.loose))
        ):
            listed.unread.append(item.text + item.tail)
        elif technique == "ir" and item.loose and item.value < 100 and "." not in item.text:
            listed.unread.append(item.text)
        else:
            items.append(item)
    return items


def _in_usual_units(
    items: list[Item], header: str, body: str, technique: TechniqueName | None, notes: list[str]
) -> list[Item]:
    """Old papers give τ for 1H, and wavelengths for IR."""
    if re.search(r"τ|\btau\b", header) and technique in ("h1", None):
        notes.append("τ values were converted to δ = 10 - τ.")
        return [replace(item, low=10 - item.high, high=10 - item.low) for item in items]
    in_microns = all(2 <= item.low <= item.high <= 50 for item in items)
    if technique == "ir" and in_microns and re.search("μ|micron", header + body):
        notes.append("Wavelengths in μm were converted to cm-1.")
        return [replace(i, low=round(1e4 / i.high), high=round(1e4 / i.low)) for i in items]
    return items


def _refuse_pairs(items: list[Item], technique: TechniqueName | None) -> None:
    if technique == "c13" and are_pairs(items):
        raise InputError("these look like HSQC pairs, not a 13C list; give them with --hsqc")
    values = [item.value for item in items]
    if technique is None and len(values) >= 4 and len(values) % 2 == 0:
        pairs = oriented(values[::2], values[1::2])
        if one_bond_share(pairs) == 1 and max(values) > 17:
            raise InputError(
                "these could be HSQC pairs or a 13C list; give them with --hsqc or --c13"
            )


def _in_range(items: list[Item], technique: TechniqueName, notes: list[str]) -> list[Item]:
    """Published lists have typos such as 1285 for 128.5, which are reported and not repaired."""
    low, high = LIMITS[technique]
    label = TECHNIQUES[technique].label
    for item in items:
        if not low <= item.low <= item.high <= high:
            notes.append(f"{item.text} is impossible for {label} and was left out; is it a typo?")
    return [item for item in items if low <= item.low <= item.high <= high]


def _bare_list(body: str) -> str:
    """Take off the numbers of numbered lines, and the brackets of "[171.1, 60.4]"."""
    body = re.sub(r"(?m)^ *\d\d?[.)] +(?=-?\d+[.,]\d)", "", body)
    whole = re.fullmatch(r"[\s:=]*[\[(]([-\d\s.,;/]+)[\])]\s*", body)
    return whole[1] if whole else body


def _without_thousands(body: str) -> str:
    return re.sub(r"(?<![\w.])([1-4])[, ](\d{3})(?!\d)", r"\1\2", body)
