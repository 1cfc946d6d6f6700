import pytest

from harness import Ledger


@pytest.fixture
def ledger(ledger_target):
    with Ledger(ledger_target) as opened:
        yield opened
