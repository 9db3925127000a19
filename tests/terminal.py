"""A real pseudo-terminal with a program on it. The benchmarks use it too."""

import fcntl
import os
import select
import signal
import struct
import subprocess
import termios
import time
from contextlib import suppress

import pyte


class _Emulator(pyte.Screen):
    """pyte trips over private queries, and colours only cost time here."""

    def report_device_status(self, *args, **kwargs): ...

    def select_graphic_rendition(self, *args, **kwargs): ...


class Terminal:
    def __init__(self, command, home, size=(80, 24)):
        self.raw = bytearray()
        self._screen = _Emulator(*size)
        self._stream = pyte.ByteStream(self._screen)
        self.fd, child = os.openpty()
        self.resize(*size)
        self.initial_modes = self.modes
        environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        self.started = time.perf_counter()
        self.process = subprocess.Popen(command, cwd=home, env=environment, preexec_fn=lambda: os.login_tty(child))
        os.close(child)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.hang_up()

    @property
    def modes(self):
        return termios.tcgetattr(self.fd)

    @property
    def text(self):
        lines = (self._screen.buffer[y] for y in range(self._screen.lines))
        return "\n".join("".join([line[x].data for x in range(self._screen.columns)]) for line in lines)

    def resize(self, columns, rows):
        self._screen.resize(rows, columns)
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def send(self, keys):
        os.write(self.fd, keys.encode())

    def hang_up(self):
        if self.fd >= 0:
            os.close(self.fd)
            self.fd = -1

    def until(self, condition, seconds=30):
        """Returns when the bytes that made the condition true arrived."""
        deadline, found = time.perf_counter() + seconds, None
        while found is None:
            for arrived, data in self._burst() or [(time.perf_counter(), b"")]:
                self._stream.feed(data)
                found = found or (arrived if condition() else None)
            assert found or time.perf_counter() < deadline, f"timed out on\n{self.text}"
        return found

    def shows(self, needle, seconds=30):
        return self.until(lambda: needle in self.text, seconds)

    def idle(self, seconds):
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            for _, data in self._burst():
                self._stream.feed(data)

    def exit_code(self):
        self.until(lambda: self.process.poll() is not None)
        self._burst()
        return self.process.returncode

    def _burst(self):
        """Reads until a pause and emulates afterwards, so that pyte's cost is in no measurement."""
        chunks = []
        while len(chunks) < 64 and select.select([self.fd] * (self.fd >= 0), [], [], 0.02)[0]:
            try:
                data = os.read(self.fd, 1 << 16)
            except OSError:
                break
            chunks.append((time.perf_counter(), data))
            self.raw += data
            if b"\x1b[c" in data:
                self.send("\x1b[?62;22c")
        return chunks
