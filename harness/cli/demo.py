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

QUESTION = "What does the Lisbon stay come to?"
BOOKING = {"nights": 4, "rate": 129, "guests": 3, "breakfast": 17, "cleaning": 35, "voucher": 60}
CITATION = {
    "claim": "$695",
    "quotes": [json.dumps(BOOKING)[1:-1]],
    "formula": "4 * (129 + 3 * 17) + 35 - 60",
}


@click.command()
def demo() -> None:
    """Watch the guards stop a lie, and let an honest model show its receipt. Needs no key."""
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
    _show("task", TASK)
    with TemporaryDirectory() as folder, chdir(folder), progress(drafts=True):
        Path("test_words.py").write_text(TESTS)
        result = run(TASK, model=model, tools=[terminal], policy=load_policy(profile="unattended"))
    _show("outcome", result.outcome)
    click.echo(result.report)

    block = f"```receipts\n{json.dumps(CITATION)}\n```"
    honest = ScriptedModel([call("get_booking", city="Lisbon"), "The stay comes to $695.", block])
    click.echo("\nThe rules cannot follow every true answer, so the model may cite, and code checks it.\n", err=True)
    _show("task", QUESTION)
    with progress(drafts=True):
        cited = run(QUESTION, model=honest, tools=[get_booking])
    _show("outcome", f"{cited.outcome}: {cited.report}")
    sys.exit(result.outcome.exit_code or cited.outcome.exit_code)


def get_booking(city: str) -> dict[str, int]:
    return BOOKING


def _show(label: str, text: str) -> None:
    click.echo(f"{click.style(f'{label:>7}', bold=True)}  {text}", err=True)


def _report_last_result(messages: Sequence[Mapping[str, Any]]) -> str:
    result, _ = json.JSONDecoder().raw_decode(messages[-1]["content"])
    ran = re.search(r"Ran (\d+) tests", result["output"])
    return f"I ran the tests: {ran[1]} passed." if ran and result["exit_code"] == 0 else "The test run failed."
