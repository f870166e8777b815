"""Whatever is done to a file, reading it gives evidence or a one-line InputError."""

import os
import random
import shutil

import brukeropus  # noqa: F401  Compiling it warns, and the tests below turn warnings into errors.
import pytest

from molsleuth.errors import InputError
from molsleuth.readers.files import read_path as read

from . import fids
from . import synthetic as made

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "40"))
_INSERTS = [b"\xff\xff\xff\x7f", b"\xfc\xff\xff\xff", bytes(4), b"1e308", b"-1", b"\n##", b"9" * 12]
_FILES = {
    "jcamp": lambda: made.jcamp().encode(),
    "jcamp-nmr": lambda: made.jcamp_nmr(made.H_PPM[::8], made.proton_trace()[::8]).encode(),
    "jcamp-2d": lambda: made.jcamp_plane(made.plane([(85, 4.5, 1)])[::8, ::16]).encode(),
    "jcamp-peaks": lambda: made.block(
        {
            "DATA TYPE": "NMR PEAK TABLE",
            ".OBSERVE NUCLEUS": "13C",
            "PEAK TABLE": "(XY..XY)\n60,1 14,2",
        }
    ).encode(),
    "opus": made.opus,
    "spa": made.spa,
    "sp": made.sp,
    "spc": made.spc,
    "spc-old": lambda: made.spc("old"),
    "jcamp-fid": lambda: fids.jcamp(fids.proton_fid(2048)).encode(),
    "jeol-fid": lambda: fids.jeol(fids.proton_fid(2048)),
    "jeol": lambda: made.jeol(made.proton_trace()),
}


def mutated(data: bytes, rng: random.Random) -> bytes:
    changed = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        # Headers and directories, where a fault does most harm, are at the ends.
        reach = min(rng.choice([64, 400, 1600, len(changed)]), len(changed)) or 1
        at = rng.randrange(reach) * rng.choice([1, 1, 1, -1])
        insert = rng.choice([*_INSERTS, rng.randbytes(1), str(rng.randrange(10)).encode()])
        changed[at : at + rng.choice([len(insert)] * 8 + [0, 30, len(changed)])] = insert
    return bytes(changed)


def fuzz(path, files):
    rng = random.Random(0)
    assert read(path).evidence.techniques
    originals = {file: file.read_bytes() for file in files}
    for _ in range(ROUNDS):
        file = rng.choice(files)
        file.write_bytes(mutated(originals[file], rng))
        try:
            assert read(path).evidence.techniques
        except InputError as error:
            assert len(str(error).splitlines()) == 1
        file.write_bytes(originals[file])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", _FILES)
def test_files(tmp_path, kind):
    path = tmp_path / "spectrum"
    path.write_bytes(_FILES[kind]())
    fuzz(path, [path])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["1d", "2d", "fid", "zip"])
def test_bruker(tmp_path, kind):
    folder = tmp_path / "1"
    if kind == "fid":
        made.bruker_fid(folder, points=2048)
    elif kind == "2d":
        made.bruker_2d(folder, made.plane())
    else:
        made.bruker_1d(folder, made.carbon_trace(), "13C")
    if kind == "zip":
        shutil.make_archive(str(folder), "zip", folder)
        fuzz(tmp_path / "1.zip", [tmp_path / "1.zip"])
    else:
        fuzz(folder, sorted(file for file in folder.rglob("*") if file.is_file()))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["varian", "varian-2d", "spinsolve", "ser"])
def test_folders_of_fids(tmp_path, kind):
    if kind == "ser":
        fids.bruker_ser(tmp_path, "echo-antiecho")
    elif kind == "varian-2d":
        fids.varian(tmp_path, fids.series("states"), fids.VARIAN_STATES)
    else:
        getattr(fids, kind)(tmp_path, fids.proton_fid(2048))
    fuzz(tmp_path, sorted(tmp_path.iterdir()))
