"""Times looptop and its peers side by side, and prints Markdown: python benchmarks/run.py [SECTION ...]

It installs toolong and ccusage into a scratch folder, and needs npm, lnav, jq and GNU time on the PATH.
"""

import argparse
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import probes
import traces
from agent_sections import agents, crowded_nights, kinds_of_night, night, night_screens
from peers import ccusage, toolong
from probes import LOOPTOP, Terminal
from tables import in_turns, row, table

JQ_SUM = "reduce inputs as $row (0; . + $row.tokens_entrada + $row.tokens_saida)"


def screen(scratch: Path) -> None:
    programs = [LOOPTOP, toolong(scratch), "lnav"]
    table("Cycles", "Measure", "looptop", "toolong", "lnav", "Ratio to toolong")
    for rows in (1000, 10_000, 100_000):
        trace = traces.write(scratch, "cycles", rows)
        opened = in_turns(probes.opening_seconds, ([each, trace] for each in programs), rounds=9)
        row(f"{rows:,}", "start to last row, s", *opened, opened[0] / opened[1])
        # The headline has no totals until all is read.
        (counted,) = in_turns(partial(probes.opening_seconds, needle="tokens a keep"), [[LOOPTOP, trace]])
        row(f"{rows:,}", "start to totals, s", counted, "–", "–", "–")
        for measure, values in probes.tailing(programs, trace, rows).items():
            row(f"{rows:,}", measure, *values, values[0] / values[1])


def line(scratch: Path) -> None:
    table("`report --line` on", "looptop", "Peer", "Peer's figure", "Ratio")
    six, million = (traces.write(scratch, "cycles", rows) for rows in (6, 1_000_000))
    ours, theirs = in_turns(probes.seconds, [[LOOPTOP, "report", "--line", six], [sys.executable, "-c", "pass"]], 21)
    row("six cycles, ms", 1000 * ours, "`python -c pass`", 1000 * theirs, ours / theirs)
    ours, theirs = in_turns(probes.seconds, [[LOOPTOP, "report", "--line", million], ["jq", "-n", JQ_SUM, million]])
    row("1,000,000 cycles, s", ours, "jq", theirs, ours / theirs)
    (scratch / "claude/projects/demo").mkdir(parents=True, exist_ok=True)
    transcript = shutil.copy(traces.write(scratch, "claude", 20_000), scratch / "claude/projects/demo/a.jsonl")
    commands = [[LOOPTOP, "report", "--line", transcript], [ccusage(scratch), "claude", "daily", "--offline", "--json"]]
    for index, unit in enumerate(("s", "MB")):
        environment = {"CLAUDE_CONFIG_DIR": str(scratch / "claude")}
        ours, theirs = in_turns(lambda each, index=index, env=environment: probes.running(each, env)[index], commands)
        row(
            f"a {Path(transcript).stat().st_size // 10**6} MB Claude transcript, {unit}",
            ours,
            "ccusage",
            theirs,
            ours / theirs,
        )


def keys(scratch: Path) -> None:
    results = []
    for rows in (1000, 100_000):
        trace = traces.write(scratch, "cycles", rows)
        watch = [
            ("move", "k", f"─ cycle {rows - 1} · "),
            ("move", "\x1b[H", "─ cycle 1 · "),
            ("next chart", "c", "\n╭─ Cost in tokens"),
            ("a cycle's page", "\r", "Esc back"),
            ("", "\x1b", "Enter details"),
            ("recap", "r", "\n Recap ──"),
            ("", "\x1b", "Enter details"),
            ("alerts", "a", "Past alerts"),
            ("", "\x1b", "Enter details"),
            ("sort by a number", "s", "↓tokens"),
            ("", "ssss", "↓took"),
            ("sort by text", "s", "↑label"),
            ("", "/", "\n/ "),
            ("filter", "e", "\n/ e"),
            ("filter", "z", "no row matches"),
        ]
        replay = [
            ("seek", "\x1b[F", f"{rows}/{rows}"),
            ("seek", "\x1b[D", f"{rows - 1}/{rows}"),
            ("seek", "\x1b[H", f" 1/{rows}"),
        ]
        replay.append(("resize", (80, 24), "paused 1× · 1/"))
        results.append(
            probes.key_delays([LOOPTOP, trace], "Latest keeps", watch)
            | probes.key_delays([LOOPTOP, "replay", "--paused", trace], "paused", replay)
        )
    table("Key to screen, worst of each, ms", "1,000 cycles", "100,000 cycles")
    for name in results[0]:
        row(name, *(each[name] for each in results))


def formats(scratch: Path) -> None:
    table("Format", "Rows", "MB", "Seconds", "Ten times the rows costs", "ns a byte", "µs a row")
    start_up = in_turns(probes.seconds, [[LOOPTOP, "report", "--line", traces.write(scratch, "cycles", 6)]])[0]
    for kind in traces.KINDS:
        rows = 20_000 if kind == "claude" else 100_000 if kind.startswith(("claude", "codex", "ot")) else 300_000
        small, large = (traces.write(scratch, kind, count, seed=2) for count in (rows // 10, rows))
        short, long = in_turns(probes.seconds, ([LOOPTOP, "report", "--line", each] for each in (small, large)), 3)
        size, work = large.stat().st_size, long - start_up
        row(kind, f"{rows:,}", size / 1e6, long, f"{long / short:.1f}×", 1e9 * work / size, 1e6 * work / rows)


def paths(scratch: Path) -> None:
    table("Path", "100,000 cycles, s", "1,000,000 cycles, s", "Peak MB there")
    sizes = [traces.write(scratch, "cycles", rows) for rows in (100_000, 1_000_000)]
    for name, command in {
        "`--line`": "{0} report --line {1}",
        "`--line`, from a pipe": "cat {1} | {0} report --line -",
        "`--line`, every row over the ceiling": "{0} report --line --ceiling 100 {1}",
        "text": "{0} report {1}",
        "text, every row over the ceiling": "{0} report --ceiling 100 {1}",
        "`--json`": "{0} report --json {1}",
        "`--csv`": "{0} report --csv {1}",
        "`compare`, two of them": "{0} compare {1} {1}",
    }.items():
        commands = [["sh", "-c", command.format(LOOPTOP, each)] for each in sizes]
        row(name, *in_turns(probes.seconds, commands, 3), probes.running(commands[1])[1])
    for name, needle, command in (
        ("screen, from a pipe", traces.LAST_REASON, "cat {1} | {0}"),
        ("`replay`, to its first row", "paused", "{0} replay --paused {1}"),
    ):
        commands = [["sh", "-c", command.format(LOOPTOP, each)] for each in sizes]
        row(name, *in_turns(lambda each, needle=needle: probes.opening_seconds(each, needle), commands, 3), "–")


def overview(scratch: Path) -> None:
    for index in range(100):
        (scratch / f"loops/{index}").mkdir(parents=True, exist_ok=True)
        shutil.copy(traces.write(scratch, "cycles", 1000, seed=index), scratch / f"loops/{index}/rastros.jsonl")
    table("Overview of 100 loops of 1,000 cycles", "")
    with Terminal([LOOPTOP, scratch / "loops"], scratch, probes.SIZE) as terminal:
        row(
            "start to grand total, s",
            terminal.until(lambda: "100 loops" in terminal.text and "2.2B" in terminal.text) - terminal.started,
        )
        row("idle, % of a core", probes.idle_percent(terminal))
        row("peak memory, MB", probes.peak_megabytes(terminal.process.pid))


def limits(scratch: Path) -> None:
    table("One bad line between two good ones", "Seconds", "Peak MB")
    good = traces.write(scratch, "cycles", 1).read_bytes()
    for name, piece, times in (("300 MB long", b"x" * 10**6, 300), ("nested 100,000 deep", b'{"a":[', 50_000)):
        with (scratch / "bad.log").open("wb") as file:
            file.writelines([good, *[piece] * times, b"\n", good])
        row(name, *probes.running([LOOPTOP, "report", scratch / "bad.log"]))


if __name__ == "__main__":
    of_agents = (night, kinds_of_night, night_screens, crowded_nights, agents)
    of_traces = (screen, keys, line, formats, paths, overview, limits)
    sections = {each.__name__: each for each in of_agents + of_traces}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    parser.add_argument("--scratch", type=Path, help="keep peers and traces here between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.scratch or Path(temporary)).absolute()
        folder.mkdir(exist_ok=True)
        for section in arguments.sections or sections:
            sections[section](folder)
