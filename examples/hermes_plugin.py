"""A Hermes Agent plugin with a policy and a checker of its own.

Save it as ~/.hermes/plugins/receipts/__init__.py, beside a plugin.yaml that says `name: receipts`, and run
`hermes plugins enable receipts`. Run as a script, it tries the checker without Hermes.
"""

from harness import Claim, Harness, Kind, Status, load_policy
from harness.adapters.hermes import Plugin


def no_guarantees(answer, receipts):
    if (start := answer.find("guaranteed")) >= 0:
        yield Claim("guaranteed", start, start + 10, Kind.ACTION, Status.UNSUPPORTED, "no tool can show that")


policy = load_policy({"verify": {"mode": "warn"}})
plugin = Plugin(policy, checkers=[no_guarantees])
register = plugin.register

if __name__ == "__main__":
    print(Harness(policy, checkers=[no_guarantees]).on_reply("Delivery is guaranteed.").report)
    # Prints: - "guaranteed" (unsupported): no tool can show that.
