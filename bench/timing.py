"""Run programs, and time them."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from figures import Failure, duration

Command = Sequence[str | Path]
ROUNDS_SECONDS = 30
CORES = sorted(os.sched_getaffinity(0))


@contextmanager
def pinned(count: int) -> Iterator[None]:
    """Programs that start meanwhile get only so many cores."""
    os.sched_setaffinity(0, CORES[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORES)


def check(command: Command, status: int, stderr: bytes) -> None:
    if status:
        words = shlex.join(map(str, command))[:200]
        raise Failure(f"`{words}` ended with {status}: {stderr[-300:].decode(errors='replace')}")


def output(command: Command) -> str:
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    check(command, result.returncode, result.stderr)
    return result.stdout.decode(errors="replace")


@contextmanager
def running(command: Command) -> Iterator["subprocess.Popen[bytes]"]:
    """Start it with its output thrown away; afterwards wait for it, and see that it succeeded."""
    null = subprocess.DEVNULL
    with tempfile.TemporaryFile() as stderr:
        with subprocess.Popen(command, stdin=null, stdout=null, stderr=stderr) as process:
            yield process
        stderr.seek(0)
        check(command, process.returncode, stderr.read())


def elapsed(*commands: Command) -> float:
    """The seconds until all of them, started together, have ended."""
    began = time.monotonic()
    with ExitStack() as stack:
        for command in commands:
            stack.enter_context(running(command))
    return time.monotonic() - began


def best(rounds: int, *trials: Callable[[], float]) -> list[float]:
    """The least result of each. They take turns, so that a busy spell affects them alike."""
    results = [[trial() for trial in trials] for _ in range(rounds)]
    return [min(column) for column in zip(*results)]


def patient_best(rounds: int, trial: Callable[[], float]) -> tuple[float, str]:
    """No round begins once ROUNDS_SECONDS are spent. The text gives the time, and says if so."""
    times: list[float] = []
    while len(times) < rounds and sum(times) < ROUNDS_SECONDS:
        times.append(trial())
    remark = "" if len(times) == rounds else f" (best of {len(times)})"
    return min(times), duration(min(times)) + remark
