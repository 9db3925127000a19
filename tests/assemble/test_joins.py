"""Cycles from steps, joins and `--since`. However rows are grouped or joined, the totals are the same."""

import random
from itertools import product

import pytest
from helpers import Watched, append, as_report, cycle, jsonl, steps
from nights import HOUR, MODEL, START, Repository, Transcript, iso, watched_night

from looptop.core.live.opening import Request, open_request
from looptop.core.model.settings import Settings

HEADER = "commit\tval_bpb\tmemory_gb\tstatus\tdescription\n"
COURSE = "ciclo\tcommit\tbase\tnovo\tstatus\tdescricao\n"


@pytest.fixture
def report(looptop):
    return lambda *args: looptop("report", "--json", *args).json


def column(report, field):
    return [row.get(field) for row in report["rows"]]


def watch(path, **request):
    return Watched(open_request(Request((path,), **request), Settings(), follows=True).sources[0])


def random_night(rng, folder, after_each=lambda: None):
    """Sessions that overlap, fail, change model and go on to further prompts. Returns the input that was billed."""
    logs, billed, clock = [], 0, START
    for _ in range(rng.randrange(5, 40)):
        clock += 10
        if not logs or rng.random() < 0.2:
            logs.append(Transcript(folder, clock).prompt())
        log, tokens, model = rng.choice(logs), rng.randrange(1, 300_000), rng.choice([MODEL, MODEL, "claude-haiku-4-5"])
        log.clock = clock
        match rng.choice(["tool", "tool", "end", "prompt", "fail"]):
            case "prompt":
                log.prompt()
            case "fail":
                log.fail()
            case kind:
                log.call(tokens, "Bash" if kind == "tool" else None, model)
                billed += tokens
        after_each()
    logs[0].clock = clock + 5
    logs[0].call(1)
    return billed + 1


@pytest.mark.parametrize("seed", range(15))
def test_however_rows_are_grouped_or_joined_the_totals_are_the_same(report, tmp_path, seed):
    billed = random_night(rng := random.Random(seed), tmp_path)
    ends = [rng.choice([None, iso(START + moment)]) for moment in sorted(rng.sample(range(400), rng.randrange(1, 9)))]
    append(tmp_path / "t.jsonl", jsonl(*({"cycle": n, "status": "keep", "timestamp": at} for n, at in enumerate(ends))))
    calls = (["--by", "step"], ["--by", "cycle"], ["t.jsonl"], ["t.jsonl", "--by", "step"])
    totals = [report("--claude", *call)["totals"] for call in calls]
    assert totals[0]["input"] == billed
    for field in ("input", "output", "tokens", "usd"):
        assert [each[field] for each in totals] == pytest.approx([totals[0][field]] * len(calls))


@pytest.mark.parametrize("seed", range(12))
def test_a_night_watched_line_by_line_ends_as_it_reads_the_next_morning(tmp_path, seed, monkeypatch):
    monkeypatch.setattr("looptop.core.agents.catalogue.LOOK_EVERY", 0)
    watched = watched_night(tmp_path)
    random_night(random.Random(seed), tmp_path, watched.look)
    live, whole = (as_report(each.look()) for each in (watched, watched_night(tmp_path)))
    assert live["totals"].pop("unpriced_models") == whole["totals"].pop("unpriced_models")
    assert [*live["rows"], live["totals"]] == list(map(pytest.approx, [*whole["rows"], whole["totals"]]))


def test_a_cycle_has_its_steps_peak_duration_and_end(report, tmp_path):
    Transcript(tmp_path, START).prompt().call(100, "Bash").answer(60).call(300)
    (row,) = report("--claude")["rows"]
    assert (row["steps"], row["input"], row["peak_input"], row["seconds"]) == (2, 400, 300, 64)
    assert row["time"] == iso(START + 64).replace(".000", "")


def test_in_a_step_log_a_run_is_a_cycle(report, tmp_path):
    append(tmp_path / "steps.log", steps(10, 20, 30) + steps(1, 2))
    found = report("steps.log", "--by", "cycle")
    assert (column(found, "input"), column(found, "steps"), found["growth"]["multiple"]) == ([60, 3], [3, 2], 2)
    assert column(report("steps.log", "--since", "last"), "input") == [1, 2]


def test_since_leaves_out_earlier_rows_and_a_trace_with_no_times_whole(report, tmp_path):
    times = [None, START, None, START + 20, None, START + 5, START + 30]
    append(tmp_path / "t.jsonl", b"".join(cycle(n, timestamp=at and iso(at)) for n, at in enumerate(times)))
    assert column(report("t.jsonl", "--since", iso(START + 10)), "n") == [3, 4, 6]
    append(tmp_path / "u.jsonl", cycle(1))
    assert column(report("u.jsonl", "--since", "1h"), "n") == [1]


@pytest.fixture
def experiments(tmp_path):
    """One session that commits each experiment, and resets the second away."""
    repository, log, lines = Repository(tmp_path), Transcript(tmp_path, START).prompt(), []
    log.call(1, "Bash").answer(50)
    for tokens, status in ((10, "keep"), (100, "discard"), (1000, "keep")):
        log.call(tokens, "Bash")
        lines.append(f"{repository.commit('Try', at=log.clock)}\t0.9\t1\t{status}\ttry\n")
        if status == "discard":
            repository.git("reset", "--hard", "HEAD~", at=log.clock + 9)
        log.answer(50)
    log.call(10_000)
    return repository, log, ["baseline\t1.0\t1\tkeep\tbaseline\n", *lines]


@pytest.mark.parametrize("reflog", [True, False])
def test_rows_get_the_steps_up_to_their_commits(report, tmp_path, experiments, reflog):
    (tmp_path / "results.tsv").write_text(HEADER + "".join(experiments[2]))
    if not reflog:
        (tmp_path / ".git/logs/HEAD").unlink()
    found = report("results.tsv", "--claude")
    assert (column(found, "input"), column(found, "status")) == (
        [None, 11, 100, 1000],
        ["keep", "keep", "discard", "keep"],
    )
    assert (found["totals"]["input"], found["totals"]["tokens_since_keep"]) == (11_111, 10_010)


@pytest.mark.parametrize(("end", "inputs"), [(2, [10, 10]), (2.2, [None, 20]), (1, [None, 20])])
def test_an_end_in_whole_seconds_takes_in_the_rest_of_its_second(report, tmp_path, end, inputs):
    Transcript(tmp_path, START + 0.5).work(10)
    append(tmp_path / "t.jsonl", cycle(1, None, timestamp=iso(START + end)) + cycle(2, None, timestamp=iso(START + 9)))
    assert column(report("t.jsonl", "--claude"), "input") == inputs


def test_a_named_log_has_no_keeps(report, tmp_path):
    repository, log = Repository(tmp_path), Transcript(tmp_path, START).work()
    repository.commit("One", at=START + 3)
    assert column(report("--claude"), "status") == ["keep"]
    assert column(report(log.path, "--by", "cycle"), "status") == ["ok"]


def test_a_watched_join_hands_steps_to_each_row_as_it_is_written(tmp_path, experiments):
    (table := tmp_path / "results.tsv").write_text(HEADER)
    watched, seen = watch(table, agent="claude"), []
    for line in experiments[2]:
        append(table, line.encode())
        snapshot = watched.look()
        seen.append((snapshot.totals.usage.input, snapshot.loop.rows[-1].usage.input))
    assert seen == [(11_111, None), (11_111, 11), (11_111, 100), (11_111, 1000)]


def test_the_last_session_of_a_join_has_only_its_own_rows(report, tmp_path):
    for n in (1, 2):
        Transcript(tmp_path, START + 100 * n).work(100 * n)
        append(tmp_path / "t.jsonl", cycle(n, None, timestamp=iso(START + 100 * n + 9)))
    found = report("t.jsonl", "--claude", "--since", "last")
    assert (column(found, "n"), found["totals"]["tokens_per_keep"]) == ([2], 420)


def test_the_range_reaches_back_to_the_first_row_in_a_session(report, tmp_path):
    for tokens, hours_before in ((1, 90), (10, 50), (100, 0)):
        Transcript(tmp_path, START - hours_before * HOUR).work(tokens)
    ends = (START - 200 * HOUR, START - 50 * HOUR + 9, START + 9)
    append(tmp_path / "t.jsonl", b"".join(cycle(n, None, timestamp=iso(at)) for n, at in enumerate(ends)))
    assert column(report("t.jsonl", "--claude"), "input") == [None, 20, 200]


@pytest.mark.parametrize("last_has_time", [True, False])
def test_a_row_with_its_own_counts_keeps_them_and_its_steps_are_not_added(report, tmp_path, last_has_time):
    Transcript(tmp_path, START).work(10)
    Transcript(tmp_path, START + 100).work(100)
    last = iso(START + 109) if last_has_time else None
    append(tmp_path / "t.jsonl", cycle(1, None, timestamp=iso(START + 9)) + cycle(2, 777, timestamp=last))
    found = report("t.jsonl", "--claude")
    assert (column(found, "input"), found["totals"]["input"]) == ([20, 777], 797)


@pytest.mark.parametrize(("second", "scores"), [("discard", [0.7, 0.6]), ("keep", [None, None])])
def test_the_courses_scores_join_unasked_only_if_they_agree(report, tmp_path, second, scores):
    append(tmp_path / "rastros.jsonl", cycle(1) + cycle(2, status="discard"))
    (tmp_path / "results.tsv").write_text(f"{COURSE}1\tabc1234\t0.5\t0.7\tkeep\tx\n2\t-\t0.7\t0.6\t{second}\tx\n")
    assert column(report(), "score") == scores
    asked = report("--scores", "results.tsv")
    assert (column(asked, "score"), column(asked, "commit")) == ([0.7, 0.6], ["abc1234", None])


@pytest.mark.parametrize(
    "table",
    [
        "cycle\tcommit\tscore\n2\tbbbbbbb\t0.25\n1\taaaaaaa\t0.5\n",
        "My scores\n\nIteration;val_loss\r\n1;0,5\r\n2;0,25\r\nmean;0,375\r\n",
        "cycle,sharpness\n1,0.5\n2,0.25\n",
        "commit,score\nabcdefa,0.5\nabcdefb,0.25\n",
    ],
)
def test_a_table_of_scores_needs_no_verdicts(report, tmp_path, table):
    append(tmp_path / "t.jsonl", cycle(1) + cycle(2, status="discard"))
    (tmp_path / "s.csv").write_text(table)
    found = report("t.jsonl", "--scores", "s.csv")
    assert (column(found, "score"), column(found, "status")) == ([0.5, 0.25], ["keep", "discard"])


def test_scores_follow_a_numbering_that_restarts_and_arrive_during_a_watch(tmp_path):
    (system := tmp_path / "system").mkdir()
    append(trace := tmp_path / "rastros.jsonl", cycle(1) + cycle(1))
    watched = watch(trace, course_folder=system)
    for score in (0.7, 0.9):
        append(system / "results.tsv", f"{COURSE}1\t-\t0.5\t{score}\tkeep\tx\n".encode())
        watched.look()
    assert [cycle.score for cycle in watched.look().loop.cycles] == [0.7, 0.9]


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (["steps.log", "--claude"], "only cycles"),
        (["t.jsonl", "--scores", "steps.log"], "no column of scores"),
        (["t.jsonl", "--scores", "missing.tsv"], "missing.tsv"),
        (["t.jsonl", "--codex"], "no log for this folder"),
        (["t.jsonl", "steps.log", "--claude"], "one trace"),
    ],
)
def test_a_join_that_cannot_be_made_is_refused(looptop, tmp_path, call, said):
    Transcript(tmp_path, START).work()
    append(tmp_path / "steps.log", steps(5))
    append(tmp_path / "t.jsonl", cycle(1))
    result = looptop("report", *call)
    assert (result.code, said in result.err) == (2, True)


@pytest.mark.parametrize("seed", range(15))
def test_a_joins_breakdown_adds_up_to_its_totals_whatever_its_rows_bring(report, tmp_path, seed):
    random_night(rng := random.Random(seed), tmp_path)
    own = [{}, {"cost_usd": 0.01}, {"input_tokens": 7, "output_tokens": 1, "model": MODEL}, {"total_tokens": 90}]
    ends = [rng.choice([None, *[iso(START + moment)] * 3]) for moment in sorted(rng.sample(range(300), 6))]
    rows = [{"cycle": n, "status": "keep", "timestamp": at} | rng.choice(own) for n, at in enumerate(ends)]
    append(tmp_path / "t.jsonl", jsonl(*rows))
    found = report("t.jsonl", "--claude")
    for table, field in product(("models", "agents"), ("input", "output", "tokens", "usd")):
        summed = sum(each[field] or 0 for each in found["breakdown"][table])
        assert summed == pytest.approx(found["totals"][field] or 0, abs=1e-6)


def test_a_joins_breakdown_has_a_rows_own_counts_and_dollars_under_the_right_model(report, tmp_path):
    for n, own in enumerate([{"cost_usd": 3}, {"input_tokens": 777, "output_tokens": 0, "model": "mine"}]):
        Transcript(tmp_path, START + 100 * n).work(10)
        append(tmp_path / "t.jsonl", jsonl({"cycle": n, "status": "keep", "timestamp": iso(START + 100 * n + 9)} | own))
    found = report("t.jsonl", "--claude")["breakdown"]
    assert [(each["name"], each["input"], each["usd"]) for each in found["models"]] == [
        ("mine", 777, None),
        (MODEL, 20, 3),
    ]
    assert found["tools"][0]["calls"] == 2


def test_since_leaves_a_cycle_with_no_number_its_place_in_the_file(tmp_path):
    path = tmp_path / "t.jsonl"
    lines = [{"input_tokens": 5, "output_tokens": 1, "timestamp": iso(START + n)} for n in range(5)]
    append(path, jsonl(*lines[:3]))
    watched = Watched(path, since=START + 2)
    append(path, jsonl(lines[3] | {"status": "keep"}))  # only now are they known for cycles
    assert watched.numbers() == [3, 4]
    append(path, jsonl(lines[4] | {"status": "discard"}))
    assert watched.numbers() == [3, 4, 5]


def test_the_compared_runs_of_a_join_have_breakdowns_that_add_up(looptop, tmp_path):
    for index, (n, tokens) in enumerate([(1, 777), (2, None), (1, None), (2, 555)]):
        Transcript(tmp_path, START + 100 * index).work(10)
        append(tmp_path / "t.jsonl", cycle(n, tokens, timestamp=iso(START + 100 * index + 9)))
    found = looptop("compare", "t.jsonl", "--claude", "--json").json
    assert [sum(each["input"] for each in found[side]["breakdown"]["models"]) for side in "ab"] == [797, 575]
