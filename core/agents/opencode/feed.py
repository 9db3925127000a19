"""Reads sessions from opencode's database into one trace in order of time, and goes on as the database changes."""

import math
import sqlite3
from collections.abc import Iterable
from functools import partial
from heapq import heappop, heappush
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ...model.trace import Kind, Trace
from ...model.unread import UnreadCause
from . import tables
from .conversation import Conversation, Event
from .database import Version, database_at
from .tables import Answer, Listed, Message, Prompt, StoredSession

KIND = Kind("opencode", "step")
_AT_ONCE = 250  # messages


class _News(NamedTuple):
    sessions: dict[str, StoredSession]  # parents first
    messages: list[Listed]
    last_message: Listed | None


class DatabaseFeed:
    def __init__(self, trace: Trace, file: Path) -> None:
        self.modified: float | None = None
        self.problem: str | None = None
        self._trace, self._database = trace, database_at(file)
        self._version: Version | None = None  # when all that there was had been read
        self._added: list[str] = []
        self._conversations: dict[str, Conversation] = {}
        self._last_message: Listed | None = None  # in the whole table
        self._known: set[str] = set()
        self._waiting: list[Listed] = []  # a heap
        self._unfinished: dict[Listed, Message] = {}
        self._latest_answer: dict[str, Listed] = {}  # by session
        self._events: list[tuple[float, int, Event]] = []  # a heap
        self._order = count()

    @property
    def progress(self) -> float | None:
        return 1 - len(self._waiting) / len(self._known) if len(self._waiting) > _AT_ONCE else None

    def add(self, keys: Iterable[str]) -> None:
        self._added += [key for key in keys if key not in self._conversations]

    def folders(self) -> set[Path]:
        return {self._database.path.parent} if self._conversations else set()

    def pump(self) -> bool:
        try:
            if self._added or not self._waiting:
                self._look()
            if self._waiting:
                self._read_waiting()
        except OSError as error:
            self.problem, self._version = error.strerror, None
            return False
        self.problem = None
        self._tell(until=self._waiting[0].created if self._waiting else math.inf)
        return bool(self._waiting)

    def finish(self) -> None:
        for listed, message in list(self._unfinished.items()):
            self._take(listed, message, is_final=True)
        self._tell(until=math.inf)

    def _look(self) -> None:
        version = self._database.version() if self._added or self._conversations else None
        if version is None or (version == self._version and not self._added):
            return
        news = self._database.read(self._news)
        for key, stored in news.sessions.items():
            parent = self._conversations.get(stored.parent or "")
            self._conversations[key] = Conversation(self._trace, stored, parent.root if parent else key)
        for listed in news.messages:
            # A fork begins with copies of another session's messages, which have new ids and their old times.
            if listed.id not in self._known and listed.created >= self._conversations[listed.session].stored.created:
                self._known.add(listed.id)
                heappush(self._waiting, listed)
        for listed in self._unfinished.keys() - self._waiting:
            heappush(self._waiting, listed)
        self._version, self._added, self._last_message = version, [], news.last_message

    def _news(self, connection: sqlite3.Connection) -> _News:
        """Changes nothing, since it may be run again."""
        news = _News({}, [], tables.last_message(connection))
        seen = self._last_message
        inserted = tables.messages_from(connection, seen.rowid) if seen else []
        if inserted[:1] == [seen]:
            strangers = {each.session for each in inserted[1:]} - self._conversations.keys()
            parents = (tables.session(connection, key) for key in strangers)
            families = [each.parent for each in parents if each and each.parent in self._conversations]
            news.messages.extend(each for each in inserted if each.session in self._conversations)
        else:  # rows were deleted, and their numbers may have been used again
            families = list(self._conversations)
        to_list = list(dict.fromkeys([*filter(None, families), *self._added]))
        taken = set(to_list)
        for key in to_list:
            if key not in self._conversations:
                if (stored := tables.session(connection, key)) is None:
                    continue
                news.sessions[key] = stored
            news.messages.extend(tables.messages_of(connection, key))
            children = [child for child in tables.children(connection, key) if child not in taken]
            taken.update(children)
            to_list += children
        return news

    def _read_waiting(self) -> None:
        batch = [heappop(self._waiting) for _ in range(min(_AT_ONCE, len(self._waiting)))]
        try:
            messages = self._database.read(partial(_messages, batch))
        except OSError:
            for listed in batch:
                heappush(self._waiting, listed)
            raise
        for listed, message in zip(batch, messages, strict=True):
            if isinstance(message, Answer) and listed != self._latest_answer.get(listed.session):
                self._close_earlier(listed)
            self._take(listed, message, is_final=False)

    def _close_earlier(self, answer: Listed) -> None:
        """A session makes one call at a time, so what was unfinished before this one will stay so."""
        self._latest_answer[answer.session] = answer
        for listed, message in list(self._unfinished.items()):
            if listed.session == answer.session and listed < answer:
                self._take(listed, message, is_final=True)

    def _take(self, listed: Listed, message: Message | None, is_final: bool) -> None:
        conversation, events = self._conversations[listed.session], ()
        before = self._unfinished.pop(listed, None)
        if message is None:  # it was deleted
            if before is None:
                return
            message, is_final = before, True
        if isinstance(message, Prompt):
            is_final |= message.has_parts  # they are inserted a moment later
            events = conversation.prompt_events(listed, message) if is_final else ()
        elif isinstance(message, Answer):
            is_final |= message.is_complete
            events = conversation.answer_events(listed, message, is_final)
            if is_final and message.has_bad_count:
                self._trace.unread.add(listed.rowid, UnreadCause.BAD_COUNT, self._database.path.name)
        else:
            is_final = True
            self._trace.unread.add(listed.rowid, UnreadCause.DAMAGED, self._database.path.name)
        if not is_final:
            self._unfinished[listed] = message
        for event in events:
            heappush(self._events, (event.time, next(self._order), event))

    def _tell(self, until: float) -> None:
        while self._events and self._events[0][0] <= until:
            event = heappop(self._events)[2]
            self._trace.kind, self.modified = KIND, max(self.modified or 0, event.time)
            event.tell()
        self._trace.save()


def _messages(batch: list[Listed], connection: sqlite3.Connection) -> list[Message | None]:
    return [tables.message(connection, listed.id) for listed in batch]
