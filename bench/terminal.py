"""The explorer in a pseudo-terminal, and the moment at which it has finished a frame."""

import base64
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

from figures import Failure
from timing import Command

COLUMNS, LINES = 160, 48
PATIENCE = 60
ESCAPE = re.compile(rb"\033(\[[0-9;?]*[ -/]*[@-~]|\([A-Z0-9]|[=>])")
CLIPBOARD = re.compile(rb"\033\]52;c;([^\a]*)\a")
PPOLL = "271 "  # as /proc/PID/syscall begins, on x86-64
ENDLESS_PPOLL = PPOLL + r"\S+ \S+ 0x0 "


class Explorer:
    """A time ends when the last byte of a frame arrives. That no more will follow is known when
    the keys have been read, and every thread is asleep with no timer to wake the first."""

    def __init__(self, command: Command) -> None:
        self.master, self.slave = pty.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
        self.written = b""  # since the last keys
        self.began = self.first_byte = self.last_byte = time.monotonic()
        tty = self.slave
        self.process = subprocess.Popen(command, stdin=tty, stdout=tty, stderr=tty)

    def __enter__(self) -> "Explorer":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    def text(self) -> str:
        return ESCAPE.sub(b"", self.written).decode(errors="replace")

    def first_screen(self, patience: float = PATIENCE) -> float:
        """Indexing may go on behind it, so this is the end of the first frame with code in it."""
        while not re.search(r"address\s*instruction", self.text()):
            self._read(0.05, patience)
        while not self._is_in(PPOLL):
            self._read(0.002, patience)
        self._drain()
        return self.last_byte - self.began

    def press(self, keys: str) -> float | None:
        """The seconds until their frame was finished, or None if the screen did not change."""
        self.settle()
        self.written, self.began = b"", time.monotonic()
        os.write(self.master, keys.encode())
        self.settle()
        return self.last_byte - self.began if self.written else None

    def enter(self, line: str) -> float:
        """Type at a prompt, and time only the Enter."""
        self.press(line)
        seconds = self.press("\r")
        if seconds is None:
            raise Failure(f"the explorer did not answer `{line}`")
        return seconds

    def position(self) -> tuple[int, int]:
        """The selected tid and instruction."""
        self.press("y")
        copied = CLIPBOARD.search(self.written)
        numbers = re.findall(rb"\d+", base64.b64decode(copied[1])) if copied else []
        if len(numbers) != 2:
            raise Failure("the explorer did not copy its position")
        return int(numbers[0]), int(numbers[1])

    def settle(self, patience: float = PATIENCE) -> None:
        while not self._is_idle():
            self._read(0.002, patience)
        self._drain()

    def _drain(self) -> None:
        while self._read(0, float("inf")):
            pass

    def _read(self, timeout: float, patience: float) -> bool:
        if select.select([self.master], [], [], timeout)[0]:
            arrived = os.read(self.master, 1 << 16)
            self.last_byte = time.monotonic()
            if not self.written:
                self.first_byte = self.last_byte
            self.written += arrived
            has_read = True
        elif self.process.poll() is not None:
            raise Failure(f"the explorer ended ({self.process.returncode}): {self.text()[-300:]}")
        else:
            has_read = False
        if time.monotonic() > self.began + patience:
            raise Failure(f"the explorer was still busy after {patience} s")
        return has_read

    def _is_idle(self) -> bool:
        if select.select([self.slave], [], [], 0)[0]:
            return False
        return self._is_in(ENDLESS_PPOLL) and self._all_sleep() and self._is_in(ENDLESS_PPOLL)

    def _is_in(self, system_call: str) -> bool:
        return bool(re.match(system_call, Path(f"/proc/{self.process.pid}/syscall").read_text()))

    def _all_sleep(self) -> bool:
        try:
            stats = [s.read_text() for s in Path(f"/proc/{self.process.pid}/task").glob("*/stat")]
        except (FileNotFoundError, ProcessLookupError):
            return False  # a thread has just ended
        return all(stat.rpartition(") ")[2].startswith("S") for stat in stats)
