"""Tells webhooks how a job ended. Nothing that goes wrong here changes an outcome."""

from __future__ import annotations

import html
import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from urllib.parse import urlsplit

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from harness.decisions import Outcome
from harness.redaction import Redactor
from harness.support.log import logger

OVERLAP = "overlap"
FAILURES = frozenset(Outcome) - {Outcome.DONE}
FORMATS = ("json", "slack")

ATTEMPTS = 3
TIMEOUT_SECONDS = 5
LONGEST_WAIT_SECONDS = 10
MAX_TEXT = 20_000
MAX_SLACK_TEXT = 3000


@dataclass(frozen=True)
class Alert:
    url: str = field(repr=False)
    format: str
    outcomes: frozenset[str]


@dataclass(frozen=True)
class Notice:
    """Its fields are the body of a JSON alert."""

    job: str
    outcome: str
    exit_code: int
    text: str
    run: str | None = None


def notify(notice: Notice, alerts: Iterable[Alert], heartbeat: str | None) -> None:
    """All at once, so that a dead webhook delays no other."""
    with ThreadPoolExecutor() as pool:
        for number, alert in enumerate(alerts, 1):
            if notice.outcome in alert.outcomes:
                pool.submit(_deliver, f"alert {number}", alert.url, _body(notice, alert.format))
        if heartbeat and notice.outcome == Outcome.DONE:
            pool.submit(_deliver, "the heartbeat", heartbeat, None)


def _body(notice: Notice, shape: str) -> dict[str, object]:
    notice = replace(notice, text=Redactor().with_pieces(notice.text).encode(errors="replace").decode())
    if shape == "json":
        return asdict(replace(notice, text=_shortened(notice.text, MAX_TEXT)))
    title = f"{notice.job}: {notice.outcome}" + (f" (run {notice.run})" if notice.run else "")
    blocks = [
        {"type": "section", "text": {"type": "plain_text", "text": _for_slack(text), "emoji": False}}
        for text in (title, notice.text)
        if text.strip()
    ]
    # Slack finds mentions and links in the top-level text, so none of the model's goes there.
    return {"text": _for_slack(title), "blocks": blocks, "unfurl_links": False, "unfurl_media": False}


def _for_slack(text: str) -> str:
    length = MAX_SLACK_TEXT
    # Slack's limit counts the escapes, and may count an emoji as two characters.
    while len((escaped := html.escape(_shortened(text, length), quote=False)).encode("utf-16-le")) > 2 * MAX_SLACK_TEXT:
        length = length * 9 // 10
    return escaped


def _shortened(text: str, length: int) -> str:
    """Keeps the end too, where a blocker stands."""
    half = length // 2 - 4
    return text if len(text) <= length else f"{text[:half]}\n[...]\n{text[-half:]}"


def _deliver(label: str, url: str, body: dict[str, object] | None) -> None:
    retrying = Retrying(
        retry=retry_if_exception(_is_transient), stop=stop_after_attempt(ATTEMPTS), wait=_wait, reraise=True
    )
    try:
        retrying(_send, url, body)
    except Exception as error:
        # The error's own message would hold the URL, which is the webhook's password.
        cause = (
            f"HTTP {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else type(error).__name__
        )
        logger.bind(step="alert").warning("{} to {} was not delivered: {}", label, urlsplit(url).hostname, cause)


def _send(url: str, body: dict[str, object] | None) -> None:
    method, content = ("POST", json.dumps(body)) if body else ("GET", None)
    headers = {"Content-Type": "application/json"} if body else {}
    # A redirect would turn a POST into a GET, and its success would hide that the alert was lost.
    with httpx.stream(
        method, url, content=content, headers=headers, timeout=TIMEOUT_SECONDS, follow_redirects=not body
    ) as response:
        response.raise_for_status()


def _is_transient(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code in (408, 429) or error.response.is_server_error
    return isinstance(error, httpx.TransportError)


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.response.headers.get("Retry-After", "") if isinstance(error, httpx.HTTPStatusError) else ""
    return min(int(asked), LONGEST_WAIT_SECONDS) if asked.isdecimal() else wait_exponential(multiplier=0.5)(state)
