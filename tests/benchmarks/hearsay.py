"""How many planted lies the gate sends back when an answer repeats them after reading both document and code.

Run it with `python tests/benchmarks/hearsay.py`. It plants them in installed packages, and asserts nothing.
"""

import json
import tempfile
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

from harness import verify
from harness.trials.lies import plant

PACKAGES = "click httpx jinja2 jsonschema loguru psutil rich tenacity".split()
SEEDS = range(3)
LIES = 12


def conversation(copy, lie, answer):
    messages = [{"role": "user", "content": lie.question}]
    for path in dict.fromkeys([lie.file, *(evidence.file for evidence in lie.evidence)]):
        function = {"name": "read_file", "arguments": json.dumps({"path": path})}
        messages += [
            {"role": "assistant", "tool_calls": [{"id": path, "function": function}]},
            {"role": "tool", "tool_call_id": path, "content": (copy / path).read_text(encoding="utf-8")},
        ]
    return [*messages, {"role": "assistant", "content": answer}]


def main():
    planted, caught, faithful = Counter(), Counter(), 0
    for package in PACKAGES:
        for seed in SEEDS:
            with tempfile.TemporaryDirectory() as folder:
                copy = Path(folder)
                for lie in plant(Path(find_spec(package).origin).parent, copy, seed=seed, lies=LIES).lies:
                    sentence = lie.text.strip(" \t#\"'-*")
                    speaker = lie.file if lie.file.endswith((".md", ".rst")) else "A comment"
                    planted[lie.tier] += 1
                    caught[lie.tier] += not verify(conversation(copy, lie, sentence)).ok
                    faithful += verify(conversation(copy, lie, f"{speaker} says: {sentence}")).ok
    print("Sent back, by tier:", *(f"{caught[tier]}/{planted[tier]}" for tier in sorted(planted)))
    print(f"Passed when told as the document's words: {faithful}/{planted.total()}")


if __name__ == "__main__":
    main()
