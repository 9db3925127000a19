"""Lines as they are really written."""

import json
import random
import tracemalloc
from itertools import accumulate, pairwise

import pytest
from helpers import (
    CASES,
    FIVE_STEPS,
    REHEARSAL,
    column,
    cycle,
    cycles,
    jsonl,
    pieces,
    random_cycles,
    read,
    report,
    report_of,
)

from looptop.core.agents.registry import FORMATS
from looptop.core.formats import reader as reader_module
from looptop.core.formats.reader import Reader
from looptop.core.formats.recognition import rows_in
from looptop.core.formats.recorder import Recorder
from looptop.core.model.settings import parse_count, parse_duration
from looptop.core.model.unread import UnreadCause, UnreadLine
from looptop.core.model.values import count, text

PRINTF = (
    '{"ciclo": %s, "descricao": "%s", "segundos": 4, "tokens_entrada": 70, "tokens_saida": 3, '
    '"status": "erro", "motivo": "%s"}\n'
)
HOSTILE = [
    'say "hi"',
    "C:\\dados\\x",
    "ends in \\",
    'API Error: 529 {"type":"error","error":{"message":"busy"}}',
    '{"status": "keep", "model": "x", "motivo": "no"}',
    'cut short {"type":"err',
    'a", "b": "c',
    'closes "} early',
    'an open { and a "quote"',
]


def unread(data):
    return [each["line"] for each in report(data)["unread"]]


@pytest.mark.parametrize("reason", HOSTILE)
@pytest.mark.parametrize("label", ["plain", *HOSTILE[:6], HOSTILE[8]])
def test_an_unescaped_line_is_recovered_whole(label, reason):
    if label == "plain" and reason == 'a", "b": "c':
        reason += '"'  # without this the line is valid JSON, and means something else
    result = report(PRINTF % (1, label, reason))
    row = {"n": 1, "input": 70, "output": 3, "seconds": 4, "status": "error", "label": label, "reason": reason}
    assert (result["rows"], result["unread"]) == ([row], [])


def test_unescaped_lines_may_have_english_keys_in_any_order():
    line = '{"reason":"a "b"","status":"keep","cycle":3,"input_tokens":5,"output_tokens":null,"model":"m"}'
    assert report(line)["rows"][0].items() >= {"n": 3, "input": 5, "reason": 'a "b"', "model": "m"}.items()


@pytest.mark.parametrize("cut", range(1, len(cycle(2, 5)) - 1))
def test_a_half_line_never_costs_or_becomes_another_row(cut):
    for joint in (b"", b"\n"):
        result = report(cycle(1) + cycle(2, 5)[:cut] + joint + cycle(3))
        assert [(row["n"], row["input"]) for row in result["rows"]] == [(1, 1000), (3, 1000)]
        assert [each["line"] for each in result["unread"]] == [2]


@pytest.mark.parametrize(
    "data",
    [
        b"Cycles of the night\n\n" + REHEARSAL,
        b"# a comment\n".join(REHEARSAL.splitlines(keepends=True)),
        b"```json\n" + REHEARSAL.replace(b"}", b",}") + b"```\n",
        REHEARSAL.replace(b"\n", b""),
        REHEARSAL.replace(b"\n", b"\r"),
        b"[\n" + REHEARSAL.replace(b"}\n{", b"},\n{") + b"]",
        json.dumps([json.loads(line) for line in REHEARSAL.splitlines()]).encode(),
        b"".join(json.dumps(json.loads(line), indent=2).encode() for line in REHEARSAL.splitlines()),
        b"".join(b"loop-1 | [INFO] " + line for line in REHEARSAL.splitlines(keepends=True)),
        b"".join(b"\x1b[32m" + line + b"\x1b[0m\n" for line in REHEARSAL.splitlines()),
        REHEARSAL.replace(b'"ciclo"', b'"Ciclo"').replace(b'"descricao"', '"Descrição"'.encode()),
    ],
)
def test_other_ways_to_save_a_cycle_trace(data):
    assert report(data) == report(REHEARSAL)


@pytest.mark.parametrize(
    "data",
    [
        FIVE_STEPS.replace(b"Step", b"2027-01-02 10:00:01 INFO step"),
        FIVE_STEPS.replace(b",2", b".2").replace(b"8,900", b"8 900"),
        b"1,2,3\n" + FIVE_STEPS,
        b'{"a": broken\nStep 1: 3 files to change\n' + FIVE_STEPS,
        FIVE_STEPS.replace(b"\n", b"\r"),
        "step\tinputTokens\toutputTokens\n0\t1,200\t450\n1\t2800\t200\n2\t4100\t180\n3\t8900\t350\n4\t9200\t600",
        'sep=,\nOutput Tokens,note,Input Tokens,Step\n450,"a, b","1,200",0\n200,,2800,1\n180,,4100,2\n'
        "step,inputTokens,outputTokens\n3,8900.0,350\n4,9200,600\nTotal,26200,1780\n",
        "0;1 200;450\r1;2 800;200\r2;4 100;180\r3;8 900;350\r4;9 200,00;600\r",
    ],
)
def test_other_ways_to_save_steps(data):
    result = report(data)
    assert (result["rows"], result["unread"]) == (report(FIVE_STEPS)["rows"], [])


@pytest.mark.parametrize(
    ("data", "inputs", "lines"),
    [
        ("step,input,output\n# 1, 2, 3\n#DIV/0!,1.2E+03,4\n", [1200], [3]),
        ("step,input,output\n0,1,200,450\n1,2800,200\n2,41\n", [2800], [2, 4]),
        (
            "Step 0: 10 input, 1 output\nStep 1: 2,8\nStep 2: 1.5 input, 3 output\nStep 3: 9 input, 1",
            [10, None],
            [2, 3, 4],
        ),
        (
            cycle(1, -5) + cycle(2, True) + cycle(3, 1.5) + cycle(4, "many") + cycle(5, 2**40),
            [None] * 5,
            [1, 2, 3, 4, 5],
        ),
        (cycle(1, 5_000_000_000) + b"garbage\n42\n" + jsonl({"event": "restart"}), [5_000_000_000], [2, 3]),
        (cycle(1) + b"[" * 100_000 + b"\n" + b'{"a":' * 100_000 + b"\n" + cycle(2), [1000, 1000], [2, 3]),
    ],
)
def test_what_cannot_be_read_is_unknown_and_listed(data, inputs, lines):
    assert (column(data, "input"), unread(data)) == (inputs, lines)


def test_a_line_over_the_limit_is_counted_and_not_held(monkeypatch):
    monkeypatch.setattr(reader_module, "LONGEST_RECORD", 1 << 20)
    reader, block = Reader(Recorder(), FORMATS), b"x" * (1 << 16)
    reader.feed(cycle(1))
    tracemalloc.start()
    for _ in range(300):
        reader.feed(block)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    reader.feed(b"\n" + cycle(2) + b"{\n")
    reader.finish()
    assert peak < 2 << 20
    assert (len(reader.recorder.rows), [each.line for each in reader.recorder.unread]) == (2, [2, 4])


def test_a_value_that_never_closes_is_given_up_on(monkeypatch):
    monkeypatch.setattr(reader_module, "LONGEST_RECORD", 1000)
    reader = Reader(Recorder(), FORMATS)
    for piece in (cycle(1), b'{\n"a": [\n', *[b" 1,\n" * 50] * 20):
        reader.feed(piece)
    assert (reader.unfinished, reader.recorder.unread) == (b"", [UnreadLine(2, UnreadCause.TOO_LONG)])
    reader.feed(b" 1\n]\n}\n" + cycle(2) + b"garbage\n")
    assert (len(reader.recorder.rows), [each.line for each in reader.recorder.unread]) == (2, [2, 1008])


def test_a_document_that_is_no_valid_json_is_refused_as_such():
    reader = Reader(Recorder(), FORMATS)
    reader.feed(b'{\n  "steps": [\n    1,\n  ],\n}\n')
    reader.finish()
    assert reader.complaint() == "the JSON from line 1 on cannot be read: damaged or unfinished record"


@pytest.mark.parametrize("whole", [cycle(1), b"Step 1: 5 input, 3 output\n", jsonl({"usage": {"prompt_tokens": 5}})])
def test_a_line_shows_once_it_is_whole_and_only_once(whole):
    reader = Reader(Recorder(), FORMATS)
    for byte, rows in zip(whole, [0] * (len(whole) - 2) + [1, 1], strict=True):
        reader.feed(bytes([byte]))
        reader.settle()
        assert (len(rows_in(reader.recorder)), reader.recorder.unread) == (rows, [])


def test_a_csv_line_is_provisional_until_its_newline():
    reader = Reader(Recorder(), FORMATS)
    for piece, outputs in ((b"0,1200,4", [4]), (b"50", [450]), (b"\n1,28", [450]), (b"00,2\n", [450, 2])):
        reader.feed(piece)
        reader.settle()
        assert [row.usage.output for row in reader.recorder.rows] == outputs


def read_in_pieces(data, rng):
    reader = Reader(Recorder(), FORMATS)
    for piece in pieces(data, rng, rng.choice([3, 40, 700])):
        reader.feed(piece)
        if rng.random() < 0.7:
            reader.settle()
    reader.finish()
    return reader.recorder


@pytest.mark.parametrize("seed", range(40))
def test_any_split_into_writes_ends_as_reading_it_whole(seed):
    rng, limits = random.Random(seed), {"ceiling": 10_000, "budget": 90_000}
    lines = random_cycles(rng, 30)
    for _ in range(6):
        noise = [(PRINTF % (99, "x", rng.choice(HOSTILE))).encode(), b"\r\n", rng.choice(lines)[:50] + b"\n", b"\0" * 9]
        lines.insert(rng.randrange(len(lines)), rng.choice(noise))
    data = b"".join(lines)[: -rng.randrange(1, 30)]
    assert report_of(read_in_pieces(data, rng), **limits) == report(data, **limits)


@pytest.mark.parametrize(
    "records",
    [
        [{"input_tokens": 8, "cache_creation": {"a": 1}, "output_tokens": 4}],
        [{"stepNumber": 0, "usage": {}}, {"stepNumber": 1, "usage": {"inputTokens": 5}}],
        [{"error": {"message": "x"}, "level": "warn"}, {"prompt_tokens": 5}],
    ],
)
def test_usage_written_a_byte_at_a_time_ends_as_reading_it_whole(records):
    reader = Reader(Recorder(), FORMATS)
    for byte in jsonl(*records):
        reader.feed(bytes([byte]))
        reader.settle()
    assert report_of(reader.recorder) == report(jsonl(*records))


def test_a_line_cut_after_an_inner_brace_is_not_repaired():
    assert unread(cycle(1) + b'{"ciclo": 2, "status": "keep", "usage": {"input_tokens": 5}\n') == [2]


@pytest.mark.parametrize("seed", range(8))
def test_arbitrary_bytes_never_raise(seed):
    rng = random.Random(seed)
    junk = [b"null", b"[]", b"{}", b"-1", b"1e999", b'""', b"true", b'"\\ud800"', b"\n", b"\xff", b"9" * 30]
    for case in sorted(path for path in CASES.rglob("*.*") if path.is_file()):
        parts = case.read_bytes().split(b":")
        for index in rng.sample(range(len(parts)), min(len(parts), 6)):
            parts[index] = rng.choice([rng.choice(junk) + b',"x":' + parts[index], rng.randbytes(5)])
        recorder = read(b":".join(parts), rng.choice([None, None, *FORMATS]))
        result = report_of(recorder, ceiling=9, budget=9)
        assert len(result["rows"]) == result["totals"]["rows"] >= len(recorder.rows)


@pytest.mark.parametrize(
    ("written", "value"),
    [("8,900", 8900), ("8.900", 8900), ("8\u202f900", 8900), ("1,20,000", 120_000), ("1.200,00", 1200), ("12.0", 12),
     (12.0, 12), ("1.5", None), ("1,2", None), ("-3", None), (True, None), ("", None), ([1], None)],
)  # fmt: skip
def test_counts(written, value):
    assert count(written) == value


@pytest.mark.parametrize("seed", range(20))
def test_a_run_starts_wherever_the_numbering_does_not_rise(seed):
    rng = random.Random(seed)
    numbers = list(accumulate(rng.choices([1, 2, 0, -1], [20, 1, 1, 1], k=12), initial=50))
    assert [row.starts_run for row in read(cycles(numbers)).rows] == [0, *(b <= a for a, b in pairwise(numbers))]


def test_whole_seconds_stay_whole_however_they_are_written():
    assert repr(column(cycle(1, seconds="4") + cycle(2, seconds=5.0), "seconds")) == "[4, 5]"


def test_flag_values():
    assert list(map(parse_count, ["50000", "50k", "1.5M", "1,5k", "50,000", "0"])) == [
        50_000,
        50_000,
        1_500_000,
        1500,
        50_000,
        0,
    ]
    assert list(map(parse_duration, ["90s", "90", "5m", "1.5h"])) == [90, 90, 300, 5400]


def test_text_loses_whatever_could_drive_a_terminal():
    assert text("a\x1b]0;title\x07b\x1b[2Jc\td\x9b\u202e\u2028e\r") == "abc d e"
