"""What to enforce: the typed policy, its YAML file and the prompt contract."""

from harness.policies.errors import PolicyError
from harness.policies.load import load_policy
from harness.policies.model import Policy

__all__ = ["Policy", "PolicyError", "load_policy"]
