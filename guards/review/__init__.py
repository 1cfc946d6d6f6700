"""The reviewer: a second model reads the answer against the record, and code checks what it quotes.

`request` builds what it is sent and `judged` reads its reply. Asking it is the harness's job.
"""

from harness.guards.review.reply import FAILED, failed, judged
from harness.guards.review.request import Request, ReviewError, is_due, request

__all__ = ["FAILED", "Request", "ReviewError", "failed", "is_due", "judged", "request"]
