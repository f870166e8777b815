import gzip
import hashlib
import io
import json
import threading
import zipfile
from dataclasses import replace
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import molsleuth
from molsleuth import InputError
from molsleuth.library.databases import DATABASES
from molsleuth.library.installed import installed, open_indexed, open_libraries
from molsleuth.workflows.advice import database_notes
from molsleuth.workflows.results import Hints

MENTHOL, VANILLIN = "CC1CCC(C(C)C)C(O)C1", "COc1cc(C=O)ccc1O"
NPC = "structure_taxonomy_npclassifier"
LOTUS = f"""structure_wikidata,structure_smiles,structure_nameTraditional,organism_name,\
{NPC}_01pathway,{NPC}_02superclass,{NPC}_03class,reference_doi
Q1,{MENTHOL},menthol,Mentha arvensis,Terpenoids,Monoterpenoids,NA,10.1/a
Q2,{VANILLIN},vanillin,Lupinus albus,Shikimates and Phenylpropanoids,NA,NA,10.1/c
Q1,{MENTHOL},menthol,Mentha spicata,Terpenoids,Monoterpenoids,NA,10.1/b
"""
COCONUT = f"""identifier,canonical_smiles,name,organisms,dois,np_classifier_pathway
CNP1,{MENTHOL},menthol,Mentha arvensis|Mentha spicata,10.1/a|10.1/b,Terpenoids
CNP2,{VANILLIN},vanillin,{"Lupinus albus|" * 12000},10.1/c,
"""
NPATLAS = f"""npaid\tcompound_name\tcompound_smiles\torigin_type\tgenus\torigin_species
NPA1\tmenthol\t{MENTHOL}\tFungus\tMucor\tmucedo
"""


def zipped(text):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README.txt", "About this release")
        archive.writestr("coconut.csv", text)
    return data.getvalue()


FILES = {
    "lotus": ("230106_frozen_metadata.csv.gz", gzip.compress(LOTUS.encode())),
    "coconut": ("coconut_csv-01-2025 (1).zip", zipped(COCONUT)),
    "npatlas": ("NPAtlas_download.tsv", NPATLAS.encode()),
}
MINTS, DOIS = ("Mentha arvensis", "Mentha spicata"), ("10.1/a", "10.1/b")
EXPECTED = {
    "lotus": (MINTS, ("Terpenoids", "Monoterpenoids"), DOIS),
    "coconut": (MINTS, ("Terpenoids",), DOIS),
    "npatlas": (("Mucor mucedo", "Fungus"), (), ()),
}


@pytest.fixture
def faults(monkeypatch):
    """Serve the databases on loopback. Each request first suffers the next fault in this list."""
    faults, ended = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            fault, body = faults.pop(0) if faults else None, pages.get(self.path)
            if fault == "silence":
                ended.wait()
            elif fault in ("busy", "refusal") or body is None:
                self.send_error({"busy": 503, "refusal": 403}.get(fault, 404))
            else:
                body = b"<html>Down for maintenance</html>" if fault == "apology" else body
                body = gzip.compress(b"smiles\nCCO") if fault == "swap" else body
                self.send_response(200)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body[:-20] if fault == "cut" else body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        home = f"http://127.0.0.1:{server.server_port}"
        links = {"220916_frozen_metadata.csv.gz": "old", FILES["lotus"][0]: "new", "z.txt": "old"}
        md5 = f"md5:{hashlib.md5(FILES['lotus'][1]).hexdigest()}"
        record = [
            {"key": key, "checksum": md5, "links": {"self": f"{home}/{to}"}}
            for key, to in links.items()
        ]
        month = date.today() - timedelta(days=70)
        pages = {
            "/api/records/5794106": json.dumps({"files": record}).encode(),
            "/new": FILES["lotus"][1],
            f"/prod/downloads/{month:%Y-%m}/coconut_csv-{month:%m-%Y}.zip": FILES["coconut"][1],
            "/static/downloads/NPAtlas_download.tsv": FILES["npatlas"][1],
        }
        for name, database in DATABASES.items():
            address = f"{home}/{database.address.split('/', 3)[3]}"
            monkeypatch.setitem(DATABASES, name, replace(database, address=address))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield faults
        ended.set()
        server.shutdown()


def menthol_in(name):
    *_, entry = open_libraries(name)[0].entries()
    assert entry.name == "menthol"
    return entry.organisms, entry.classes, entry.references


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_a_database_is_installed_with_its_licence_shown(command, faults, tmp_path, name, by_hand):
    (file := tmp_path / FILES[name][0]).write_bytes(FILES[name][1])
    assert DATABASES[name].licence in command("library", "add", file if by_hand else name).stderr
    assert menthol_in(name) == EXPECTED[name]
    assert file.exists()
    assert not DATABASES[name].copy.exists()
    with pytest.raises(InputError, match="is installed"):
        command("library", "add", name)


def test_a_download_is_tried_again(command, faults, monkeypatch):
    monkeypatch.setattr("molsleuth.library.databases.TIMEOUT_S", 1)
    faults += ["cut", "silence", "busy"]
    command("library", "add", "npatlas")
    assert menthol_in("npatlas") == EXPECTED["npatlas"]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("trouble", [["busy"] * 40, ["apology"] * 40])
def test_a_failed_download_says_how_to_fetch_the_file(command, faults, name, trouble):
    faults += trouble
    with pytest.raises(InputError, match=f"from {DATABASES[name].page} and run .*add FILE"):
        command("library", "add", name)
    assert name not in installed()
    faults.clear()
    command("library", "add", name)
    assert name in installed()


def test_a_file_without_its_stated_checksum_is_not_installed(command, faults):
    faults += [None, *["swap"] * 4]
    with pytest.raises(InputError, match="checksum"):
        command("library", "add", "lotus")
    assert "lotus" not in installed()


@pytest.mark.parametrize("name", FILES)
def test_a_refusal_is_called_one(command, faults, name):
    faults += ["refusal"] * 12
    with pytest.raises(InputError, match="the server refused"):
        command("library", "add", name)


def test_a_month_that_is_refused_does_not_end_the_search(command, faults):
    faults.append("refusal")
    command("library", "add", "coconut")
    assert "coconut" in installed()


def test_filters_match_whole_words(command, tmp_path, spectra):
    (source := tmp_path / "plants.csv").write_text(LOTUS)
    command("library", "add", source)

    def found(**options):
        result = molsleuth.identify(spectra["vanillin"], library="plants", **options)
        return [candidate.name for candidate in result.candidates]

    assert found() == ["vanillin", "menthol"]
    assert found(organism="mentha") == found(organism="Mentha  SPICATA") == ["menthol"]
    assert found(compound_class="phenylpropanoid", mw=152) == ["vanillin"]
    assert found(organism="Mentha", mw=152) == []
    assert found(organism="Lupinus", compound_class="terpenoids") == []
    for organism in ("Pinus", "Menth", "M.*", "(α"):
        with pytest.raises(InputError, match="no library entry has the organism"):
            found(organism=organism)
    # The bundled library records no organisms, so none of it is searched.
    shown = command("identify", "--c13", "191, 56", "--organism", "Mentha", "--json")
    assert [one["smiles"] for one in json.loads(shown.stdout)["candidates"]] == [MENTHOL]


def test_what_is_added_is_ready_to_search(command, faults, spectra, tmp_path, monkeypatch):
    monkeypatch.setenv("MOLSLEUTH_CACHE", str(tmp_path / "cache"))
    command("library", "add", "lotus")
    assert len(list(tmp_path.glob("cache/[nf]*/[!.]*"))) == 2
    monkeypatch.setattr("molsleuth.library.index._compute", None)
    assert molsleuth.identify(spectra["menthol"], library="lotus").candidates[0].name == "menthol"


def test_lotus_is_offered_for_an_unlisted_natural_product_until_it_is_added(
    command, faults, small_library
):
    def offers(absent=0.9, natural=0.9, library=None):
        scorer = SimpleNamespace(libraries=open_indexed(library))
        return list(database_notes(scorer, absent, Hints(natural=natural)))

    (offer,) = offers()
    assert all(words in offer for words in ("`molsleuth library add lotus`", "90 MB", "CC0"))
    assert offers(absent=0.3) == offers(natural=0.3) == offers(library=small_library) == []
    assert list(installed()) == ["bundled"]
    command("library", "add", "coconut")
    assert offers() == offers(library="bundled") == []
