"""Check a built site in a browser: its search, its layout on a phone, and that it works offline.

Usage: python scripts/check_in_browser.py SITE_DIRECTORY
"""

import sys
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from shutil import which
from threading import Thread

from playwright.sync_api import Page, sync_playwright
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from tqdm import tqdm

PAPER_FLOATS = [f"Table {index}" for index in range(1, 8)] + [f"Figure {index}" for index in range(1, 9)]
PHONE_WIDTH, LAPTOP_WIDTH, VIEWPORT_HEIGHT = 390, 1280, 800
SEARCH_TIMEOUT_MS = 10_000
IS_CLIPPED = "element => element.scrollWidth > element.clientWidth + 1"  # JavaScript


def check_search(page: Page, base_url: str) -> Iterator[str]:
    """Yield an error for each of `PAPER_FLOATS` that the search misses, that has no caption, or that is too wide."""
    page.set_viewport_size({"width": LAPTOP_WIDTH, "height": VIEWPORT_HEIGHT})
    for name in PAPER_FLOATS:
        page.goto(f"{base_url}/index.html")
        page.click("#quarto-search button")
        page.fill(".aa-Input", name)
        link = page.locator(".aa-Item a", has=page.locator(".search-result-section", has_text=f"{name}:")).first
        try:
            link.wait_for(timeout=SEARCH_TIMEOUT_MS)  # the search reports no results until its index has loaded
        except PlaywrightTimeoutError:
            yield f"searching for {name} does not find it"
            continue
        page.goto(link.evaluate("link => link.href"))
        caption = page.locator("caption, figcaption", has_text=f"{name}.")
        if not caption.count():
            yield f"{name} has no caption"
        elif caption.first.evaluate(f"caption => ({IS_CLIPPED})(caption.parentElement)"):
            yield f"{name} is cut off at {LAPTOP_WIDTH} pixels"


def check_page(page: Page, base_url: str, page_path: str) -> Iterator[str]:
    """Yield an error if the page at `page_path` overflows a phone, lacks alt text, or loads external resources."""
    page.set_viewport_size({"width": PHONE_WIDTH, "height": VIEWPORT_HEIGHT})
    page.goto(f"{base_url}/{page_path}")
    width = page.evaluate("document.documentElement.scrollWidth")
    if width > PHONE_WIDTH:
        yield f"{page_path} is {width} pixels wide, on a screen of {PHONE_WIDTH}"
    if page.evaluate(f"[...document.querySelectorAll('math')].some({IS_CLIPPED})"):
        yield f"{page_path} has an equation that is cut off at {PHONE_WIDTH} pixels"
    if page.locator("main img:not([alt]), main img[alt='']").count():
        yield f"{page_path} has an image with no alt text"
    if page.locator("script[src*='//'], link[rel=stylesheet][href*='//']").count():
        yield f"{page_path} loads an external script or stylesheet"


class QuietHandler(SimpleHTTPRequestHandler):
    """A static file handler that does not log requests."""

    def log_message(self, format: str, *arguments: object) -> None:
        """Discard the message."""


def check_site(site_directory: Path) -> list[str]:
    """Return the errors in `site_directory`. It is served over HTTP, since its search does not work from `file:`."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=str(site_directory)))
    Thread(target=server.serve_forever, daemon=True).start()
    base_url = f"http://127.0.0.1:{server.server_port}"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=which("chromium") or which("google-chrome")).new_page()
        page.route(lambda url: not url.startswith(base_url), lambda route: route.abort())
        errors = list(check_search(page, base_url))
        for path in tqdm(sorted(site_directory.rglob("*.html")), "checking pages", disable=None):
            errors += check_page(page, base_url, path.relative_to(site_directory).as_posix())
    return errors


if __name__ == "__main__":
    sys.exit("\n".join(check_site(Path(sys.argv[1]))) or 0)
