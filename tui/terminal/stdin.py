"""What standard input is."""

import os
import stat


def _mode() -> int | None:
    try:
        return os.fstat(0).st_mode
    except OSError:
        return None


def stdin_has_data() -> bool:
    """Whether it is a pipe or a file, as opposed to a terminal or nothing."""
    mode = _mode()
    return mode is not None and not stat.S_ISCHR(mode)


def stdin_is_pipe() -> bool:
    """Some shells, and Node, make their pipes of sockets."""
    mode = _mode()
    return mode is not None and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))
