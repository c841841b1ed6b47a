"""Remake the README's picture of the live page, on the built-in scene.

python -m tools.screenshot
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts
from playwright.sync_api import expect

from tools.browser import chromium
from tools.daemons import served

_LIMIT_MS = 30_000
_TRACE_MS = 4000


def screenshot(output: Path = Path("docs/images/live-page.jpg")) -> None:
    with (
        TemporaryDirectory() as home,
        served(Path(home), "--camera", "virtual", "--web", "0") as daemon,
        chromium() as browser,
    ):
        address = daemon.wait_until(lambda status: status.lens_measured).web
        page = browser.new_page(viewport={"width": 1400, "height": 820})
        page.goto(address)
        page.keyboard.press("s")
        expect(page.locator("#thumbnail")).to_be_visible(timeout=_LIMIT_MS)
        page.wait_for_timeout(_TRACE_MS)
        daemon.client.drive(1500)
        page.wait_for_timeout(_TRACE_MS / 2)
        page.locator("canvas").click()
        expect(page.locator("#headline")).to_have_text("In focus", timeout=_LIMIT_MS)
        page.wait_for_timeout(_TRACE_MS)
        page.screenshot(path=output, quality=88)


if __name__ == "__main__":
    cyclopts.run(screenshot)
