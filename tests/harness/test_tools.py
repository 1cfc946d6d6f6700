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


def test_terminal_takes_bytes_that_are_no_text():
    assert terminal(r"printf 'a\377b'")["output"] == "a\ufffdb"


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


@pytest.mark.parametrize(
    "command",
    [
        "sleep 600 & echo $!",
        "env -i sleep 600 & echo $!",
        f"{PYTHON} -c \"import subprocess as s; print(s.Popen(['sleep', '600'], start_new_session=True).pid)\"",
    ],
    ids=["background", "no environment", "own session"],
)
def test_terminal_leaves_no_process_behind(command, ends):
    assert ends(int(terminal(command)["output"]))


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
