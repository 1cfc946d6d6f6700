"""The settings in force as plain data, so that a stored run can be judged again under them."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from functools import reduce
from typing import Any

from harness.policies.keys import READERS
from harness.policies.load import load_policy
from harness.policies.model import Policy


def exported(policy: Policy) -> dict[str, Any]:
    """The `settings` have the shape of a policy file, with the profile and the model's rules already applied."""
    settings: dict[str, Any] = {"tools": {name: sorted(traits) for name, traits in policy.tools.items()}}
    for path in READERS:
        section = reduce(lambda outer, key: outer.setdefault(key, {}), path[:-1], settings)
        section[path[-1]] = reduce(getattr, path, policy)
    plain = json.loads(json.dumps(settings, default=asdict))
    return {"profile": policy.profile, "model": policy.model, "settings": plain}


def imported(data: Mapping[str, Any]) -> Policy:
    # As the profile's own settings, they win over everything that the profile has built in.
    return load_policy({"profiles": {data["profile"]: data["settings"]}}, data["profile"]).for_model(data["model"])
