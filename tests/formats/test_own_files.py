"""One vocabulary for people's own JSON lines, CSV and TSV."""

import csv
import io
import random

import pytest
from helpers import CASES, SAMPLES, jsonl, pieces, read, report

from looptop.core.agents.registry import FORMATS
from looptop.core.formats.reader import Reader
from looptop.core.formats.recorder import Recorder
from looptop.core.formats.shape import Shape
from looptop.core.formats.vocabulary import meaning_of
from looptop.core.model.fields import FIELDS
from looptop.core.model.values import dollars, moment, real, seconds, typed_moment


def table(separator, *records):
    writer = csv.DictWriter(out := io.StringIO(), records[0], delimiter=separator)
    writer.writeheader()
    writer.writerows(records)
    return out.getvalue()


def values(recorder, field):
    return [FIELDS[field].value(row) for row in recorder.rows]


WRITERS = {"jsonl": jsonl, "csv": lambda *rows: table(",", *rows), "tsv": lambda *rows: table("\t", *rows)}
each_way = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


@pytest.mark.parametrize(
    ("field", "keys"),
    [
        ("input", "tokens_in inTokens input_tokens_est Prompt-Tokens num_input_tokens INPUT_TOKEN_COUNT tok_in"),
        ("output", "tokens_out out_tokens estimated_output_tokens completionTokens Saída"),
        ("unsplit", "tokens total_tokens tokens_used tokenCount"),
        ("usd", "cost estimated_cost_usd total_cost_usd costUSD usd_cost Cost($) cost_cents"),
        ("seconds", "duration_s wall_s elapsed_seconds latency_ms time_s durationMs Duration(min)"),
        ("time", "ts timestamp finished_at timestamp_utc"),
        ("commit", "git_commit commit_sha git_sha commitHash"),
        ("score", "new_loss val_bpb test_accuracy error_rate f1 new_score"),
        ("base", "base old_loss baseline_score"),
        ("n", "cycle_number iteration_no stepNumber experiment"),
        (None, "max_tokens cost_eur best_score score_delta latency prompt message tokens_per_second memory_gb"),
    ],
)
def test_spellings(field, keys):
    meant = {key: meaning.field if (meaning := meaning_of(key)) else None for key in keys.split()}
    assert meant == dict.fromkeys(keys.split(), field)


def test_every_exported_field_is_read_under_its_own_name():
    exported = [name for name, field in FIELDS.items() if field.export]
    sources = Shape(exported).sources
    assert [sources[name].key for name in exported] == exported


@each_way
def test_a_cycle_has_the_same_fields_however_it_is_saved(write):
    line = {"iter": 3, "ts": "2027-01-02T05:12:00Z", "Model Name": "m", "tokens_in": 900, "tokens_out": 70}
    line |= {"cached_tokens": 800, "Cost ($)": "$1.50", "duration_ms": 1500, "kept": True, "val_loss": 0.5}
    line |= {"old_loss": 0.6, "git_commit": "ab12cd3", "direction": "minimize", "segment": 2, "description": "a, b"}
    recorder = read(write(line))
    row = {name: value for name, field in FIELDS.items() if (value := field.value(recorder.rows[0]))}
    assert (recorder.kind.unit, row.pop("status"), recorder.unread) == ("cycle", "keep", [])
    assert row == {
        **{"n": 3, "time": moment("2027-01-02T05:12:00Z"), "model": "m", "input": 900, "output": 70, "cache_read": 800},
        **{"usd": 1.5, "seconds": 1.5, "score": 0.5, "score_name": "val_loss", "base": 0.6, "commit": "ab12cd3"},
        **{"better": "lower", "segment": 2, "label": "a, b"},
    }


@each_way
def test_steps_take_a_model_a_cost_and_errors(write):
    ok = {"step": 0, "model_id": "m", "tokens_in": 9, "tokens_out": 1, "cost": 0.5, "error": ""}
    result = report(write(ok, ok | {"step": 1, "error": "quota spent"}))
    assert (result["unit"], result["totals"]["usd"]) == ("step", 1)
    assert [(row["model"], row["status"], row["reason"]) for row in result["rows"]] == [
        ("m", "ok", None),
        ("m", "error", "quota spent"),
    ]


@each_way
@pytest.mark.parametrize("keys", [("tokens_in", "tokens_out"), ("input_tokens", "output_tokens")])
def test_rows_become_cycles_with_their_first_keep(write, keys):
    line = dict.fromkeys(keys, 5)
    result = report(write(line | {"status": "ok"}, line | {"status": "keep"}))
    assert (result["unit"], result["totals"]["tokens_per_keep"]) == ("cycle", 20)


@each_way
@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"total_tokens": 100}, (None, None, 100)),
        ({"input_tokens": 90, "output_tokens": 10, "total_tokens": 100}, (90, 10, None)),
        ({"input_tokens": 5, "output_tokens": 10, "cache_read_input_tokens": 85}, (90, 10, None)),
        ({"input_tokens": 90, "output_tokens": 10, "cache_read": 85}, (90, 10, None)),
        ({"tokens_in": 90, "tokens_out": 4, "reasoning_tokens": 6, "total_tokens": 100}, (90, 10, None)),
    ],
)
def test_each_token_counts_once(write, counts, expected):
    usage = read(write({"cycle": 1} | counts)).rows[0].usage
    assert (usage.input, usage.output, usage.unsplit) == expected


@each_way
def test_a_line_of_sums_is_no_row(write):
    line = {"timestamp": "2027-01-02T05:12:00Z", "tokens_in": 9, "tokens_out": 1, "status": "keep"}
    data = write(line, line)
    sums = jsonl({"total_tokens": 20}) if write is jsonl else write(line | {"timestamp": "Total", "status": ""})
    assert report(data + (sums if write is jsonl else sums.splitlines()[1]))["totals"]["tokens"] == 20


@each_way
def test_a_prompt_or_an_answer_under_a_loose_name_is_never_shown(write):
    line = {"cycle": 1, "status": "keep", "input": "CANARY", "output": "CANARY", "result": "CANARY", "tokens": 5}
    result = report(write(line, line | {"cycle": 2, "status": ""}))
    assert (result["totals"]["rows"], result["unread"], "CANARY" in str(result)) == (2, [], False)


@each_way
def test_a_value_that_is_not_understood_is_unknown_and_listed(write):
    line = {"cycle": 1, "status": "keep", "cost_usd": "1", "timestamp": "2027-01-02 05:12"}
    recorder = read(
        write(line, line | {"cost_usd": "€1"}, line | {"timestamp": "01/02/2027 05:12"}, line | {"cost_usd": "-"})
    )
    first = 1 if write is jsonl else 2
    assert (values(recorder, "usd"), recorder.rows[2].time) == ([1, None, 1, None], None)
    assert [each.line - first for each in recorder.unread] == [1, 2]


def test_a_row_that_gives_its_start_ends_after_its_duration():
    recorder = read(jsonl({"cycle": 1, "status": "keep", "started_at": "2027-01-02T05:12:00Z", "seconds": 60}))
    assert recorder.rows[0].time == moment("2027-01-02T05:13:00Z")


def test_a_row_that_gives_its_start_and_its_end_has_a_duration():
    assert read("cycle,status,start_time,end_time\n1,keep,1800000000,1800000090\n").rows[0].seconds == 90


def test_a_date_and_a_time_of_day_may_have_a_column_each():
    assert read("date,time,tokens_in,tokens_out\n2027-01-02,05:12,1,2\n").rows[0].time == moment("2027-01-02T05:12")


@pytest.mark.parametrize(
    ("held", "tokens"),
    [
        ({"tokens": {"in": 9, "out": 1}}, 10),
        ({"usage": {"total_tokens": 10}}, 10),
        ({"metrics": {"input_tokens": 9, "output_tokens": 1}}, 10),
        ({"result": {"text": "CANARY", "usage": {"input_tokens": 9, "output_tokens": 1}}}, 10),
        ({"limits": {"input_tokens": 9}, "running_total": {"input_tokens": 9}}, None),
    ],
)
def test_a_cycle_may_hold_its_counts_in_an_object(held, tokens):
    result = report(jsonl({"cycle": 1, "status": "keep"} | held))
    assert (result["totals"]["tokens"], result["unread"], "CANARY" in str(result)) == (tokens, [], False)


@each_way
def test_a_numbered_cost_is_a_cycle(write):
    result = report(write({"iteration": 1, "cost_usd": 0.5}, {"iteration": 2, "cost_usd": 0.25}))
    assert (result["unit"], result["totals"]["usd"]) == ("cycle", 0.75)


@each_way
def test_a_rounded_count_is_unknown_and_listed(write):
    recorder = read(write({"cycle": 1, "status": "keep", "tokens": " 1.2k"}))
    assert (recorder.rows[0].usage.unsplit, len(recorder.unread)) == (None, 1)


@each_way
@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("largest", [1, 1000])
def test_a_quoted_cell_may_hold_line_breaks(write, place, largest):
    cells = [("cycle", 1), ("status", "error"), ("tokens", 5)]
    cells.insert(place, ("reason", 'Traceback:\n  File "a.py"\n7, 8\nOSError'))
    data, reader = write(dict(cells), dict(cells) | {"cycle": 2, "reason": "plain"}), Reader(Recorder(), FORMATS)
    reader.on_other_lines = [].append
    for piece in pieces(data if write is jsonl else data.encode(), random.Random(1), largest):
        reader.feed(piece)
        reader.settle()
    recorder = reader.recorder
    assert (values(recorder, "unsplit"), recorder.unread) == ([5, 5], [])
    assert values(recorder, "reason") == ['Traceback:   File "a.py" 7, 8 OSError', "plain"]


def test_a_quote_that_never_closes_costs_no_row():
    data = 'commit\tstatus\tdescription\na\tkeep\t"wide head\nb\tTIMEOUT\tby 5"\nc\tkeep\tx\n'
    assert values(read(data), "label") == ['"wide head', 'by 5"', "x"]


def test_spaces_and_a_full_stop_change_nothing():
    row = read("cycle, status, label\n1, Keep., first try\n").rows[0]
    assert (row.status, row.label) == ("keep", "first try")


@pytest.mark.parametrize(
    "data",
    [
        "# metric_direction: lower_is_better\ncommit\tmetric\tstatus\na\t5\tkeep\n",
        "# lower is better\ncycle,score,status\n1,5,keep\n",
        jsonl({"metric": "size", "direction": "minimize"}, {"cycle": 1, "status": "keep", "score": 5}),
        jsonl({"cycle": 1, "status": "keep", "score": 5, "higher_is_better": False}),
    ],
)
def test_a_stated_direction(data):
    assert read(data).rows[0].better == "lower"


def test_experiments_have_their_commit_base_and_time():
    course, pi = (
        read((CASES / "agents" / name).read_bytes()) for name in ("course-results.tsv", "pi-autoresearch-log.jsonl")
    )
    assert (values(course, "commit")[:3], values(course, "base")[:3]) == ([None, "ab12cd3", None], [0.6, 0.6, 0.8])
    assert (course.rows[0].score_name, course.rows[0].better) == (None, "higher")
    assert (pi.rows[0].commit, pi.rows[0].time, pi.rows[0].segment != pi.rows[3].segment) == (
        "abc0001",
        1893834000,
        True,
    )


@pytest.mark.parametrize(
    ("read_value", "meant"),
    [
        (dollars, {"$1.50": 1.5, "1,50 USD": 1.5, "$1,234": 1234, "$1,234.50": 1234.5, "R$ 2": None, True: None}),
        (seconds, {"42s": 42, "350ms": 0.35, "1m 30s": 90, "0:01:30": 90, "1,5 min": 90, "3 cats": None, True: None}),
        (
            real,
            {"0,612": 0.612, "1.234,5": 1234.5, "1,234,567": 1234567, "85%": 85, "−3": -3, "nan": None, False: None},
        ),
    ],
)
def test_values_as_people_type_them(read_value, meant):
    assert {written: read_value(written) for written in meant} == meant


@pytest.mark.parametrize(
    "written", ["2027/1/2 5:12:00 UTC", "Sat, 02 Jan 2027 05:12:00 GMT", "Sat Jan  2 05:12:00 UTC 2027"]
)
def test_times_as_people_type_them(written):
    assert typed_moment(written) == moment("2027-01-02T05:12:00Z")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("13/01/2027 22:00", "2027-01-13T22:00"),
        ("1/13/2027, 10:00:00 PM", "2027-01-13T22:00"),
        ("1/13/2027 12:05 am", "2027-01-13T00:05"),
        ("02.01.2027", "2027-01-02"),
        ("02/01/2027", None),
    ],
)
def test_a_date_in_figures_is_read_only_if_it_can_be_one_day(written, meant):
    assert typed_moment(written) == moment(meant)


def test_a_spreadsheets_serial_day_is_listed():
    assert len(read("cycle,status,timestamp\n1,keep,46400.9\n").unread) == 1


@pytest.mark.parametrize(
    ("data", "seen", "missing"),
    [
        ("year,month,sales\n2024,1,3\n2024,2,4\n", "year, month, sales", "token counts"),
        ("A title\nstep;prompt_tokens;reply\n1;5;CANARY\n", "step, prompt_tokens, reply", "output_tokens"),
        (jsonl({"status": "done", "msg": "CANARY"}).decode(), "status, msg", "cycle number"),
        ('{"loops": [], "totals": {}}\n', "several loops", "own report"),
        ("Hello CANARY, world\nSure, thing\n", "no cycles or steps", "expected"),
    ],
)
def test_a_refusal_names_the_columns_and_what_is_missing(data, seen, missing):
    reader = Reader(Recorder(), FORMATS)
    reader.feed(data.encode())
    reader.finish()
    before, _, after = reader.complaint().partition(seen)
    assert missing in after
    assert "CANARY" not in before + after


EXPORTED = [*sorted(SAMPLES.glob("*.jsonl")), SAMPLES / "pruned.log", CASES / "messy" / "markup.jsonl"]
EXPORTED += [path for path in sorted((CASES / "agents").glob("*.*")) if path.name != "cases.json"]


@pytest.mark.parametrize("path", EXPORTED, ids=lambda path: path.name)
def test_what_a_report_writes_reads_back(looptop, tmp_path, path):
    first, saved = looptop("report", path, "--json"), tmp_path / "saved"
    saved.write_text(first.out, encoding="utf-8")
    again = looptop("report", saved, "--json").json
    assert (again["unit"], again["rows"], again["unread"]) == (first.json["unit"], first.json["rows"], [])
    keys = ("rows", "keeps", "errors", "tokens", "tokens_are_floor", "best_score", "usd", "cached_share")
    assert {key: again["totals"][key] for key in keys} == pytest.approx(
        {key: first.json["totals"][key] for key in keys}
    )
    for data in (first.out.encode(), looptop("report", path, "--csv").out.encode(), jsonl(*first.json["rows"])):
        saved.write_bytes(data)
        again = looptop("report", saved, "--json").json
        assert again["rows"] == first.json["rows"]
        for key in ("multiple", "per_step", "resent", "drops") if first.json["growth"] else ():
            assert again["growth"][key] == first.json["growth"][key]


@pytest.mark.parametrize("form", ["--json", "--csv"])
def test_a_saved_report_keeps_conversations_apart_without_their_names(looptop, tmp_path, form):
    calls = [("SECRET-a", 9000), ("SECRET-b", 100), ("SECRET-a", 9500), ("SECRET-b", 300)]
    lines = [{"conversation_id": key, "usage": {"input_tokens": size, "output_tokens": 1}} for key, size in calls]
    (tmp_path / "log").write_bytes(jsonl(*lines))
    saved = looptop("report", "log", form).out
    growth, cycles = report(saved)["growth"], looptop("report", "log", "--by", "cycle", "--json").json["rows"]
    assert (growth["multiple"], growth["drops"], "SECRET" in saved) == (3, 0, False)
    (tmp_path / "saved").write_text(saved)
    assert looptop("report", "saved", "--by", "cycle", "--json").json["rows"] == cycles


def test_saved_steps_with_no_word_on_asides_have_their_subagents_told_by_name():
    data = "n,input,output,seconds,status,label,reason,agent\n1,50,5,,ok,,,\n2,100,5,,ok,,,\n3,7,5,,ok,,,Explore\n"
    assert report(data)["growth"]["multiple"] == 2


@pytest.mark.parametrize(("key", "name"), [("metric", None), ("Score", None), ("val_loss", "val_loss")])
def test_a_score_has_one_name_in_a_table_and_in_json(key, name):
    table = f"commit\t{key}\tstatus\tdescription\nabc1234\t0.5\tkeep\tx\n"
    for data in (table, jsonl({"cycle": 1, "status": "keep", key: 0.5})):
        assert report(data)["summary"]["score"]["name"] == name


def test_an_exported_estimate_stays_one():
    data = "n,input,output,seconds,status,label,reason,usd,steps,usd_is_estimate\n1,5,5,,keep,,,0.5,2,True\n"
    assert report(data)["totals"].items() >= {"usd": 0.5, "usd_is_estimate": True}.items()


def test_an_export_loses_the_apostrophe_that_guarded_a_formula():
    assert read("n,input,output,seconds,status,label,reason\n1,5,5,,keep,'=1+1,'tis\n").rows[0].label == "=1+1"
