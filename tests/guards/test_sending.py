import pytest

from harness import ToolCall
from harness.guards.receipts.receipt import Receipt
from harness.guards.turn.sending import sent_text

TEXT = "Yesterday: 950 signups."
HOOK = "https://chat.example/hooks/T1"


def sent(name, earlier=(), traits=(), **args):
    return sent_text(ToolCall("c", name, args), frozenset(traits), earlier)


@pytest.mark.parametrize(
    "name",
    "send_email mcp__slack__send_message slack_post_message post_digest notify_user sendSms reply "
    "gmail.send add_issue_comment create_comment reply_to_ticket send_notification post_tweet email_customer "
    "text_customer page_oncall "
    "push_notification deliver_report create_pull_request escalate_to_human alert_team comment_on_issue".split(),
)
def test_a_sending_tool_sends_its_text_and_not_its_envelope(name):
    assert sent(name, to="Ann Lee <ann@example.com>", issue_number=77, thread_ts="1712.5", body=TEXT) == TEXT


@pytest.mark.parametrize(
    "name",
    "send_money send_keys search_emails email_search get_message delete_email create_draft draft_email write_file "
    "send_message_to_agent list_comments create_alert_rule publish_package post_transaction mark_email "
    "classify_email translate_message pop_message message_count git_push text_to_speech".split(),
)
def test_other_tools_send_nothing(name):
    assert sent(name, text=TEXT) is None


def test_every_part_of_a_message_is_read_and_its_markup_is_not():
    html = '<style>p {width: 600px}</style><p style="margin: 12px">Up 4&#37;.</p>'
    assert sent("send_email", subject=TEXT, html=html, attachments=["q3 report.pdf"]) == f"{TEXT}\n\nUp 4%."
    assert sent("post_digest", metrics={"signups": 950}) == "signups: 950"
    assert sent("post_message", blocks=[{"type": "section", "text": {"type": "mrkdwn", "text": TEXT}}]) == TEXT


def test_the_policy_has_the_last_word():
    assert sent("send_email", traits=["changes"], body=TEXT) is None
    assert sent("push_out", traits=["delivers"], body=TEXT) == TEXT


@pytest.mark.parametrize(
    "command",
    [
        f"""curl -X POST -H 'Content-Type: application/json' -d '{{"text": "{TEXT}"}}' {HOOK}""",
        f"""curl -s --json '{{"content":"{TEXT}","username":"Night job 2"}}' http://127.0.0.1:8000/""",
        f'curl --data "{{\\"text\\": \\"{TEXT}\\"}}" "$SLACK_WEBHOOK_URL"',
        f"""curl -d'{{"text": "{TEXT}"}}' $URL""",
        f"curl -d '{TEXT}' https://ntfy.example/ops",
        f"curl -d chat_id=5 --data-urlencode 'text={TEXT}' https://bot.example/send",
        f'MSG="{TEXT}"; curl -d "{{\\"text\\": \\"$MSG\\"}}" {HOOK}',
        f"""curl -d @- {HOOK} <<'EOF'\n{{"text": "{TEXT}"}}\nEOF""",
        f"""echo '{{"text": "{TEXT}"}}' > m.json && curl -d @m.json {HOOK}""",
        f"""bash -c "wget --post-data='text={TEXT}' {HOOK}" """,
        f"echo '{TEXT}' | mail ops@example.com",
        f"curl -sd '{TEXT}' https://ntfy.example/ops",
        f"curl 'https://bot.example/telegram/send?chat_id=5&text={TEXT.replace(' ', '%20')}'",
        f"jq -n --arg t '{TEXT}' '{{text: $t}}' | curl -d @- $WEBHOOK",
        f"""curl -d "$(jq -n --arg t '{TEXT}' '{{text: $t}}')" $WEBHOOK""",
        f"mail ops@example.com <<< '{TEXT}'",
        f"./notify.sh '{TEXT}'",
        f"""python3 -c "import requests; requests.post('{HOOK}', json={{'text': '{TEXT}'}})" """.strip(),
        f"""python - <<'EOF'\nhttpx.post(\n  WEBHOOK,\n  json={{"content": "{TEXT}"}},\n)\nEOF""",
        f"python send_digest.py --text '{TEXT}'",
        f"gh api repos/a/b/issues/1/comments -f body='{TEXT}'",
        f"gh pr comment 12 --body '{TEXT}'",
        f"gh pr create --body '{TEXT}\n\n* Generated with [Agent 2](https://agent.example)'",
        f"""gh pr create --body "$(cat <<'EOF'\n{TEXT}\nEOF\n)" """,
    ],
)
def test_a_command_that_sends_to_people(command):
    assert sent("terminal", command=command) == TEXT


@pytest.mark.parametrize(
    "command",
    [
        f"curl {HOOK}",
        """curl -d '{"name": "Test user 5", "age": 31}' http://localhost:8000/users""",
        """curl -d '{"model": "m", "messages": [{"content": "Add 2 and 5"}]}' http://localhost/v1/messages""",
        "curl -d 'SELECT 5 FROM t' http://localhost:8123/",
        f"echo \"curl -d 'text={TEXT}' {HOOK}\"",
        f"git commit -m '{TEXT}'",
        f"grep notify '{TEXT}'",
        f"pytest test_notify.py -k '{TEXT}'",
        f"python import_rows.py --note '{TEXT}'",
    ],
)
def test_a_command_that_does_not(command):
    assert sent("terminal", command=command) is None


def test_a_value_that_the_shell_works_out_is_no_claim():
    assert sent("terminal", command=f'curl -d "text=Signups: $(tail -1 2026.log)" {HOOK}') == "Signups:"


def test_a_file_that_the_agent_wrote_is_read_when_it_is_sent():
    written = Receipt(ToolCall("w", "write_file", {"path": "/tmp/m.json", "content": f'{{"text": "{TEXT}"}}'}), "ok")
    assert sent("terminal", [written], command=f"curl -d @/tmp/m.json {HOOK}") == TEXT


def test_a_web_tool_is_read_like_curl():
    assert sent("http_request", method="POST", url=HOOK, body=f'{{"text": "{TEXT}"}}') == TEXT
    assert sent("http_request", method="POST", url="https://api.example/orders", json={"sku": "A 1", "n": 5}) is None


def test_code_sends_the_words_that_it_holds_and_not_the_values_that_it_works_out():
    code = 'slack.chat_postMessage(channel="c2", text=f"Up {rate:.1f} on 950 signups.")\nlabel(text="Page 2")'
    assert sent("execute_code", code=code) == "Up  on 950 signups."
    assert sent("execute_code", code='requests.post(SEARCH, json={"text": "top 10 films"})') is None
