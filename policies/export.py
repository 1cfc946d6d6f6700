"""The settings in force as plain data, so that a stored run can be judged again under them."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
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
    # The settings are complete, so the profile adds nothing but its name, which a later release may have reserved.
    policy = load_policy({"profiles": {"attended": data["settings"]}})
    return replace(policy, profile=data["profile"]).for_model(data["model"])
