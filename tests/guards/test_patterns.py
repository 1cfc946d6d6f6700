import pkgutil
import re
from importlib import import_module

from harness import guards
from harness.guards.vocabulary.patterns import regex


def test_every_pattern_compiles():
    """A mistake in one would otherwise wait for the first answer that needs it."""
    modules = [import_module(found.name) for found in pkgutil.walk_packages(guards.__path__, "harness.guards.")]
    patterns = [value for module in modules for value in vars(module).values() if type(value) is type(regex(""))]
    assert len(patterns) > 100
    assert all(pattern.groups >= 0 for pattern in patterns)


def test_flags_hold():
    assert regex("ok", re.IGNORECASE).findall("OK, ok") == ["OK", "ok"]
