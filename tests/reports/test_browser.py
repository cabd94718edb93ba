"""The report in headless Chromium."""

import os
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest
from selenium import webdriver
from selenium.webdriver.support.ui import Select, WebDriverWait

from reports.oddities import AWKWARD
from wqbench.reports import html
from wqbench.reports.contents import Contents
from wqbench.reports.figures import figures

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
FLAGS += ["--disable-background-networking", "--disable-component-update"]
CSS = "css selector"
PATIENCE = 120  # seconds, for a busy machine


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
        opened.set_script_timeout(PATIENCE)
        yield opened


def show(browser, folder, width):
    screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.get((folder / "report.html").as_uri())
    settle(browser)


def settle(browser):
    drawn = "return document.body.ariaBusy === 'false'"
    WebDriverWait(browser, PATIENCE, 0.1).until(lambda _: browser.execute_script(drawn))
    # Vega remarks on an infinite extent while no model is picked.
    messages = [entry["message"] for entry in browser.get_log("browser")]
    assert [message for message in messages if "Infinite extent" not in message] == []


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
    return browser.execute_script(script, selector)


# Each table's and chart's names that lie outside its frame, once it is scrolled to its far end.
NAMES_OUT_OF_VIEW = """
for (const details of document.querySelectorAll("details")) details.open = true;
const frames = [...document.querySelectorAll(".scroll, .panels > div:has(.scrolling)")];
for (const frame of frames) frame.scrollLeft = frame.scrollWidth;
const hidden = frames.flatMap((frame) =>
  [...frame.querySelectorAll("td.name, .pinned")].filter((name) => {
    const own = name.getBoundingClientRect(), outer = frame.getBoundingClientRect();
    return own.left < outer.left || own.right > outer.left + 0.7 * outer.width;
  }).map((name) => name.textContent));
return [hidden, frames.filter((frame) => frame.scrollLeft > 0).length];
"""


def test_every_figure_is_drawn_and_fits_a_phone(browser, each_run):
    show(browser, each_run[1], 390)
    assert texts(browser, "figure")
    missed_by_stride = ["The largest events"] * (each_run[1].name == "sparse")
    assert texts(browser, "figure:not(:has(svg path)) h3") == missed_by_stride
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 390
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    hidden, scrolled = browser.execute_script(NAMES_OUT_OF_VIEW)
    assert hidden == []
    assert scrolled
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


def test_alerts_and_what_is_assumed_come_first(browser, run):
    show(browser, run("alerts")[1], 1280)
    assert "upper bound" in "".join(texts(browser, "header .caution"))
    assert texts(browser, "header .finding b") == ["ph below 7 within 12h."]
    table = browser.find_element(CSS, "#alerts .scroll")
    assert table.get_property("scrollWidth") <= table.get_property("clientWidth")
    assert texts(browser, "main > :first-child figure h3") == ["Reliability of the alerts"]
    target, horizon = map(Select, browser.find_elements(CSS, "#models figure:last-child select"))
    target.select_by_visible_text("ph_min_12h")
    settle(browser)
    assert horizon.first_selected_option.text == "12 h ahead"
    assert texts(browser, "#models figure:last-child .panels p") == []


def test_columns_sort_as_in_the_csv_file(browser, run):
    _, folder = run("mixed")
    show(browser, folder, 1280)
    assert "Failing (failed)" in texts(browser, "header")[0]
    board = pd.read_csv(folder / "leaderboard.csv", index_col="model")
    board["cost"] = board["fit_seconds"] + board["predict_seconds"]
    board["skill_low"] = board["skill_low"].where(board["skill_low"] < board["skill_high"])
    columns = {"Rank": "rank", "Skill": "skill", "Interval": "skill_low", "Cost (s)": "cost"}
    columns |= {"p vs leader": "p_leader", "p vs persistence": "p_reference", "Coverage": "picp"}
    for heading, column in columns.items():
        for ascending in (True, False):
            browser.find_element("xpath", f"//*[@class='ranking']//button[.='{heading}']").click()
            models = [name.split()[0] for name in texts(browser, ".ranking td.name")]
            expected = board[column].sort_values(ascending=ascending)
            assert board[column][models].tolist() == pytest.approx(expected.tolist(), 0, 0, True)

    browser.find_element(CSS, ".pairs summary").send_keys(" ")
    Select(browser.find_element(CSS, ".pairs select")).select_by_value("Point")
    pairs = texts(browser, ".pairs tbody tr:not([hidden])")
    assert len(pairs) == board["rank"].count() - 1
    assert all("Point" in pair for pair in pairs)


def test_a_figure_is_saved_as_it_is_shown_and_closed_tables_are_printed(browser, run, tmp_path):
    results, folder = run("gappy")
    show(browser, folder, 1280)
    downloads = {"behavior": "allow", "downloadPath": str(tmp_path)}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)
    events, storm = "#models figure:nth-child(2)", "#models figure:nth-child(3)"
    assert texts(browser, f"{storm} h4") == ["turbidity", "ph"]

    # The readings of the second event barely move, so the intervals reach far beyond them.
    Select(browser.find_elements(CSS, f"{events} select")[-2]).select_by_index(1)
    settle(browser)
    second = results.details["event_forecasts"].query("target == 'turbidity' and event == 2")
    lowest = second.query("model == 'Gated' and horizon == 1")["lower"].min()
    note = f"cut off: down to {lowest:.3g}"
    for kind in ("svg", "png"):
        browser.find_element(CSS, f"{events} .save [value={kind}]").click()
        saved = tmp_path / f"event.{kind}"
        WebDriverWait(browser, PATIENCE, 0.1).until(lambda _, saved=saved: saved.exists())
    words = set(ElementTree.parse(tmp_path / "event.svg").getroot().itertext())
    assert {"The largest events", "Target: turbidity", "Gated", "persistence", note} <= words
    assert (tmp_path / "event.png").read_bytes().startswith(b"\x89PNG")
    Select(browser.find_elements(CSS, f"{events} select")[-1]).select_by_index(1)
    settle(browser)
    assert "cut off" not in "".join(texts(browser, f"{events} svg"))

    closed = "document.querySelectorAll('#scores details:not([open])').length"
    browser.execute_script(f"addEventListener('beforeprint', () => window.onPaper = {closed})")
    browser.execute_cdp_cmd("Page.printToPDF", {"pageRanges": "1"})
    assert browser.execute_script(f"return [onPaper, {closed}]") == [0, 3]


def test_picking_a_model_leaves_the_others_and_their_colours_alone(browser, run, tmp_path):
    results, _ = run("awkward")
    drawn = figures(results)
    panel = drawn.of_models[0].panels[:1]
    small = drawn._replace(
        ranking=[], of_models=[replace(drawn.of_models[0], panels=panel)], of_data=[]
    )
    page = html.report(Contents.of(results), html.charts_of(lambda: small))
    (tmp_path / "report.html").write_text(page, "utf-8")
    show(browser, tmp_path, 1280)
    browser.find_element(CSS, "#picker summary").click()

    def colours():
        """Of each picked model's marks in the chart."""
        settle(browser)
        return dict(
            browser.execute_script(
                "return [...document.querySelectorAll('#models .mark-symbol path')]"
                ".map((mark) => [mark.__data__.datum.model, mark.getAttribute('fill')])"
            )
        )

    first = colours()
    for box in browser.find_elements(CSS, "#picker input:not(:checked)"):
        box.click()
    seven = colours()
    assert len(set(seven.values())) == 7
    assert first.items() < seven.items()
    leader = browser.find_element(CSS, "#picker input")
    leader.click()
    assert colours() == {model: seven[model] for model in drawn.models[1:]}
    leader.click()
    assert colours() == seven


def test_picking_and_choosing(browser, run):
    results, folder = run("mixed")
    show(browser, folder, 1280)
    browser.find_element(CSS, "#picker summary").click()
    for box in browser.find_elements(CSS, "#picker input:checked"):
        box.click()
    for model in ("Point", "Pretrained"):
        browser.find_element(CSS, f"#picker input[value={model}]").click()
    settle(browser)
    events, pit = "#models figure:nth-child(2)", "#models figure:last-child"
    assert texts(browser, f"{events} svg text").count("Gate") == 1
    assert texts(browser, f"{pit} .panels p") == ["Nothing to show."]

    Select(browser.find_element(CSS, f"{events} select")).select_by_visible_text("ph")
    settle(browser)
    peak = results.details["event_readings"].query("target == 'ph' and peak")["time"].iloc[0]
    assert texts(browser, f"{events} h4 small") == [f"peak at {peak[:16]}"] * 2
    labels = texts(browser, f"{events} svg text")
    assert "ph" in labels
    assert "12:00" in labels
