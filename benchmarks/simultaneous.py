"""Do 20 simultaneous requests all succeed, with the answers that they get one at a time?

    python benchmarks/simultaneous.py [OPTIONS OF molsleuth serve]

The simultaneous round comes first, on a fresh server, so that it also races to load the models.
"""

import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx

COMPOUNDS = {
    "CCOC(C)=O": ("C4H8O2", [171.1, 60.4, 21.0, 14.2]),
    "CC(=O)c1ccccc1": ("C8H8O", [198.1, 137.1, 133.1, 128.6, 128.3, 26.6]),
    "COc1cc(C=O)ccc1O": ("C8H8O3", [191.0, 151.8, 147.2, 129.9, 127.6, 114.4, 108.8, 56.1]),
    "O=C1CCCCC1": ("C6H10O", [212.0, 42.0, 27.0, 25.0]),
}
Request = tuple[str, dict[str, Any]]


def requests() -> list[Request]:
    listed: list[Request] = []
    for smiles, (formula, c13) in COMPOUNDS.items():
        query = {"c13": c13, "formula": formula}
        listed += [(verb, query) for verb in ("identify", "elucidate", "read")]
        listed += [("verify", query | {"structures": [smiles]}), ("predict", {"smiles": smiles})]
    return listed


def compare(address: str) -> bool:
    listed = requests()
    with httpx.Client(base_url=address, timeout=None, trust_env=False) as client:

        def ask(request: Request) -> httpx.Response:
            return client.post(f"/api/{request[0]}", json=request[1])

        client.get("/")  # Waits until the server is up.
        began = time.perf_counter()
        with ThreadPoolExecutor(len(listed)) as pool:
            pending = [pool.submit(ask, request) for request in listed]
            waits = []
            while not waits or not all(answer.done() for answer in pending):
                waits.append(client.get("/").elapsed.total_seconds())
                time.sleep(0.1)
        middle = time.perf_counter()
        alone = [ask(request) for request in listed]
        ended = time.perf_counter()
    together = [answer.result() for answer in pending]
    same = sum(
        one.status_code == other.status_code == 200 and one.content == other.content
        for one, other in zip(together, alone, strict=True)
    )
    print(f"{same} of {len(listed)} succeeded with the same answer")
    print(f"together, from cold: {middle - began:.1f} s; one at a time: {ended - middle:.1f} s")
    print(f"slowest load of the page meanwhile: {max(waits):.2f} s")
    return same == len(listed)


def main() -> None:
    command = [sys.executable, "-c", "from molsleuth.cli import main; main()", "serve", "--port=0"]
    with subprocess.Popen([*command, *sys.argv[1:]], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            greeting = server.stderr.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+", greeting)
            passed = bool(address and compare(address[0]))
        finally:
            server.terminate()
            print(server.communicate()[1], end="", file=sys.stderr)
    sys.exit(0 if passed else 1 if address else greeting.strip())


if __name__ == "__main__":
    main()
