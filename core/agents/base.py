"""What every agent provides: it finds its stored sessions, and tells a `Recorder` what happened in them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol

from ..formats.base import Format
from ..formats.recorder import Recorder
from ..tail.listing import Obstacle


class About(NamedTuple):
    """What the start of a stored session says of it."""

    session: str
    folder: str | None  # where it worked
    started: float | None
    parent: str | None = None  # for a subagent that is stored apart: the session that started it
    headless: bool | None = None  # None where the log does not say
    # Either of these tells which repository it worked for, once its work tree is gone.
    repository: str | None = None  # the folder of the main work tree
    commit: str | None = None  # the one that was checked out when it started


class Feed(Protocol):
    """Reads stored sessions into one recorder, and goes on as they grow."""

    @property
    def modified(self) -> float | None:
        """When any of its sessions last changed."""
        ...

    @property
    def progress(self) -> float | None:
        """The share that has been read, while much is left."""
        ...

    @property
    def problem(self) -> str | None:
        """Why it cannot read just now, for the user. It tries again at the next `pump`."""
        ...

    @property
    def obstacles(self) -> Sequence[Obstacle]:
        """The logs that it has to leave out, while it reads the rest."""
        ...

    @property
    def is_stale(self) -> bool:
        """Whether a log has been rewritten, so that all must be read afresh."""
        ...

    def add(self, keys: Iterable[str]) -> None:
        """Takes up these sessions, oldest first. For one that it has already, this says that it has changed.

        A later call may bring sessions that are older than those it has.
        """

    def pump(self) -> bool:
        """Reads a little, and never blocks. True if there may be more at once."""
        ...

    def finish(self) -> None:
        """Takes what has been read for all there is."""

    def folders(self) -> set[Path]:
        """Where a change is a reason to pump."""
        ...


class Agent:
    """A session is known by a key of the agent's own, such as its file's path or its id in a database."""

    flag: ClassVar[str]
    title: ClassVar[str]
    formats: ClassVar[tuple[type[Format], ...]]  # of all that it writes to files and pipes
    enough_to_tell: ClassVar[int] = 16 << 10  # bytes; by then a log that we understand has said where it works

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.environ = environ

    @property
    def root(self) -> Path:
        """Where it stores its sessions."""
        raise NotImplementedError

    def sessions(self, near: Path | None) -> Mapping[str, float]:
        """When each stored session last changed. It is asked often, so give the same object if none has.

        `near` is only a way to save work: sessions that are surely not in that folder or below it may be left out.
        An `OSError` from here is shown to the user.
        """
        raise NotImplementedError

    def obstacles(self, near: Path | None) -> list[Obstacle]:
        """What the last call of `sessions` had to leave out, such as a folder that may not be entered."""
        return []

    def about(self, key: str) -> About | None:
        """None until enough of the session has been written. An `OSError` from here is shown to the user."""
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
        """Whether this is where the agent puts a work tree that it makes for itself. The tree may be gone."""
        return False

    def feed(self, recorder: Recorder) -> Feed:
        raise NotImplementedError

    def home(self, variable: str, default: str) -> Path:
        """The folder that a variable names, or else one in the user's home."""
        named = self.environ.get(variable)
        if named:
            return Path(named).expanduser()
        return Path(self.environ.get("HOME") or Path.home(), default)
