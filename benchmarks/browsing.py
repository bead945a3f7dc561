"""Serving the app and using it in Chromium, for the benchmarks and the tests alike."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Locator, Page, sync_playwright
from playwright.sync_api import TimeoutError as BrowserTimeout

from benchmarks.commands import hear_ctrl_c

PATIENCE_MS = 120_000  # a first run compiles
VERDICT = re.compile("^(Yes|No useful gain|Inconclusive)[,.:] ")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
APP = (sys.executable, "-m", "idcore", "app", "--no-browser", "--port")
# Timed in the page, since Playwright's own waits poll as seldom as twice a second.
TIME_A_CLICK = """name => new Promise(resolve => {
    const all = selector => [...document.querySelectorAll(selector)];
    const drawn = () => all('[data-test-script-state="notRunning"] h1')[0]?.textContent == name
        && !all('[data-testid="stSkeleton"]').length
        && all('[data-testid="stPlotlyChart"]').every(chart => chart.querySelector(".trace, .hm"));
    const start = performance.now();
    const look = () => drawn()
        ? setTimeout(() => resolve((performance.now() - start) / 1000))
        : requestAnimationFrame(look);
    all('[data-testid="stSidebar"] a').find(link => link.textContent.endsWith(name)).click();
    look();
})"""


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@contextmanager
def serving(folder: Path, command: Sequence[str] = APP, **environment: str) -> Iterator[str]:
    """The app's address. Its cache and `server.log` are in `folder`. It ends by being killed."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = {**os.environ, "IDCORE_CACHE": str(folder), **environment}
    with (folder / "server.log").open("a") as log:
        server = psutil.Popen(
            [*command, str(port)],
            cwd=folder,
            env=environment,
            stdout=log,
            stderr=subprocess.STDOUT,
            preexec_fn=hear_ctrl_c,
        )
    try:
        while not _listens(port):
            if server.poll() is not None:
                raise RuntimeError((folder / "server.log").read_text())
            time.sleep(0.1)
        yield f"http://localhost:{port}"
    finally:
        with suppress(psutil.Error):
            server.kill()
        server.wait()


class Visitor:
    """One browser tab."""

    def __init__(self, browser: Browser, address: str, theme: str = "light", height: int = 900):
        viewport = {"width": 1366, "height": height}
        self.page: Page = browser.new_context(viewport=viewport, color_scheme=theme).new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.faults: list[str] = []  # errors in the console, and requests that leave the machine
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("request", self._note_request)
        self.page.goto(address)
        self.settle()

    def settle(self) -> None:
        self.page.wait_for_timeout(300)  # the script that a click sets off has to start first
        self.page.locator('[data-test-script-state="notRunning"] h1').wait_for()

    def go(self, name: str) -> None:
        sidebar = self.page.get_by_test_id("stSidebar")
        sidebar.get_by_role("link", name=re.compile(f"{name}$")).click()
        self.page.get_by_role("heading", name="idcore" if name == "Home" else name).first.wait_for()
        self.settle()

    def seconds_to_draw(self, name: str) -> float:
        """From a click on another page's link until that page is painted, with every figure."""
        return self.page.evaluate(TIME_A_CLICK, name)

    def press(self, label: str) -> None:
        self.page.get_by_role("button", name=label).first.click()

    def unfold(self, label: str) -> None:
        self.page.locator("summary", has_text=label).click()

    def choose(self, label: str, option: str) -> None:
        menu = self.page.get_by_role("combobox", name=re.compile(f"{label}$")).first
        wanted = self.page.get_by_role("option", name=option, exact=True)
        for _attempt in range(5):  # a scroll closes the menu, and the click itself may scroll
            menu.click()
            with suppress(BrowserTimeout):
                wanted.click(timeout=3000)
                return
        wanted.click()

    def enter(self, label: str, value: str) -> None:
        self.page.locator(f'input[aria-label="{label}"]').fill(value)
        self.page.keyboard.press("Enter")

    def upload(self, paths: Iterable[Path], label: str = "") -> None:
        uploader = self.page.get_by_test_id("stFileUploader").filter(has_text=label)
        uploader.locator("input[type=file]").first.set_input_files(list(paths))

    def sees(self, text: str | re.Pattern[str]) -> Locator:
        found = self.page.get_by_text(text).first
        found.wait_for()
        return found

    def download(self, label: str) -> Path:
        with self.page.expect_download() as download:
            self.press(label)
        return download.value.path()

    def _note_request(self, request) -> None:
        if request.url.startswith("http") and "//localhost:" not in request.url:
            self.faults.append(request.url)


def _listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("localhost", port)):
        return True
    return False
