"""Opens the page of `counsel eval report` in Chromium: wide and on a phone, light and dark.

Usage: check.py PAGE MARKUP [FOLDER]. The page must show MARKUP as text. FOLDER gets a picture of each view.
"""

import re
import shutil
import sys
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


def check_colours(page: Page, scheme: Scheme) -> None:
    paper = luminance(page, "html", "backgroundColor")
    assert (paper < 0.1) == (scheme == "dark"), "the background follows the scheme"
    for selector in ("h1", ".quiet", ".solved", ".failed", ".open, h1", "svg g"):
        darker, lighter = sorted((paper, luminance(page, selector, "color")))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, f"{selector} has too little contrast"


def check_keyboard(page: Page) -> None:
    """Tab reaches a cell of the grid, Enter opens its trial, and the next link leads back."""
    for _ in range(10):
        page.keyboard.press("Tab")
        if page.locator("a.cell:focus").count():
            break
    expect(page.locator("a.cell:focus")).to_have_css("outline-style", "solid")
    page.keyboard.press("Enter")
    expect(page.locator("details[open]").get_by_text("Transcript")).to_be_visible()
    page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_text("Back to the grid")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(page.locator("details[open]")).to_have_count(2)


def check_layout(page: Page, width: int) -> None:
    assert page.evaluate("document.documentElement.scrollWidth") <= width, "the page scrolls sideways"
    expect(page.locator("svg circle")).to_have_count(page.locator("dt").count())
    for mark in page.locator("svg circle, svg text").all():
        box = mark.bounding_box()
        assert box and box["x"] >= 0 and box["x"] + box["width"] <= width, f"{mark.text_content()} is cut off"


def check_text(page: Page, markup: str) -> None:
    expect(page.locator("#intruder, script, img")).to_have_count(0)
    for place in ("h3 + p", ".diff", ".step .said", ".call"):
        expect(page.locator(place, has_text=markup).first).to_be_visible()


def check(browser: Browser, url: str, markup: str, width: int, scheme: Scheme) -> Page:
    page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme, offline=True)
    fetched: list[str] = []
    page.on("request", lambda request: fetched.append(request.url))
    page.on("console", lambda message: fetched.append(message.text))
    page.goto(url)
    check_colours(page, scheme)
    check_keyboard(page)
    page.locator("details").evaluate_all("all => all.forEach(trial => trial.open = true)")
    check_layout(page, width)
    check_text(page, markup)
    assert fetched == [url], fetched
    return page


def main() -> None:
    file, markup, *pictures = sys.argv[1:]
    chromium = shutil.which("chromium") or shutil.which("google-chrome") or sys.exit("install chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        for width in WIDTHS:
            for scheme in SCHEMES:
                page = check(browser, Path(file).resolve().as_uri(), markup, width, scheme)
                for folder in pictures:
                    page.screenshot(path=f"{folder}/{width}-{scheme}.png", full_page=True)
                page.close()
    print(f"{len(WIDTHS) * len(SCHEMES)} views passed")


if __name__ == "__main__":
    main()
