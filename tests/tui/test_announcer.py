import pytest
from helpers import Clock, Watched, append, cycle

from looptop.tui.terminal.announcer import STORM, Announcer, pane_title
from looptop.tui.terminal.escapes import notification, without_styles

OSC_9 = "\x1b]9;looptop: hi\x1b\\"
OSC_99 = "\x1b]99;;looptop: hi\x1b\\"
OSC_777 = "\x1b]777;notify;looptop;hi\x1b\\"


@pytest.mark.parametrize(
    ("environ", "sequence"),
    [
        ({}, OSC_9),
        ({"TERM_PROGRAM": "iTerm.app"}, OSC_9),
        ({"TERM": "xterm-ghostty", "VTE_VERSION": "7600"}, OSC_9),
        ({"TERM": "xterm-kitty"}, OSC_99),
        ({"TERM_PROGRAM": "vscode", "LC_TERMINAL": "iTerm2"}, OSC_99),
        ({"TERM": "foot"}, OSC_777),
        ({"TERM": "screen", "STY": "1.pts-0"}, "\x1bP\x1b]9;looptop: hi\a\x1b\\"),
        ({"TERM": "xterm-256color", "KONSOLE_VERSION": "240800"}, OSC_777),
        ({"TMUX": "a,1,0", "TERM_PROGRAM": "tmux"}, "\x1bPtmux;\x1b\x1b]9;looptop: hi\x1b\x1b\\\x1b\\"),
        ({"TMUX": "a,1,0", "WT_SESSION": "1"}, "\x1bPtmux;\x1b\x1b]777;notify;looptop;hi\x1b\x1b\\\x1b\\"),
    ],
)
def test_each_terminal_gets_the_sequence_that_it_understands(environ, sequence):
    assert notification("hi", environ) == sequence


def test_a_notifications_text_cannot_end_it():
    assert notification("a;b\x07{c}", {"TERM": "foot"}) == "\x1b]777;notify;looptop;a,b{c}\x1b\\"


def test_tmux_finds_no_markup_in_a_name(tmp_path):
    assert "#[" not in pane_title([Watched(tmp_path / "#[fg=red]##[x].jsonl").look()])
    assert without_styles("#{pid} #(id) #H issue#12") == "# {pid} # (id) # H issue#12"


class Bell:
    def __init__(self):
        self.clock, self._written = Clock(), []
        self._announcer = Announcer(self._written.append, {}, self.clock)

    def rings_for(self, watched, lines):
        append(watched.loop.source.path, lines)
        watched.loop.advance()
        assert watched.loop.fired
        self._written.clear()
        self._announcer.announce([(watched.loop.snapshot, alert) for alert in watched.loop.fired], quiet=False)
        return bool(self._written)


def watched_in(folder):
    folder.mkdir(exist_ok=True)
    return Watched(folder / "rastros.jsonl", ceiling=10_000)


def test_a_storm_rings_once_and_silences_no_other_loop_of_its_name(tmp_path):
    bell, one, other = Bell(), watched_in(tmp_path / "a"), watched_in(tmp_path / "b")
    assert bell.rings_for(one, cycle(1, 8400))
    assert not bell.rings_for(one, cycle(2) + cycle(3, 8400))
    assert bell.rings_for(other, cycle(1, 8400))
    bell.clock.now += STORM
    assert bell.rings_for(one, cycle(4) + cycle(5, 8400))


def test_a_warning_that_turns_critical_rings_again_at_once(tmp_path):
    bell, watched = Bell(), watched_in(tmp_path)
    assert bell.rings_for(watched, cycle(1, 8400))
    assert bell.rings_for(watched, cycle(2, 180_000))
