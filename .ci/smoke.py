"""A new user's first commands, which between them touch the main dependencies."""

import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import chdir
from http.client import HTTPConnection
from pathlib import Path

import openpyxl

MOLSLEUTH = str(Path(sys.executable).with_name("molsleuth"))
VANILLIN = [191.0, 151.8, 147.2, 129.8, 127.5, 114.4, 108.8, 56.1]


def expect(words: str, command: str) -> None:
    printed = subprocess.check_output([MOLSLEUTH, *command.split()], text=True)
    assert words in printed, f"molsleuth {command} printed no {words!r}:\n{printed}"


def serve() -> None:
    with subprocess.Popen([MOLSLEUTH, "serve", "--port=0"], stderr=subprocess.PIPE) as server:
        try:
            greeting = server.stderr.readline().decode()
            port = re.search(r"127\.0\.0\.1:(\d+)", greeting)
            assert port, greeting
            connection = HTTPConnection("127.0.0.1", int(port[1]), timeout=120)
            connection.request("GET", "/")
            assert b"<html" in connection.getresponse().read()
            query, headers = json.dumps({"c13": VANILLIN}), {"Content-Type": "application/json"}
            connection.request("POST", "/api/identify", query, headers)
            assert b"vanillin" in connection.getresponse().read().lower()
        finally:
            server.terminate()


with tempfile.TemporaryDirectory() as folder, chdir(folder):
    os.environ |= {"MOLSLEUTH_CACHE": f"{folder}/cache", "MOLSLEUTH_DATA": f"{folder}/data"}
    book = openpyxl.Workbook()
    for cell in ("13C", *VANILLIN):
        book.active.append([cell])
    book.save("peaks.xlsx")
    Path("ours.smi").write_text("COc1cc(C=O)ccc1O vanillin\nCCOC(C)=O ethyl acetate\n")
    expect("identify", "--help")
    expect("191", "read peaks.xlsx")
    expect("2 molecules", "library add ours.smi")
    expect("vanillin", "identify peaks.xlsx --report report.html")
    expect('"verdict": "consistent"', "verify vanillin --file peaks.xlsx --json")
    expect("13C", "predict CCOC(C)=O")
    serve()
