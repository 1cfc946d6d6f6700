"""Sends `harness hook` the events of one turn, as Claude Code does."""

import json
import os
import subprocess
import sys
import tempfile

CALL = {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}, "tool_use_id": "toolu_1"}

with tempfile.TemporaryDirectory() as state:

    def send(name, **fields):
        event = json.dumps({"session_id": "example", "hook_event_name": name, **fields})
        command = [sys.executable, "-m", "harness", "hook"]
        reply = subprocess.check_output(command, input=event, text=True, env=os.environ | {"XDG_STATE_HOME": state})
        return json.loads(reply or "{}")

    send("UserPromptSubmit", prompt="Run the tests.")
    send("PostToolUse", **CALL, tool_response={"stdout": "12 passed in 0.31s", "stderr": "", "interrupted": False})
    print(send("Stop", last_assistant_message="All 47 tests passed.")["decision"])  # Prints: block
    print(send("Stop", last_assistant_message="All 12 tests passed.", stop_hook_active=True))  # Prints: {}
