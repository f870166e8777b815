"""Retake docs/images/page.png, from the page's first example. Needs `chromium` on PATH."""

import io
import shutil
import threading
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from molsleuth.web import create_app
from molsleuth.web.server import Server, listen

TARGET = Path(__file__).parents[1] / "docs" / "images" / "page.png"


def main() -> None:
    server = Server(create_app("bundled"))
    with listen(0) as listener, sync_playwright() as playwright:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 990})
        page.goto(f"http://127.0.0.1:{listener.getsockname()[1]}")
        page.get_by_label("Examples").select_option(index=1)
        page.locator("#candidate-1 tbody tr").first.hover(timeout=300_000)
        picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
        browser.close()
        server.should_exit = True
        thread.join()
    # A palette makes the file a third of the size.
    picture.quantize(method=Image.Quantize.MAXCOVERAGE).save(TARGET, optimize=True)
    print(f"Wrote {TARGET} ({TARGET.stat().st_size // 1000} kB)")


if __name__ == "__main__":
    main()
