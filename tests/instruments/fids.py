"""FIDs whose spectra are known, and writers that store them as each vendor does."""

import struct

import numpy as np

from . import synthetic as made
from .synthetic import CROTONATE, MHZ

WIDTH_HZ, CENTRE_PPM = 4800.0, 5.0
F1_WIDTH_HZ, F1_CENTRE_PPM = 160 * MHZ["13C"], 80.0
VARIAN_STATES, VARIAN_ECHOES = "1 0 0 0 0 0 -1 0", "1 0 1 0 0 -1 0 1"


def _turning(ppm, centre, mhz, seconds):
    return np.exp(2j * np.pi * (ppm - centre) * mhz * seconds)


def _noise(shape, scale):
    return made.noise(shape, scale, 1) + 1j * made.noise(shape, scale, 2)


def proton_fid(points=8192, first=0.0):
    """Out of phase, and starting `first` points after time zero."""
    seconds = (np.arange(points) + first) / WIDTH_HZ
    lines = made.proton_lines(CROTONATE)
    fid = sum(height * _turning(at, CENTRE_PPM, MHZ["1H"], seconds) for at, height in lines)
    return fid * np.exp(2j - 3 * seconds) + _noise(points, 3e-3)


def delayed(fid, points):
    """As a digital filter holds it back."""
    padded = np.r_[fid[0] / 2, fid[1:], np.zeros(len(fid))]
    turn = np.exp(-2j * np.pi * points * np.fft.fftfreq(len(padded)))
    return np.fft.ifft(np.fft.fft(padded) * turn)[: len(fid)]


def series(scheme, peaks=made.CROSS_PEAKS, f1=(F1_CENTRE_PPM, MHZ["13C"], F1_WIDTH_HZ), rows=128):
    """The rows of a 2D experiment, as Bruker's pulse programs record them."""
    row = np.arange(rows)[:, None]
    step = {"magnitude": row, "tppi": row / 2}.get(scheme, row // 2)
    t2, total = np.arange(512) / WIDTH_HZ, 0
    for f1_ppm, h, height in peaks:
        echo = _turning(f1_ppm, *f1[:2], step / f1[2]) * np.exp(0.5j)
        along_t1 = {
            "magnitude": echo.conj(),
            "echo-antiecho": np.where(row % 2, echo, echo.conj()),
            "states": np.where(row % 2, echo.imag, echo.real),
            "states-tppi": np.where(row % 2, echo.imag, echo.real) * (-1) ** (row // 2),
            "tppi": (echo * (-1j) ** row).real,
        }[scheme]
        along_t2 = _turning(h, CENTRE_PPM, MHZ["1H"], t2) * np.exp(1j - 25 * t2)
        total = total + height * along_t1 * along_t2
    return total + _noise(total.shape, 0.05)


def _bruker_axis(nucleus, centre_ppm, width_hz):
    carrier = MHZ[nucleus] * (1 + 1e-6 * centre_ppm)
    return {"NUC1": f"<{nucleus}>", "BF1": MHZ[nucleus], "SFO1": carrier, "SW_h": width_hz}


def bruker_ser(folder, scheme, values=None, program="hsqcedetgp", f1=None, **more):
    values = series(scheme) if values is None else values
    modes = ["", "magnitude", "", "tppi", "states", "states-tppi", "echo-antiecho"]
    direct = _bruker_axis("1H", CENTRE_PPM, WIDTH_HZ) | {"PULPROG": f"<{program}>"}
    made.parameter_file(folder / "acqus", TD=2 * values.shape[1], **direct, **more)
    indirect = _bruker_axis(*f1 or ("13C", F1_CENTRE_PPM, F1_WIDTH_HZ))
    made.parameter_file(folder / "acqu2s", TD=len(values), FnMODE=modes.index(scheme), **indirect)
    (values.view(float) * 1e6).astype("<i4").tofile(folder / "ser")
    return folder


def varian(folder, values, f1coef="", **more):
    rows = np.atleast_2d(values).conj()
    procpar = {"tn": "H1", "dn": "C13", "sfrq": MHZ["1H"], "dfrq": MHZ["13C"], "sw": WIDTH_HZ}
    procpar |= {"rfl": WIDTH_HZ / 2, "rfp": CENTRE_PPM * MHZ["1H"], "seqfil": "s2pul"}
    if f1coef:
        procpar |= {"seqfil": "gHSQCAD", "ni": len(rows) // 2, "f1coef": f1coef, "array": "phase"}
        procpar |= {"sw1": F1_WIDTH_HZ, "rfl1": F1_WIDTH_HZ / 2, "rfp1": F1_CENTRE_PPM * MHZ["13C"]}
    text = "".join(
        f"{name} 1 1 9 0 0 2 1 0 1 64\n1 {value!r}\n0\n".replace("'", '"')
        for name, value in (procpar | more).items()
    )
    (folder / "procpar").write_text(text + "phase 7 1 9 0 0 2 1 0 1 64\n2 1 2\n0\n" * bool(f1coef))
    size = 8 * rows.shape[1]
    head = struct.pack(">6i2hi", len(rows), 1, size // 4, 4, size, size + 28, 0, 0x49, 1)
    blocks = (bytes(28) + row.astype(">c8").tobytes() for row in rows)
    (folder / "fid").write_bytes(head + b"".join(blocks))
    return folder


def spinsolve(folder, values, **more):
    par = {"b1Freq": MHZ["1H"], "bandwidth": WIDTH_HZ / 1000, "rxChannel": '"1H"'}
    par |= {"lowestFrequency": CENTRE_PPM * MHZ["1H"] - WIDTH_HZ / 2} | more
    (folder / "acqu.par").write_text("".join(f"{k:<26}= {v}\n" for k, v in par.items()))
    rows = np.atleast_2d(values)
    kind, x = (504, bytes(4 * len(values))) if values.ndim == 1 else (501, b"")
    head = struct.pack("<12s5I", b"SORPATAD1.1V", kind, rows.shape[1], len(rows), 1, 1)
    (folder / f"data.{values.ndim}d").write_bytes(head + x + rows.conj().astype("<c8").tobytes())
    return folder


def jeol(fid, nucleus="Proton"):
    texts = {"x_domain": nucleus, "orders": "2 54 73", "factors": "8  2"}
    records = bytes(16) + b"".join(
        struct.pack("<16x16si28s", value.encode(), 0, name.encode())
        for name, value in texts.items()
    )
    fid = delayed(fid, 53 / 32 + 72 / 4)
    values = np.r_[fid.real, -fid.imag].astype("<f8").tobytes()
    header = made.with_fields(
        1360,
        (0, ">8sB3xBxB", b"JEOL.NMR", 1, 1, 1),
        (24, "B", 3),
        (32, "BB", 1, 28),
        (176, ">I", len(fid)),
        (240, ">I", len(fid) - 1),
        (336, ">d", (len(fid) - 1) / WIDTH_HZ),
        (1064, ">d", MHZ["1H"]),
        (1128, ">d", CENTRE_PPM * MHZ["1H"] / WIDTH_HZ),
        (1212, ">2I", 1360, len(records)),
        (1284, ">IQ", 1360 + len(records), len(values)),
    )
    return header + records + values


def jcamp(fid, **records):
    header = {"DATA TYPE": "NMR FID", ".OBSERVE NUCLEUS": "^1H", ".OBSERVE FREQUENCY": MHZ["1H"]}
    header |= records or {"$SF": MHZ["1H"], "$SFO1": MHZ["1H"] * (1 + 1e-6 * CENTRE_PPM)}
    header |= {"SYMBOL": "X, R, I", "VAR_DIM": f"{len(fid)}, {len(fid)}, {len(fid)}"}
    header |= {"UNITS": "SECONDS, ARBITRARY UNITS, ARBITRARY UNITS", "FIRST": "0, 0, 0"}
    pages = [
        f"##PAGE=N=1\n##DATA TABLE=(X++({s}..{s})), XYDATA\n"
        + made.encode(made.integers(y), "DIFDUP")
        for s, y in (("R", fid.real), ("I", fid.imag))
    ]
    return made.block(header | {"LAST": "\n".join([f"{(len(fid) - 1) / WIDTH_HZ}, 0, 0", *pages])})
