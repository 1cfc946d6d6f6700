"""`cached_property` without Python 3.11's lock, which all instances share: it is slow, and makes threads queue."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property:
        def __init__(self, read: Callable[[Any], Any]) -> None:
            self._read, self.__doc__ = read, read.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            instance.__dict__[self._read.__name__] = value = self._read(instance)
            return value


__all__ = ["cached_property"]
