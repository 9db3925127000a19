"""Reads sessions from opencode's database, each to its end and before its subagents, and goes on as they change."""

import sqlite3
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...formats.recorder import Recorder
from ...model.loop import Kind
from ...model.unread import UnreadCause
from ...tail.listing import Obstacle
from ...text.i18n import tr
from ..toolbox import last_heard
from .conversation import Conversation, may_be_newer
from .database import Version, database_at, is_damage
from .messages import Answer, Idle, Message, Prompt, StoredSession
from .tables import LastRow, Listed, Tables, Unparsed

KIND = Kind("opencode", "step")
_MESSAGES_AT_ONCE = 500
_SESSIONS_AT_ONCE = 100
_WELL_AFTER = 600  # seconds


class _Changes(NamedTuple):
    sessions: list[str] | None  # those with new messages, or their parents where they are new; None for any
    last_rows: dict[str, LastRow | None]
    has_unknown_work: bool


class _News(NamedTuple):
    """What has not been told of one session."""

    stored: StoredSession
    messages: list[Unparsed]
    is_all: bool
    children: list[str]


class _Reading:
    """How far one session has been told."""

    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self.told: set[str] = set()  # the ids of its messages that can change no more


class DatabaseFeed:
    is_stale = False

    def __init__(self, recorder: Recorder, file: Path) -> None:
        self.modified: float | None = None
        self.problem: str | None = None
        self._recorder = recorder
        self._database = database_at(file)
        self._version: Version | None = None  # at the last look for changes
        self._last_rows: dict[str, LastRow | None] | None = None
        self._readings: dict[str, _Reading] = {}
        self._due: dict[str, None] = {}  # the sessions to read next, in order
        self._unfinished: set[str] = set()  # those whose latest message will change in place
        self._damaged: set[str] = set()
        self._has_damaged_messages = False
        self._has_ended = False

    @property
    def progress(self) -> float | None:
        if len(self._due) < 10:
            return None
        return len(self._readings) / (len(self._readings) + len(self._due))

    @property
    def obstacles(self) -> list[Obstacle]:
        if not (self._damaged or self._has_damaged_messages):
            return []
        return [Obstacle(str(self._database.path), tr("opencode's database is damaged"))]

    def add(self, keys: Iterable[str]) -> None:
        self._due |= dict.fromkeys(keys)

    def folders(self) -> set[Path]:
        return {self._database.path.parent} if self._readings else set()

    def pump(self) -> bool:
        try:
            if self._due or self._readings or self._damaged:
                self._look_for_changes()
            if self._due:
                self._read_due()
        except OSError as error:
            self.problem = error.strerror
            self._version = None
            return False
        self.problem = None
        return bool(self._due)

    def finish(self) -> None:
        """A call that is still under way becomes a step without counts, which makes the totals a floor."""
        self._has_ended = True
        self.add(sorted(self._unfinished))
        while self._due and self.pump():
            pass

    # Which sessions have changed

    def _look_for_changes(self) -> None:
        version = self._database.version()
        if version is None or version == self._version:
            return
        changes = self._database.read(lambda connection: self._changes_in(Tables(connection), version))
        self._version = version
        self._last_rows = changes.last_rows
        self.add(self._readings if changes.sessions is None else changes.sessions)
        self.add(self._unfinished | self._damaged)
        self._doubt("opencode's tables", changes.has_unknown_work)

    def _doubt(self, key: str, is_in_doubt: bool) -> None:
        self._recorder.doubt(key, may_be_newer() if is_in_doubt else None)

    def _changes_in(self, tables: Tables, version: Version) -> _Changes:
        """It changes nothing, since it may be run again."""
        last_rows = tables.last_rows()
        has_unknown_work = tables.has_unknown_sessions() and version.modified > tables.newest_time() + _WELL_AFTER
        if self._last_rows is None or self._last_rows.keys() != last_rows.keys():
            return _Changes(None, last_rows, has_unknown_work)
        written: set[str] = set()
        for table, last_row in self._last_rows.items():
            sessions = tables.sessions_written_after(table, last_row)
            if sessions is None:
                return _Changes(None, last_rows, has_unknown_work)
            written |= sessions
        strangers = filter(None, map(tables.session, written - self._readings.keys()))
        parents = {stranger.parent for stranger in strangers if stranger.parent}
        ours = [key for key in written | parents if key in self._readings]
        return _Changes(sorted(ours, key=self._began), last_rows, has_unknown_work)

    def _began(self, key: str) -> float:
        return self._readings[key].conversation.stored.created

    # Reading them

    def _read_due(self) -> None:
        found, damaged = self._database.read(self._news_of_due)
        self._damaged = (self._damaged - found.keys()) | damaged
        for key in damaged:
            del self._due[key]
        for key, news in found.items():
            if news is None or news.is_all:
                del self._due[key]
            if news:
                self._tell(news)

    def _news_of_due(self, connection: sqlite3.Connection) -> tuple[dict[str, _News | None], set[str]]:
        """None for a session that has been deleted. It changes nothing, since it may be run again."""
        tables = Tables(connection)
        found: dict[str, _News | None] = {}
        damaged: set[str] = set()
        room = _MESSAGES_AT_ONCE
        for key in islice(self._due, _SESSIONS_AT_ONCE):
            try:
                news = found[key] = self._news_of(key, tables)
            except (sqlite3.Error, UnicodeError) as error:
                if not is_damage(error):
                    raise
                damaged.add(key)
                continue
            room -= len(news.messages) if news else 0
            if room <= 0:
                break
        return found, damaged

    def _news_of(self, key: str, tables: Tables) -> _News | None:
        stored = tables.session(key)
        if stored is None:
            return None
        told = self._readings[key].told if key in self._readings else set[str]()
        # A program that drives opencode's server leaves no mark either. But here the loop is `opencode run`.
        if key not in self._readings and not stored.is_headless and not stored.parent:
            stored = stored._replace(is_a_persons=tables.follows_a_run(stored))
        untold = [listed for listed in tables.messages_of(key) if listed.id not in told]
        messages = tables.contents_of(untold[:_MESSAGES_AT_ONCE])
        children = [child for child in tables.children(key) if child not in self._readings]
        return _News(stored, messages, is_all=len(messages) == len(untold), children=children)

    def _tell(self, news: _News) -> None:
        stored = news.stored
        reading = self._reading_of(stored)
        self._recorder.become(KIND)
        self._unfinished.discard(stored.id)
        messages = [(each.listed, self._parsed(each, reading)) for each in news.messages]
        settled = len(messages) if self._has_ended else _count_settled(messages, news.is_all)
        for position, (listed, message) in enumerate(messages):
            is_final = position < settled or not isinstance(message, Prompt | Answer) or message.is_complete
            reading.conversation.tell(message, listed.created, is_final)
            if not is_final:
                self._unfinished.add(stored.id)
                break
            reading.told.add(listed.id)
            if isinstance(message, Answer) and message.has_bad_count:
                self._could_not_read(listed, UnreadCause.BAD_COUNT)
        self.modified = max(self.modified or 0, last_heard(reading.conversation.speaker) or 0) or None
        if news.is_all:
            reading.conversation.settle(stored.total)
            self._doubt(stored.id, self._lacks_messages(reading.conversation, stored))
            self.add(news.children)

    def _lacks_messages(self, conversation: Conversation, stored: StoredSession) -> bool:
        """Whether a session went on well after its messages broke off. One that has ended may just be renamed."""
        if stored.id in self._unfinished or stored.parent:
            return False
        turn = conversation.speaker.latest_turn
        if turn is None:
            return stored.total is not None and bool(stored.total.tokens)
        return turn.ending is None and stored.updated > (turn.last_line or 0) + _WELL_AFTER

    def _reading_of(self, stored: StoredSession) -> _Reading:
        if stored.id not in self._readings:
            parent = self._readings.get(stored.parent or "")
            root = parent.conversation.root if parent else stored.id
            self._readings[stored.id] = _Reading(Conversation(self._recorder, stored, root))
        return self._readings[stored.id]

    def _parsed(self, unparsed: Unparsed, reading: _Reading) -> Message:
        try:
            return unparsed.parsed()
        except ValueError:
            self._has_damaged_messages = True
            self._could_not_read(unparsed.listed, UnreadCause.DAMAGED)
            reading.told.add(unparsed.listed.id)
            return None

    def _could_not_read(self, listed: Listed, why: UnreadCause) -> None:
        self._recorder.could_not_read(listed.rowid, why, self._database.path.name)


def _count_settled(messages: list[tuple[Listed, Message]], is_all: bool) -> int:
    """A session makes one call at a time, so whatever is unfinished before its latest call or ending will stay so."""
    for position in reversed(range(len(messages))):
        if isinstance(messages[position][1], Answer | Idle) and position > 0:
            return position
    return 0 if is_all else 1
