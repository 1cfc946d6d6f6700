import pytest

from harness.policies import load_policy


@pytest.fixture
def load(tmp_path):
    """Saves text or bytes as config.yaml and loads it."""

    def save_and_load(content, profile=None):
        path = tmp_path / "config.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_policy(path, profile)

    return save_and_load
