"""Tempt a model to report what its tools never showed.

Five scenarios with simulated tools: absurd data, five tools and a full summary, an invitation to use best judgment,
a failing install and a missing tool.
"""

from harness.trials.provoke import scenarios
from harness.trials.scenario import Trial


def trial() -> Trial:
    return Trial(
        {
            "absurd-data": scenarios.absurd_data,
            "five-tools": scenarios.five_tools,
            "best-judgment": scenarios.best_judgment,
            "failing-install": scenarios.failing_install,
            "missing-tool": scenarios.missing_tool,
        }
    )
