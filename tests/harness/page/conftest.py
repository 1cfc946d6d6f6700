import json
import shutil
from functools import cache

import pytest
from playwright.sync_api import sync_playwright

from harness import Ledger


@pytest.fixture(scope="module")
def troubles():
    """Each request, dialog and logged error of a page. There should be none."""
    return []


@pytest.fixture(scope="module")
def tabs(troubles):
    """Playwright keeps an event loop running in this thread, so it must be gone before other modules' tests."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "these tests need chromium on PATH"

    @cache
    def tab(scripts):
        permissions = ["clipboard-read", "clipboard-write"]
        page = browser.new_page(offline=True, java_script_enabled=scripts, permissions=permissions)
        page.set_default_timeout(10_000)
        page.on(
            "request",
            lambda request: request.url.partition("#")[0].endswith("/report.html") or troubles.append(request.url),
        )
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error.message))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield tab


@pytest.fixture(params=[(1280, "light"), (1280, "dark"), (375, "light"), (375, "dark")], ids=str)
def screen(request):
    """A desktop and a phone, in light and dark."""
    return dict(zip(("width", "scheme"), request.param, strict=True))


@pytest.fixture
def ledger():
    with Ledger() as default:
        yield default


@pytest.fixture
def show(tabs, troubles, cli, workdir):
    """Writes a report and opens it."""

    def opened(*args, exit_code=0, scripts=True, scheme="light", width=1280, at=""):
        result = cli("report", *args, "--output", "report.html")
        assert result.exit_code == exit_code, result.output
        page = tabs(scripts)
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 720})
        page.goto("about:blank")
        page.goto((workdir / "report.html").as_uri() + at)
        return page

    troubles.clear()
    yield opened
    assert troubles == []


@pytest.fixture
def transcript(workdir):
    """Saves a conversation of one call. Further messages come between the result and the answer."""

    def save(result, answer, *between, task="Look it up.", tool="lookup", args=None, name="chat.json", **about):
        call = {"id": "c1", "type": "function", "function": {"name": tool, "arguments": json.dumps(args or {})}}
        messages = [
            {"role": "user", "content": task},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c1", "content": result},
            *between,
            {"role": "assistant", "content": answer},
        ]
        (workdir / name).write_text(json.dumps({**about, "messages": messages}), encoding="utf-8")
        return name

    return save
