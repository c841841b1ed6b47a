import pytest
from playwright.sync_api import expect

from tests.service.rig import PATIENCE_S
from tests.service.web.hosting import hosted
from tools.browser import CHROMIUM, chromium


@pytest.fixture
def site():
    with hosted() as site:
        yield site


# Playwright runs an event loop on this thread, which would break `asyncio.run` in other modules.
@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("there is no chromium on the PATH")
    expect.set_options(timeout=1000 * PATIENCE_S)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Any script error, dialogue or breach of the content policy fails the test."""
    page, faults = browser.new_page(viewport={"width": 1100, "height": 700}, has_touch=True), []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    yield page
    page.close()
    assert faults == []
