"""The report in headless Chromium."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.support.ui import Select, WebDriverWait

from reports.oddities import AWKWARD

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
FLAGS += ["--disable-background-networking", "--disable-component-update"]
CSS = "css selector"


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS + ["--no-sandbox"] * as_root:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        opened.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Kolkata"})
        yield opened


def show(browser, folder, width):
    screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.get((folder / "report.html").as_uri())
    settle(browser)


def settle(browser):
    drawn = "return document.body.ariaBusy === 'false'"
    WebDriverWait(browser, 120, 0.1).until(lambda _: browser.execute_script(drawn))
    # Vega remarks on an infinite extent while no model is picked.
    messages = [entry["message"] for entry in browser.get_log("browser")]
    assert [message for message in messages if "Infinite extent" not in message] == []


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
    return browser.execute_script(script, selector)


def test_every_figure_is_drawn_and_fits_a_phone(browser, each_run):
    show(browser, each_run[1], 390)
    assert texts(browser, "figure")
    missed_by_stride = ["The largest events"] * (each_run[1].name == "sparse")
    assert texts(browser, "figure:not(:has(svg path)) h3") == missed_by_stride
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 390
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    if "=1+1" in set(each_run[0].scores["target"]):
        assert set(AWKWARD[:5]) <= set(texts(browser, "svg text"))


def test_a_board_leads_to_its_stations_and_back(browser, run):
    results, folder = run("stations")
    show(browser, folder, 1280)
    assert set(AWKWARD) <= set(texts(browser, "figure.wide svg text"))
    browser.find_elements(CSS, "#data td a")[1].click()
    settle(browser)
    assert texts(browser, "h1")[0].startswith(list(results.stations)[1])
    assert texts(browser, "figure")
    assert texts(browser, "figure:not(:has(svg path)) h3") == []
    browser.find_element("link text", "All stations").click()
    settle(browser)
    assert browser.current_url == (folder / "report.html").as_uri()


def test_sorting_picking_and_choosing(browser, run):
    results, folder = run("mixed")
    show(browser, folder, 1280)
    by_skill = results.leaderboard.dropna(subset="skill").sort_values("skill")["model"].tolist()
    for expected in (by_skill, by_skill[::-1]):
        browser.find_element(CSS, "#leaderboard th:nth-child(3) button").click()
        rows = texts(browser, "#leaderboard td:nth-child(2)")
        assert [row.split()[0] for row in rows] == [*expected, "Declining", "Failing"]

    browser.find_element(CSS, "#picker summary").click()
    for box in browser.find_elements(CSS, "#picker input:checked"):
        box.click()
        settle(browser)
    for model in ("Point", "Pretrained"):
        browser.find_element(CSS, f"#picker input[value={model}]").click()
        settle(browser)
    events, pit = "#models figure:nth-child(2)", "#models figure:nth-child(3)"
    assert texts(browser, f"{events} svg text").count("Gate") == 1
    assert texts(browser, f"{pit} .panels p") == ["Nothing to show."]

    Select(browser.find_element(CSS, f"{events} select")).select_by_visible_text("ph")
    settle(browser)
    peak = results.details["event_readings"].query("target == 'ph' and peak")["time"].iloc[0]
    assert texts(browser, f"{events} h4 small") == [f"peak at {peak[:16]}"] * 2
    labels = texts(browser, f"{events} svg text")
    assert "ph" in labels
    assert "12:00" in labels
