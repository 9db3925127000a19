"""Which format a file is in, and what becomes of the lines that it does not take."""

import json
import random
import subprocess
import sys

import pytest
from helpers import FIVE_STEPS, REHEARSAL, SAMPLES, cycle, jsonl, pieces, read, report, report_of

from looptop.core.agents.registry import FORMATS
from looptop.core.formats.reader import Reader
from looptop.core.formats.recorder import Recorder


def claude_call(key, **more):
    message = {"id": key, "model": "m", "usage": {"input_tokens": 50, "output_tokens": 5}, "stop_reason": "end_turn"}
    return jsonl({"type": "assistant", "sessionId": "s", "message": message} | more)


USAGE = jsonl({"usage": {"prompt_tokens": 70, "completion_tokens": 7}})
CODEX_TURN = jsonl({"type": "turn.completed", "usage": {"input_tokens": 90, "output_tokens": 9}})
ATTRIBUTES = [{"key": "gen_ai.usage.input_tokens", "value": {"intValue": "500"}}]
SPAN = jsonl(
    {"resourceSpans": [{"scopeSpans": [{"spans": [{"traceId": "a", "spanId": "b", "attributes": ATTRIBUTES}]}]}]}
)
STEP = b"Step 9: 30 input, 3 output\n"
TRACES = {
    "cycles": REHEARSAL,
    "steps": FIVE_STEPS,
    "csv": b"step,inputTokens,outputTokens\n0,1200,450\n1,2800,200\n",
    "autoresearch": b"commit\tval_bpb\tstatus\tdescription\na1\t1.2\tkeep\tfirst\n",
    "usage": USAGE * 2,
    "claude": claude_call("a") + claude_call("b"),
    "codex-exec": jsonl({"type": "thread.started", "thread_id": "t"}) + CODEX_TURN,
    "otel": SPAN,
}
STRAYS = [
    b'{"error":{"message":"retrying"}}\n',
    b"1,2,3\n",
    b'{"type":"system","session_id":"a"}\n',
    b'{"type":"turn_context","payload":{}}\n',
    b'{"resourceSpans":[]}\n',
    b"commit\tstatus\n",
]


def in_pieces(data, seed, others=None):
    rng, reader = random.Random(seed), Reader(Recorder(), FORMATS)
    reader.on_other_lines = others
    for piece in pieces(data, rng, rng.choice([3, 40, 700])):
        reader.feed(piece)
        reader.settle()
    reader.finish()
    return report_of(reader.recorder)


def essence(result):
    return result["format"], [(row["input"], row["status"]) for row in result["rows"] if row["status"] != "error"]


@pytest.mark.parametrize("stray", STRAYS)
@pytest.mark.parametrize("name", TRACES)
def test_a_stray_first_line_costs_no_row(name, stray):
    data = stray + TRACES[name]
    assert essence(report(data)) == essence(report(TRACES[name]))
    assert in_pieces(data, len(data)) == report(data)


def test_the_rows_and_alerts_of_a_provisional_format_stand_if_nothing_better_comes():
    result = report(STRAYS[0] * 3)
    assert (result["totals"]["errors"], [alert["kind"] for alert in result["alerts"]]) == (3, ["same_error"])


def test_a_prompt_that_quotes_a_step_line_does_not_make_a_step_log():
    prompt = jsonl({"type": "user", "sessionId": "s", "message": {"content": "why Step 1: 5 input, 3 output?"}})
    assert report(prompt + b"a warning\n" + claude_call("a"))["format"] == "claude"


@pytest.mark.parametrize(
    ("data", "inputs"),
    [
        ("year,month,sales\n2024,1,300000\n2024,2,400000\n", []),
        ("year,stores,sales\n2023,1,300000\n2024,2,400000\n", []),
        ("a,b,c\n1,5,6\n", []),
        ("a,b,c\n3,5,6\n1,5,6\n2,5,6\n", []),
        ("etapa,ida,volta\n0,1200,450\n1,2800,200\n", [1200, 2800]),
        ("0,1200,450\n0,2800,200\n", [1200, 2800]),
    ],
)
def test_under_an_unknown_header_a_table_must_count_up(data, inputs):
    for result in (report(data), in_pieces(data.encode(), 1)):
        assert [row["input"] for row in result["rows"]] == inputs


def test_a_headerless_table_settles_on_a_second_row_that_counts_up():
    assert report(b"0,1200,450\n7,2800,200\n" + STEP)["format"] == "steps"
    result = report(b"0,1200,450\n1,2800,200\n" + STEP)
    assert (result["format"], [each["line"] for each in result["unread"]]) == ("csv", [3])


@pytest.mark.parametrize("status", ["keep", "discard", "error"])
def test_a_flat_line_with_counts_and_a_verdict_is_a_cycle(status):
    assert report(jsonl({"status": status, "prompt_tokens": 5, "completion_tokens": 1}))["unit"] == "cycle"


@pytest.mark.parametrize(
    ("name", "line"),
    [
        (name, line)
        for name in TRACES
        for owners, line in [
            (("usage",), USAGE),
            (("codex-exec", "usage"), CODEX_TURN),
            (("otel",), SPAN),
            (("steps",), STEP),
            (("claude",), claude_call("z")),
            (("cycles", "usage"), jsonl({"cycle": 9, "status": "keep", "input_tokens": 5})),
        ]
        if name not in owners
    ],
)
def test_a_later_line_with_counts_that_is_not_taken_is_listed(name, line):
    result = report(TRACES[name] + line)
    assert [each["line"] for each in result["unread"]] == [TRACES[name].count(b"\n") + 1]
    assert result["totals"] == report(TRACES[name])["totals"]


def test_what_a_format_passes_over_on_purpose_is_not_listed():
    result = {"type": "result", "subtype": "success", "uuid": "u", "session_id": "s", "usage": {"input_tokens": 50}}
    progress = {"type": "task_progress", "usage": {"input_tokens": 9}}
    data = claude_call("a") * 2 + jsonl(result, result, progress, {"max_tokens": 5, "note": 'a "input_tokens": 5'})
    assert report(data)["unread"] == []


@pytest.mark.parametrize(
    ("line", "row"),
    [
        ("Step 2/20: 3900 input, 300 output", {"n": 2, "input": 3900}),
        ("[Step 2] 3900 input, 300 output", {"n": 2, "input": 3900}),
        ("step 2 - 3900 input, 300 output", {"n": 2, "input": 3900}),
        ("step 2 of 20: 3900 input, 300 output", {"n": 2, "input": 3900}),
        ("Step 2: 1,200 input (1,000 cached), 300 output", {"input": 1200, "cache_read": 1000, "output": 300}),
        ("Step 2: 200 input tokens (cached: 1000), 300 output", {"input": 1200, "cache_read": 1000}),
        ("Step 0：1200 input，450 output", {"n": 0, "input": 1200, "output": 450}),
        (
            "Step\u3000２：１，２００ input（1,000 cached）、300 output。",
            {"n": 2, "input": 1200, "cache_read": 1000},
        ),
        ("【Step 2】3900 input；300 output", {"n": 2, "input": 3900, "output": 300}),
        ("Step 2: 1200 input (83%), 300 output", {"input": 1200}),
    ],
)
def test_other_step_lines(line, row):
    assert report(line)["rows"][0].items() >= row.items()


def test_a_step_line_worded_some_other_way_is_listed_and_a_plan_is_not():
    result = report(STEP + b"Step 10: input=30 output=3\nStep 1: 3 files to change in the input and output folders\n")
    assert [each["line"] for each in result["unread"]] == [2]
    assert report(STEP + b"Step 1: read input, write output\n")["totals"]["rows"] == 1


PROSE = [b"\x1b[1mThe answer\x1b[0m\n", b"\n", b"Traceback (most recent call last):\n", b'{"answer": 42}\n']
PROSE += [b'API Error: 529 {"type":"error","why":"busy"}\n', b"# a heading\n"]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", ["cycles", "steps", "usage", "claude", "codex-exec", "csv"])
def test_the_lines_that_are_no_records_are_handed_on_as_written(name, seed):
    rng, lines = random.Random(seed), TRACES[name].splitlines(keepends=True)
    for line in PROSE:
        lines.insert(rng.randrange(len(lines) + 1), line)
    handed = []
    in_pieces(b"".join(lines), seed, handed.append)
    assert b"".join(handed) == b"".join(line for line in lines if line in PROSE)


@pytest.mark.parametrize(
    ("data", "others"),
    [
        (b"half a sentence" + STEP + STEP, b"half a sentence" + STEP),
        (b"half a sentence" + claude_call("a") + claude_call("b")[:60] + b"\n", b"half a sentence\n"),
        ("Step 0：1200 input，450 output\n好\n".encode(), "好\n".encode()),
        (b"1,2,3\n" + cycle(1), b"1,2,3\n"),
        (json.dumps(json.loads(cycle(1)), indent=1).encode() + b"\ndone\n", b"done\n"),
        (b"no trace\nat all", b"no trace\nat all"),
    ],
)
def test_prose_around_a_record_is_not_lost(data, others):
    handed, reader = [], Reader(Recorder(), FORMATS)
    reader.on_other_lines = handed.append
    reader.feed(data)
    reader.flush_other_lines()
    assert b"".join(handed) == others


def test_each_format_is_listed_under_its_own_name():
    assert [each.kind.name for each in FORMATS.values()] == list(FORMATS)


@pytest.mark.parametrize("sample", ["rehearsal.jsonl", "five-steps.log"])
def test_a_plain_trace_loads_no_other_format(sample):
    code = (
        "import sys; from looptop.core.formats.reader import Reader, Recorder;"
        "from looptop.core.agents.registry import FORMATS;"
        "Reader(Recorder(), FORMATS).feed(open(sys.argv[1], 'rb').read()); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code, SAMPLES / sample], capture_output=True, text=True, check=True)
    assert [name for name in loaded.stdout.split() if name.endswith((".agent", ".otel", ".table"))] == []


@pytest.mark.parametrize(("start", "says"), [(b"SQLite format 3\0", "--opencode"), (b"PK\x03\x04", "compressed")])
def test_records_inside_a_database_or_an_archive_are_no_trace(start, says):
    reader = Reader(Recorder(), FORMATS)
    reader.feed(start[:2])
    reader.feed(start[2:] + b"\n" + USAGE)
    reader.finish()
    assert (len(reader.recorder.rows), reader.is_hopeless, says in reader.complaint()) == (0, True, True)


def test_a_named_format_may_start_late():
    assert len(read(b"prose\n" * 60 + TRACES["csv"], "csv").rows) == 2
