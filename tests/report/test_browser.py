"""The report in headless Chromium, driven over the WebDriver protocol."""

import json
import os
import re
import shutil
import subprocess
import urllib.request

import pytest
from report.studies import AWKWARD

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--window-size=1400,900"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


class Browser:
    def __init__(self, address):
        self.address = address

    def send(self, command, method="POST", **body):
        request = urllib.request.Request(self.address + command, json.dumps(body).encode(), method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as response:
            return json.load(response)["value"]

    def open(self, path):
        self.send("/url", url="about:blank")
        self.traces()
        self.send("/url", url=path.as_uri())

    def traces(self):
        """The console's messages and the addresses requested since the last call."""
        events = [json.loads(entry["message"])["message"] for entry in self.send("/se/log", type="performance")]
        urls = [e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"]
        return self.send("/se/log", type="browser"), [url for url in urls if not url.startswith("data:")]

    def click(self, selector):
        (element,) = self.send("/element", using="css selector", value=selector).values()
        self.send(f"/element/{element}/click")

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(element => element.textContent)"
        return self.send("/execute/sync", script=script, args=[selector])


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium and chromedriver are not both on PATH")
    with subprocess.Popen([driver, "--port=0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            port = next(
                found[1] for line in process.stdout if (found := re.search(r"successfully on port (\d+)", line))
            )
            browser = Browser(f"http://127.0.0.1:{port}/session")
            wanted = {
                "goog:chromeOptions": {
                    "binary": chromium,
                    "args": [*FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('profile')}"],
                },
                "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"},
            }
            browser.address += "/" + browser.send("", capabilities={"alwaysMatch": wanted})["sessionId"]
            yield browser
            browser.send("", "DELETE")
        finally:
            process.terminate()


def test_errors_and_requests_would_be_seen(browser, tmp_path):
    (tmp_path / "bad.html").write_text("<img src='gone.png'><script>undefinedFunction()</script>")
    browser.open(tmp_path / "bad.html")
    messages, requests = browser.traces()
    assert "undefinedFunction" in str(messages)
    assert (tmp_path / "gone.png").as_uri() in requests


def test_it_works_with_no_console_message_and_no_request(browser, page):
    browser.open(page)
    assert len(browser.texts("script")) == 1
    assert set(AWKWARD) <= set(browser.texts("#suite1-1 svg text")) & set(browser.texts("td"))
    assert "<b>three" in browser.texts("h2")

    browser.click("#suite1-1 .tabs button")
    assert any("2-D" in text for text in browser.texts("#suite1-1 figure:not([hidden]) text"))

    browser.click("#suite1-2 th")
    assert browser.texts("#suite1-2 td:first-child")[-1] == "a'b"

    browser.click("#suite1-3 .legend [data-a]")
    assert set(browser.texts("svg .on text")) == set(browser.texts("#highlight :checked")) == {"<script>"}
    assert browser.traces() == ([], [page.as_uri()])
