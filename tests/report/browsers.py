"""Headless Chromium and Firefox, driven over the WebDriver protocol."""

import base64
import json
import os
import re
import shutil
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
from contextlib import contextmanager

PROGRAMS = {"chromium": (("chromium",), "chromedriver"), "firefox": (("firefox-esr", "firefox"), "geckodriver")}
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
_TWO_FRAMES = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
_UNTIL_DRAWN = """
const [done, look] = [arguments[0], () => document.body.ariaBusy === "true" ? setTimeout(look, 20) : done()];
setTimeout(look, 20);"""


class Browser:
    def __init__(self, name, address, downloads):
        self.name, self.address, self.downloads = name, address, downloads

    def send(self, command, method="POST", **body):
        data = None if method == "GET" else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(self.address + command, data, headers, method=method)
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=150) as response:
                return json.load(response)["value"]
        except urllib.error.HTTPError as error:
            raise RuntimeError(json.load(error)["value"]["message"]) from error

    def run(self, script, *arguments):
        return self.send("/execute/sync", script=script, args=arguments)

    def wait(self):
        self.send("/execute/async", script=_UNTIL_DRAWN, args=[])

    def resize(self, width, height=900):
        """Of the page. No window is as narrow as a phone, so that needs emulation or, in Firefox, a frame."""
        if self.name == "chromium":
            metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
            self.send("/goog/cdp/execute", cmd="Emulation.setDeviceMetricsOverride", params=metrics)
        else:
            self.send("/window/rect", width=max(width, 600), height=height + 90)

    def open(self, path, width=1400, **choices):
        self.send("/url", url="about:blank")
        self.resize(width)
        if self.name == "chromium":
            self.traces()
        address = path.as_uri() + (f"#{urllib.parse.urlencode(choices, doseq=True)}" if choices else "")
        if self.name == "firefox" and width < 600:
            frame = path.with_name("frame.html")
            frame.write_text(f'<iframe src="{address}" width="{width}" height="800" style="border: 0"></iframe>')
            self.send("/url", url=frame.as_uri())
            self.send("/frame", id=0)
        else:
            self.send("/url", url=address)
        self.wait()

    def show(self, path, width=1400, **choices):
        """Like `open`, but without loading again a page that is open at that width."""
        address, inner = self.run("return [location.href.split('#')[0], innerWidth]")
        if address != path.as_uri() or abs(inner - width) > 50:
            self.open(path, width, **choices)
            return
        query = urllib.parse.urlencode(choices, doseq=True)
        self.run("history.replaceState(null, '', arguments[0]); refresh()", f"#{query}")
        self.wait()

    def traces(self):
        """Chromium's console messages and the addresses requested since the last call."""
        events = [json.loads(entry["message"])["message"] for entry in self.send("/se/log", type="performance")]
        urls = [e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"]
        return self.send("/se/log", type="browser"), [url for url in urls if not url.startswith(("data:", "blob:"))]

    def find(self, selector):
        """The element, in the middle of the window, where nothing covers it."""
        element = self.send("/element", using="css selector", value=selector)
        self.run("scrollBy(0, arguments[0].getBoundingClientRect().top - innerHeight / 2)", element)
        return element

    def click(self, selector):
        self.send(f"/element/{next(iter(self.find(selector).values()))}/click")
        self.wait()

    def point(self, selector, pointer="mouse", press=False):
        """Scrolling hides values, so that ends first. Plotly looks at a moving pointer only every 50 ms."""
        element = self.find(selector)
        self.send("/execute/async", script=_TWO_FRAMES, args=[])
        pause = {"type": "pause", "duration": 100}
        steps = [step for x in (2, 0) for step in ({"type": "pointerMove", "origin": element, "x": x, "y": 0}, pause)]
        steps += [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}, pause] if press else []
        source = {"type": "pointer", "id": pointer, "parameters": {"pointerType": pointer}}
        self.send("/actions", actions=[source | {"actions": steps}])
        self.send("/execute/async", script=_TWO_FRAMES, args=[])

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def download(self, card, ending):
        """The file that a card's button gives."""
        for old in self.downloads.iterdir():
            old.unlink()
        self.click(f"{card} button[name={ending}]")
        for _ in range(600):
            files = list(self.downloads.iterdir())
            if len(files) == 1 and files[0].suffix == f".{ending}" and files[0].stat().st_size:
                return files[0]
            time.sleep(0.05)
        raise TimeoutError(f"{card} gave no {ending}")

    def printed(self):
        """As a PDF on A4."""
        return base64.b64decode(self.send("/print", page={"width": 21.0, "height": 29.7}, shrinkToFit=False))


def programs(name):
    """The browser and its driver, if both are on PATH."""
    names, driver = PROGRAMS[name]
    found = next(filter(None, map(shutil.which, names)), None), shutil.which(driver)
    return found if all(found) else None


def _wanted(name, binary, folder):
    downloads = str(folder / "downloads")
    if name == "firefox":
        preferences = {"browser.download.folderList": 2, "browser.download.dir": downloads}
        preferences |= {
            "browser.download.alwaysOpenPanel": False,
            "browser.download.viewableInternally.enabledTypes": "",
        }
        return {"moz:firefoxOptions": {"binary": binary, "args": ["-headless"], "prefs": preferences}}
    preferences = {
        "download.default_directory": downloads,
        "profile.default_content_setting_values.automatic_downloads": 1,
    }
    options = {"binary": binary, "args": [*FLAGS, f"--user-data-dir={folder / 'profile'}"], "prefs": preferences}
    return {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"}}


@contextmanager
def launched(name, folder):
    binary, driver = programs(name)
    (folder / "downloads").mkdir()
    log, ports = folder / "driver.log", ["--port=0", *(["--websocket-port=0"] if name == "firefox" else [])]
    with log.open("w") as output, subprocess.Popen([driver, *ports], stdout=output, stderr=output) as process:
        try:
            while not (port := re.search(r"(?:successfully on port |Listening on [\d.]+:)(\d+)", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.05)
            browser = Browser(name, f"http://127.0.0.1:{port[1]}/session", folder / "downloads")
            wanted = _wanted(name, binary, folder) | {"timeouts": {"script": 120_000}}
            browser.address += "/" + browser.send("", capabilities={"alwaysMatch": wanted})["sessionId"]
            try:
                yield browser
            finally:
                browser.send("", "DELETE")
        finally:
            process.terminate()
