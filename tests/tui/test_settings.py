import os
import time
from datetime import datetime
from pathlib import Path

import pytest
from helpers import FIVE_STEPS, REHEARSAL, cycle

from looptop.core.agents.registry import AGENTS
from looptop.core.model.settings import OwnPrice, Settings
from looptop.tui.cli import commands
from looptop.tui.cli.choices import choose
from looptop.tui.cli.options import screen_options, trace_options
from looptop.tui.cli.settings import SettingsFiles, read_conf
from looptop.tui.cli.values import Limit, parse_limit, parse_since


@pytest.fixture
def folder_file(tmp_path):
    return tmp_path / "looptop.toml"


@pytest.fixture
def user_file(tmp_path):
    (tmp_path / "home/.config/looptop").mkdir(parents=True)
    return tmp_path / "home/.config/looptop/config.toml"


def chosen(**flags):
    return choose({"ceiling": None} | flags, SettingsFiles.read(os.environ))


def test_each_layer_beats_the_next(looptop, tmp_path, folder_file, user_file, monkeypatch):
    def message(*args):
        return looptop("report", "--json", *args).json["alerts"][0]["message"]

    (tmp_path / "rastros.jsonl").write_bytes(cycle(1, 900))
    user_file.write_text("ceiling = 1000")
    assert "90%" in message()
    (tmp_path / "loop.conf").write_text("TETO_TOKENS=900  # a cycle\r\nOTHER=x\n")
    assert "100%" in message()
    folder_file.write_text('teto = "0.45k"')
    assert "200%" in message()
    monkeypatch.setenv("TETO_TOKENS", "300")
    assert "300%" in message()
    assert "400%" in message("--ceiling", "225")
    assert looptop("report", "--ceiling", "0").code == 0


def test_a_limit_in_dollars_replaces_one_in_tokens(folder_file, user_file):
    user_file.write_text('ceiling = "50k"\nbudget = "40usd"\nno-keep = 8')
    folder_file.write_text('ceiling = "2usd"')
    settings = chosen(budget=Limit(tokens=7)).settings
    assert (settings.ceiling, settings.ceiling_usd, settings.budget, settings.budget_usd) == (None, 2, 7, None)
    assert settings.no_keep == 8


def test_a_ceiling_from_a_file_is_for_cycles_only(looptop, tmp_path, folder_file):
    (tmp_path / "steps.log").write_bytes(FIVE_STEPS)
    folder_file.write_text("ceiling = 100")
    assert looptop("report", "steps.log").code == 0
    assert looptop("report", "steps.log", "--ceiling", "100").code == 1


def test_every_long_option_of_a_watch_is_a_key(folder_file):
    values = {"by": '"step"', "since": "2027-01-01", "format": '"steps"', "lang": '"pt"'}
    values |= {"until": "2027-01-01", "seen-as": '"/workspace"'}
    for option in (*trace_options(), *screen_options()):
        for key in (name.removeprefix("--") for name in option.opts):
            folder_file.write_text("")
            default = chosen()
            folder_file.write_text(f"{key} = {'true' if option.is_flag else values.get(key, 77)}")
            assert chosen() != default or key == "lang", key


def test_the_language_is_a_flags_then_a_files_then_the_locales(looptop, tmp_path, folder_file, user_file):
    (tmp_path / "rastros.jsonl").write_bytes(cycle(1))
    user_file.write_text('lang = "pt"')
    assert "sem alerta" in looptop("report").out
    assert "no alert" in looptop("report", "--lang", "en").out
    folder_file.write_text('lang = "en"')
    assert "no alert" in looptop("report").out


def test_the_users_file_follows_xdg_and_may_have_a_byte_order_mark(tmp_path, monkeypatch):
    (tmp_path / "elsewhere/looptop").mkdir(parents=True)
    (tmp_path / "elsewhere/looptop/config.toml").write_bytes(b'\xef\xbb\xbftheme = "light"\r\nquiet = true\r\n')
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "elsewhere"))
    assert chosen().appearance[:3] == ("light", True, True)
    monkeypatch.setenv("TEXTUAL_THEME", "nord")
    assert chosen().appearance.theme == "nord"


def test_what_to_read_is_one_choice(tmp_path, folder_file, user_file):
    first, second, *_ = AGENTS
    user_file.write_text(f"{first} = true")
    assert (chosen().agent, chosen(**{second: True}).agent) == (first, second)
    folder_file.write_text(f"{first} = false")
    assert chosen().agent is None
    folder_file.unlink()
    (tmp_path / "loop.conf").write_text("RASTRO=mine.jsonl\nSISTEMA=~/system")
    assert (chosen().agent, chosen().default_path) == (None, "mine.jsonl")
    assert chosen().course_folder == tmp_path / "home/system"


def test_an_agent_from_a_file_steps_back_from_paths_that_it_cannot_go_with(looptop, tmp_path, folder_file):
    (tmp_path / "a.jsonl").write_bytes(REHEARSAL)
    folder_file.write_text("agents = true")
    assert looptop("report", "--json").json["loops"] == []
    assert looptop("report", "a.jsonl", "--json").json["totals"]["rows"] == 6
    folder_file.write_text(f'{next(iter(AGENTS))} = true\nscores = "results.tsv"')
    assert looptop("report", ".", "--json").json["totals"]["rows"] == 6
    assert looptop("compare", "a.jsonl", "a.jsonl").code == 0


def test_own_prices(looptop, tmp_path, folder_file, user_file):
    folder_file.write_text('[prices."qwen3-*"]\ninput = 0.4\noutput = 2\ncache-read = 0.04\nwindow = "256k"')
    user_file.write_text("[prices.mine]\nwindow = 8192")
    assert chosen().settings.own_prices == (
        OwnPrice("qwen3-*", 0.4, 2, 0.04, None, 256_000),
        OwnPrice("mine", window=8192),
    )
    (tmp_path / "rastros.jsonl").write_bytes(cycle(1, 2_000_000, model="qwen3-coder", cost_usd=9))
    assert looptop("report", "--json").json["totals"]["usd"] == 0.8


@pytest.mark.parametrize(
    ("written", "says"),
    [
        (b"no_keep = 8", "no_keep: no such key; did you mean no-keep?"),
        (b"json = true", "json: no such key"),
        (b'ceiling = "lots"', "ceiling: 'lots' is not a count"),
        (b"no-keep = true", "no-keep: write one value"),
        (b'quiet = "no"', "quiet: write true or false"),
        (b'lang = "fr"', "lang: 'fr' is not one of"),
        (b'format = "nope"', "format: 'nope' is not one of"),
        (b"ceiling = 50k", "line 1"),
        ("ceiling = 5".encode("utf-16"), "UTF-8"),
        (b"claude = true\ncodex = true", "choose one of claude, codex"),
        (b"prices = 3", "prices: write a table"),
        (b"[prices.m]\ninput = 1", '"m": give both input and output'),
        (b"[prices.m]\ninput = -1\noutput = 1", '"m".input: -1 is not a price'),
        (b"[prices.m]\ninput = nan\noutput = 1", '"m".input: nan is not a price'),
        (b"[prices.m]\ncache_read = 1", "did you mean cache-read?"),
        (b"[prices.gpt-4.1]\ninput = 1\noutput = 1", "in quotes"),
    ],
)
def test_a_wrong_key_or_value_is_refused_by_file_and_key(looptop, folder_file, written, says):
    folder_file.write_bytes(written)
    result = looptop("report")
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert result.err.startswith("looptop: looptop.toml: ")
    assert says in result.err
    assert looptop("--help").code == 0


def test_a_wrong_theme_is_refused_by_file_and_key(looptop, folder_file, monkeypatch):
    monkeypatch.setattr(commands, "is_terminal", lambda: True)
    folder_file.write_text('theme = "nope"')
    assert looptop("demo").err.startswith("looptop: looptop.toml: theme: 'nope' is not a theme")
    assert looptop("demo", "--theme", "nix").err.startswith("looptop: 'nix' is not a theme")


SAVED_WITH_0_2_0 = """
claude = true
by = "cycle"
since = "2027-01-01T22:00Z"
scores = "results.tsv"
teto = "2usd"
budget = "5M"
no-keep = 8
erros-iguais = 4
window = "1M"
quiet-after = "90s"
format = "cycles"
lang = "en"
theme = "light"
no-braille = true
quiet = true

[prices."qwen3-*"]
input = 0.4
output = 2
cache-read = 0.04
cache-write = 0.5
window = "256k"
"""


def test_a_file_that_was_saved_for_0_2_0_opens_whole(folder_file):
    folder_file.write_text(SAVED_WITH_0_2_0)
    choices = chosen()
    assert choices.settings == Settings(
        ceiling_usd=2,
        ceiling_is_for_cycles=True,
        budget=5_000_000,
        wants_night=True,
        no_keep=8,
        same_errors=4,
        window=1_000_000,
        quiet_after=90,
        by="cycle",
        since=1_798_840_800,
        own_prices=(OwnPrice("qwen3-*", 0.4, 2, 0.04, 0.5, 256_000),),
    )
    assert (choices.agent, choices.scores.name, choices.format_name) == ("claude", "results.tsv", "cycles")
    assert choices.appearance[:3] == ("light", False, True)


@pytest.mark.parametrize(
    ("written", "notes"), [('"*.md"', ("*.md",)), ('["a", "b/*"]', ("a", "b/*")), ('""', ()), ("[]", ())]
)
def test_notes_are_one_pattern_or_a_list(folder_file, written, notes):
    assert chosen().settings.notes is None
    folder_file.write_text(f"notes = {written}")
    assert chosen().settings.notes == notes
    assert chosen(notes=("x",)).settings.notes == ("x",)


@pytest.mark.parametrize("name", ["loop.conf", "looptop.toml"])
def test_a_named_pipe_in_a_settings_files_place_is_refused(looptop, tmp_path, name):
    os.mkfifo(tmp_path / name)
    assert looptop("report") == (2, "", f"looptop: {name}: not a regular file\n")


def test_loop_conf(looptop, tmp_path):
    (tmp_path / "rastros.jsonl").write_bytes(REHEARSAL)
    assert read_conf('export RASTRO="$HOME/a #1.jsonl" # note\n#TETO_TOKENS=5') == {
        "RASTRO": f"{tmp_path}/home/a #1.jsonl"
    }
    (tmp_path / "loop.conf").write_text("RASTRO=<path>\nTETO_TOKENS=<tokens por ciclo>\n")
    assert looptop("report", "--json").json["totals"]["rows"] == 6
    (tmp_path / "loop.conf").write_text("TETO_TOKENS=lots\n")
    assert "loop.conf: TETO_TOKENS: 'lots' is not a count" in looptop("report").err
    assert looptop("report", "--ceiling", "1M").code == 1


@pytest.mark.parametrize(
    ("written", "limit"),
    [
        ("50k", Limit(tokens=50_000)),
        ("1,500k", Limit(tokens=1_500_000)),
        ("1,5k", Limit(tokens=1500)),
        ("50usd", Limit(usd=50)),
        ("$2.50", Limit(usd=2.5)),
        ("0,5 USD", Limit(usd=0.5)),
        ("$1,200", Limit(usd=1200)),
    ],
)
def test_limits(written, limit):
    assert parse_limit(written) == limit


def test_since_is_in_local_time(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "BRT3")
        time.tzset()
        now = datetime.fromisoformat("2027-01-02T08:00-03:00").timestamp()
        hours_ago = {
            written: (now - parse_since(written, now)) / 3600
            for written in ("8h", "2d", "7:30", "22:00", "2027-01-01", "2027-01-02 06:00", "2027-01-02T06:00:00Z")
        }
    time.tzset()
    assert list(hours_ago.values()) == [8, 48, 0.5, 10, 32, 2, 5]


def test_own_prices_beat_a_rows_reported_dollars_in_exports(looptop, tmp_path, folder_file):
    folder_file.write_text("[prices.mine]\ninput = 1\noutput = 1")
    (tmp_path / "t.csv").write_text("cycle,model,input_tokens,output_tokens,usd\n1,mine,500000,0,9\n2,other,5,0,2\n")
    found = looptop("report", "t.csv", "--json").json
    assert ([row["usd"] for row in found["rows"]], found["totals"]["usd"]) == ([0.5, 2], 2.5)


@pytest.mark.parametrize("names", [{}, {"ceiling": "teto", "no-keep": "sem-keep", "same-errors": "erros-iguais"}])
def test_a_file_with_every_key_of_the_last_release_opens_whole(folder_file, names):
    saved = (Path(__file__).parent / "saved/looptop-0.2.0.toml").read_text()
    for name, other in names.items():
        saved = saved.replace(f"\n{name} =", f"\n{other} =")
    folder_file.write_text(saved)
    choices = chosen()
    assert choices.settings == Settings(
        by="cycle",
        since="all",
        ceiling=50_000,
        ceiling_is_for_cycles=True,
        budget_usd=40,
        wants_night=True,
        no_keep=8,
        same_errors=4,
        window=1_000_000,
        quiet_after=90,
        own_prices=(
            OwnPrice("qwen3-*", input=0.4, output=2, cache_read=0.04, cache_write=0.5, window=256_000),
            OwnPrice("gpt-4.1", window=1_000_000),
        ),
    )
    assert (choices.agent, choices.format_name, choices.scores) == ("claude", "cycles", Path("results.tsv"))
    assert choices.appearance[:3] == ("light", False, True)


@pytest.mark.parametrize("name", ["looptop.toml", "loop.conf"])
@pytest.mark.parametrize("loops_back", [True, False])
def test_a_link_that_leads_to_no_file_is_not_taken_for_no_settings(looptop, tmp_path, name, loops_back):
    (tmp_path / "rastros.jsonl").write_bytes(cycle(1))
    (tmp_path / name).symlink_to(name if loops_back else "moved")
    result = looptop("report")
    assert (result.code, result.err.startswith(f"looptop: {name}: ")) == (2, True)


def test_an_end_before_1970_lets_no_row_in(looptop, tmp_path):
    (tmp_path / "rastros.jsonl").write_bytes(cycle(1, timestamp="2026-01-01T00:00:00Z"))
    assert looptop("report", "--json", "--until", "2026-02-01").json["rows"]
    assert not looptop("report", "--json", "--until", "1960-01-01").json["rows"]
