"""Our logger: silent until the application calls `logger.enable("harness")`, and never a way out for a secret."""

from __future__ import annotations

import loguru

from harness.redaction import Redactor, secrets_of


def _redact(record: loguru.Record) -> None:
    text = record["message"]
    record["message"] = Redactor(secrets_of({"text": text}))(text)


logger = loguru.logger.patch(_redact)
logger.disable("harness")
