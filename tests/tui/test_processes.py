"""The command as a real process: its pipes, its exit codes and what it loads."""

import gzip
import json
import os
import subprocess
import sys
import threading
from subprocess import PIPE

import pytest
from helpers import REHEARSAL, append, cycle, cycles, wait_until

COMMAND = [sys.executable, "-c", "from looptop.tui.cli.main import main; main()"]
ERROR_LOOP = cycles((1, 2, 3), status="erro", reason="CANARY")
MORE_THAN_A_PIPE_HOLDS = b"the loop's own words\n" * 100_000


def run(*args, **how):
    return subprocess.run([*COMMAND, *args], **{"stdout": PIPE, "stderr": PIPE, "timeout": 60} | how)


@pytest.fixture
def start():
    started, deadlines = [], []

    def start(*args, **how):
        started.append(subprocess.Popen([*COMMAND, *args], **{"stdout": PIPE, "stderr": PIPE} | how))
        # Every read of its output then has a deadline.
        deadlines.append(threading.Timer(60, started[-1].kill))
        deadlines[-1].start()
        return started[-1]

    yield start
    for process, deadline in zip(started, deadlines, strict=True):
        deadline.cancel()
        process.kill()
        process.wait()


@pytest.fixture
def trace(tmp_path):
    (tmp_path / "rastros.jsonl").write_bytes(REHEARSAL)
    return tmp_path / "rastros.jsonl"


@pytest.fixture
def terminal():
    ours, theirs = os.openpty()
    yield ours, theirs
    os.close(ours)
    os.close(theirs)


def send(process, data):
    process.stdin.write(data)
    process.stdin.flush()


def test_a_status_line_imports_nothing_heavy(trace):
    code = "import sys; from looptop.tui.cli.main import run; run(['report', '--line']); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "orjson" in imported
    assert not {"textual", "plotext", "genai_prices", "dulwich", "sqlite3", "tomllib"} & set(imported)


def test_native_windows_gets_one_sentence_before_any_posix_import():
    code = (
        "import sys, click; sys.platform = 'win32'; sys.modules.update(fcntl=None, termios=None, tty=None);"
        "click.echo = lambda words, err: print(words, file=sys.stderr);"
        "from looptop.tui.cli.main import main; main()"
    )
    result = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "needs WSL" in result.stderr


def test_report_reads_standard_input_only_when_told():
    assert run("report", input=REHEARSAL).returncode == 2
    assert b"62,200" in run("report", "-", input=REHEARSAL).stdout


@pytest.mark.parametrize("args", [["report"], ["report", "--celing"], ["rastros.jsonl"], ["absent.jsonl"]])
def test_printing_a_path_leaves_standard_input_alone(trace, terminal, args):
    read, write = os.pipe()
    os.write(write, b"for the next command")
    run(*args, stdin=read, stderr=terminal[1])
    os.close(write)
    assert os.read(read, 100) == b"for the next command"
    os.close(read)


@pytest.mark.parametrize("wrong", [["--celing", "5"], ["--ceiling", "lots"], ["--claude", "--codex"]])
def test_a_refused_watch_says_why_and_passes_the_output_through(terminal, wrong):
    result = run(*wrong, input=MORE_THAN_A_PIPE_HOLDS, stderr=terminal[1])
    assert (result.returncode, result.stdout) == (2, MORE_THAN_A_PIPE_HOLDS)
    assert wrong[0].encode() in os.read(terminal[0], 4096)


def test_a_refused_watch_does_not_keep_a_script_waiting(start):
    assert start("--celing", stdin=PIPE).wait(30) == 2


@pytest.mark.parametrize(
    ("args", "first"), [(["--celing"], b""), ([], gzip.compress(REHEARSAL)), (["--follow"], gzip.compress(REHEARSAL))]
)
def test_a_refused_report_of_a_pipe_drains_it_and_prints_none_of_it(start, terminal, args, first):
    report = start("report", "-", *args, stdin=PIPE, stderr=terminal[1])
    send(report, first)
    assert os.read(terminal[0], 4096).startswith(b"looptop: ")
    send(report, MORE_THAN_A_PIPE_HOLDS * 2)
    assert (report.communicate(timeout=30)[0], report.returncode) == (b"", 2)


def test_report_refuses_a_named_pipe_without_opening_it(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with subprocess.Popen(["sh", "-c", "echo kept > fifo"]) as writer:
        result = run("report", "fifo")
        assert (tmp_path / "fifo").read_text() == "kept\n"
    assert (result.returncode, writer.returncode) == (2, 0)
    assert b"named pipe" in result.stderr


def test_report_reads_a_shells_process_substitution(trace):
    result = subprocess.run(["bash", "-c", '"$@" report <(cat rastros.jsonl)', "-", *COMMAND], capture_output=True)
    assert b"62,200" in result.stdout


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("args", [["report"], ["report", "--json"], ["report", "."], ["--help"]])
def test_a_full_disk_is_said_and_exits_2(trace, args):
    with open("/dev/full", "wb") as full:
        result = run(*args, stdout=full)
    assert (result.returncode, result.stderr) == (2, b"looptop: cannot write the output: No space left on device\n")


@pytest.mark.parametrize(("status", "code"), [("keep", 0), ("erro", 1)])
def test_a_reader_that_leaves_early_does_not_change_the_exit_code(start, trace, status, code):
    trace.write_bytes(cycles(range(1, 9000), status=status))
    report = start("report")
    report.stdout.close()
    assert (report.wait(30), report.stderr.read()) == (code, b"")


def test_follow_prints_each_alert_as_it_fires_and_no_reason(start):
    follower, lines = start("report", "-", "--follow", "--ceiling", "50k", stdin=PIPE), REHEARSAL.splitlines(True)
    send(follower, b"".join(lines[:3]))
    assert json.loads(follower.stdout.readline())["kind"] == "ceiling"
    rest, _ = follower.communicate(b"".join(lines[3:]), timeout=30)
    assert (json.loads(rest)["message"], follower.returncode) == ("same error ×3 · cycles 4–6", 1)


@pytest.mark.parametrize(
    ("content", "says"), [(gzip.compress(REHEARSAL), b"compressed"), (REHEARSAL.decode().encode("utf-16"), b"UTF-16")]
)
def test_follow_refuses_a_file_that_is_no_text(trace, content, says):
    trace.write_bytes(content)
    result = run("report", "--follow")
    assert result.returncode == 2
    assert says in result.stderr


def test_follow_ends_when_its_reader_has_gone(start, trace):
    follower = start("report", "--follow")
    follower.stdout.close()
    assert (follower.wait(30), follower.stderr.read()) == (0, b"")


@pytest.mark.parametrize("gate", [[], ["--fail-on", "same_error"]])
def test_follow_outlasts_a_loop_that_pipes_into_it(start, gate):
    follower = start("report", "-", "--follow", *gate, stdin=PIPE)
    send(follower, ERROR_LOOP)
    assert json.loads(follower.stdout.readline())["kind"] == "same_error"
    assert not gate or follower.stdout.read() == b""
    follower.stdout.close()
    assert b"staying" in follower.stderr.readline()
    send(follower, MORE_THAN_A_PIPE_HOLDS * 2)
    follower.stdin.close()
    assert follower.wait(30) == 1


def test_follow_fails_on_an_alert_that_is_already_active(trace):
    result = run("report", "--follow", "--fail-on", "critical")
    assert (result.returncode, json.loads(result.stdout)["kind"]) == (1, "same_error")


def test_follow_does_not_fail_on_an_alert_that_ended_in_the_backlog(trace):
    ended = cycles(range(1, 60_000), status="erro") + cycle(60_000, 10**9)
    trace.write_bytes(ended)
    result = run("report", "--follow", "--fail-on", "same_error,budget", "--budget", "1000M")
    assert (result.returncode, json.loads(result.stdout)["kind"]) == (1, "budget")


def test_follow_names_the_loop_among_several(start, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "t.jsonl").write_bytes(cycle(1))
    follower = start("report", ".", "--follow", "--ceiling", "5k")
    os.set_blocking(follower.stdout.fileno(), False)
    numbers, lines = iter(range(2, 10**6, 2)), []

    def has_fired():
        # What is there before the watch has begun never fires, so write until it has.
        append(tmp_path / "b/t.jsonl", cycle(n := next(numbers)) + cycle(n + 1, 9000))
        lines.extend(follower.stdout.readlines())
        return lines

    wait_until(has_fired)
    assert json.loads(lines[0]).items() >= {"kind": "ceiling", "loop": "b"}.items()
