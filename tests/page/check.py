"""Opens the page of `counsel eval report` in Chromium: wide and on a phone, light and dark.

Usage: check.py PAGE MARKUP [FOLDER]. The page must show MARKUP as text. FOLDER gets a picture of each view.
"""

import sys

from playwright.sync_api import Page, expect

from views import check_colours, unfold, views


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


def check_chart(page: Page, width: int) -> None:
    expect(page.locator("svg circle")).to_have_count(page.locator("dt").count())
    for mark in page.locator("svg circle, svg text").all():
        box = mark.bounding_box()
        assert box and box["x"] >= 0 and box["x"] + box["width"] <= width, f"{mark.text_content()} is cut off"


def check_text(page: Page, markup: str) -> None:
    expect(page.locator("#intruder, script, img")).to_have_count(0)
    for place in ("h3 + p", ".diff", ".step .said", ".call"):
        expect(page.locator(place, has_text=markup).first).to_be_visible()


def main() -> None:
    file, markup, *pictures = sys.argv[1:]
    for page, width, scheme in views(file):
        check_colours(page, scheme, "html", ["h1", ".quiet", ".solved", ".failed", ".open, h1", "svg g"])
        check_keyboard(page)
        unfold(page, width)
        check_chart(page, width)
        check_text(page, markup)
        for folder in pictures:
            page.screenshot(path=f"{folder}/{width}-{scheme}.png", full_page=True)


if __name__ == "__main__":
    main()
