"""Peak anonymous memory, when indexing and when browsing."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from browsing import first_screens, opened, tabs, wander
from figures import Row, Rows, Skip, Target, guarded, instructions, megabytes
from inputs import Bench, Trace
from timing import running
from workloads import PROGRAMS, PYTHON

MOST_BYTES = 300e6
HUGE_SCALE = 30
SAMPLE_SECONDS = 0.005


def anonymous_bytes(pid: int) -> int:
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return 1024 * sum(map(int, re.findall(r"^(?:RssAnon|VmSwap):\s*(\d+)", status, re.M)))


@contextmanager
def sampled(pid: int) -> Iterator[list[int]]:
    """The kernel's own peak counts mapped files too, so it is of no use."""
    samples, stop = [anonymous_bytes(pid)], threading.Event()

    def sample() -> None:
        while not stop.wait(SAMPLE_SECONDS):
            samples.append(anonymous_bytes(pid))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        stop.set()
        thread.join()


def indexing_peak(bench: Bench, trace: Trace) -> int:
    with running(bench.index_command(trace)) as process, sampled(process.pid) as samples:
        process.wait()
    return max(samples)


def browsing_peak(bench: Bench, trace: Trace) -> int:
    with opened(bench, trace) as explorer, sampled(explorer.process.pid) as samples:
        for key in tabs(explorer).values():
            wander(bench, explorer, "j ", lambda: explorer.press(key), presses=4)
    return max(samples)


def peaks(bench: Bench, name: str, trace: Trace) -> Rows:
    for activity, measure in (("indexing", indexing_peak), ("browsing", browsing_peak)):
        peak = measure(bench, trace)
        yield Row(
            f"Memory, {activity} {name}",
            megabytes(peak),
            instructions(bench.count(trace)),
            Target(f"≤ {megabytes(MOST_BYTES)}", peak <= MOST_BYTES),
        )


def usual(bench: Bench) -> Rows:
    """An interpreter, and the program with the most code and the most paths of calls."""
    names = ["python3"] if bench.is_quick else ["python3", "cc1"]
    for workload in PROGRAMS:
        if workload.name in names:
            yield from guarded("Memory", peaks(bench, workload.name, bench.trace(workload)))


def huge(bench: Bench) -> Rows:
    if bench.is_quick:
        raise Skip("it cannot be quick")
    trace = bench.trace(PYTHON, HUGE_SCALE)
    trace.file("pt").unlink(missing_ok=True)  # gigabytes, which only a baseline would read
    yield from guarded("Memory", peaks(bench, PYTHON.name, trace))
    yield from guarded("First screen", first_screens(bench, trace))
