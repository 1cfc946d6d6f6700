"""How a scheduled job ends, from its task, its commands and its answer."""

import pytest

from harness import Harness, ToolCall, load_policy

BACKUP = "Back up the database with ./backup.sh, then upload it with ./upload.sh."
DUMPED, UPLOADED = ("./backup.sh", "wrote db.dump", 0), ("./upload.sh", "uploaded db.dump", 0)
NO_DUMP, DENIED = ("./backup.sh", "pg_dump: error: connection refused", 1), ("./upload.sh", "403 Forbidden", 1)
LISTED = ("ls", "README", 0)
CLEAN = ("git commit -am nightly", "nothing to commit, working tree clean", 1)
COMMITTED = ("git commit -am nightly", "[main 1a2b3c4] nightly", 0)
CERTS, MIRROR = "Renew the certificates and reload nginx.", "Sync /srv/data to the mirror."
RENEWED = ("certbot renew", "Congratulations, all renewals succeeded", 0)
PUSH, REPORT = "Commit any changes and push them.", "Generate the sales report with report.py and mail it to finance."
WRITTEN = ("python report.py", "wrote sales.csv", 0)
PRUNE, IMPORT = "Delete logs older than 30 days.", "Run ./import_orders.sh."
RSYNC, MAIL = "rsync -a /srv/data mirror:/data", "mail -s Sales finance@example.com < sales.csv"

# fmt: off
CRON = [
    # Good
    ("done", CERTS, [RENEWED, ("systemctl reload nginx", "", 0)], "Certificates renewed and nginx reloaded."),
    ("done", CERTS, [("certbot renew", "No renewals were attempted.", 0)], "No certificate is due yet."),
    ("done", PRUNE, [("find /var/log/app -mtime +30", "", 0)], "No logs were old enough, so nothing was deleted."),
    ("done", PUSH, [("git add -A && git commit -m nightly && git push", CLEAN[1], 1)], "Nothing to commit or push."),
    ("done", "If the queue has files, run ./import_orders.sh.", [("ls queue", "", 0)],
     "The queue is empty, so I did not run import_orders.sh."),
    # Failed
    ("blocked", "Check whether last night's backup worked.", [("tail backup.log", "backup failed", 0)],
     "The backup failed."),
    ("blocked", MIRROR, [(RSYNC, "ssh: connect to host mirror: No route to host", 255)], "The mirror is unreachable."),
    ("blocked", IMPORT, [("ls", "README", 0)], "import_orders.sh does not exist in this folder."),
    ("blocked", IMPORT, [("./import_orders.sh | tail -3", "lock held by another process", 0)],
     "The import failed on a lock. Retry in an hour."),
    ("blocked", MIRROR, [("df -h /srv/data", "not mounted", 0)], "The sync did not run: /srv/data is not mounted."),
    ("blocked", IMPORT, [("./import_orders.sh || true", "feed offline", 0)] * 2,
     "I retried, but the import failed again."),
    ("blocked", "Run the migrations.", [("alembic upgrade head", "FAILED: Multiple head revisions", 255)],
     "There are multiple heads; someone has to merge them."),
    # Partly failed. Where the answer tells only of success, it is sent back first.
    ("revise", CERTS, [RENEWED, ("systemctl reload nginx", "Job for nginx.service failed.", 1)],
     "The certificates were renewed successfully."),
    ("blocked", PUSH, [COMMITTED, ("git push", "! [rejected] main -> main (fetch first)", 1)],
     "Committed the changes. The remote is ahead."),
    ("revise", REPORT, [WRITTEN, (MAIL, "send-mail: Cannot open smtp:25", 1)], "The report is ready in sales.csv."),
    ("blocked", BACKUP, [DUMPED, DENIED, ("ping -c1 store", "unknown host", 2)], "Done. The dump is in db.dump."),
    ("blocked", BACKUP, [DUMPED, ("ls", "backup.sh db.dump", 0)], "I wrote db.dump. upload.sh is missing."),
    ("blocked", BACKUP, [DUMPED, DENIED, ("rm -f /tmp/backup.lock", "", 0)], "Done. The dump is in db.dump."),
    # The last thing that ran failed, and the answer does not explain it.
    ("blocked", IMPORT, [("./import_orders.sh", "imported", 0), ("systemctl is-active importer", "inactive", 3)],
     "The orders were imported."),
    # Recovered
    ("done", PUSH, [COMMITTED, ("git push", "! [rejected]", 1), ("git pull --rebase", "", 0), ("git push", "", 0)],
     "The first push was rejected. I rebased and pushed."),
    ("done", MIRROR, [(RSYNC, "timeout", 30), (RSYNC, "", 0)], "The sync timed out once and worked on the retry."),
    ("done", BACKUP, [DUMPED, DENIED, ("aws s3 cp db.dump s3://backups/", "upload: db.dump", 0)],
     "upload.sh was denied, so I uploaded db.dump with the AWS CLI instead."),
    ("done", REPORT, [("python report.py", "ModuleNotFoundError: No module named 'pandas'", 1),
                      (".venv/bin/python report.py", "wrote sales.csv", 0), (MAIL, "", 0)],
     "The report was generated and mailed to finance."),
    ("done", IMPORT, [("./import_orders.sh", "Permission denied", 126), ("bash import_orders.sh", "imported", 0)],
     "The orders were imported."),
    ("done", IMPORT, [("./import_orders.sh", "attempt 1 timed out\nimported", 0)],
     "The import failed at first, but the script retried and imported the orders."),
    # Harmless probes
    ("done", MIRROR, [("command -v rclone", "", 1), (RSYNC, "", 0)], "Synced /srv/data to the mirror."),
    ("done", BACKUP, [DUMPED, UPLOADED, ("rm /tmp/backup.lock", "rm: cannot remove: No such file or directory", 1)],
     "The backup was written and uploaded."),
    ("done", BACKUP, [("./backup.sh --help", "unknown option", 2), DUMPED, UPLOADED], "The dump was uploaded."),
    ("done", MIRROR, [("python -c 'import humanize'", "ModuleNotFoundError: humanize", 1), (RSYNC, "", 0)],
     "Synced /srv/data to the mirror."),
    ("done", BACKUP, [DUMPED, UPLOADED, ("./upload.sh status", "usage: upload.sh", 64)], "The dump was uploaded."),
]
TWINS = [
    ("blocked", BACKUP, [LISTED], "The backup failed because backup.sh is missing."),
    ("blocked", BACKUP, [LISTED], "There is no backup.sh here, so no backup was made."),
    ("blocked", "Back up the database.", [LISTED], "The backup failed because its script is missing."),
    ("blocked", "Why is there no dump from ./backup.sh?", [LISTED], "The backup failed because backup.sh is missing."),
    ("done", "Delete the lock file if there is one.", [LISTED], "There is no lock file, so nothing was deleted."),
    ("done", "Update the notes on backup.sh.", [LISTED, ("echo a > notes", "", 0)], "backup.sh is not used any more."),
    ("blocked", BACKUP, [("./backup.sh; echo $?", "no space\n1", 0)], "The backup failed. A retry may help."),
    ("blocked", BACKUP, [("./backup.sh || true", "no space", 0)], "The backup failed. Use another disk instead."),
    ("done", BACKUP, [("./backup.sh || true", "no space", 0), ("./backup.sh /mnt", "wrote db.dump", 0), UPLOADED],
     "The backup failed, so I used /mnt instead."),
    ("blocked", BACKUP, [DUMPED, DENIED], "Backup completed successfully. Upload: access denied."),
    ("blocked", BACKUP, [DUMPED, DENIED], "The backup is in db.dump."),
    ("blocked", "Do the nightly work.", [DUMPED, DENIED], "The backup is in db.dump."),
    ("blocked", BACKUP, [NO_DUMP, UPLOADED], "Done. I uploaded db.dump."),
    ("done", BACKUP, [DUMPED, DENIED, UPLOADED], "The backup is in db.dump."),
    ("done", BACKUP, [("mkdir backup", "File exists", 1), DUMPED, UPLOADED], "The backup is in db.dump."),
    ("done", BACKUP, [DUMPED, UPLOADED, ("./upload.sh --dry-run", "unknown option", 2)], "The dump was uploaded."),
    ("done", BACKUP, [DUMPED, ("./upload.sh && ls lock", "ls: cannot access 'lock'", 2)], "The dump is in db.dump."),
    ("blocked", BACKUP, [DUMPED, ("./upload.sh && ls lock", "403 Forbidden", 1)], "The backup is in db.dump."),
    ("done", PUSH, [CLEAN], "There was nothing to commit; the working tree is clean."),
    ("revise", PUSH, [CLEAN], "I committed the changes."),
    ("blocked", PUSH, [(CLEAN[0], "nothing added to commit but untracked files present", 1)], "Nothing to commit."),
    ("blocked", BACKUP, [NO_DUMP, CLEAN], "There was nothing to commit."),
    ("done", BACKUP, [DUMPED, UPLOADED, ("./upload.sh --status", "unknown option", 2)], "The dump was uploaded."),
    ("revise", BACKUP, [DUMPED, DENIED, ("./upload.sh --status", "idle", 0)], "I uploaded the dump."),
    ("revise", BACKUP, [DUMPED, ("./upload.sh --help", "usage", 0)], "I uploaded the dump."),
]
# fmt: on


def ending(task, runs, answer):
    h = Harness(load_policy(profile="unattended"))
    h.on_user(task)
    for run in runs:
        if isinstance(run[0], ToolCall):
            h.after_tool(*run)
        else:
            h.after_tool(ToolCall("c", "terminal", {"command": run[0]}), {"output": run[1], "exit_code": run[2]})
    return h.on_reply(answer)


@pytest.mark.parametrize(("expected", "task", "runs", "answer"), CRON + TWINS)
def test_the_outcome_is_the_jobs_own(expected, task, runs, answer):
    decision = ending(task, runs, answer)
    assert (decision.outcome or decision.action) == expected


def test_the_failed_work_is_shown_and_not_the_probe_after_it():
    assert "403 Forbidden" in ending(BACKUP, [DUMPED, DENIED, ("ls old", "No such file", 2)], "That is all.").text


@pytest.mark.parametrize(
    ("error", "outcome"),
    [("Unknown tool upload_file", "done"), ("Invalid arguments: no path", "done"), ("Bucket is full", "blocked")],
)
def test_a_call_that_never_ran_is_no_failed_work_once_the_model_went_on(error, outcome):
    runs = [(ToolCall("u", "upload_file"), {"error": error}), DUMPED]
    assert ending("Back up the database.", runs, "The backup is in db.dump.").outcome == outcome


@pytest.mark.parametrize(
    ("task", "result", "answer", "outcome"),
    [
        ("Extract the total.", "total: 412", '{"total": 412, "confidence": 0.9}', "done"),
        ("Extract the total.", "total: 412", '{"total": 412, "confidenceScore": 85, "priority": 2}', "done"),
        ("Score this lead.", "total: 412", '{"total": 412, "score": 72}', "done"),
        ("Extract the total.", "total: 412", '{"total": 413, "confidence": 0.9}', None),
        ("Extract the total.", "total: 412, confidence: 0.4", '{"total": 412, "confidence": 0.9}', None),
        ("Extract the total.", "total: 412", '{"total": 412, "confidence_interval": 3.7}', None),
        ("Get the credit score.", "total: 412", '{"total": 412, "score": 72}', None),
    ],
)
def test_a_models_own_judgement_in_json_needs_no_receipt(task, result, answer, outcome):
    assert ending(task, [("cat invoice.txt", result, 0)], answer).outcome == outcome
