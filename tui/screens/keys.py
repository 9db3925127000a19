"""Every key, once. A screen lists the ones it takes, and its bindings, footer and help all come from that list."""

from collections.abc import Iterable

from textual.binding import Binding, BindingType

from ...core.text.i18n import later
from ...widgets.footer import Key

# On every screen
MOVE = Key("↑ ↓ j k", {"down,j": "move(1)", "up,k": "move(-1)"}, later("move"), later("move"), short_name="↑↓")
PAGE = Key("PgUp PgDn", {"pageup": "page(-1)", "pagedown": "page(1)"}, later("move a page"))
JUMP = Key("Home End", {"home": "jump(-1)", "end": "jump(1)"}, later("first and last"))
MOVING = (MOVE, PAGE, JUMP)
BACK = Key("Esc", {"escape": "back"}, later("back"), later("back"))
THEME = Key("t", {"t": "app.next_theme"}, later("next theme"))
HELP = Key("?", {"question_mark": "sheet('help')"}, later("help"), later("help"))
QUIT = Key("q", {"q": "app.quit"}, later("quit"), later("quit"))
EVERYWHERE = (BACK, THEME, HELP, QUIT)

# For reading a loop's rows
SUBMIT = Key("Enter", {"enter": "submit"})
DETAILS = Key("Enter", {"enter": "open"}, later("why the row cost what it did; open a folded line"), later("details"))
SWITCH = Key("Tab", {"tab,shift+tab": "switch_rows"}, later("between a cycle and its steps"), later("steps"))
RECAP = Key("r", {"r": "sheet('recap')"}, later("the recap: what it cost, and what it bought"), later("recap"))
DISMISS = Key("d", {"d": "dismiss_alert"}, later("dismiss the top alert or note"), later("dismiss"))
ALERTS = Key("a", {"a": "sheet('alerts')"}, later("all alerts so far"), later("alerts"))
NEXT_ALERT = Key(
    "n N", {"n": "alert(1)", "N": "alert(-1)"}, later("next and previous alert"), later("next alert"), short_name="n"
)
FILTER = Key("/", {"slash": "filter"}, later("filter by text or status"), later("filter"))
SORT = Key(
    "s S", {"s": "sort", "S": "reverse"}, later("sort by the next column; reverse"), later("sort"), short_name="s"
)
CHART = Key("c", {"c": "next_chart"}, later("the next chart: score, cost, tokens, totals"), later("chart"))
CONTEXT = Key("g", {"g": "sheet('row')"})  # as Enter, also on a folded line
COPY = Key("y", {"y": "copy_session"}, later("copy the id of the selected row's session"), later("copy id"))
BREAKDOWN = Key("b", {"b": "sheet('breakdown')"}, later("totals by model, agent and tool"), later("totals"))
UNREAD = Key("u", {"u": "sheet('unread')"}, later("what could not be read"))
LIMITS = Key("l", {"l": "limits"}, later("set the ceiling and the context window"), later("limits"))
READING = (
    *(SUBMIT, DETAILS, SWITCH, RECAP, DISMISS, ALERTS, NEXT_ALERT),
    *(FILTER, SORT, CHART, CONTEXT, COPY, BREAKDOWN, UNREAD, LIMITS),
)

# While watching
HISTORY = Key("h", {"h": "history"}, later("the history: night against night"), later("nights"))
PAUSE = Key(later("Space"), {"space": "pause"}, later("pause the screen; the loop goes on"), later("pause"))
MUTE = Key("m", {"m": "app.mute"}, later("bell and notifications on or off"), later("mute"))
OPEN_LOOP = Key("Enter", {"enter": "open"}, later("open the loop"), later("open"))
LEAVE_HISTORY = Key("h", {"h": "back"})
OPEN_NIGHT = Key("Enter", {"enter": "open"}, later("open the night"), later("open"))

# In a replay
PLAY = Key(later("Space"), {"space": "play"}, later("play or pause"), later("play"))
STEP = Key("← →", {"right": "step(1)", "left": "step(-1)"}, later("one row back or on"), later("row"), short_name="←→")
SPEED = Key(
    "+ -",
    {"plus,equals_sign": "speed(True)", "minus": "speed(False)"},
    later("faster or slower"),
    later("speed"),
    short_name="+-",
)


def bindings(keys: Iterable[Key]) -> list[BindingType]:
    """With priority, so that each runs before the next key is looked at."""
    return [Binding(names, action, priority=True, show=False) for key in keys for names, action in key.actions.items()]
