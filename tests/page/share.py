"""Opens a shared session in Chromium: wide and on a phone, light and dark.

Usage: share.py PAGE MARKUP PATH. The page must show MARKUP as text, a new file PATH with a blank line between
"one" and "two", and a failed command that counted to 500.
"""

import sys

from playwright.sync_api import Page, expect

from views import check_colours, unfold, views


def check_links(page: Page, path: str) -> None:
    """The first result is on the first screen, and a changed file leads to its diff."""
    expect(page.locator(".overview .answer").first).to_be_in_viewport()
    page.locator(".overview").get_by_text(path).click()
    step = page.locator(".step:target")
    expect(step).to_be_in_viewport()
    assert step.locator(".title").evaluate("node => node.scrollWidth <= node.clientWidth"), "the path is cut"
    copy = "node => { getSelection().selectAllChildren(node); return getSelection().toString() }"
    copied = step.locator(".diff").evaluate(copy)
    assert copied.strip() == "one\n\ntwo", repr(copied)


def check_failed_command(page: Page) -> None:
    end = page.locator(".tool[open] > .inside > .output", has_text="500")
    expect(end).to_be_visible()
    assert end.evaluate("node => node.scrollHeight <= node.clientHeight"), "the last lines need scrolling"


def main() -> None:
    file, markup, path = sys.argv[1:]
    for page, width, scheme in views(file):
        check_colours(page, scheme, "body", ["h1", ".facts", ".number", ".bad", ".decided", ".plus"])
        check_links(page, path)
        check_failed_command(page)
        unfold(page, width)
        expect(page.locator("#intruder, script")).to_have_count(0)
        expect(page.locator(".prompt", has_text=markup).first).to_be_visible()


if __name__ == "__main__":
    main()
