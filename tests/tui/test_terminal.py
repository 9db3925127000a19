"""On a real pty: pipes, signals, and what is left behind."""

import os
import re
import shlex
import signal
import sys
import termios
import time
from pathlib import Path

import pytest
from helpers import FIVE_STEPS, REHEARSAL, SAMPLES, append, cycle, cycles, wait_until
from terminal import Terminal

MAIN = "from looptop.tui.cli.main import main; main()"
LOOPTOP = [sys.executable, "-c", MAIN]
ENTER_SCREEN = b"\x1b[?1049h"
LEAVE_SCREEN = b"\x1b[?1049l"


@pytest.fixture
def trace(tmp_path):
    (tmp_path / "rastros.jsonl").write_bytes(REHEARSAL)
    return tmp_path / "rastros.jsonl"


def assert_restored(terminal):
    assert terminal.raw.rfind(LEAVE_SCREEN) > terminal.raw.rfind(ENTER_SCREEN)
    assert terminal.modes == terminal.initial_modes


@pytest.mark.parametrize(("how", "code"), [("q", 0), ("\x03", 0), (signal.SIGTERM, 143)])
def test_the_terminal_is_restored(trace, tmp_path, how, code):
    with Terminal([*LOOPTOP, trace], tmp_path) as terminal:
        terminal.shows("same error")
        terminal.send(how) if isinstance(how, str) else terminal.process.send_signal(how)
        assert terminal.exit_code() == code
        assert_restored(terminal)


def test_the_terminal_is_restored_after_a_crash(trace, tmp_path):
    sabotage = "from looptop.tui.screens.page import Page; Page.action_move = lambda *_: 1 / 0; "
    with Terminal([sys.executable, "-c", sabotage + MAIN, trace], tmp_path) as terminal:
        terminal.shows("same error")
        terminal.send("k")
        assert terminal.exit_code() == 2
        assert_restored(terminal)
        assert terminal.raw.rpartition(LEAVE_SCREEN)[2].count(b"\n") == 1
        assert b"a fault of its own" in terminal.raw


def test_what_a_sheet_covered_is_painted_again(tmp_path):
    with Terminal([*LOOPTOP, SAMPLES / "night.jsonl"], tmp_path, (160, 48)) as terminal:
        terminal.shows("■ input")
        for key in "a?a":
            terminal.send(key)
            terminal.until(lambda: "■ input" not in terminal.text)
            terminal.send(key)
            terminal.shows("■ input")


def test_keys_typed_ahead_keep_their_order(trace, tmp_path):
    with Terminal([*LOOPTOP, trace], tmp_path) as terminal:
        terminal.shows("same error")
        terminal.send("l50k\ra")
        terminal.shows("△ cycle 3 used 88% of the ceiling")


def test_a_key_byte_that_is_not_utf8_is_survived(trace, tmp_path):
    with Terminal([*LOOPTOP, trace], tmp_path) as terminal:
        terminal.shows("same error")
        os.write(terminal.fd, b"\xff\xe9l")
        terminal.shows("ceiling 25k")
        terminal.send("\x03")
        assert terminal.exit_code() == 0


def test_ctrl_z_with_no_shell_to_return_to_does_not_hang(trace, tmp_path):
    with Terminal([*LOOPTOP, trace], tmp_path) as terminal:
        terminal.shows("same error")
        terminal.send("\x1a")
        terminal.until(lambda: terminal.raw.count(ENTER_SCREEN) == 2)
        terminal.send("q")
        assert terminal.exit_code() == 0
        assert_restored(terminal)


def piped(tmp_path, before="", arguments=""):
    """`cat` stands for the loop, and records how it ended."""
    os.mkfifo(tmp_path / "loop")
    script = f"{before} (cat loop; echo $? > ended) | {shlex.join(LOOPTOP)} {arguments}; echo $? > left"
    return Terminal(["sh", "-c", script], tmp_path), open(tmp_path / "loop", "wb", buffering=0)


def test_quitting_a_pipe_passes_it_through(tmp_path):
    terminal, loop = piped(tmp_path)
    with terminal:
        loop.write(FIVE_STEPS)
        terminal.shows("7.7×")
        terminal.send("\x1a ")
        terminal.shows("paused")
        loop.write(b"prose\n" * 200_000)
        loop.write(b"Step 5: 1 input, 1 output\n")
        terminal.shows("1 new")
        terminal.send("q")
        terminal.shows("staying to pass the loop's output through")
        loop.write(b"the answer\n")
        terminal.shows("the answer")
        loop.close()
        assert (terminal.exit_code(), (tmp_path / "ended").read_text()) == (0, "0\n")


PRODUCERS = {
    "polls the terminal, as ssh does": "while select.select([0], [], [])[0]: os.read(0, 99)",
    "resets the terminal, as Node does": "termios.tcsetattr(0, termios.TCSANOW, modes)",
}


@pytest.mark.skipif(sys.platform != "linux", reason="relies on how Linux polls a terminal")
@pytest.mark.parametrize("habit", PRODUCERS)
def test_keys_work_beside_a_producer_that(tmp_path, habit):
    os.mkfifo(tmp_path / "go")
    script = (
        "import os, select, termios; modes = termios.tcgetattr(0); modes[3] |= termios.ICANON; open('go').read()\n"
        "for n in range(30): print(f'Step {n}: 5 input, 3 output', flush=True)\n" + PRODUCERS[habit]
    )
    pipeline = " | ".join(map(shlex.join, ([sys.executable, "-c", script], LOOPTOP)))
    with Terminal(["sh", "-c", pipeline], tmp_path) as terminal:
        terminal.shows("No rows yet")
        append(tmp_path / "go", b"")
        terminal.shows("▌29" if "ssh" in habit else "ended")
        terminal.until(lambda: not terminal.modes[3] & termios.ICANON)
        for n in range(28, 18, -1):
            terminal.send("k")
            terminal.shows(f"▌{n}")


def test_the_screen_stays_when_the_producer_ends(tmp_path):
    terminal, loop = piped(tmp_path)
    with terminal:
        loop.write(FIVE_STEPS.rstrip())
        loop.close()
        terminal.shows("ended")
        assert "5 steps" in terminal.text
        terminal.send("q")
        assert terminal.exit_code() == 0
        assert b"staying" not in terminal.raw
        assert_restored(terminal)


@pytest.mark.parametrize("trap", ["trap '' HUP;", ""])
def test_with_its_terminal_gone_it_ends(trace, tmp_path, trap):
    with Terminal(["sh", "-c", f"{trap} exec {shlex.join([*LOOPTOP, str(trace)])}"], tmp_path) as terminal:
        terminal.shows("same error")
        terminal.hang_up()
        wait_until(lambda: terminal.process.poll() is not None)


def test_with_its_terminal_gone_it_drains_a_pipe_first(tmp_path):
    terminal, loop = piped(tmp_path, "trap '' HUP;")
    with terminal:
        loop.write(FIVE_STEPS)
        terminal.shows("7.7×")
        terminal.hang_up()
        loop.write(FIVE_STEPS * 50_000)
        loop.close()
        wait_until(lambda: (tmp_path / "left").exists())
        assert (tmp_path / "ended").read_text() == "0\n"


@pytest.mark.parametrize("arguments", ["rastros.jsonl", ".", "replay rastros.jsonl"])
def test_a_pipe_that_is_not_the_trace_is_drained_and_its_end_printed(trace, tmp_path, arguments):
    terminal, loop = piped(tmp_path, arguments=arguments)
    with terminal:
        terminal.shows("rastros.jsonl")
        loop.write(b"chatter" * 500_000 + b"\nthe answer\n")
        loop.close()
        wait_until(lambda: (tmp_path / "ended").exists())
        assert b"the answer" not in terminal.raw
        terminal.send("\x1aq")
        terminal.shows("the answer")
        assert (terminal.exit_code(), (tmp_path / "ended").read_text()) == (0, "0\n")


def test_lines_that_are_no_records_are_printed_when_the_screen_closes(tmp_path):
    terminal, loop = piped(tmp_path)
    with terminal:
        loop.write(b"thinking\n" + FIVE_STEPS + b"Traceback: boom\nthe answer")
        loop.close()
        terminal.shows("ended")
        terminal.send("q")
        assert terminal.exit_code() == 0
        on_screen, _, after = terminal.raw.rpartition(LEAVE_SCREEN)
        assert b"boom" not in on_screen
        assert after.endswith(b"thinking\r\nTraceback: boom\r\nthe answer\r\n")


@pytest.mark.parametrize("arguments", ["--celing 5", "--theme nope"])
def test_a_refused_watch_passes_its_pipe_through(tmp_path, arguments):
    terminal, loop = piped(tmp_path, arguments=arguments)
    with terminal:
        loop.write(b"first line\n")
        terminal.shows("first line")
        loop.write(b"second line\n")
        terminal.shows("second line")
        loop.close()
        terminal.exit_code()
        assert [(tmp_path / name).read_text() for name in ("ended", "left")] == ["0\n", "2\n"]


def test_after_quitting_a_named_pipe_is_drained_until_stopped(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with Terminal([*LOOPTOP, fifo], tmp_path) as terminal:
        append(fifo, cycle(1, reason="FIRST"))
        terminal.shows("FIRST")
        terminal.send("q")
        terminal.shows("still draining fifo")
        for word in ("second", "third"):
            with open(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK), "w") as writer:  # an error, were there no reader
                print(word, file=writer)
            terminal.shows(word)
        terminal.send("\x03")
        assert terminal.exit_code() == 130


def test_the_screen_is_utf8_in_any_locale(trace, tmp_path):
    trace = trace.rename(tmp_path / "ação.jsonl")
    with Terminal(["env", "LC_ALL=C", "PYTHONUTF8=0", "PYTHONCOERCECLOCALE=0", *LOOPTOP, trace], tmp_path) as terminal:
        terminal.shows("same error ×3")
        assert "ação.jsonl" in terminal.text
        assert b"\\u2" not in terminal.raw


def wake_ups(pid):
    statuses = (path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/status"))
    return sum(int(status.partition("\nvoluntary_ctxt_switches:")[2].split()[0]) for status in statuses)


@pytest.mark.skipif(sys.platform != "linux", reason="counts wake-ups in /proc")
def test_an_idle_pane_sleeps_and_esc_still_works(trace, tmp_path):
    def is_asleep():
        before = wake_ups(terminal.process.pid)
        terminal.idle(1)
        return wake_ups(terminal.process.pid) - before < 40  # Textual's ten looks for keys, and watchfiles' long steps

    os.utime(trace, (0, time.time() - 10 * 3600))
    with Terminal([*LOOPTOP, trace], tmp_path) as terminal:
        terminal.shows("■ input")
        terminal.send("?")
        terminal.until(lambda: "■ input" not in terminal.text)
        wait_until(is_asleep, seconds=60)
        terminal.send("\x1b")
        terminal.shows("■ input")


def test_an_alert_rings_notifies_and_titles_the_pane(tmp_path):
    (trace := tmp_path / "#[x].jsonl").write_bytes(cycle(1))
    with Terminal([*LOOPTOP, trace, "--ceiling", "5k"], tmp_path) as terminal:
        terminal.shows("1 cycle")
        append(trace, cycle(2, 9000, reason="CANARY"))
        terminal.until(lambda: b"\a\x1b]9;looptop: #[x].jsonl: " in terminal.raw)
        terminal.until(lambda: re.search(rb"\x1b]2;[^\x1b]*ceiling[^\x1b]* # \[x\].jsonl\x1b", terminal.raw))
        assert not re.search(rb"\x1b][^\x1b]*CANARY", terminal.raw)


def test_a_large_trace_opens_at_its_end_with_no_totals_until_they_are_whole(tmp_path):
    (tmp_path / "rastros.jsonl").write_bytes(cycles(range(1, 40_000)) + cycle(40_000, reason="LAST"))
    os.mkfifo(tmp_path / "go")
    held_back = "import looptop.core.live.monitor as m; m._FIRST_FRAME_WITHIN = 3600; m.Monitor.read_on = "
    held_back += "lambda self, go=m.Monitor.read_on: m.threading.Thread(target=lambda: (open('go'), go(self))).start();"
    with Terminal([sys.executable, "-c", held_back + MAIN, "rastros.jsonl"], tmp_path) as terminal:
        terminal.shows("LAST")
        assert "still counting" in terminal.text
        assert "keeps" not in terminal.text
        append(tmp_path / "go", b"")
        terminal.shows("40.0M tokens")
        assert "LAST" in terminal.text
