import os
import re
import shlex
import sys

import psutil
import pytest

from harness.tools import read_file, terminal, write_file

pytestmark = pytest.mark.usefixtures("workdir")
PYTHON = shlex.quote(sys.executable)


def test_terminal_gives_both_streams_in_order_and_the_exit_code():
    assert terminal("echo out; echo err >&2; exit 3") == {"output": "out\nerr\n", "exit_code": 3}


def test_terminal_never_waits_for_input():
    assert terminal("cat") == {"output": "", "exit_code": 0}


def test_terminal_reports_a_signal_as_a_shell_does():
    assert terminal("kill -TERM $$")["exit_code"] == 143


TEXTS = [
    *(("Kunde;Betrag\r\nMüller;987,10\r\n", each) for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32")),
    ("Kunde;Betrag\nMüller;987,10 €\nSchäfer;45,99\n", "cp1252"),
    ("id,name\n" * 40_000 + "José Muñoz, São Paulo\n", "cp1252"),
    ("Привет, как дела? Это тест.", "cp1251"),
    ("名前,金額\n田中太郎,100円です\n", "cp932"),
]


@pytest.mark.parametrize(("text", "encoding"), TEXTS, ids=[encoding for _, encoding in TEXTS])
def test_text_is_read_as_it_was_saved_and_a_guess_is_named(workdir, text, encoding):
    (workdir / "a.csv").write_bytes(text.encode(encoding))
    for got in (read_file("a.csv"), terminal("cat a.csv")["output"]):
        assert got[: len(text)] == text
        assert "which is a guess" in got if encoding.startswith("cp") else got == text


def test_damaged_bytes_spoil_nothing_else_and_are_named(workdir):
    (workdir / "a.log").write_bytes("größer €".encode() + b"\xff.")
    assert read_file("a.log") == "größer €\ufffd.\n[Bytes that are not valid utf-8 are shown as \ufffd.]"


def test_names_parted_by_nul_stay_as_they_are():
    assert terminal(r"printf './a\0./b\0'")["output"] == "./a\0./b\0"


def test_terminal_keeps_the_head_and_tail_of_a_flood():
    output = terminal("echo first; head -c 15000000 /dev/zero | tr '\\0' x; echo last")["output"]
    assert output.startswith("first\n") and output.endswith("last\n")
    assert "[... 5000011 bytes left out ...]" in output
    assert len(output) < 10_000_100


def test_terminal_stops_at_its_time_limit():
    result = terminal("sleep 600", timeout=0.1)
    assert result["exit_code"] == 124
    assert "timed out after 0.1 seconds" in result["output"]


@pytest.mark.parametrize("timeout", [0, 601])
def test_terminal_refuses_a_limit_out_of_range(timeout):
    with pytest.raises(ValueError, match="at most 600"):
        terminal("true", timeout=timeout)


@pytest.mark.parametrize("command", ["sleep 600 &", "env -i sleep 600 &", "timeout 700 sleep 600 > log 2>&1 &"])
def test_a_process_left_in_the_background_is_killed_and_named(command, ends):
    result = terminal(f"{command} echo $!")
    assert ends(pid := int(result["output"]))
    assert any(each.endswith(f"sleep 600 (pid {pid})") for each in result["killed"])


@pytest.mark.parametrize(
    "start",
    [
        "setsid nohup sh app.sh > log 2>&1 &",
        "nohup sh app.sh &",
        "sh -c 'nohup sh app.sh > log 2>&1 &'",
        "sh app.sh & disown",
        f"{PYTHON} -c \"import subprocess as s; s.Popen(['sh', 'app.sh'], start_new_session=True)\"",
    ],
)
def test_a_process_detached_on_purpose_lives_and_can_still_print(start, workdir):
    wait = "for i in $(seq 200); do [ -e {} ] && break; sleep 0.05; done"
    (workdir / "app.sh").write_text(f"{wait.format('go')}; echo one; sleep 0.1; echo two; touch lived")
    assert terminal(start).keys() == {"output", "exit_code"}
    assert terminal(f"touch go; {wait.format('lived')}; test -e lived")["exit_code"] == 0


def test_a_command_that_times_out_takes_even_its_detached_processes_with_it(ends):
    result = terminal("setsid sleep 600 & echo $!; wait", timeout=0.5)
    assert ends(pid := int(result["output"].split()[0])) and f"sleep 600 (pid {pid})" in result["killed"]


def test_a_write_that_fails_leaves_the_old_content(workdir):
    (workdir / "notes.txt").write_text("important\n" * 5000)
    # A size limit stands in for a full disk.
    write = "from harness.tools import write_file; write_file('notes.txt', 'new' * 50_000)"
    result = terminal(f"ulimit -f 60; {PYTHON} -B -c {shlex.quote(write)}")
    assert "File too large: notes.txt was left as it was" in result["output"]
    assert (workdir / "notes.txt").read_text() == "important\n" * 5000 and os.listdir() == ["notes.txt"]


def test_a_write_keeps_the_link_and_the_permissions(workdir):
    (script := workdir / "run.sh").touch(0o750)
    (workdir / "link").symlink_to(script)
    write_file("link", "true")
    assert (script.read_text(), script.stat().st_mode & 0o777) == ("true", 0o750)


def test_terminal_leaves_no_file_open():
    before = psutil.Process().num_fds()
    terminal("true")
    assert psutil.Process().num_fds() <= before


def test_a_written_file_reads_back_exactly(workdir):
    assert write_file("a/b.txt", "né\r\n") == {"path": "a/b.txt", "bytes_written": 5}
    assert (workdir / "a/b.txt").read_bytes() == "né\r\n".encode()
    assert read_file("a/b.txt") == "né\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_long_file_comes_in_parts_that_split_no_character(workdir, encoding):
    text = "a" + "€😀" * 4_000_000
    (workdir / "long.txt").write_text(text, encoding=encoding)
    parts = [read_file("long.txt")]
    while more := re.search(r"\n\[The file goes on.*offset=(\d+)\]$", parts[-1]):
        parts[-1:] = parts[-1][: more.start()], read_file("long.txt", offset=int(more[1]))
    assert len(parts) == 3
    assert "".join(parts) == text


def test_what_is_no_text_file_is_refused(workdir):
    os.mkfifo("pipe")
    (workdir / "image").write_bytes(b"\x89PNG\0\0")
    for path, cause in [("pipe", "not a regular file"), (".", "a folder"), ("image", "not a text file")]:
        with pytest.raises(ValueError, match=cause):
            read_file(path)
    with pytest.raises(ValueError, match="not a regular file"):
        write_file("pipe", "text")
