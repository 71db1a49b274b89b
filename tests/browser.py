"""A real browser for tests: Playwright, driving the Chromium that is on PATH."""

import shutil
from contextlib import contextmanager

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


@contextmanager
def open_page(**options):
    """`options` are those of a Playwright context. An uncaught error in a page's scripts fails the test.

    Playwright keeps an event loop running in this thread until the block ends, so `asyncio.run` can't be used in it.
    """
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    executable = next(filter(None, map(shutil.which, NAMES)), None)
    if executable is None:
        pytest.skip(f"no browser on PATH (looked for {', '.join(NAMES)})")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=executable) as browser,
    ):
        page = browser.new_page(**{"viewport": {"width": 1440, "height": 800}} | options)
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors
