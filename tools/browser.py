"""Headless Chromium, for the screenshot and the tests of the live page."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager

from playwright.sync_api import Browser, sync_playwright

from autofocus.errors import AutofocusError

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium() -> Iterator[Browser]:
    if not CHROMIUM:
        raise AutofocusError("There is no chromium on the PATH. Install your system's package.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        with closing(browser):
            yield browser
