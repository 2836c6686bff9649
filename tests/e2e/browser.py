"""Opens perfgate's pages in the system's Chromium, and notes whatever they should not do."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

DESKTOP = {"viewport": {"width": 1440, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


def chromium_path():
    return shutil.which("chromium") or shutil.which("google-chrome")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def visit(browser, path, fragment="", **settings):
    """A page that must end with no console message, error, dialog or request but its own."""
    context = browser.new_context(**{**DESKTOP, "offline": True, **settings})
    page, trouble = context.new_page(), []
    page.set_default_timeout(60_000)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error.stack))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    address = path.resolve().as_uri()
    page.on("request", lambda request: request.url == address or trouble.append(request.url))
    try:
        page.goto(address + fragment)
        yield page
    finally:
        context.close()
        assert not trouble, trouble
