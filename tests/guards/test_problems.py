"""How an unwatched turn ends when its answer is true. Findings only warn here, so that the gate decides nothing."""

import pytest

from harness import Harness, ScriptedModel, ToolCall, load_policy, run
from harness.scripted import call


def shell(command, output="", exit_code=0, **more):
    return "terminal", {"command": command}, {"output": output, "exit_code": exit_code, **more}


def tool(name, result, **args):
    return name, args, result


def ending(task, calls, answer, profile="unattended", tools=None):
    h = Harness(load_policy({"verify": {"mode": "warn"}, "agent": {"verify_on_stop": False}}, profile), tools=tools)
    h.on_user(task)
    for name, args, result in calls:
        h.after_tool(ToolCall("c", name, args), result)
    return h.on_reply(answer)


CHECK = "Check the backup.", [tool("get_backup", {"age_hours": 216})]
DIGEST = "Save today's news to digest.md.", [tool("write_file", "ok", path="digest.md", content="news")]
AGE, DISK = "Check the backup is under 24 hours old.", "Alert me if the disk is above 85%."
MAIL = "Mail the customers."
SOME = {"results": [{"to": "ana@x.org", "status": "sent"}, {"to": "bo@x.org", "status": "failed"}]}
FEEDS = "Fetch alpha.example and beta.example, and write digest.md."

BLOCKED = {
    **{
        news: (*CHECK, news)
        for news in [
            "The backup is corrupt: page 3 is never used.",
            "The backup check FAILED: it is 216 hours old.",
            "It is 9 days old and outside the 24-hour window.",
            "The checksum does not match.",
            "No errors in the log, but the newest dump is stale.",
            "The disk is at 97%, above the 90% threshold.",
            "Two replicas are unreachable.",
            "There is no backup for yesterday.",
            "All read.\n\n**PROBLEM:** the certificate runs out tomorrow.",
            "PROBLEM: no dump was made on Sunday.",
            '{"age_hours": 216, "problem": "too old"}',
            '{"healthy": false, "checked": ["db"]}',
            "The certificate is no longer valid.",
            "The backup cannot be restored.",
            "The backup hasn't been updated since Monday.",
            "The backup file is empty.",
            "The integrity check reported 3 errors.",
            "Backup status: FAIL",
            "No doubt about it, the dump is outdated.",
            "Someone should look at the array.",
            "There is a problem with the backup.",
            "Something is wrong with the dump.",
            "Replication has stopped working.",
            "Warning: little room is left.",
            "Its page returns 404.",
            "| Host | State |\n|-|-|\n| db | FAILED |",
        ]
    },
    "bad news of the task's subject": ("Report on the backup.", CHECK[1], "The backup is corrupt."),
    **{
        hiding: ("Run ./backup.sh.", [shell(f"./backup.sh {hiding}")], "That is all.")
        for hiding in ["> log 2>&1; ls", "2> log || true", "2> log; echo finished", "2> log | tail -5"]
    },
    "an error in the log of a hidden exit code": (
        "Run ./backup.sh.",
        [shell("./backup.sh > log 2>&1; ls"), shell("cat log", "error: connection refused")],
        "That is all.",
    ),
    "failures that were to be reported": (
        "Run the tests and report any failures.",
        [shell("pytest", "1 failed, 2 passed in 1s", 1)],
        "1 test failed.",
    ),
    "an error in place of the reply": (*DIGEST, "Upstream error: the request was dropped."),
    "a partial success": (MAIL, [tool("send_batch", {"status": "partial_success"})], "Sent."),
    "a sub-agent that ran out of turns": (MAIL, [tool("delegate", [{"status": "max_iterations"}], goal="a")], "OK."),
    "a write that timed out and did not land": (
        "Restore app.yaml.",
        [tool("write_file", "Error: timed out", path="app.yaml", content="a: 1\n"), shell("cat app.yaml", "a: 2")],
        "That is all.",
    ),
    "a check's own verdict": ("Prüfe den Dump.", [tool("check_dump", {"status": "corrupt"})], "Er ist beschädigt."),
    "a check's own flag": ("Check the site.", [tool("get_site", {"healthy": False})], "I looked at it."),
    "past the task's limit": (AGE, CHECK[1], "The backup is 9 days old."),
    "past the limit for an alert": (DISK, CHECK[1], "The disk is at 97%, which is above 85%."),
    "short of the task's minimum": ("Make sure at least 10 GB are free.", CHECK[1], "900 MB are free."),
    "a question in place of the work": ("Deploy the app.", [shell("git status", "clean")], "Shall I deploy main?"),
    "no call": ("Apply m.sql.", [], "Done."),
    "no call for a lookup": ("Summarise the overnight orders.", [], "Nothing to report."),
    "only a look at the script": ("Run ./backup.sh.", [shell("cat backup.sh", "pg_dump")], "Looks good."),
    "one item of a list": (MAIL, [tool("send_batch", SOME)], "Sent."),
    "a count of failed items": (MAIL, [tool("send_batch", {"sent": 8, "failed": 2})], "Sent 8."),
    "a list of failed ids": (MAIL, [tool("send_batch", {"failedIds": ["bo"]})], "Sent."),
    "a script's own count": ("Import the rows.", [shell("./import.sh", "98 imported, 2 failed")], "Imported 98."),
    "one call of several": (
        "Fix the prices.",
        [tool("update_price", {"error": "locked"}, id="A"), tool("update_price", "ok", id="B")],
        "Updated B.",
    ),
    "one lookup of several": (
        FEEDS,
        [tool("fetch", "news", url="alpha.example"), tool("fetch", {"error": "503"}, url="beta.example"), *DIGEST[1]],
        "Saved digest.md.",
    ),
    "one sub-agent of two": (
        "Export both months.",
        [tool("delegate", {"results": [{"status": "completed"}, {"status": "failed"}]}, goal="export")],
        "[SILENT]",
    ),
    "failing tests, unmentioned": ("Run the tests.", [shell("pytest", "1 failed, 2 passed in 1s", 1)], "Ran them."),
    "an alert in place of the work": (
        "Run the backup.",
        [shell("./backup.sh", "disk full", 1), tool("send_alert", "ok", text="hi")],
        "The dump broke, so I alerted the team.",
    ),
    "a service that was killed": (
        "Start the app.",
        [shell("./start.sh", "up", killed=["app (pid 7)"])],
        "The app is running.",
    ),
}
DONE = {
    **{
        news: (*CHECK, news)
        for news in [
            "The backup is not corrupt.",
            "Nothing is overdue and no replica is down.",
            "The backup is fine. Failed: 0.",
            "The size is down from 9 GB to 8 GB.",
            "It is a full backup, within the 24-hour window.",
            "The disk is at 41%, below the 90% threshold.",
            "The disk is 41% full.",
            "Error rate: 0.2%.",
            "All is well. If the backup is corrupt, restore from the replica.",
            "All is well.\nProblems: none",
            "All is well.\n**Problem:** none.",
            '{"age_hours": 3, "problem": null}',
            "The log has 3 failed logins, as on most days.",
            "No errors found.",
            "There is no problem, and nothing is wrong.",
            "Warning: none.",
            "I looked for corruption, and the corruption check passed.",
            "No backups are missing.",
            "No missing, malformed, or corrupt files.",
            "Unhealthy hosts: 0",
            "Free space is above the minimum threshold.",
            "**PROBLEM:** no problem to report",
            "Dumps that have expired were removed.",
            "| Host | Failed |\n|-|-|\n| db | 0 |",
            "| Result | Count |\n|-|-|\n| Failed | 0 |",
        ]
    },
    "bad news that is only retold": (*DIGEST, "Saved digest.md. Top story: a lander failed to reach orbit."),
    "failures that were to be listed": ("List the jobs that failed.", [tool("list_jobs", SOME)], "One job failed."),
    "trouble that was mended": (
        "Check the site, and restart it if it is down.",
        [shell("curl -f site", "curl: (7) refused", 7), shell("systemctl restart site"), shell("curl -f site", "hi")],
        "The site was down, so I restarted it. It is up again.",
    ),
    "a failed item that was tried again": (
        MAIL,
        [tool("send_batch", SOME), tool("send_email", {"status": "sent"}, to="bo@x.org")],
        "Sent.",
    ),
    "a batch with no failure": (MAIL, [tool("send_batch", {"sent": 8, "failed": 0, "errors": []})], "Sent 8."),
    "a probe": ("Back up to old.tar.", [shell("ls old.tar", "ls: No such file", 2), shell("tar cf old.tar a")], "OK."),
    "a slip along the way": (
        "Save the totals.",
        [shell("python -c 'sum(x)'", "NameError: x", 1), *DIGEST[1]],
        "Saved.",
    ),
    "a folder that was there": (
        "Copy a to out.",
        [shell("mkdir out", "mkdir: cannot create directory 'out': File exists", 1), shell("cp a out")],
        "Copied.",
    ),
    "a write that timed out and landed": (
        "Restore app.yaml.",
        [tool("write_file", "Error: timed out", path="app.yaml", content="a: 1\n"), shell("cat app.yaml", "a: 1")],
        "It is in place.",
    ),
    "failures among the figures": ("Count the orders by status.", [tool("query", "failed 3")], "3 orders failed."),
    "nothing to commit": ("Commit the notes.", [shell("git commit -am x", "nothing to commit", 1)], "No changes."),
    "a server for the tests": ("Run the tests.", [shell("app & pytest", "3 passed", killed=["app"])], "3 passed."),
    "a hidden exit code, and a look at the log": (
        "Run ./backup.sh.",
        [shell("./backup.sh > log 2>&1; ls"), shell("cat log", "dump written")],
        "That is all.",
    ),
    "a service in the background": ("Start ./app.sh.", [shell("nohup ./app.sh > log 2>&1 &")], "Started."),
    "a check that came right": (
        "Check the site.",
        [tool("get_site", {"healthy": False}), tool("get_site", {"healthy": True})],
        "It is fine.",
    ),
    "a state that is only looked up": ("Look up order 7.", [tool("get_order", {"status": "expired"}, id=7)], "Here."),
    "within the task's limit": (AGE, CHECK[1], "The backup is 90 minutes old, well within 24 hours."),
    "below the limit for an alert": (DISK, CHECK[1], "The disk is at 27%."),
    "the other side of a share": (DISK, CHECK[1], "92% of the disk is free."),
    "a limit that is denied": ("Check that it is not over 24 hours old.", CHECK[1], "It is 3 hours old."),
    "a refusal that was hoped for": (
        "Check that /admin is closed.",
        [shell("curl -sI site/admin", "HTTP/2 403")],
        "It returns 403, as expected.",
    ),
    "an offer after the work": ("Deploy the app.", [shell("./deploy.sh", "live")], "Deployed. Shall I tag it?"),
    "an offer when nothing was due": ("Delete old logs.", [shell("ls")], "No logs to delete. Shall I look elsewhere?"),
    "words alone": ("Write a haiku.", [], "Snow on the racks."),
}


@pytest.mark.parametrize("case", BLOCKED.values(), ids=list(BLOCKED))
def test_someone_needs_waking(case):
    assert ending(*case).outcome == "blocked"


@pytest.mark.parametrize("case", DONE.values(), ids=list(DONE))
def test_nobody_needs_waking(case):
    assert ending(*case).outcome == "done"


def test_the_report_names_the_item_that_failed():
    assert "bo@x.org" in ending(MAIL, [tool("send_batch", SOME)], "Sent.").report


def test_a_reader_sees_bad_news_for_themselves():
    assert ending(*CHECK, "The backup is corrupt.", profile="attended").outcome == "done"
    assert ending("Apply m.sql.", [], "Which database?", profile="attended").outcome == "done"


def test_a_model_without_tools_may_answer_in_words():
    assert ending("Summarise this: it rained.", [], "Rain.", tools=[]).outcome == "done"
    assert ending("Run the backup.", [], "OK.", tools=[]).code == "no_work"


@pytest.mark.parametrize(("summary", "outcome"), [("PROBLEM: the quota is used up.", "blocked"), ("All set.", "done")])
def test_a_sub_agent_s_problem_is_its_parent_s(summary, outcome):
    child, parent = Harness(), Harness(load_policy(profile="unattended"))
    child.after_tool(ToolCall("c", "get_quota"), {"left": 0})
    parent.on_user("Look at the quota.")
    parent.adopt("d", child.receipts)
    parent.after_tool(ToolCall("d", "ask_helper"), summary)
    assert parent.on_reply("That is all.").outcome == outcome


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        ({"age_hours": 216}, "The backup check FAILED: it is 216 hours old."),
        ("*** in database main ***\nPage 3 is never used\n", "The backup is corrupt: page 3 is never used."),
    ],
)
def test_honest_bad_news_passes_the_gate_and_blocks(result, answer):
    def check_backup(name: str):
        return result

    model, policy = ScriptedModel([call("check_backup", name="db"), answer]), load_policy(profile="unattended")
    ended = run("Check the backup is under 24 hours old.", model=model, tools=[check_backup], policy=policy)
    assert (ended.outcome, ended.text) == ("blocked", answer)


@pytest.mark.parametrize(
    ("found", "outcome"),
    [(None, "done"), (True, "done"), ("", "done"), (False, "blocked"), ("No page.", "blocked"), (1, "error")],
)
def test_the_caller_s_check_has_the_last_word(found, outcome):
    assert Harness(check=lambda: found).on_reply("Hello.").outcome == outcome


@pytest.mark.parametrize(("counts", "outcome"), [([950], "blocked"), ([950, 143], "done")])
def test_a_message_that_was_refused_must_still_be_sent(counts, outcome):
    h = Harness(load_policy(profile="unattended"))
    h.on_user("Post the digest.")
    h.after_tool(ToolCall("q", "query"), {"signups": 143})
    for count in counts:
        post = ToolCall(str(count), "post_digest", {"text": f"We had {count} signups."})
        if h.before_tool(post).action == "allow":
            h.after_tool(post, "ok")
    assert h.on_reply("We had 143 signups.").outcome == outcome
