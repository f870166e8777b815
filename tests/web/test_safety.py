import socket
import tempfile

import pytest

from molsleuth import InputError
from molsleuth.web import guard, serve
from molsleuth.web.server import listen

PEAKS = "13C NMR δ 171.1, 60.4, 21.0, 14.2"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where the server keeps temporary files."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:9000", "Origin": "http://127.0.0.1:9000"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_other_sites_are_refused(client, headers, status):
    response = client.post("/api/read", json={"text": PEAKS}, headers=headers)
    assert response.status_code == status
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]


def test_no_request_can_name_a_file(client, tmp_path, small_library):
    peaks, structure = tmp_path / "peaks.txt", tmp_path / "structure.smi"
    peaks.write_text(PEAKS)
    structure.write_text("CCOC(C)=O")
    query = {"c13": [171.1, 60.4], "mw": 88}
    responses = [
        client.post("/api/identify", json=str(peaks)),
        client.post("/api/identify", json=query | {"library": str(small_library)}),
        client.post("/api/identify", json=query | {"models": str(tmp_path)}),
        client.post("/api/verify", json=query | {"structures": [str(structure)]}),
    ]
    for field in ("text", "c13", "files"):
        responses.append(client.post("/api/read", json={field: str(peaks)}))
        responses.append(client.post("/page/read", data={field: str(peaks)}))
    for response in responses:
        assert response.status_code == 422 or "171.1" not in response.text
    assert [response.status_code for response in responses[:4]] == [422] * 4


@pytest.mark.parametrize("name", ["../a.txt", "b/../../a.txt", "/a.txt", "b\\..\\..\\a.txt"])
def test_an_upload_cannot_leave_its_folder(client, scratch, name):
    response = client.post("/page/read", files={"files": (name, PEAKS)})
    assert "not a plain file name" in response.json()["error"]
    assert not any(scratch.iterdir())


def test_uploads_are_removed_and_their_place_is_not_told(client, scratch):
    twice = [("files", (name, PEAKS)) for name in ("a.txt", "b.txt")]
    good = client.post("/page/read", files=twice).json()
    bad = client.post("/page/read", files={"files": ("scan.pdf", "%PDF")}).json()
    assert "a.txt and b.txt hold similar" in " ".join(good["query"]["notes"])
    assert bad["error"].startswith("scan.pdf: this is a PDF")
    assert not any(scratch.iterdir())


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    ("path", "limit", "kind"),
    [
        ("/api/read", "MAX_JSON_BYTES", "application/json"),
        ("/page/read", "MAX_UPLOAD_BYTES", "multipart/form-data; boundary=b"),
    ],
)
def test_bodies_are_limited(client, monkeypatch, chunked, path, limit, kind):
    monkeypatch.setattr(guard, limit, 1000)
    body = iter([b" " * 600] * 2) if chunked else b" " * 1200
    assert client.post(path, content=body, headers={"Content-Type": kind}).status_code == 413


def test_it_listens_on_loopback_and_names_a_port_in_use():
    with listen(0) as taken:
        host, port = taken.getsockname()
        assert (taken.family, host) == (socket.AF_INET, "127.0.0.1")
        with pytest.raises(InputError, match=f"^port {port} is in use; choose another"):
            serve(port)
