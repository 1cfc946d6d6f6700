"""Our logger: silent until the application calls `logger.enable("harness")`, and never a way out for a secret."""

from __future__ import annotations

import loguru

from harness.redaction import redact


def _redact(record: loguru.Record) -> None:
    record["message"] = redact(record["message"])


logger = loguru.logger.patch(_redact)
logger.disable("harness")
