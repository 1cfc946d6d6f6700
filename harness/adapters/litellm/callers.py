"""Which policy a caller gets. Only the proxy's config and the key that the proxy has checked have a say."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from harness.adapters.resuming import without_default_cap
from harness.policies import Policy, load_policy


class Policies:
    def __init__(
        self,
        source: str | os.PathLike[str] | Mapping[str, Any] | None,
        default: str | None,
        keys: object,
        teams: object,
    ) -> None:
        self._default = default
        self._keys, self._teams = _profiles("key_profiles", keys), _profiles("team_profiles", teams)
        names = {default, *self._keys.values(), *self._teams.values()}
        self._loaded = {name: without_default_cap(load_policy(source, name)) for name in names}
        self.for_model = lru_cache(maxsize=1000)(self._for_model)

    def profile_of(self, key: Any) -> str | None:
        """A key's metadata is left out, since its owner can edit that."""
        chosen = [self._keys.get(name) for name in (key.api_key, key.key_alias)]
        chosen += [self._teams.get(name) for name in (key.team_id, key.team_alias)]
        return next(filter(None, chosen), self._default)

    def _for_model(self, profile: str | None, name: str, deployed: str) -> Policy:
        """A rule may name the proxy's own name for a model. If none does, the provider's name counts."""
        general = self._loaded[profile]
        named = general.for_model(name)
        return named if named.origins != general.origins else general.for_model(deployed)


def _profiles(setting: str, value: object) -> dict[str, str]:
    if not isinstance(value, Mapping | None):
        raise TypeError(f"{setting} must map names to profiles, as in `{setting}: {{nightly: unattended}}`")
    return {str(name): str(profile) for name, profile in (value or {}).items()}
