"""One word of a name does not make a business tool a shell, a wait or a check."""

import pytest

from harness.guards.receipts.receipt import Receipt, ToolCall

READINGS = {
    "runs_code": (
        "terminal run_in_terminal execute_code code_interpreter mcp__box__command ssh_command python run_sql",
        "apply_discount_code send_verification_code book_terminal_transfer airport_terminal refill_script",
    ),
    "waits": (
        "sleep wait wait_for_job browser_wait_for poll_job k8s_wait process_wait",
        "get_wait_time wait_times create_poll join_wait_list log_sleep sleep_score",
    ),
    "checks": (
        "run_tests pytest build_image trigger_build lint_file format_code npm_audit run_specs",
        "track_package book_test_drive order_lab_test format_address degree_audit vet_appointment room_types",
    ),
}


@pytest.mark.parametrize("reading", READINGS)
def test_a_name_is_read_as_a_whole(reading):
    true, lookalikes = (names.split() for names in READINGS[reading])
    read = [name for name in true + lookalikes if getattr(Receipt(ToolCall("c1", name), "ok"), reading)]
    assert read == true
