"""The small task that the tests of the framework adapters share."""

from provider import use
from pydantic import BaseModel

from harness import Policy

TRUE, FALSE = "There are 140 bolts in stock.", "Splendid, there are 977 bolts in stock."
WITHHELD = Policy().verify.withheld_text
COUNT = use("count_stock", item="bolts")


def count_stock(item: str) -> dict:
    """Count the stock of an item."""
    return {"item": item, "in_stock": {"bolts": 140, "nuts": 75}[item]}


def send_message(text: str) -> str:
    """Send a message."""
    raise AssertionError("a refused call ran")


class Stock(BaseModel):
    in_stock: int


class Entries(list):
    """A ledger in memory."""

    def append(self, run, entries):
        self.extend(entry["type"] for entry in entries)
