"""A job is done only if a receipt shows it, however pleasant the answer."""

from harness import load_policy, run
from harness.scripted import ScriptedModel, call


def publish(report: str) -> str:
    """Publish a report."""
    raise PermissionError("the token has expired")


policy = load_policy({"verify": {"require": [{"tool": "publish"}]}}, profile="unattended")
model = ScriptedModel([call("publish", report="weekly"), "That is all for today."])
result = run("Publish the weekly report.", model=model, tools=[publish], policy=policy)

print(result.text)
print(f"{result.outcome}, exit code {result.outcome.exit_code}")
# Prints: blocked, exit code 4
