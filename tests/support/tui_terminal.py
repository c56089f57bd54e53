"""The real command in a pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time

_ESCAPES = re.compile(rb"\x1b\[[0-9;?<>=$]*[ -/]*[@-~]|\x1b\][^\a]*\a")
_FRAME_END = b"\x1b[?2026l"
_ASKS_FOR_FRAMES, _HAS_FRAMES = b"\x1b[?2026$p", b"\x1b[?2026;2$y"


class Terminal:
    """It answers as a terminal with synchronised output does, so that the end of each frame is marked."""

    def __init__(self, *arguments, size=(80, 24), stdin=None, env=None):
        self.output = b""
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        inherited = {key: value for key, value in os.environ.items() if key not in ("COLUMNS", "LINES", "NO_COLOR")}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "whymem", *map(str, arguments)],
            stdin=slave if stdin is None else stdin,
            stdout=slave,
            stderr=slave,
            env=inherited | {"TERM": "xterm-256color", "COLORTERM": "truecolor"} | (env or {}),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    def send(self, keys):
        self.output = b""
        os.write(self._master, keys.encode())

    def wait_for(self, text, timeout=30):
        """Read until this text has been drawn since the last key. With no text, until one whole frame has."""
        deadline = time.monotonic() + timeout
        while not (text.encode() in _ESCAPES.sub(b"", self.output) if text else _FRAME_END in self.output):
            if not self._read(deadline - time.monotonic()):
                raise AssertionError(
                    f"{text!r} never came: {_ESCAPES.sub(b'', self.output)[-2000:].decode(errors='replace')}"
                )

    def drain(self, quiet):
        """Read until nothing has come for this long."""
        while self._read(quiet):
            pass

    def exit_status(self):
        self.drain(30)
        return self.process.wait(30)

    def _read(self, timeout):
        if not select.select([self._master], [], [], max(0, timeout))[0]:
            return False
        try:
            data = os.read(self._master, 1 << 16)
        except OSError:
            return False
        self.output += data
        if _ASKS_FOR_FRAMES in data:
            os.write(self._master, _HAS_FRAMES)
        return bool(data)
