"""Real files, where a folder of them lies beside the project."""

import csv
from contextlib import suppress
from pathlib import Path

import pytest

from molsleuth.errors import InputError
from molsleuth.workflows.read import read

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"
if not SAMPLES.is_dir():
    pytest.skip("../shared/samples is absent", allow_module_level=True)
with (SAMPLES / "MANIFEST.tsv").open(encoding="utf-8") as manifest:
    ROWS = list(csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE))
# These hold only CO2 and water vapour.
BLANKS = ("example_multiline_datasets.jdx", "file.0", "test.0000", "single_PE_spectrum.sp")


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_sample(row):
    path = SAMPLES / row["file"]
    assert path.exists()
    if row["technique"] == "refuse":
        with pytest.raises(InputError):
            read(path)
    elif not row["technique"]:
        # Either answer is right for these, but a crash is not.
        with suppress(InputError):
            read(path)
    elif row["technique"] == "mixed":
        assert len({spectrum.technique for spectrum in read(path).spectra}) > 1
    else:
        reading = read(path)
        is_blank = any("no bands of a compound" in note for note in reading.evidence.notes)
        assert is_blank == (path.name in BLANKS)
        (spectrum,) = reading.spectra
        assert spectrum.technique == row["technique"]
        # An NMReDATA record's assignment may add a list for which it has no spectrum.
        assert reading.evidence.techniques == (spectrum.technique,) or path.suffix == ".sdf"
        for name in ("points", "peaks", "x_min", "x_max"):
            tolerance = 0.1 if row["technique"] == "ir" else 0.002
            if row[name]:
                assert getattr(spectrum, name) == pytest.approx(float(row[name]), abs=tolerance)
