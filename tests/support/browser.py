from contextlib import contextmanager

from django.test import Client
from playwright.sync_api import expect, sync_playwright

from .servers import program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

expect.set_options(timeout=60_000)


@contextmanager
def launch():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


def profile(chromium, url, user=None, **options):
    context = chromium.new_context(base_url=url, **options)
    context.set_default_timeout(60_000)
    context.on("dialog", lambda dialog: dialog.accept())
    if user:
        client = Client()
        client.force_login(user)
        context.add_cookies([{"name": "sessionid", "value": client.cookies["sessionid"].value, "url": url}])
    return context
