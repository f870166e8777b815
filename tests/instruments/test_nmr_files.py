import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from molsleuth.errors import InputError
from molsleuth.readers import files
from molsleuth.readers.files import read_path as read
from molsleuth.readers.instruments import recognises

from . import synthetic as made
from .synthetic import CROTONATE

SIGNALS = [
    (pytest.approx(shift, abs=0.004), pytest.approx(n, rel=0.04)) for shift, n, _ in CROTONATE
]
CROSS_PEAKS = sorted((h, pytest.approx(c, abs=0.1)) for c, h, _ in made.CROSS_PEAKS)


def signals(contents):
    return [(peak.shift, peak.n) for peak in contents.evidence.h1]


def cross_peaks(contents):
    return sorted((round(peak.h, 2), peak.c) for peak in contents.evidence.hsqc)


def zipped(folder):
    return Path(shutil.make_archive(str(folder), "zip", folder.parent, folder.name))


@pytest.fixture
def sample(tmp_path):
    folder = tmp_path / "sample"
    made.bruker_1d(folder / "1", made.proton_trace())
    made.bruker_1d(folder / "2", made.carbon_trace(), "13C", "zgpg30")
    made.bruker_2d(folder / "3", made.plane(), "mlevphpp", indirect="1H")
    made.bruker_2d(folder / "4", made.plane(), "hsqcdietgpsisp")
    made.bruker_2d(folder / "10", made.plane())
    return folder


@pytest.mark.parametrize("dtype", ["<i4", ">i4", "<f8"])
def test_bruker_from_any_place_in_the_experiment(tmp_path, dtype):
    made.bruker_1d(tmp_path, made.proton_trace(), dtype=dtype)
    for place in (".", "acqus", "pdata", "pdata/1", "pdata/1/1r"):
        assert signals(read(tmp_path / place)) == SIGNALS


@pytest.mark.parametrize("pack", [Path, zipped])
def test_a_set_of_experiments(sample, pack):
    contents = read(pack(sample))
    assert signals(contents) == SIGNALS
    assert cross_peaks(contents) == CROSS_PEAKS
    assert len(contents.evidence.c13) == len(made.CARBONS) + 3
    assert contents.evidence.solvent == "CDCl3"
    skipped = [note for note in contents.evidence.notes if note.startswith("Skipped")]
    assert ["mlev" in skipped[0], "hsqcdi" in skipped[1]] == [True, True]


def test_a_second_axis_that_was_left_behind_is_ignored(tmp_path):
    made.parameter_file(made.bruker_1d(tmp_path, made.proton_trace()) / "acqu2s", NUC1="<13C>")
    assert signals(read(tmp_path)) == SIGNALS


def test_a_stated_technique_selects_or_refuses(sample):
    assert read(sample, "c13").evidence.techniques == ("c13",)
    for number, reason in {"1": "--h1", "3": "not used", "4": "not used"}.items():
        with pytest.raises(InputError, match=reason):
            read(sample / number, "hsqc")


def test_two_compounds_are_not_mixed(sample):
    made.bruker_1d(sample / "20", made.proton_trace([(8.1, 1, []), (3.3, 3, [])]))
    with pytest.raises(InputError, match="--batch"):
        read(sample)


@pytest.mark.parametrize(("degrees", "lag"), [(0, 0), (100, 0.2), (200, -0.3), (290, 0.1)])
def test_a_fid_is_transformed_and_phased(tmp_path, degrees, lag):
    assert signals(read(made.bruker_fid(tmp_path, degrees, lag))) == SIGNALS


@pytest.mark.parametrize("program", ["zggd30", "zg30"])
def test_the_decoupled_13c_spectrum_is_preferred(sample, program):
    lines = [(shift + side * 0.65, 1) for shift in made.CARBONS for side in (-1, 1)]
    coupled = made.lorentzians(made.C_PPM, lines, 0.06) + made.noise(len(made.C_PPM), 0.005)
    made.bruker_1d(sample / "0", coupled, "13C", program)
    assert len(read(sample).evidence.c13) == len(made.CARBONS) + 3


@pytest.mark.parametrize("pack", [Path, zipped])
def test_a_record_is_combined_with_its_spectra(sample, pack):
    rows = "".join(f"{shift}, S=m, N={n}, L=H{i}\\\n" for i, (shift, n, _) in enumerate(CROTONATE))
    record = f"\n\n\n  0  0\nM  END\n> <NMREDATA_1D_1H>\nLarmor=400\\\n{rows}\n$$$$\n"
    (sample / "compound1.nmredata.sdf").write_text(record)
    evidence = read(pack(sample)).evidence
    assert [(p.shift, p.n, p.n_error) for p in evidence.h1] == [(*s[:2], None) for s in CROTONATE]
    assert evidence.techniques == ("c13", "h1", "hsqc")


def test_loose_files_are_read_as_one_sample(tmp_path):
    carbon = {".OBSERVE NUCLEUS": "^13C", ".OBSERVE FREQUENCY": made.MHZ["13C"]}
    apt = made.carbon_trace((-0.3, 1, -1, 1), solvent=-2.0)
    for name, text in {
        "13c.dx": made.jcamp_nmr(made.C_PPM, made.carbon_trace(), **carbon),
        "apt.dx": made.jcamp_nmr(made.C_PPM, apt, **carbon | {".PULSE SEQUENCE": "jmod"}),
        "19f.dx": made.jcamp_nmr(**{".OBSERVE NUCLEUS": "^19F"}),
        "cut.dx": made.jcamp_nmr()[:-900],
    }.items():
        (tmp_path / name).write_text(text)
    evidence = read(tmp_path).evidence
    assert (evidence.techniques, bool(evidence.dept)) == (("c13",), True)
    assert all(word in " ".join(evidence.notes) for word in ("19F", "cut.dx"))


@pytest.mark.parametrize("name", ["2/acqus", "2/pdata/1/procs", "2/pdata/1/1r"])
def test_a_truncated_file_names_its_experiment(sample, name):
    (sample / name).write_bytes((sample / name).read_bytes()[:-12])
    with pytest.raises(InputError, match=r"experiment 2: .*truncated"):
        read(sample)


@pytest.mark.parametrize("name", ["../escape", "/escape", "a\\..\\..\\escape", "C:/escape"])
def test_an_archive_that_leaves_its_folder_is_refused(sample, name):
    archive = zipped(sample / "1")
    with zipfile.ZipFile(archive, "a") as file:
        file.writestr(name, "")
    with pytest.raises(InputError, match="outside its folder"):
        read(archive)


def test_an_archive_that_unpacks_too_large_is_refused(sample):
    archive = zipped(sample / "1")
    with zipfile.ZipFile(archive, "a") as file:
        file.writestr("padding", "")
        file.getinfo("padding").file_size = files.MAX_UNPACKED_BYTES
    with pytest.raises(InputError, match="over 2 GB"):
        read(archive)


def test_jeol(read_data):
    contents = read_data(made.jeol(made.proton_trace()))
    assert signals(contents) == SIGNALS
    assert contents.evidence.solvent == "CHLOROFORM-D"
    assert cross_peaks(read_data(made.jeol(made.plane()))) == CROSS_PEAKS


@pytest.mark.filterwarnings("ignore")
def test_the_bruker_fixture_is_what_nmrglue_reads(sample):
    from nmrglue import bruker

    _, values = bruker.read_pdata(
        str(sample / "10/pdata/1"),
        shape=(256, 512),
        submatrix_shape=(32, 128),
        big=False,
        isfloat=False,
        read_procs=False,
        read_acqus=False,
        scale_data=False,
    )
    assert np.abs(values / 1e6 - made.plane()).max() < 1e-5


def test_tables_workbooks_and_other_folders_are_left_to_other_readers(tmp_path):
    (tmp_path / "peaks.csv").write_text("## My list\n1H,13C\n4.12,60.4\n")
    (tmp_path / "wide.csv").write_text("Mass,13C\n88,60.4\n", encoding="utf-16-be")
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w") as file:
        file.writestr("xl/workbook.xml", "")
    for name in (".", "peaks.csv", "wide.csv", "book.xlsx", "missing"):
        assert not recognises(tmp_path / name)
