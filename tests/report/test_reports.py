"""`report` in each of its forms, for a trace, an agent's night and several loops."""

import csv
import io
import json
import shutil
import threading
import time

import pytest
from helpers import CASES, FIVE_STEPS, REHEARSAL, cycle, cycles
from nights import HOUR, MODEL, START, Repository, Transcript, iso
from recaps import rollout
from rich.cells import cell_len

from looptop.core.agents.catalogue import Catalogue
from looptop.core.report import forms, model
from looptop.core.text import figures

FORMS = [[], *([f"--{form}"] for form in forms.FORMS)]
ERROR_LOOP = cycles((1, 2, 3), status="erro", reason="CANARY", descricao="CANARY")


@pytest.fixture(autouse=True)
def however_slow_the_machine(monkeypatch):
    monkeypatch.setattr(model, "AT_ONCE", 60)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A keep, a discard and an error, with one session from days before."""
    repository = Repository(tmp_path / "shop")
    monkeypatch.chdir(repository.root)
    Transcript(repository.root, START - 100 * HOUR).work()
    Transcript(repository.root, START).work(1000)
    repository.head = repository.commit("SUBJECT", at=START + 3)
    Transcript(repository.root, START + 600).work(2000)
    Transcript(repository.root, START + 1200).prompt().fail("API Error: REASON")
    return repository


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_the_json_of_a_night(looptop, shop):
    report = looptop("report", "--claude", "--json").json
    assert (report["state"], report["quota"]) == ("failed", [])
    assert (report["since"], report["earlier_sessions"]) == (figures.utc(START), 1)
    assert [(r["status"], r["time"], r["commit"], r["steps"], r["peak_input"]) for r in report["rows"][:2]] == [
        ("keep", figures.utc(START + 6), shop.head, 2, 1000),
        ("discard", figures.utc(START + 606), None, 2, 2000),
    ]
    usd = report["totals"]["usd"]
    assert usd == pytest.approx(6000 * 3e-6 + 40 * 15e-6)
    assert {each["name"]: each["usd"] for each in report["breakdown"]["models"]}[MODEL] == usd
    assert report["breakdown"]["agents"][0]["usd"] == usd
    assert report["summary"]["spent_on"]["keep"]["tokens"] == 2020
    assert report["notes"] == ["keeps are commits, matched by time"]


def test_an_agents_cycles_have_the_same_fields_with_no_commit(looptop, tmp_path):
    Transcript(tmp_path, START).work()
    assert looptop("report", "--claude", "--json").json["rows"][0]["commit"] is None


def test_the_text_of_a_night(looptop, shop):
    header, keep, *lines = looptop("report", "--claude").out.splitlines()
    assert " ".join(header.split()) == "cycle status time seconds steps input output cost commit note"
    assert " ".join(keep.split()) == f"1 keep {figures.clock(START + 6)} 6 2 2000 20 ~$0.006 {shop.head} SUBJECT"
    assert set(lines) >= {
        "state: failed · API Error: REASON",
        f"counted since {figures.dated(START)} · 1 earlier session left out (--since all)",
        "keeps are commits, matched by time",
    }


@pytest.mark.parametrize("form", ["--summary", "--markdown"])
@pytest.mark.parametrize("flag", ["--claude", "--agents"])
def test_the_recap_says_once_what_it_counts(looptop, shop, form, flag):
    words = " ".join(looptop("report", flag, form).out.split())
    assert (words.count("1 earlier session left out"), words.count("Keeps are commits")) == (1, 1)


@pytest.mark.parametrize("form", [form for form in FORMS if form != ["--json"]])
def test_only_json_waits_for_the_count_of_earlier_sessions(looptop, shop, monkeypatch, form):
    may_count, has_counted = threading.Event(), []
    monkeypatch.setattr(model, "AT_ONCE", 0)
    monkeypatch.setattr(Catalogue, "count_before", lambda *_: has_counted.append(may_count.wait(30)))
    out = looptop("report", "--claude", *form).out
    assert not has_counted
    may_count.set()
    assert form or "any earlier sessions are left out" in out


def test_a_keep_that_is_a_guess_says_so(looptop, shop):
    Transcript(shop.root, START + 2000).prompt().call(tool="Bash").answer(50).call()
    Transcript(shop.root, START + 2001).prompt().call(tool="Bash").answer(50).call()
    shop.commit("Whose?", at=START + 2020)
    out = looptop("report", "--claude").out
    assert "Whose? · this keep is a guess" in out and out.count("a guess") == 1


def test_what_could_not_be_seen_of_git_is_said(looptop, shop):
    shutil.rmtree(shop.root / ".git")
    for form in ([], ["--summary"], ["--markdown"], ["--json"]):
        assert "git repository was found" in " ".join(looptop("report", "--claude", *form).out.split())


def test_every_form_agrees_on_the_rows(looptop, shop):
    rows = looptop("report", "--claude", "--json").json["rows"]
    written = [{key: "" if value is None else str(value) for key, value in row.items()} for row in rows]
    assert table(looptop("report", "--claude", "--csv").out) == written


def test_a_nights_csv_reads_back_with_its_dollars_as_estimates(looptop, shop):
    write(shop.root / "night.csv", looptop("report", "--claude", "--csv").out.encode())
    saved, night = (looptop("report", source, "--json").json["totals"] for source in ("night.csv", "--claude"))
    assert (saved["usd"], saved["usd_is_estimate"], saved["tokens"]) == (night["usd"], True, night["tokens"])


def test_a_csv_has_no_room_for_unread_lines_so_they_are_said_beside_it(looptop, tmp_path):
    write(tmp_path / "rastros.jsonl", cycle(1) + cycle(2)[:30] + b"\n" + cycle(3))
    result = looptop("report", "rastros.jsonl", "--csv")
    assert (len(table(result.out)), result.err) == (2, "looptop: rastros.jsonl: 1 unreadable line, listed by --json\n")


def test_by_and_since_choose_the_rows(looptop, shop):
    def reported(*args):
        report = looptop("report", "--claude", "--json", *args).json
        return report["unit"], len(report["rows"]), report["totals"]["input"], report["earlier_sessions"]

    assert reported("--by", "step") == ("step", 5, 6000, 1)
    assert reported("--since", "all") == ("cycle", 4, 8000, 0)
    assert reported("--since", iso(START + 300)) == ("cycle", 2, 4000, 2)
    assert reported("--since", "last")[:2] == ("cycle", 1)


def test_since_on_a_trace_says_from_when_or_that_it_has_no_times(looptop, tmp_path):
    write(tmp_path / "timed.jsonl", cycle(1, timestamp=iso(START)) + cycle(2, timestamp=iso(START + 600)))
    write(tmp_path / "plain.jsonl", REHEARSAL)
    timed = looptop("report", "timed.jsonl", "--json", "--since", iso(START + 300)).json
    assert (timed["since"], timed["earlier_sessions"], len(timed["rows"])) == (figures.utc(START + 300), None, 1)
    assert "--since leaves out nothing" in looptop("report", "plain.jsonl", "--since", "1h").out


def test_steps_that_a_trace_lacks_are_said_to(looptop, tmp_path):
    write(tmp_path / "rastros.jsonl", REHEARSAL)
    assert "the trace has only cycles" in looptop("report", "--by", "step").out


def test_scores_come_from_a_second_file(looptop, tmp_path):
    write(tmp_path / "rastros.jsonl", cycles((1, 2)))
    write(tmp_path / "scores.csv", b"cycle,score,commit,status\n1,0.5,abc1234,keep\n2,0.75,def5678,keep\n")
    assert "best score 0.75 · began at 0.5" in looptop("report", "--scores", "scores.csv").out


def test_alerts_have_the_clock_time(looptop, tmp_path):
    lines = (cycle(n, status="erro", timestamp=iso(START + 600 * n)) for n in (1, 2, 3))
    write(tmp_path / "rastros.jsonl", b"".join(lines))
    assert looptop("report", "--json").json["alerts"][0]["time"] == figures.utc(START + 600)
    assert looptop("report").out.endswith(f" · at {figures.clock(START + 600)}\n")


def test_rows_that_span_days_have_dates(looptop, tmp_path):
    write(tmp_path / "rastros.jsonl", cycle(1, timestamp=iso(START - 48 * HOUR)) + cycle(2, timestamp=iso(START)))
    assert figures.dated(START - 48 * HOUR) in looptop("report").out.splitlines()[1]


def test_a_model_with_no_price_is_named(looptop, tmp_path):
    write(tmp_path / "rastros.jsonl", cycle(1, model=MODEL) + cycle(2, model="in-house-7b"))
    for path in ("rastros.jsonl", "."):
        assert "no price for in-house-7b" in looptop("report", path).out
        assert looptop("report", path, "--json").json["totals"]["unpriced_models"] == ["in-house-7b"]


def test_text_marks_short_counts_and_writes_a_column_of_dollars_alike(looptop, tmp_path):
    assert " ≥" in looptop("report", CASES / "agents/claude-stream.jsonl").out.splitlines()[1]
    write(tmp_path / "rastros.jsonl", cycle(1, cost_usd=0.05) + cycle(2, cost_usd=2.5) + cycle(3, cost_usd=3))
    assert [line.split()[5] for line in looptop("report").out.splitlines()[1:4]] == ["$0.05", "$2.50", "$3.00"]


def test_new_columns_of_a_csv_follow_the_old_ones(looptop):
    header = looptop("report", CASES / "agents/priced.jsonl", "--csv").out.splitlines()[0]
    assert header.startswith("n,input,output,seconds,status,label,reason,model,cache_read,compacted,time")


def test_the_quota_and_its_reset_are_in_every_form(looptop, tmp_path):
    resets = int(time.time()) + HOUR
    write(tmp_path / "rollout.jsonl", rollout(93, resets))
    report = looptop("report", "rollout.jsonl", "--json").json
    assert report["quota"] == [{"used": 0.93, "minutes": 300, "resets": figures.utc(resets)}]
    assert f"quota: 93% of the 5h limit · resets {figures.clock(resets)}" in looptop("report", "rollout.jsonl").out
    until = f"quota 93% until {figures.clock(resets)}"
    assert looptop("report", "rollout.jsonl", "--line").out.startswith(f"▲ working · {until} · 1 step")
    assert until in looptop("report", ".", "--line").out


def test_out_of_quota_is_said_once_and_a_long_name_gives_way_to_the_reset(looptop, tmp_path):
    resets = int(time.time()) + HOUR
    write(tmp_path / f"{'long' * 30}.jsonl", rollout(100, resets, ends=True))
    write(tmp_path / "rastros.jsonl", ERROR_LOOP)
    line = looptop("report", f"{'long' * 30}.jsonl", "rastros.jsonl", "--line").out
    assert line.endswith(f"…: out of quota until {figures.clock(resets)} · +1 more\n")
    assert looptop("report", f"{'long' * 30}.jsonl", "--line").out.count("quota") == 1


def test_an_alert_before_any_row_names_none(looptop, tmp_path):
    write(tmp_path / "rastros.jsonl", rollout(93, int(time.time()) + HOUR, calls=0))
    alert = looptop("report", "--json").json["alerts"][0]
    assert (alert["kind"], alert["first"], alert["last"]) == ("quota", None, None)


def test_an_open_cycle_that_is_quiet_reads_idle(looptop, tmp_path):
    Transcript(tmp_path, time.time() - 6.5 * HOUR).prompt().call(tool="Bash")
    assert looptop("report", "--claude", "--line").out.startswith("○ idle 6h · 1 cycle")
    assert "claude: idle 6h" in looptop("report", "--agents", "--line").out


def test_a_line_has_no_subject_or_reason(looptop, shop):
    assert looptop("report", "--claude", "--line").out.startswith("✖ failed · 3 cycles · ~$0.019 a keep")
    assert looptop("report", "--agents", "--line").out == "✖ shop · claude: failed · 1 loop · ~$0.019 · 6.0k tokens\n"


def test_a_line_counts_loops_at_ease_by_their_state(looptop, tmp_path):
    Transcript(tmp_path / "a", START).work()
    Transcript(tmp_path / "b", time.time() - 5).prompt().call(tool="Bash")
    assert looptop("report", "--agents", "--line").out.startswith("● 2 loops · 1 working · 1 finished")


@pytest.mark.parametrize("name", ["#[bg=red]x.jsonl", "#[]" * 40, "#(id)#{pid}.jsonl", "宽" * 70])
def test_a_name_in_the_line_is_no_tmux_style_and_fits(looptop, tmp_path, name):
    write(tmp_path / name, ERROR_LOOP)
    write(tmp_path / "fine.jsonl", cycle(1))
    line = looptop("report", name, "fine.jsonl", "--line").out.rstrip("\n")
    assert name[0] in line and "same error ×3" in line and cell_len(line) <= 60
    assert not any(mark in line for mark in ("#[", "#(", "#{", "CANARY"))


@pytest.fixture
def loops(tmp_path):
    write(tmp_path / "loops/a/rastros.jsonl", cycle(1, cost_usd=2))
    write(tmp_path / "loops/b/rastros.jsonl", ERROR_LOOP + cycle(4, cost_usd=1))
    write(tmp_path / "loops/b/steps.log", FIVE_STEPS)
    write(tmp_path / "loops/c/rastros.jsonl", ERROR_LOOP)
    return tmp_path / "loops"


def test_several_loops_come_worst_first_with_totals(looptop, loops):
    report = looptop("report", loops, "--json").json
    assert [each["name"] for each in report["loops"]][:2] == ["c", "b/rastros.jsonl"]
    assert not any("rows" in each for each in report["loops"])
    totals = {key: report["totals"][key] for key in ("rows", "keeps", "tokens", "usd", "usd_is_floor", "best_score")}
    assert totals == {"rows": 13, "keeps": 2, "tokens": 35_980, "usd": 3, "usd_is_floor": True, "best_score": None}
    assert report["totals"].keys() == report["loops"][0]["totals"].keys()
    assert "earlier: same error ×3" in looptop("report", loops).out.splitlines()[1]
    rows = table(looptop("report", loops, "--csv").out)
    assert (len(rows), sum(float(row["usd"] or 0) for row in rows if row["loop"] == "a")) == (13, 2)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_takes_a_folder_several_paths_and_all_agents(looptop, loops, form):
    folder = looptop("report", loops, *form)
    assert folder.code == 1
    assert sorted(looptop("report", *loops.glob("*/*"), *form).out) == sorted(folder.out)
    assert looptop("report", loops / "a", *form).code == 0
    for name in ("north", "south"):
        Transcript(loops / name, START).work()
    agents = looptop("report", "--agents", *form)
    assert (agents.code, "PRIVATE" in agents.out) == (0, False)
    assert ("2 loops" if form == ["--line"] else "north · claude") in agents.out


def test_finding_no_loop_is_said(looptop, tmp_path):
    assert "no trace was found" in looptop("report", tmp_path).err
    assert looptop("report", "--agents", "--json").json["loops"] == []
    assert looptop("report", "--agents", "--line") == (0, "○ 0 loops\n", "")


def test_a_loop_that_cannot_be_read_does_not_hide_the_others(looptop, tmp_path):
    Transcript(tmp_path, START).work()
    write(tmp_path / "home/.local/share/opencode/opencode.db", b"no database" * 1000)
    result = looptop("report", "--agents", "--json")
    broken, whole = result.json["loops"]
    assert (result.code, whole["totals"]["tokens"], result.json["totals"]["tokens_are_floor"]) == (2, 2020, True)
    assert broken["problem"] in result.err
    assert "opencode: unreadable" in looptop("report", "--agents", "--line").out


ENDED = ERROR_LOOP + cycle(4)
WARNING = cycle(1, 45_000)


@pytest.mark.parametrize(
    ("trace", "failing"),
    [
        (ERROR_LOOP, {"any", "active", "critical", "same_error", "ceiling,same-error"}),
        (ENDED, {"any"}),
        (WARNING, {"any", "active", "ceiling,same-error"}),
        (cycle(1), set()),
    ],
)
def test_fail_on_chooses_the_exit_code_and_not_the_output(looptop, tmp_path, trace, failing):
    write(tmp_path / "rastros.jsonl", trace)
    printed = looptop("report", "--ceiling", "50k").out
    for gate in ("any", "active", "critical", "never", "same_error", "ceiling,same-error"):
        assert looptop("report", "--ceiling", "50k", "--fail-on", gate)[:2] == (int(gate in failing), printed)
        assert looptop("report", ".", "--ceiling", "50k", "--fail-on", gate).code == int(gate in failing)


@pytest.mark.parametrize("wrong", ["", "sometimes", "active,budget", "budget,"])
def test_a_wrong_gate_is_refused_with_the_choices(looptop, wrong):
    result = looptop("report", "--fail-on", wrong)
    assert result.code == 2 and "plateau" in result.err


def test_follow_on_all_agents_names_the_loop_and_no_reason(looptop, tmp_path):
    for index in range(3):
        Transcript(tmp_path / "shop", START + 60 * index).prompt().fail("API Error: REASON")
    result = looptop("report", "--agents", "--follow", "--fail-on", "critical")
    alert = json.loads(result.out)
    assert (result.code, alert["loop"], alert["time"]) == (1, "shop · claude", figures.utc(START + 2))
    assert "REASON" not in result.out
