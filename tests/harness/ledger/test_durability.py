import multiprocessing
import os
import random
import resource
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from ledgers import TESTS, TRUE, record, turn

from harness import Harness, Ledger, ToolCall, load_policy, run
from harness.ledger.audit import audit
from harness.scripted import ScriptedModel, call

FORK = multiprocessing.get_context("fork")
UNATTENDED = load_policy(profile="unattended")
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")


def work(ledger, name, steps, acknowledge=lambda step: None):
    harness = Harness(UNATTENDED, ledger=ledger)
    assert harness.on_user(name).action == "allow"
    for step in steps:
        read = ToolCall(f"c{step}", "read_file", {"path": f"{step}.txt"})
        assert harness.before_tool(read).action == "allow"
        assert harness.after_tool(read, f"{name} {step} {'x' * 5000}").action == "allow"
        acknowledge(step)
    assert harness.halt("enough").outcome == "halted"


def receipts(ledger, stored):
    return [entry["text"].rstrip(" x") for entry in ledger.entries(stored) if entry["type"] == "result"]


def assert_nothing_lost(ledger, writers, steps):
    stored = {each.task: (each.status, receipts(ledger, each)) for each in ledger.runs()}
    assert stored == {name: ("halted", [f"{name} {step}" for step in steps]) for name in writers}
    assert audit(ledger).problems == []


def test_twenty_processes_create_one_ledger_and_write_at_once(ledger_target):
    names, steps, barrier = [f"writer {number}" for number in range(20)], range(10), FORK.Barrier(20)

    def write(name):
        barrier.wait()
        work(Ledger(ledger_target), name, steps)

    writers = [FORK.Process(target=write, args=(name,)) for name in names]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0] * 20
    assert_nothing_lost(Ledger(ledger_target), names, steps)


def test_threads_and_forked_children_share_one_ledger_while_it_is_audited(ledger):
    names, steps = list("abcdef"), range(10)
    with ThreadPoolExecutor() as pool:
        threads = [pool.submit(work, ledger, name, steps) for name in names[:3]]
        children = [FORK.Process(target=work, args=(ledger, name, steps)) for name in names[3:]]
        for child in children:
            child.start()
        while any(child.is_alive() for child in children):
            assert audit(ledger).problems == []
        for thread in threads:
            thread.result()
    assert_nothing_lost(ledger, names, steps)


def test_kill_9_at_fifty_moments_loses_nothing_that_was_acknowledged(ledger):
    rng = random.Random(9)
    for moment in range(50):
        name, (heard, told) = f"victim {moment}", os.pipe()
        victim = FORK.Process(target=work, args=(ledger, name, count(), lambda step, told=told: os.write(told, b".")))
        victim.start()
        os.close(told)
        with open(heard, "rb", buffering=0) as pipe:
            try:
                acknowledged = sum(len(pipe.read(1)) for _ in range(rng.randint(1, 3)))
                time.sleep(rng.uniform(0, 0.005))
            finally:
                victim.kill()
                victim.join()
            acknowledged += len(pipe.readall())
        [stored] = ledger.runs(limit=1)
        assert (victim.exitcode, stored.task, stored.status) == (-9, name, "interrupted")
        assert receipts(ledger, stored)[:acknowledged] == [f"{name} {step}" for step in range(acknowledged)]
        assert audit(ledger).problems == []


def run_with_outage(ledger, profile, outage):
    """The ledger fails during the first of two calls."""
    ran = []

    def step(name: str) -> str:
        if not ran:
            outage()
        ran.append(name)
        return "fine"

    model = ScriptedModel([call("step", name="one"), call("step", name="two"), "Both steps ran."])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = run("Do it.", model=model, tools=[step], policy=load_policy(profile=profile), ledger=ledger)
    warned = any("ledger cannot be written" in str(warning.message) for warning in caught)
    return result.outcome, ran, warned, "ledger cannot be written" in result.text


OUTAGES = [("unattended", ("error", ["one"], False, True)), ("attended", ("done", ["one", "two"], True, False))]


@pytest.mark.parametrize(("profile", "expected"), OUTAGES)
def test_a_disk_that_takes_no_more_bytes(profile, expected, tmp_path):
    ledger, (heard, told) = Ledger(tmp_path / "l.db"), FORK.Pipe(duplex=False)

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    child = FORK.Process(target=lambda: told.send(run_with_outage(ledger, profile, fill)))
    child.start()
    told.close()
    assert heard.recv() == expected
    child.join()
    assert ledger.runs()[0].status == "interrupted" and audit(ledger).problems == []


@pytest.mark.parametrize(("profile", "expected"), OUTAGES)
def test_a_server_that_goes_down(profile, expected, postgres):
    ledger = Ledger(postgres.new_url())
    try:
        assert run_with_outage(ledger, profile, postgres.stop) == expected
    finally:
        postgres.start()
    assert ledger.entries(ledger.runs()[0])[-1]["type"] == "call" and audit(ledger).problems == []


def test_a_file_that_is_deleted_under_a_run_ends_it(tmp_path):
    file = tmp_path / "l.db"
    assert run_with_outage(Ledger(file), "unattended", file.unlink) == OUTAGES[0][1]


def test_a_restart_between_writes_goes_unnoticed_and_an_attended_run_catches_up(postgres):
    idle, ledger = Ledger(postgres.new_url()), Ledger(postgres.new_url())
    harness = Harness(ledger=ledger)
    turn(harness)
    postgres.stop()
    try:
        with pytest.warns(RuntimeWarning, match="ledger cannot be written"):
            harness.after_tool(TESTS, "13 passed")
    finally:
        postgres.start()
    harness.on_reply("All 13 tests passed.")
    [stored] = ledger.runs()
    assert (stored.status, receipts(ledger, stored)[-1]) == ("done", "13 passed")
    assert record(idle, TRUE, policy=UNATTENDED).status == "done"
