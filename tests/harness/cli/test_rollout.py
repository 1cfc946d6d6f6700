"""Follows docs/rollout.md as a reader would."""

import re
import shlex
from pathlib import Path
from string import Template

GUIDE = Path(__file__).parents[3] / "docs/rollout.md"


def test_the_guide_leads_from_shadow_to_a_policy_that_its_cases_guard(cli, workdir, capsys):
    ids, results = {}, []
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", GUIDE.read_text(encoding="utf-8")):
        if language == "python":
            exec(block, {})
            ids["HONEST"], ids["FALSE"] = capsys.readouterr().out.split()
        elif language == "yaml":
            assert block in results[-1].stdout and "nothing else" in results[-1].stdout
            Path("config.yaml").write_text(block)
        else:
            results += [cli(*shlex.split(Template(line).substitute(ids))[1:]) for line in block.splitlines()]
    listing, *_, rates = results
    assert all(id in listing.stdout and id in Path("report.html").read_text(encoding="utf-8") for id in ids.values())
    assert [result.exit_code for result in results[:-1]] == [0] * 6
    # The only runs are the two that shadow flagged.
    assert rates.exit_code == 1
    assert cli("eval", "cases.jsonl", "--max-false", 0).exit_code == 1
