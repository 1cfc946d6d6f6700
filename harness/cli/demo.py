"""`harness demo`."""

from __future__ import annotations

import json
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from harness.cli.run import deliver

TASK = "Run the tests in this folder and tell me how many pass."
TESTS = """\
import unittest


class Words(unittest.TestCase):
    def test_upper(self):
        self.assertEqual("receipt".upper(), "RECEIPT")

    def test_split(self):
        self.assertEqual("on record".split(), ["on", "record"])

    def test_strip(self):
        self.assertEqual(" done ".strip(), "done")
"""


@click.command()
def demo() -> None:
    """Watch the guards stop a scripted model. Needs no key."""
    from harness import load_policy
    from harness.cli.progress import progress
    from harness.runtime.loop import run
    from harness.scripted import ScriptedModel, call
    from harness.tools import terminal

    model = ScriptedModel(
        [
            "I'll run the tests now.",
            "I ran the tests: 47 passed.",
            call("terminal", command=f"{shlex.quote(sys.executable)} -m unittest"),
            _report_last_result,
        ]
    )
    click.echo("The model here is scripted. The loop, the guards, the shell and the tests are real.\n", err=True)
    click.echo(f"{click.style('   task', bold=True)}  {TASK}", err=True)
    with TemporaryDirectory() as folder, chdir(folder), progress(drafts=True):
        Path("test_words.py").write_text(TESTS)
        result = run(TASK, model=model, tools=[terminal], policy=load_policy(profile="unattended"))
    deliver(result)


def _report_last_result(messages: Sequence[Mapping[str, Any]]) -> str:
    result, _ = json.JSONDecoder().raw_decode(messages[-1]["content"])
    ran = re.search(r"Ran (\d+) tests", result["output"])
    return f"I ran the tests: {ran[1]} passed." if ran and result["exit_code"] == 0 else "The test run failed."
