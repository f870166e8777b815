from pathlib import Path

import pytest

import molsleuth


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test reads or writes the user's own cache, libraries or models."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MOLSLEUTH_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("MOLSLEUTH_DATA", str(tmp_path_factory.mktemp("data")))
        patch.delenv("MOLSLEUTH_MODELS", raising=False)
        yield


@pytest.fixture(scope="session")
def small_library(tmp_path_factory):
    output = tmp_path_factory.mktemp("library") / "small.lib"
    return molsleuth.build_library([Path(__file__).with_name("compounds.smi")], output).path


@pytest.fixture(scope="session")
def compounds():
    """Name to SMILES."""
    lines = Path(__file__).with_name("compounds.smi").read_text().splitlines()
    return {name: smiles for smiles, name in (line.split(None, 1) for line in lines)}


@pytest.fixture(scope="session")
def spectra():
    """Textbook shifts, in the query's form."""

    def protons(*pairs):
        return [{"shift": shift, "n": n} for shift, n in pairs]

    def cross_peaks(*triples):
        return [{"c": c, "h": h, "sign": sign} for c, h, sign in triples]

    return {
        "ethyl acetate": {
            "c13": [171.1, 60.4, 21.0, 14.2],
            "h1": protons((4.12, 2), (2.05, 3), (1.26, 3)),
            "hsqc": cross_peaks((60.4, 4.12, -1), (21.0, 2.05, 1), (14.2, 1.26, 1)),
        },
        "vanillin": {
            "c13": [191.0, 151.8, 147.2, 129.8, 127.5, 114.4, 108.8, 56.1],
            "h1": protons((9.82, 1), (7.42, 2), (7.04, 1), (6.30, 1), (3.96, 3)),
        },
        "menthol": {
            "c13": [71.5, 50.1, 45.1, 34.6, 31.7, 25.8, 23.2, 22.2, 21.0, 16.1],
            "hsqc": cross_peaks(
                (71.5, 3.41, 1), (50.1, 1.11, 1), (45.1, 1.96, -1), (45.1, 0.95, -1),
                (34.6, 1.66, -1), (34.6, 0.84, -1), (31.7, 1.43, 1), (25.8, 2.17, 1),
                (23.2, 1.61, -1), (23.2, 0.97, -1), (22.2, 0.91, 1), (21.0, 0.93, 1),
                (16.1, 0.81, 1),
            ),
        },
    }  # fmt: skip
