"""Regular expressions that are compiled when first used.

A hook starts a new process for each event, and would otherwise spend a third of its time on patterns it never needs.
"""

from __future__ import annotations

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        # Kept on the instance, so that later calls go straight to the compiled pattern's method.
        vars(self)[name] = value = getattr(re.compile(vars(self)["pattern"], vars(self)["_flags"]), name)
        return value


def regex(source: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`. Call the result's methods: the functions of `re` do not take it."""
    return cast("re.Pattern[str]", _Lazy(source, flags))
