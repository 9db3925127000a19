"""What every agent provides: it finds its sessions, and reads them into a trace, whose turns then tell its state."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol

from ..model.trace import Trace
from ..reading.formats.base import Format


class About(NamedTuple):
    """What the start of a stored session says of it."""

    session: str
    folder: str | None  # where it worked
    started: float | None
    parent: str | None = None  # for a subagent that is stored apart: the session that started it


class Feed(Protocol):
    """Reads stored sessions into one trace in order of time, and goes on as they grow."""

    @property
    def modified(self) -> float | None: ...

    @property
    def progress(self) -> float | None: ...

    @property
    def problem(self) -> str | None:
        """Why it cannot read just now, for the user. It tries again at the next `pump`."""
        ...

    def add(self, keys: Iterable[str]) -> None:
        """Takes up these sessions, oldest first. For one that it has already, this says that it has changed."""

    def pump(self) -> bool:
        """Reads a little, and never blocks. True if there may be more at once."""
        ...

    def finish(self) -> None:
        """Takes what has been read for all there is."""

    def folders(self) -> set[Path]:
        """Where a change is a reason to pump."""
        ...


class Agent:
    flag: ClassVar[str]
    title: ClassVar[str]
    formats: ClassVar[tuple[type[Format], ...]]  # of all that it writes to files and pipes

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.environ = environ

    @property
    def root(self) -> Path:
        """Where it stores its sessions."""
        raise NotImplementedError

    def sessions(self, near: Path | None) -> Mapping[str, float]:
        """When each stored session last changed, by a key of the agent's own. It is asked every second.

        `near` is only a way to save work: sessions that are surely not in that folder or below it may be left out.
        An `OSError` here is shown to the user, by its `strerror`.
        """
        raise NotImplementedError

    def about(self, key: str) -> About | None:
        """None until enough of the session has been written."""
        raise NotImplementedError

    def ended(self, key: str) -> float | None:
        """When the session's last line says that it was written, if that can differ from when it last changed."""
        return None

    def size(self, key: str) -> int:
        """About how many bytes there are to read."""
        return 1 << 20

    def is_filed_under(self, key: str, folder: Path) -> bool:
        """Whether where a session is stored shows it to be this folder's, whatever folder its lines name."""
        return False

    def made_from(self, work_tree: Path, repository: Path) -> bool:
        """Whether a linked work tree of a repository is one that this agent made for itself."""
        return False

    def feed(self, trace: Trace) -> Feed:
        raise NotImplementedError

    def home(self, variable: str, default: str) -> Path:
        """The folder that a variable names, or else one in the user's home."""
        named = self.environ.get(variable)
        return Path(named).expanduser() if named else Path(self.environ.get("HOME") or Path.home(), default)
