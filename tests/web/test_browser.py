"""The page and the report in Chromium, as a chemist uses them."""

import json
import os
import re
import shutil
import threading

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from molsleuth.web import create_app
from molsleuth.web.page import STATIC
from molsleuth.web.server import Server, listen

ESTER = "13C NMR δ 171.1, 128.4, 77.48, 77.16, 76.84, 60.4, 21.0, 14.2"
EXAMPLES = json.loads((STATIC / "examples.json").read_text("utf-8"))
# Generous, because the first search compiles the matcher.
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def address(small_library):
    server = Server(create_app(small_library))
    with listen(0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def tab():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not chromium:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page()
        browser.close()


@pytest.fixture
def page(tab, address):
    """The page, freshly loaded. It may not fail a script, break its CSP or reach the network."""
    faults = []
    watchers = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda line: "Security Policy" in line.text and faults.append(line.text),
        "request": lambda r: r.url.startswith((address, "file:")) or faults.append(r.url),
    }
    for event, watcher in watchers.items():
        tab.on(event, watcher)
    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.goto(address)
    yield tab
    for event, watcher in watchers.items():
        tab.remove_listener(event, watcher)
    assert not faults


def run(page):
    page.locator("#run").click()


def best(page):
    return page.locator(".card .name").first


def download(page, kind, folder):
    with page.expect_download() as started:
        page.get_by_role("link", name=kind, exact=True).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_paste_strike_restore_and_report(page, tmp_path):
    page.get_by_label("Pasted text").fill(ESTER)
    expect(page.locator("#peaks h3")).to_have_text("¹³C 5 signals, at least 5 C")
    run(page)
    expect(best(page)).to_have_text("ethyl acetate")
    left_over = page.locator("#candidate-1 tr.stray td:first-child")
    expect(left_over).to_have_text(["128.4"])

    page.get_by_role("button", name="128.4", pressed=True).click()
    expect(page.locator("#stale")).to_be_visible()
    page.get_by_role("button", name="77.16 solvent", pressed=False).click()
    page.get_by_label("Mass").fill("88")  # The sample is read again, and the choices must last.
    run(page)
    expect(page.locator("#stale")).to_be_hidden()
    expect(left_over.filter(has_text="128.4")).to_have_count(0)

    assert "ethyl acetate" in download(page, "CSV", tmp_path).read_text("utf-8")
    assert download(page, "SDF", tmp_path).read_text("utf-8").startswith("ethyl acetate\n")
    page.goto(download(page, "Report", tmp_path).as_uri())
    inputs = page.locator(".record").first
    expect(inputs).to_contain_text("171.1, 77.16, 60.4, 21.0, 14.2")
    expect(inputs).to_contain_text("Struck out by hand: 13C 128.4. Restored by hand: 13C 77.16.")
    page.locator("#candidate-1 [data-atom='3']").hover()
    expect(page.locator("tr.lit td:first-child")).to_have_text("171.1")
    expect(page.locator(".signal.lit title")).to_contain_text("measured 171.1")
    page.emulate_media(media="print")
    expect(page.locator("#candidate-2")).to_be_hidden()
    page.emulate_media(media="screen")


def test_typed_correlations_are_drawn_and_exported(page, tmp_path):
    page.get_by_label("Pasted text").fill("13C NMR δ 171.1, 60.4, 21.0, 14.2")
    page.locator("#more summary").click()
    page.get_by_label("HSQC").fill("60.4/4.12, 21.0/2.05, 14.2/1.26")
    page.get_by_label("HMBC").fill("4.12 → 171.1, 14.2; 2.05 → 171.1")
    page.get_by_label("COSY").fill("4.12/1.26")
    expect(page.locator("#peaks .cosy h3")).to_have_text("COSY 1 cross peak")
    run(page)
    expect(best(page)).to_have_text("ethyl acetate")
    expect(page.locator("#candidate-1 .arrow.fits")).to_have_count(3)
    expect(page.locator("#candidate-1 .bold")).to_have_count(1)
    assert "<NMREDATA_2D_13C_NJ_1H>" in download(page, "NMReDATA", tmp_path).read_text("utf-8")


def test_upload_a_folder_and_drop_a_file(page, tmp_path):
    x = np.arange(600, 3800, 4)
    y = sum(np.exp(-(((x - band) / 20) ** 2)) for band in (1045, 1240, 1742, 2985))
    np.savetxt(
        tmp_path / "ir.csv", np.c_[x, y], delimiter=",", header="cm-1,absorbance", comments=""
    )
    page.locator("#choose-folder").set_input_files(tmp_path)
    expect(page.locator("#peaks .plot")).to_be_visible()
    dropped = page.evaluate_handle(
        """() => { const data = new DataTransfer();
        data.items.add(new File(["13C,1H\\n60.4,4.12\\n21.0,2.05\\n14.2,1.26"], "hsqc.csv"));
        return data; }"""
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    expect(page.locator("#peaks .hsqc h3")).to_have_text("HSQC 3 cross peaks")
    run(page)
    expect(best(page)).to_have_text("ethyl acetate")
    expect(page.locator("#candidate-1 figcaption b")).to_have_text(["HSQC", "IR"])
    page.locator("#candidate-1 tr", has_text="60.4").hover()
    expect(page.locator(".disc.lit")).to_have_attribute("data-keys", "a1")

    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_bad_input_is_explained_as_text_and_can_be_mended(page):
    name = "[b]&amp; scan.pdf"
    file = {"name": name, "mimeType": "application/pdf", "buffer": b"%PDF"}
    page.locator("#choose-files").set_input_files(file)
    expect(page.locator("#read-error")).to_contain_text(f"{name}: this is a PDF")
    page.get_by_role("button", name=f"Remove {name}").click()
    page.get_by_label("Pasted text").fill(ESTER)
    page.get_by_label("Solvent").fill("<img src=x>")
    page.get_by_label("Elucidate").check()
    run(page)
    expect(page.locator("#run-error")).to_contain_text("formula")
    expect(page.locator("#read-error")).to_be_hidden()
    expect(page.locator("#facts")).to_have_text("Solvent <img src=x>")
    page.get_by_label("Verify").check()
    page.get_by_label("Proposed structures").fill("<b>C1CC")
    run(page)
    expect(page.locator("#run-error")).to_contain_text("<b>C1CC")


def test_a_long_search_shows_progress_and_can_be_cancelled(page, endless_search):
    page.get_by_label("Pasted text").fill(ESTER)
    run(page)
    expect(page.locator("#progress-text")).to_have_text(re.compile(r"once only\): 25%"))
    page.get_by_label("Pasted text").fill("13C NMR δ 58.3, 18.4")
    expect(page.locator("#peaks h3")).to_contain_text("2 signals")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#progress")).to_be_hidden()
    assert endless_search.wait(20)


def test_the_examples_find_their_compounds(page):
    answers = ["vanillin", "caffeine", "menthol", "Unnamed structure", "thymol"]
    for example, answer in zip(EXAMPLES, answers, strict=True):
        page.get_by_label("Examples").select_option(label=example["title"])
        expect(best(page)).to_contain_text(answer)
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#reading")).to_be_hidden()
    expect(page.locator("#welcome")).to_be_visible()


def test_the_api_can_be_tried_from_its_documentation(page):
    page.get_by_role("link", name="API").click()
    page.get_by_role("button", name="Send").first.click()
    expect(page.locator("pre").first).to_contain_text('"name": "ethyl acetate"')


def test_each_task_sends_its_own_search_options(page, options_passed):
    page.get_by_label("Pasted text").fill(ESTER)
    page.get_by_text("Search options").click()
    page.get_by_label("Organism").fill(" Mentha ")
    page.get_by_role("combobox", name="Method").select_option("spectre")
    expect(page.locator("#narrow summary")).to_have_text("Search options: spectre, Mentha")
    run(page)
    expect(page.locator("#result")).to_contain_text("No candidates")
    page.get_by_label("Elucidate").check()
    expect(page.locator("#stale")).to_be_visible()
    run(page)
    expect(page.locator("#stale")).to_be_hidden()
    assert options_passed == [{"method": "spectre", "organism": "Mentha", "top": 5}, {"top": 5}]


def test_enter_runs_the_search_with_a_mass_as_it_is_typed(page):
    page.locator("[name=text]").fill(ESTER)
    page.locator("[name=mw]").fill("88,11 g/mol")
    page.keyboard.press("Enter")
    expect(best(page)).to_have_text("ethyl acetate")
    expect(page.locator("#facts")).to_contain_text("Mass 88.11")


def test_a_spectrum_is_drawn_on_the_page_and_in_its_report(page, tmp_path):
    ppm = np.linspace(180, 0, 4000)
    lines = sum(1 / (1 + ((ppm - at) / 0.05) ** 2) for at in (171.1, 60.4, 21.0, 14.2))
    intensity = lines + np.random.default_rng(0).normal(0, 0.005, len(ppm))
    np.savetxt(
        tmp_path / "13c.csv", np.c_[ppm, intensity], delimiter=",", header="13C ppm,y", comments=""
    )
    page.locator("#choose-files").set_input_files(tmp_path / "13c.csv")
    expect(page.locator(".measured g")).to_have_count(4)
    run(page)
    expect(best(page)).to_have_text("ethyl acetate")
    page.goto(download(page, "Report", tmp_path).as_uri())
    expect(page.locator(".measured g")).to_have_count(4)
