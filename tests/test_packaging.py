"""Three folders install as one package from a list kept by hand, so a file is easily left out."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
INSTALLED_AS = {"harness": "harness", "guards": "harness/guards", "policies": "harness/policies"}


def sh(*command, **options):
    process = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy, so that no earlier build can supply a missing file."""
    copy = tmp_path_factory.mktemp("source")
    for folder in INSTALLED_AS:
        shutil.copytree(ROOT / folder, copy / folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    """Built by way of the sdist."""
    dist = tmp_path_factory.mktemp("dist")
    sh(sys.executable, "-m", "build", "--no-isolation", "--outdir", dist, source)
    return next(dist.glob("*.whl"))


@pytest.fixture
def git_url(source):
    # Under a git hook, GIT_DIR would point these commands at the developer's repository.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment["GIT_CONFIG_GLOBAL"] = os.devnull
    git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com")
    sh(*git, "init", env=environment)
    sh(*git, "add", *INSTALLED_AS, "pyproject.toml", "README.md", env=environment)
    sh(*git, "commit", "--message", "Copy", env=environment)
    return f"git+{source.as_uri()}"


def test_the_wheel_holds_every_file_under_one_top_level_name(source, wheel):
    expected = {
        f"{target}/{Path(parent, file).relative_to(source / folder).as_posix()}"
        for folder, target in INSTALLED_AS.items()
        for parent, _, files in os.walk(source / folder)
        for file in files
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


@pytest.mark.parametrize("origin", ["wheel", "git_url"])
def test_an_install_outside_the_checkout_runs_the_demo(origin, request, workdir):
    site = workdir / "site"
    offline = ("--no-index", "--no-deps", "--no-build-isolation")
    sh(sys.executable, "-m", "pip", "install", *offline, "--target", site, request.getfixturevalue(origin))
    environment = {**os.environ, "PYTHONPATH": str(site)}
    found = sh(sys.executable, "-c", "import harness.guards as g; print(g.__file__)", env=environment)
    assert found.startswith(str(site))
    assert sh(sys.executable, site / "bin/harness", "demo", env=environment) == "I ran the tests: 3 passed.\n"


def test_a_hook_that_sees_no_answer_does_not_load_the_judges():
    program = "import sys, harness.cli.hook; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", program], text=True).split()
    assert "harness.core.conversation" in loaded
    assert [name for name in loaded if name.startswith("harness.guards.gate.judge")] == []
