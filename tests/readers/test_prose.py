"""Lists as papers print them and as people type them."""

import pytest

from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.workflows.read import read


def parsed(text: str) -> Evidence:
    return read(text=text).raw


def notes(text: str) -> str:
    return " ".join(read(text=text).evidence.notes)


@pytest.mark.parametrize(
    ("text", "signals"),
    [
        ("4.12 2.05", [(4.12, None), (2.05, None)]),
        ("3.9 -0.05", [(3.9, None), (-0.05, None)]),
        ("4.12 q 2H; 2.05 s 3H", [(4.12, 2), (2.05, 3)]),
        (
            "4.12 (q, J = 7.1 Hz, 2H)\n2.05 (s, 3H)\n1.26 (t, J = 7.1 Hz, 3H)",
            [(4.12, 2), (2.05, 3), (1.26, 3)],
        ),
        (
            "¹H NMR (500 MHz, C₆D₆) δ 6.91 (d, J = 8.4 Hz, 2H), 1.62–1.40 (m, 6H).",
            [(6.91, 2), (1.51, 6)],
        ),
        (
            "δH (300 MHz; CDCl3; Me4Si) 7.92 (2 H, d, J 8.1, 3-H and 5-H), 2.38 (3 H, s, Me)",
            [(7.92, 2), (2.38, 3)],
        ),
        (
            "1H NMR (600 MHz, [D6]DMSO, 25 °C): δ=7.44 (d, 3J(H,H)=7.9 Hz, 2H; Ar-H), "
            "2.27 ppm (s, 3H; CH3)",
            [(7.44, 2), (2.27, 3)],
        ),
        (
            "1H NMR (400 MHz, DMSO-d6) δ ppm 1.31 (t, J=7.12 Hz, 3 H) "
            "3.80 - 4.00 (m, 2 H) 11.9 (br. s., 1 H)",
            [(1.31, 3), (3.9, 2), (11.9, 1)],
        ),
        ("NMR (CDCl3) d: 1.3(3H,t,J=7Hz), 4.2(2H,q,J=7Hz)", [(1.3, 3), (4.2, 2)]),
        ("1H NMR (400 MHz, Chloroform-d [7.27 ppm], ppm) δ = 2.17 (s, 6H)", [(2.17, 6)]),
        ("1H NMR 400 MHz CDCl3 298 K δ 2.17 (s, 6H)", [(2.17, 6)]),
        ("7.1(m, Ar-H), 8.6(s, HC=N)", [(7.1, None), (8.6, None)]),
        ("3.91, 3.87 (2 s, 6H)", [(3.91, 3), (3.87, 3)]),
        ("1.12 and 0.91 (each 3H, s)", [(1.12, 3), (0.91, 3)]),
        ("3.7 (s, 2 × 3H)", [(3.7, 6)]),
        ("4.66, 4.58 (ABq, JAB = 12.0 Hz, 2H), 7.5 (AA'BB', 4H)", [(4.66, 1), (4.58, 1), (7.5, 4)]),
        ("4.71 (s, 1.4H, major), 4.60* (s, 0.6H, minor)", [(4.71, 1.4), (4.6, 0.6)]),
        ("δ 7,31 (d, J = 8,2 Hz, 2H); 2,35 (s, 3H)", [(7.31, 2), (2.35, 3)]),
        ("δ 7.31 (d, J = 8.2 Hz, 2H), 2,35 (s, 3H)", [(7.31, 2), (2.35, 3)]),
        ("δ 0.15 (s, 9H), −2.74 (s, 2H), 0.20 – -0.10 (m, 2H)", [(0.15, 9), (-2.74, 2), (0.05, 2)]),
        ("1H NMR δ 1.50 -1.30 (m, 4H), 1.0 to 0.8 (m, 3H)", [(1.4, 4), (0.9, 3)]),
        ("τ 2.5 (5H, s)", [(7.5, 5)]),
        ("1 H NMR (CDCl 3 ) 6 5.12 (s, 1H, H-10), 1.44 (s,\n9H, C(CH3)3)", [(5.12, 1), (1.44, 9)]),
        (
            "1H NMR δ 7.31 (s, 1H),\nS14\n3.85 (s, 3H),\n15\n2.20 (s, 3H)",
            [(7.31, 1), (3.85, 3), (2.2, 3)],
        ),
        ("1H NMR δ 7.31. 7.12", [(7.31, None), (7.12, None)]),
        ("1H NMR δ 4.12² (m, 1H), 3.3ᵃ (s, 3H)", [(4.12, 1), (3.3, 3)]),
        ("1H NMR δ 5.3 (s, 2H). The solid was dried for 2.5 h at 0.1 mbar.", [(5.3, 2)]),
        ("1H NMR δ 5.3 (s, 2H); 19F NMR (376 MHz) δ -6.3 (s); mp 12.5 °C", [(5.3, 2)]),
    ],
)
def test_protons(text, signals):
    assert [(peak.shift, peak.n) for peak in parsed(text).h1] == signals


@pytest.mark.parametrize(
    ("description", "multiplicity", "couplings"),
    [
        ("dd, 1H, J = 9.8 Hz, J = 4.4 Hz", "dd", (9.8, 4.4)),
        ("dd, J1 = 9.8, J2 = 4.4 Hz, 1H", "dd", (9.8, 4.4)),
        ("1H, J = 13.0, 6.1 Hz", None, (13.0, 6.1)),
        ("1 H, dd, J 9.8 and 4.4, 2-H", "dd", (9.8, 4.4)),
        ("1 H, d, J1,2 3.5, 1-H", "d", (3.5,)),
        ("d, J = J = 7.0 Hz, 1H", "d", (7.0,)),
        ("d, J = 7, 1H, Ph", "d", (7.0,)),
        ("1H, overlapped", None, ()),
        ("brs, 1H", "br s", ()),
        ("s br, 1H", "br s", ()),
        ("app t, J = 6.0 Hz, 1H", "t", (6.0,)),
        ("hept, J = 6.9 Hz, 1H", "sept", (6.9,)),
        ("p, J = 6.9 Hz, 1H", "quint", (6.9,)),
        ("doublet of triplets, 1H", "dt", ()),
    ],
)
def test_multiplicity_and_couplings(description, multiplicity, couplings):
    (peak,) = parsed(f"1H NMR δ 3.25 ({description})").h1
    assert (peak.n, peak.multiplicity, peak.couplings_hz) == (1, multiplicity, couplings)


def test_exchangeable_protons_are_flagged():
    peaks = parsed("5.4 (br s, 1H, D2O exch.), 8.1 (s, 1H, NH), 3.6 (t, 2H, CH2OH)").h1
    assert [peak.exchangeable for peak in peaks] == [True, True, False]


@pytest.mark.parametrize(
    ("text", "shifts"),
    [
        ("171.1, 60.4", [171.1, 60.4]),
        ("[171.1, 60.4, 21]", [171.1, 60.4, 21]),
        ("171,60,21,14", [171, 60, 21, 14]),
        ("171,1; 60,4; 21,0", [171.1, 60.4, 21.0]),
        ("171,1\n60,4\n21,0", [171.1, 60.4, 21.0]),
        ("171.1, 60.4,\n21.0, 14.2", [171.1, 60.4, 21.0, 14.2]),
        ("13C NMR (CDCl3)\n171.1, 60.4, 21.0,\n14.2", [171.1, 60.4, 21.0, 14.2]),
        ("¹³C{¹H} NMR (126 MHz, CDCl₃) δ 166.5, 52.1, −4.8.", [166.5, 52.1, -4.8]),
        ("127.61, 127.59, 127.5, 127.5", [127.61, 127.59, 127.5, 127.5]),
        ("127.6(2), 127.5(8)", [127.62, 127.58]),
        ("161.9 (d, 1JC-F = 245.0 Hz), 123.8 (q, JCF = 271 Hz)", [161.9, 123.8]),
        ("51.7/51.4, 44.0 [43.6], 30.2 (30.0)", [51.7, 44.0, 30.2]),
        ("13C NMR δ 166.5, 1299, 52.1", [166.5, 52.1]),
        ("13C NMR δ 166.5, one carbon is hidden, 52.1. Found, 70.5", [166.5, 52.1]),
        ("13C NMR δ 166.5, 13l.2, 52.1", [166.5, 52.1]),
        (
            "13C NMR δ 166.5 (C-1), 130.0 (C-2, C-6), 52.1. [α]D20 +31.5 (c 1.0)",
            [166.5, 130.0, 52.1],
        ),
        ("13C NMR δ 166.5, 52.1. Anal. Calcd for C8H8O2: C, 70.57; H, 5.92.", [166.5, 52.1]),
        ("13C NMR δ 166.5, 52.1; 31P{1H} NMR δ 24.3; UV λmax 254.0 nm", [166.5, 52.1]),
    ],
)
def test_carbons(text, shifts):
    evidence = parsed(text)
    assert [peak.shift for peak in evidence.c13] == shifts
    assert not evidence.h1


@pytest.mark.parametrize(
    ("text", "hydrogens"),
    [
        (
            "169.9 (C), 71.3 (CH), 33.0 (CH2), 20.4 (CH3), 138.8 (Cq)",
            [(0,), (1,), (2,), (3,), (0,)],
        ),
        ("169.9 (s), 71.3 (d), 33.0 (t), 20.4 (q), 138.8 (q)", [(0,), (1,), (2,), (3,), (0,)]),
        ("129.0 (+), 33.0 (−)", [(1, 3), (2,)]),
        ("161.9 (d, J = 245 Hz), 130.1 (s), 20.4 (s)", [(), (), ()]),
        ("129.0 (2C), 64.1 (CH2CH3), 55.2 (OCH3), 130.0 (C-4)", [(), (), (3,), ()]),
    ],
)
def test_carbon_types(text, hydrogens):
    assert [peak.hydrogens for peak in parsed(text).c13] == hydrogens


def test_carbon_counts_are_echoed():
    text = "130.2 (2C), 128.1 (2 × CH), 27.9 (3C), 126.6 (×2)"
    assert [peak.n for peak in parsed(text).c13] == [2, 2, 3, 2]
    assert "4 13C signals, 9 C" in notes(text)


def test_a_missing_carbon_marks_the_list_incomplete():
    assert parsed("13C NMR δ 134.8, 83.7, 24.9 (C-B not observed)").c13_incomplete
    assert not parsed("13C NMR δ 134.8, 83.7, 24.9").c13_incomplete


@pytest.mark.parametrize(
    "text",
    [
        "60.4/4.12, 21.0/2.05",
        "4.12/60.4; 2.05/21.0",
        "δH/δC 4.12/60.4, 2.05/21.0",
        "(60.4, 4.12), (21.0, 2.05)",
        "[[60.4, 4.12], [21.0, 2.05]]",
        "60.4, 4.12\n21.0, 2.05",
        "4.12 60.4\n2.05 21.0",
        "HSQC: 60.4 4.12; 21.0 2.05",
    ],
)
def test_cross_peaks(text):
    assert [(peak.c, peak.h) for peak in read(hsqc=text).raw.hsqc] == [(60.4, 4.12), (21.0, 2.05)]


def test_a_carbon_with_two_protons_and_its_type():
    peaks = parsed("38.2/2.71, 2.44, 21.0/2.05 (CH3), 60.4/4.12 (-)").hsqc
    expected = [(38.2, 2.71, 0), (38.2, 2.44, 0), (21.0, 2.05, 1), (60.4, 4.12, -1)]
    assert [(peak.c, peak.h, peak.sign) for peak in peaks] == expected


@pytest.mark.parametrize(
    ("text", "wavenumbers"),
    [
        ("IR (KBr) νmax 3380, 2931, 1722 cm−1", [3380, 2931, 1722]),
        ("IR (KBr) ν (cm −1 ): 1631 (C=N), 1275 (C—O)", [1631, 1275]),
        ("νmax(film)/cm-1 3300–2500br (OH), 1710s", [2900, 1710]),
        ("IR 1,722, 1,598 and 1 050, 755 cm⁻¹", [1722, 1598, 1050, 755]),
        ("FT-IR (neat, cm-1) 2950.5, 1722.1", [2950.5, 1722.1]),
        ("λmax 5.80 μ", [1724]),
        ("1722 1598 755", [1722, 1598, 755]),
    ],
)
def test_bands(text, wavenumbers):
    assert [band.wavenumber for band in parsed(text).ir_bands] == wavenumbers


def test_band_strengths_and_phase():
    evidence = parsed("IR (ATR) ṽ = 3350 (br), 1705 (vs), 1660 (sh), 1440m, 760 (w)")
    assert [band.strength for band in evidence.ir_bands] == [None, "strong", None, "medium", "weak"]
    assert [band.broad for band in evidence.ir_bands] == [True, False, False, False, False]
    assert evidence.ir_bands_phase == "atr"


@pytest.mark.parametrize(
    ("line", "formula"),
    [
        ("HRMS (ESI) m/z: [M + H]+ calcd for C9H9O4 181.0495; found 181.0497.", "C9H8O4"),
        ("HRMS (ESI+) calcd for C9H8O4Na [M+Na]+ 203.0315, found 203.0318", "C9H8O4"),
        ("HRESIMS m/z 179.0352 [M − H]− (calcd for C9H7O4, 179.0350)", "C9H8O4"),
        ("HRMS calcd for C9H8O4 (M+H)+ 181.0495, found 181.0497", "C9H8O4"),
        ("HRMS (EI) calcd for C₉H₈O₄ (M+) 180.0423, found 180.0420", "C9H8O4"),
        ("HRMS (ESI) calcd for C9H8NaO4+ 203.0315, found 203.0318", "C9H8O4"),
        ("HRMS (ESI) calcd for C 9 H 9 O 4 + (MH+) 181.0495", "C9H8O4"),
        ("HRMS [M+H-H2O]+ calcd for C9H7O3 163.0390", "C9H8O4"),
        ("HRMS [M+H]+ calcd for C7H679BrO 184.9597", "C7H5BrO"),
        ("HRMS [M]+ calcd for C5H14NO 104.1070", "C5H14NO+"),
        ("HRMS [M+H]+ calcd for C9H9O4 195.0652", None),
        ("HRMS [2M+Na]+ calcd for C18H16O8Na 383.0737", None),
    ],
)
def test_the_neutral_formula_from_hrms(line, formula):
    assert parsed(f"13C NMR δ 170.1, 21.0. {line}").formula == formula


def test_an_ion_without_a_formula_gives_its_mz():
    evidence = parsed("13C NMR δ 170.1, 21.0. LCMS (ESI) m/z 181.1 [M+H]+")
    assert (evidence.mz, evidence.adduct) == (181.1, "[M+H]+")


PARAGRAPH = """Ethyl 4-methylpyridine-2-carboxylate (3a). Oil (1.2 g, 85%); Rf 0.35 (hexane).
IR (neat) 2980, 1718 cm-1. 1H NMR (400 MHz, CD 3 OD) δ 8.50 (d, J = 5.0 Hz, 1H,
confirmed by HSQC), 4.42 (q, J = 7.1 Hz, 2H); 13C NMR (101 MHz, CD3OD) δ 165.4, 61.8, 14.3;
HRMS (ESI-TOF) m/z [M + H]+ calcd for C9H12NO2 166.0863, found 166.0860."""


def test_a_whole_paragraph():
    evidence = parsed(PARAGRAPH)
    assert (len(evidence.ir_bands), len(evidence.h1), len(evidence.c13)) == (2, 2, 3)
    assert (evidence.formula, evidence.solvent, evidence.c13_mhz) == ("C9H11NO2", "CD3OD", 101)
    assert "Not read: 'Rf 0.35" in notes(PARAGRAPH)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("13C NMR δ 166.5, 1299, 52.1", "1299 is impossible"),
        ("13C NMR δ 166.5, 13l.2, 52.1", "Not read: '13l.2'"),
        ("13C NMR (400 MHz) δ 166.5, 52.1", "400 MHz"),
        ("1H NMR δ 7.40-5.30 (m, 2H)", "unusually wide"),
        ("4.71 (s, 1.4H), 4.60 (s, 0.6H)", "fractions"),
    ],
)
def test_typos_are_reported(text, warning):
    assert warning in notes(text)


@pytest.mark.parametrize(
    ("given", "cure"),
    [
        ({"text": "21.0, 14.2"}, "--h1 or --c13"),
        ({"text": "60.4 4.12 21.0 2.05"}, "--hsqc or --c13"),
        ({"text": "order 12 flasks by 3.30"}, "--h1"),
        ({"text": "1H NMR δ 7.2 (d, J = 8.0 Hz, 2H, 2.3 (s, 3H)"}, "not closed"),
        ({"text": "1H NMR δ 7.2 (s, 1H). 1H NMR δ 7.3 (s, 1H)."}, "twice"),
        ({"text": "mp 121-122 °C"}, "no spectrum"),
        ({"c13": "7.26, 4.12, 2.05"}, "--h1"),
        ({"c13": "60.4/4.12, 21.0/2.05"}, "--hsqc"),
        ({"c13": "171.1, 604"}, "typo|--ir"),
        ({"h1": "171.1, 60.4"}, "--c13"),
        ({"hsqc": "60.4, 4.12, 21.0"}, "left over"),
        ({"hsqc": "7.2/7.6, 4.1/1.2, 1.2/4.1"}, "COSY"),
        ({"hsqc": "171.1/4.12, 171.1/2.05, 14.2/4.12, 60.4/1.26"}, "HMBC"),
    ],
)
def test_refusals_name_the_cure(given, cure):
    with pytest.raises(InputError, match=cure):
        read(**given)


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("4.12 (q, J ¼ 7.1 Hz, 2H), 1.30e1.22 (m, 3H)", "4.12 (q, J = 7.1 Hz, 2H), 1.26 (m, 3H)"),
        ("IR 3400e3200, 1740 cm1", "IR 3400-3200, 1740"),
        ("IR 2980, 1740 cm 1", "IR 2980, 1740"),
        ("21.0, 60.4; HRMS calcd for C4H9O2 [MþH]þ 89.0597", "21.0, 60.4; Formula: C4H8O2"),
        ("21.0, 60.4; MS m/z 89.1 [M+1]+", "21.0, 60.4; MS m/z 89.1 [M+H]+"),
        ("13C NMR δ 171·1, 60·4", "171.1, 60.4"),
        ("- 171.1\n- 60.4\n- 21.0", "171.1, 60.4, 21.0"),
        ("1. 171.1 (C)\n2. 60.4 (CH2)", "171.1 (C), 60.4 (CH2)"),
        ("4.12 - 60.4\n2.05 - 21.0", "60.4/4.12, 21.0/2.05"),
        ("HSQC 4.12-60.4, 2.05-21.0", "60.4/4.12, 21.0/2.05"),
        ("13C NMR 171.1, 128. 4, 60.4", "171.1, 60.4"),
    ],
)
def test_text_as_it_is_copied_or_typed_reads_like_clean_text(text, clean):
    def read_as(words):
        evidence = parsed(words)
        h1 = [(peak.shift, peak.n, peak.couplings_hz) for peak in evidence.h1]
        return h1, evidence.replace(notes=(), h1=())

    assert read_as(text) == read_as(clean)


@pytest.mark.parametrize(
    ("signal", "hydrogens"),
    [
        ("80.1 (C(CH3)3)", ()),
        ("34.0 (CH(CH3)2)", ()),
        ("34.0 ((CH3)2CH)", ()),
        ("28.3 (CH3, C(CH3)3)", (3,)),
        ("137.1 (Ar-CH3)", ()),
        ("21.2 (Ar-CH3)", (3,)),
        ("128.1 (Ar-C)", ()),
        ("128.1 (Ar CH)", (1,)),
        ("31.0 (C 7)", ()),
        ("22.1 (C(18))", ()),
    ],
)
def test_an_assignment_is_not_taken_for_a_carbon_type(signal, hydrogens):
    assert parsed(f"13C NMR δ {signal}, 170.0").c13[0].hydrogens == hydrogens


def test_a_proton_beside_an_oh_or_nh_does_not_exchange():
    text = "4.1 (m, 1H, CH(OH)), 2.8 (d, 3H, NH-CH3), 2.1 (s, 1H, CH2OH, exch.), 5.0 (s, 1H, OH)"
    assert [peak.exchangeable for peak in parsed(text).h1] == [False, False, True, True]


def test_an_integral_is_not_given_to_the_shift_before_its_own():
    with pytest.raises(InputError, match="integrals come before"):
        parsed("1H NMR: 2H q 4.12; 3H s 2.05; 3H t 1.26")
