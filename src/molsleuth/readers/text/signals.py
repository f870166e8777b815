"""Turn the items of a list into 1H signals, 13C signals or IR bands."""

import re

from molsleuth.errors import InputError
from molsleuth.readers.lists import Peak, quoted
from molsleuth.readers.text.details import carbon_details, proton_details
from molsleuth.readers.text.items import Item

_SEVERAL = re.compile(r"(?<![\w.=-])(?:([2-6])\s?[×x]?|two|three)\s?(?:br\.? ?)?[sdtqm]{1,3}\b")
_OFF_RESONANCE = {"s": 0, "d": 1, "t": 2, "q": 3}
# Beyond this, "q" stands for quaternary, and "Ar-CH3" for the carbon that bears the methyl group.
_LAST_METHYL_PPM = 70
_STRENGTHS = {
    "strong": r"v?s|str(?:ong)?",
    "medium": r"m|med(?:ium)?",
    "weak": r"v?w|weak",
}


def protons(items: list[Item], notes: list[str]) -> list[Peak]:
    """One signal for each item; neighbours that share a description share its integral."""
    peaks: list[Peak] = []
    for index, item in enumerate(items):
        details = proton_details(item.tail)
        peaks.append({"shift": item.value, "width": round(item.high - item.low, 6)} | details)
        if item.high - item.low >= 1.5:
            notes.append(f"The 1H range {item.text} is unusually wide; check it for a typo.")
        sharing = _sharing(items, index, details.get("n"))
        for peak in peaks[-sharing:] if sharing > 1 else ():
            peak |= details
            if details["n"] and "each" not in item.tail:
                peak["n"] = details["n"] / sharing
        if sharing == 1 and details.get("n") and "each" in item.tail:
            several = _SEVERAL.search(item.tail)
            peaks[-1]["n"] *= int(several[1] or 2) if several else 1
    if any(peak.get("n") and not float(peak["n"]).is_integer() for peak in peaks):
        notes.append("Some 1H integrals are fractions, as for rotamers or a mixture.")
    return peaks


def _sharing(items: list[Item], index: int, n: float | None) -> int:
    """How many items, ending with this one, its description covers."""
    item, start = items[index], index
    if not item.tail:
        return 1
    while start and not items[start - 1].tail and index - start < 8:
        start -= 1
    available = index - start + 1
    if several := _SEVERAL.search(item.tail):
        return min(available, int(several[1] or (2 if "two" in several[0] else 3)))
    if "each" in item.tail:
        return available
    if item.joined or re.search(r"\bAB|2\s?[×x]\s?\dH", item.tail):
        return min(available, 2)
    is_close = abs(items[start].value - item.value) < 0.5
    return available if is_close and n and n % available == 0 else 1


def carbons(items: list[Item], notes: list[str]) -> list[Peak]:
    """One signal for each carbon. Of "52.3/52.1" and "52.3 [52.1]", the first form is kept."""
    peaks: list[Peak] = []
    second_forms = []
    for item in items:
        if re.search(r"[(,]\s*\d+\s?H\s*[,)]", item.tail) and item.value < 15:
            raise InputError(
                f"{quoted(item.text + item.tail)} is a 1H signal in a 13C list; "
                "start each list with 1H NMR or 13C NMR"
            )
        if item.joined == "/" and peaks and abs(peaks[-1]["shift"] - item.value) < 5:
            second_forms.append(item.text)
            peaks[-1] |= carbon_details(item.tail)
            continue
        shift = item.value
        if (digit := re.match(r" \((\d)\)", item.tail)) and item.glued and "." in item.text:
            shift = float(item.text + digit[1]) if item.low == item.high else shift
        other = re.match(r" [(\[](-?\d+\.\d+)\*?[)\]]", item.tail)
        if other and abs(float(other[1]) - shift) < 5:
            second_forms.append(other[1])
        if item.high - item.low > 1:
            notes.append(f"The 13C range {item.text} was read as one signal at its middle.")
        peaks.append({"shift": shift} | carbon_details(item.tail))
    if second_forms:
        notes.append(f"Left out as second forms of one carbon: {', '.join(second_forms)}.")
    return read_letters(peaks)


def read_letters(peaks: list[Peak]) -> list[Peak]:
    """Read s, d, t and q as C, CH, CH2 and CH3 where the list as a whole is written that way."""
    letters = [peak.pop("letter", None) for peak in peaks]
    known = [letter for letter in letters if letter in _OFF_RESONANCE]
    # Decoupled lists with F or P also mark every line, but as singlets, methyls included.
    decoupled = any(peak.get("couplings_hz") for peak in peaks) or set(known) == {"s"}
    off_resonance = len(known) >= 0.7 * len(peaks) and not decoupled
    for peak, letter in zip(peaks, letters, strict=True):
        if off_resonance and letter in _OFF_RESONANCE and not peak.get("hydrogens"):
            quaternary = letter == "q" and peak["shift"] > _LAST_METHYL_PPM
            peak["hydrogens"] = (0 if quaternary else _OFF_RESONANCE[letter],)
        elif peak.get("hydrogens") == (3,) and peak["shift"] > _LAST_METHYL_PPM:
            del peak["hydrogens"]
    return peaks


def band_details(description: str) -> Peak:
    """The fields of a `Band`, other than its position."""

    def says(words: str) -> bool:
        return bool(re.search(rf"(?<![\w=-])(?:br?)?(?:{words})(?:br)?(?![\w=-])", description))

    strength = next((name for name, words in _STRENGTHS.items() if says(words)), None)
    return {"strength": strength, "broad": says("b|br|broad|v?[smw]br|br[smw]")}


def bands(items: list[Item]) -> list[Peak]:
    """One band for each item; a wide range is a broad band at its middle."""
    peaks: list[Peak] = [{"wavenumber": item.value} | band_details(item.tail) for item in items]
    for peak, item in zip(peaks, items, strict=True):
        peak["broad"] |= item.high - item.low >= 100
    return peaks
