"""Makes docs/report.png from scripted runs: `python docs/screenshot.py`. Needs playwright, and chromium on PATH."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from harness import Ledger, load_policy, run
from harness.scripted import ScriptedModel, call

OUTPUTS = {
    "pytest -q": (0, "........................................\n.......\n47 passed, 2 skipped in 8.31s"),
    "git log -1 --oneline": (0, "9f3c2ab Pin the database driver"),
    "df -h /srv": (0, "Filesystem  Size  Used Avail Use% Mounted on\n/dev/sdb1   500G  455G   45G  91% /srv"),
    "./backup.sh": (0, "dumping orders ... ok\ndumping customers ... ok\nwrote 1843200000 bytes to /srv/shop.dump"),
    "./renew.sh": (1, "error: the DNS challenge timed out"),
}
BACKUP = "The backup wrote 1.84 GB to /srv/shop.dump. The disk is {}% full, with 45 GB free."
JOBS = {
    "tests": (
        "Run the tests on the latest commit.",
        [call("terminal", command="git log -1 --oneline"), call("terminal", command="pytest -q")],
        ["49 tests passed on 9f3c2ab.", "47 tests passed on 9f3c2ab, and 2 were skipped."],
    ),
    "certificates": (
        "Renew the certificate.",
        [call("terminal", command="./renew.sh")],
        ["I could not renew the certificate: the DNS challenge timed out."],
    ),
    "backup": (
        "Back up the shop database and check the disk.",
        [call("terminal", command="./backup.sh"), call("terminal", command="df -h /srv")],
        [BACKUP.format(percent) for percent in (61, 19, 19)],
    ),
}


def terminal(command: str) -> dict[str, object]:
    """Run a shell command."""
    code, output = OUTPUTS[command]
    return {"output": output, "exit_code": code}


def record(target):
    for job, (task, calls, drafts) in JOBS.items():
        with Ledger(target, job=job) as ledger:
            model = ScriptedModel([*calls, *drafts])
            run(task, model=model, tools=[terminal], policy=load_policy(profile="unattended"), ledger=ledger)


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        os.environ["HARNESS_LEDGER_KEY"] = os.urandom(16).hex()
        ledger, report = Path(folder, "ledger.db"), Path(folder, "report.html")
        os.environ["HARNESS_LEDGER"] = str(ledger)
        record(ledger)
        subprocess.run([sys.executable, "-m", "harness", "report", "--output", report], check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1040, "height": 1200})
        page.goto(report.as_uri())
        box = page.locator(".run[open]").bounding_box()
        clip = {"x": 0, "y": 0, "width": 1040, "height": box["y"] + box["height"] + 76}
        page.screenshot(path=Path(__file__).with_name("report.png"), clip=clip)


if __name__ == "__main__":
    main()
