"""Opens a page in Chromium, wide and on a phone, light and dark, with the checks that every page must pass."""

import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from playwright.sync_api import Browser, Page, expect, sync_playwright

Scheme = Literal["light", "dark"]
SCHEMES: tuple[Scheme, ...] = ("light", "dark")
WIDTHS = (1280, 360)
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def luminance(page: Page, selector: str, style: str) -> float:
    colour = page.locator(selector).first.evaluate("(node, style) => getComputedStyle(node)[style]", style)
    channels = [int(number) / 255 for number in re.findall(r"\d+", colour)[:3]]
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def check_colours(page: Page, scheme: Scheme, background: str, texts: list[str]) -> None:
    paper = luminance(page, background, "backgroundColor")
    assert (paper < 0.1) == (scheme == "dark"), "the background follows the scheme"
    for selector in texts:
        darker, lighter = sorted((paper, luminance(page, selector, "color")))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, f"{selector} has too little contrast"


def unfold(page: Page, width: int) -> None:
    """Opens every fold. The page must still fit its window."""
    page.locator("details").evaluate_all("all => all.forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width, "the page scrolls sideways"


def visit(browser: Browser, url: str, width: int, scheme: Scheme) -> tuple[Page, list[str]]:
    """The page, and a list that grows with all that it fetches or logs."""
    page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme, offline=True)
    traces: list[str] = []
    page.on("request", lambda request: traces.append(request.url))
    page.on("console", lambda message: traces.append(message.text))
    page.goto(url)
    return page, traces


def views(file: str) -> Iterator[tuple[Page, int, Scheme]]:
    """The page at each width and in each scheme. It must fetch nothing and log nothing."""
    url = Path(file).resolve().as_uri()
    chromium = shutil.which("chromium") or shutil.which("google-chrome") or sys.exit("install chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        for width in WIDTHS:
            for scheme in SCHEMES:
                page, traces = visit(browser, url, width, scheme)
                yield page, width, scheme
                assert traces == [url], traces
                page.close()
    print(f"{len(WIDTHS) * len(SCHEMES)} views passed")
