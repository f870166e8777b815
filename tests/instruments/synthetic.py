"""Spectra whose answers are known, and writers that store them as instruments do."""

import struct
from itertools import groupby, pairwise
from math import comb
from pathlib import Path

import numpy as np

IR_X = np.linspace(4000, 600, 426)
IR_BANDS = {2976: 0.4, 1744: 1.0, 1240: 0.8, 1048: 0.5}
IR_Y = 0.02 + sum(a / (1 + ((IR_X - at) / 16) ** 2) for at, a in IR_BANDS.items())

# Ethyl crotonate, as (shift, protons, [(coupling in Hz, partners)]).
CROTONATE = [
    (6.97, 1, [(15.5, 1), (6.9, 3)]),
    (5.84, 1, [(15.5, 1)]),
    (4.18, 2, [(7.1, 3)]),
    (1.88, 3, [(6.9, 1)]),
    (1.28, 3, [(7.1, 2)]),
]
# 2-Butanone beside a benzene CH, as shift: attached protons.
CARBONS = {209.3: 0, 128.4: 1, 36.9: 2, 29.4: 3, 7.9: 3, 14.1: 3}
H_PPM, C_PPM = np.linspace(11, -1, 8192), np.linspace(220, -10, 8192)
MHZ = {"1H": 400.0, "13C": 100.58}


def noise(shape, scale, seed=0):
    return np.random.default_rng(seed).normal(0, scale, shape)


def lorentzians(ppm, lines, width_ppm):
    return sum(height / (1 + (2 * (ppm - at) / width_ppm) ** 2) for at, height in lines)


def proton_lines(signals):
    lines = []
    for shift, protons, couplings in signals:
        parts = [(shift, protons)]
        for hz, n in couplings:
            parts = [
                (at + (k - n / 2) * hz / MHZ["1H"], height * comb(n, k) / 2**n)
                for at, height in parts
                for k in range(n + 1)
            ]
        lines += parts
    return lines


def proton_trace(signals=CROTONATE, ppm=H_PPM):
    return lorentzians(ppm, proton_lines(signals), 1.5 / MHZ["1H"]) + noise(len(ppm), 5e-4)


def carbon_trace(heights=(0.3, 1, 1, 1), solvent=2.0, scatter=0.005):
    """`heights` holds the height of a line for each count of attached protons."""
    lines = [(at, heights[h]) for at, h in CARBONS.items()]
    lines += [(77.16 + k * 0.318, solvent) for k in (-1, 0, 1)]
    return lorentzians(C_PPM, lines, 0.06) + noise(len(C_PPM), scatter)


PLANE_C, PLANE_H = np.linspace(170, 0, 256), np.linspace(9, 0, 512)
CROSS_PEAKS = [
    (128.4, 7.30, 1),
    (60.4, 4.12, -2),
    (36.9, 2.45, -1),
    (36.9, 2.2, -1),
    (14.1, 1.2, 3),
]


def plane(peaks=CROSS_PEAKS):
    c, h = PLANE_C[:, None], PLANE_H
    values = sum(z * np.exp(-(((c - x) / 0.9) ** 2) - ((h - y) / 0.025) ** 2) for x, y, z in peaks)
    return values + noise(values.shape, 0.005)


def _lettered(number, positive, negative):
    digits = str(abs(number))
    return (negative if number < 0 else positive)[int(digits[0])] + digits[1:]


def encode(values, form, per_line=10):
    """The lines of an (X++(Y..Y)) table of integers."""
    has_checks = "DIF" in form
    lines = []
    for start in range(0, len(values), per_line):
        row = values[start : start + per_line + has_checks]
        tokens = [_lettered(value, "@ABCDEFGHI", " abcdefghi") for value in row]
        if form in ("AFFN", "PAC"):
            tokens = [f" {value}" if form == "AFFN" else f"{value:+}" for value in row]
        if has_checks:
            tokens[1:] = [_lettered(b - a, "%JKLMNOPQR", " jklmnopqr") for a, b in pairwise(row)]
        if "DUP" in form:
            runs = [(token, len(list(run))) for token, run in groupby(tokens)]
            tokens = [t + (_lettered(n, " STUVWXYZs", "") if n > 1 else "") for t, n in runs]
        lines.append(f"{start}{''.join(tokens)}")
    return "\n".join(lines)


def block(records):
    lines = ["##TITLE=test", "##JCAMP-DX=5.01", *(f"##{k}={v}" for k, v in records.items())]
    return "\n".join([*lines, "##END=", ""])


def integers(y):
    return np.round(y * 1e5).astype(int).tolist()


def jcamp(x=IR_X, y=IR_Y, form="DIFDUP", **records):
    header = {"DATATYPE": "INFRARED SPECTRUM", "XUNITS": "1/CM", "YUNITS": "ABSORBANCE"}
    header |= {"FIRSTX": x[0], "LASTX": x[-1], "NPOINTS": len(x), "YFACTOR": 1e-5}
    return block(header | records | {"XYDATA": "(X++(Y..Y))\n" + encode(integers(y), form)})


def jcamp_nmr(x=H_PPM, y=None, **records):
    header = {"DATATYPE": "NMR SPECTRUM", "XUNITS": "PPM", "YUNITS": "ARBITRARY UNITS"}
    header |= {".OBSERVE NUCLEUS": "^1H", ".OBSERVE FREQUENCY": MHZ["1H"]}
    return jcamp(x, proton_trace() if y is None else y, **header | records)


def jcamp_plane(values, program="hsqcedetgp", nuclei="13C, 1H"):
    c_hz, h_hz = PLANE_C * MHZ["13C"], PLANE_H * MHZ["1H"]
    header = {"DATA TYPE": "nD NMR SPECTRUM", "NUM DIM": 2, ".PULSE SEQUENCE": program}
    header |= {".OBSERVE NUCLEUS": "^1H", ".OBSERVE FREQUENCY": MHZ["1H"], ".NUCLEUS": nuclei}
    header |= {"SYMBOL": "F1, F2, Y", "VAR_DIM": "{0}, {1}, {1}".format(*values.shape)}
    header |= {"UNITS": "HZ, HZ, ARBITRARY UNITS", "FIRST": f"{c_hz[0]}, {h_hz[0]}, 0"}
    pages = [
        f"##PAGE=F1={hz}\n##DATA TABLE=(F2++(Y..Y)), PROFILE\n{encode(integers(row), 'PAC', 64)}"
        for hz, row in zip(c_hz, values, strict=False)
    ]
    return block(header | {"LAST": "\n".join([f"{c_hz[-1]}, {h_hz[-1]}, 0", *pages])})


def with_fields(size, *fields):
    data = bytearray(size)
    for offset, layout, *values in fields:
        struct.pack_into(layout, data, offset, *values)
    return bytes(data)


def spa(y=IR_Y, x_unit=1, y_unit=17):
    return (
        with_fields(
            700,
            (0, "18s", b"Spectral Data File"),
            (294, "<H", 2),
            (304, "<BxII", 2, 560, 140),
            (320, "<BxII", 3, 700, 4 * len(y)),
            (564, "<IIIff", len(y), x_unit, y_unit, IR_X[0], IR_X[-1]),
        )
        + y.astype("<f4").tobytes()
    )


def spc(layout="float", x_unit=1, y_unit=2):
    fixed = np.round(IR_Y * 2**30).astype("<i4")
    if layout == "old":
        header = (0, "<BBhfffBB", 0, 0x4D, 2, len(IR_Y), IR_X[0], IR_X[-1], x_unit, y_unit)
        return with_fields(256, header) + fixed.view("<u2").reshape(-1, 2)[:, ::-1].tobytes()
    flags, exponent, values = {
        "float": (0, -128, IR_Y.astype("<f4")),
        "fixed": (0, 2, fixed),
        "short": (1, 2, (fixed >> 16).astype("<i2")),
        "listed": (0x80, 2, fixed),
    }[layout]
    ends = (0, 0) if layout == "listed" else (IR_X[0], IR_X[-1])
    header = (0, "<BBBbIddIBB", flags, 0x4B, 0, exponent, len(IR_Y), *ends, 1, x_unit, y_unit)
    x = IR_X.astype("<f4").tobytes() if layout == "listed" else b""
    return with_fields(512, header) + x + bytes(32) + values.tobytes()


def sp(y=IR_Y, y_unit=b"A"):
    members = {
        -29838: struct.pack("<2d", IR_X[0], IR_X[-1]),
        -29835: struct.pack("<i", len(y)),
        -29833: b"\4\0cm-1",
        -29832: struct.pack("<H", len(y_unit)) + y_unit,
        -29828: struct.pack("<I", 8 * len(y)) + y.astype("<f8").tobytes(),
    }
    body = b"".join(struct.pack("<hI2x", key, len(v) + 2) + v for key, v in members.items())
    return b"PEPE".ljust(44, b"\0") + struct.pack("<hI", 120, len(body)) + body


def opus(kind=4, accessory=b"ATR Diamond\0"):
    def parameters(**values):
        data = b""
        for name, value in values.items():
            code = {int: 0, float: 1, bytes: 2}[type(value)]
            packed = value if code == 2 else struct.pack("<d" if code else "<i", value)
            data += struct.pack("<4shh", name.encode(), code, len(packed) // 2) + packed
        return data + b"END".ljust(8, b"\0")

    status = parameters(NPT=len(IR_Y), FXV=4000.0, LXV=600.0, CSF=1.0, DXU=b"WN\0\0")
    blocks = {
        kind << 10 | 7: IR_Y.astype("<f4").tobytes(),
        kind << 10 | 7 | 1 << 4: status,
        6 << 4: parameters(ACC=accessory),
    }
    head, start = struct.pack("<4sd3i", b"\n\n\xfe\xfe", 920622.0, 24, 3, 3), 60
    for code, data in blocks.items():
        head += struct.pack("<3i", code, len(data) // 4, start)
        start += len(data)
    return head + b"".join(blocks.values())


def jeol(values, unit=26):
    texts = {"solvent": "CHLOROFORM-D", "x_domain": "1H", "y_domain": "Carbon13"}
    records = bytes(16) + b"".join(
        struct.pack("<16x16si28s", value.encode(), 0, name.encode().ljust(28))
        for name, value in texts.items()
    )
    axes = [H_PPM] if values.ndim == 1 else [PLANE_H, PLANE_C]
    if values.ndim == 2:
        values = values.reshape(-1, 32, len(PLANE_H) // 32, 32).swapaxes(1, 2)
    fields = [(0, ">8sB3xBxB", b"JEOL.NMR", 1, len(axes), len(axes))]
    fields += [(1212, ">2I", 1360, len(records)), (1284, ">IQ", 1360 + len(records), values.nbytes)]
    for i, (axis, mhz) in enumerate(zip(axes, MHZ.values(), strict=False)):
        fields += [(32 + 2 * i, "BB", 1, unit), (176 + 4 * i, ">I", len(axis))]
        fields += [(240 + 4 * i, ">I", len(axis) - 1), (1064 + 8 * i, ">d", mhz)]
        fields += [(272 + 8 * i, ">d", axis[0]), (336 + 8 * i, ">d", axis[-1])]
    return with_fields(1360, *fields) + records + values.astype("<f8").tobytes()


def parameter_file(path: Path, **values):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(block({f"${name}": value for name, value in values.items()}))


def _procs(path, ppm, nucleus, **more):
    width_hz = (ppm[0] - ppm[1]) * len(ppm) * MHZ[nucleus]
    parameter_file(path, SI=len(ppm), OFFSET=ppm[0], SF=MHZ[nucleus], SW_p=width_hz, **more)


def bruker_1d(folder: Path, values, nucleus="1H", program="zg30", dtype="<i4"):
    parameter_file(folder / "acqus", NUC1=f"<{nucleus}>", PULPROG=f"<{program}>", SOLVENT="<CDCl3>")
    storage = {"BYTORDP": int(dtype[0] == ">"), "DTYPP": 2 * (dtype[1] == "f")}
    _procs(folder / "pdata/1/procs", H_PPM if nucleus == "1H" else C_PPM, nucleus, **storage)
    (values * 1e6).astype(dtype).tofile(folder / "pdata/1/1r")
    return folder


def bruker_2d(folder: Path, values, program="hsqcedetgp", indirect="13C"):
    parameter_file(folder / "acqus", NUC1="<1H>", PULPROG=f"<{program}>", SOLVENT="<CDCl3>")
    parameter_file(folder / "acqu2s", NUC1=f"<{indirect}>")
    _procs(folder / "pdata/1/procs", PLANE_H, "1H", XDIM=128)
    _procs(folder / "pdata/1/proc2s", PLANE_C, "13C", XDIM=32)
    tiles = [values[r : r + 32, c : c + 128] for r in range(0, 256, 32) for c in range(0, 512, 128)]
    (np.array(tiles) * 1e6).astype("<i4").tofile(folder / "pdata/1/2rr")
    return folder


def bruker_fid(folder: Path, degrees=0.0, lag_points=0.0, points=8192):
    """`lag_points` is a delay that the parameters do not record: a first-order phase error."""
    width_hz, delay = 4800.0, 67.98
    seconds = (np.arange(points) + lag_points) / width_hz
    fid = sum(
        height * np.exp((2j * np.pi * (at - 5) * MHZ["1H"] - 3) * seconds)
        for at, height in proton_lines(CROTONATE)
    ) * np.exp(1j * np.radians(degrees))
    fid[0] /= 2
    delayed = np.fft.ifft(np.fft.fft(fid) * np.exp(-2j * np.pi * delay * np.fft.fftfreq(points)))
    acquisition = {"TD": 2 * points, "SW_h": width_hz, "GRPDLY": delay, "AQ_mod": 3}
    frequencies = {"BF1": MHZ["1H"], "SFO1": MHZ["1H"] * (1 + 5e-6)}
    parameter_file(folder / "acqus", NUC1="<1H>", SOLVENT="<CDCl3>", **acquisition, **frequencies)
    (delayed.view(float) * 1e6 + noise(2 * points, 3e3)).astype("<i4").tofile(folder / "fid")
    return folder
