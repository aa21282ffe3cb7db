"""How soon the explorer answers."""

import math
import random
import re
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from figures import Failure, Rows, Skip, duration, guarded, instructions, ratio, within
from inputs import Bench, Trace
from terminal import Explorer
from timing import best, patient_best
from workloads import PYTHON, SQLITE, THREADED, WITH_SOURCE

SMALL_SCALE = 0.005
INDEXING_PATIENCE = 600
LIST_KEYS = "jjjjjjkk     bb"
TIMELINE_KEYS = "adadjkhlws"
ZOOMS = (0, 6, 12, 18)  # halvings of the whole recording


class Frame(NamedTuple):
    """Seconds from the key. A view may draw roughly at first, and then refine."""

    begun: float
    finished: float


@contextmanager
def opened(bench: Bench, trace: Trace) -> Iterator[Explorer]:
    bench.totals(trace)  # builds the index
    with Explorer([bench.ptscope, trace.data]) as explorer:
        explorer.first_screen()
        explorer.settle()
        yield explorer


def tabs(explorer: Explorer) -> dict[str, str]:
    """The key of each view that the title bar offers."""
    explorer.press("\f")
    found = re.findall(r"(\d) ?(insns|calls|flame|sched|events|funcs|source|sql)", explorer.text())
    return {name: key for key, name in found}


def first_screens(bench: Bench, trace: Trace) -> Rows:
    def first_screen() -> float:
        with Explorer([bench.ptscope, trace.data]) as explorer:
            return explorer.first_screen(INDEXING_PATIENCE)

    def unindexed() -> float:
        for path in trace.database.parent.glob(trace.database.name + "*"):
            path.unlink()
        return first_screen()

    [before] = best(bench.rounds, unindexed)
    size = instructions(bench.count(trace))
    [after] = best(bench.rounds, first_screen)
    yield within(f"First screen of {size}, unindexed", before, 1)
    yield within(f"First screen of {size}, indexed", after, 0.1)


def percentile_99(times: list[float]) -> float:
    return sorted(times)[math.ceil(len(times) * 0.99) - 1]


def wander(
    bench: Bench, explorer: Explorer, keys: str, arrive: Callable[[], object], presses: int = 50
) -> list[Frame]:
    """Press random keys at several places in the trace. `arrive` prepares the view at each."""
    dice = random.Random(3)
    frames = []
    for place in (50,) if bench.is_quick else (10, 30, 50, 70, 90):
        explorer.press("1")
        explorer.enter(f":goto {place}%")
        arrive()
        for key in dice.choices(keys, k=presses):
            seconds = explorer.press(key)
            if seconds is not None:
                frames.append(Frame(explorer.first_byte - explorer.began, seconds))
    return frames


def view(bench: Bench, label: str, name: str, key: str, zoom: int | None) -> Rows:
    openings: list[float] = []
    with opened(bench, bench.trace(WITH_SOURCE if name == "source" else PYTHON)) as explorer:

        def arrive() -> None:
            openings.append(explorer.press(key) or 0)
            if name == "sql":
                openings.append(explorer.enter(";SELECT * FROM instructions"))
            if zoom is not None:
                explorer.press("0" + "w" * zoom)

        frames = wander(bench, explorer, LIST_KEYS if zoom is None else TIMELINE_KEYS, arrive)
    if not frames:
        raise Skip("no key changed the screen")
    times = [frame.finished for frame in frames]
    details = [f"median {duration(statistics.median(times))} of {len(times)}"]
    if zoom is not None:
        details.append(f"a rough frame in {duration(percentile_99([f.begun for f in frames]))}")
    if max(openings):
        details.append(f"opens in up to {duration(max(openings))}")
    yield within(label, percentile_99(times), 0.016, "; ".join(details))


def views(bench: Bench, trace: Trace) -> Rows:
    with opened(bench, trace) as explorer:
        keys = tabs(explorer)
    for name, key in keys.items():
        for zoom in ZOOMS if name in ("flame", "sched") else (None,):
            label = f"Key to frame, {name}" + ("" if zoom is None else f" at 1/{2**zoom:,}")
            yield from guarded(label, view(bench, label, name, key, zoom))


def jump_times(bench: Bench, trace: Trace, kind: str) -> list[float]:
    """A jump that lands elsewhere is a failure, however quick it was."""
    dice = random.Random(4)
    threads = bench.query(trace, "SELECT * FROM threads WHERE insn_count")
    times = []
    with opened(bench, trace) as explorer:
        for turn in range(10 if bench.is_quick else 100):
            thread = threads[turn % len(threads)]
            index = dice.randrange(thread["insn_count"])
            tsc = dice.randint(thread["first_tsc"], thread["last_tsc"])
            where = f"tsc={tsc}" if kind == "TSC" else index
            before = explorer.position()
            seconds = explorer.enter(f":goto {thread['tid']}:{where}")
            tid, landed = explorer.position()
            if tid != thread["tid"] or (landed != index and kind != "TSC"):
                raise Failure(f"a jump to {thread['tid']}:{where} led to {tid}:{landed}")
            if kind == "thread":
                times.append(explorer.press("J") or 0)
            elif (tid, landed) != before:
                times.append(seconds)
    return times


def jumps(bench: Bench, kind: str) -> Rows:
    workload = THREADED if kind == "thread" else SQLITE
    option = "percpu" if kind == "thread" and bench.generator else ""
    traces = [bench.trace(workload, scale, option) for scale in (bench.scale, SMALL_SCALE)]
    large, small = (jump_times(bench, trace, kind) for trace in traces)
    median = statistics.median(large)
    growth = ratio(median / statistics.median(small))
    large_size, small_size = (instructions(bench.count(trace)) for trace in traces)
    detail = f"median {duration(median)} in {large_size}, {growth} that in {small_size}"
    yield within(f"Jump to a {kind}", percentile_99(large), 0.02, detail)


def last_rare_call(bench: Bench, trace: Trace) -> tuple[str, int]:
    """Of some functions that were called once, the one that is farthest from the start."""
    sql = """
        WITH once AS (SELECT function FROM functions AS f
            WHERE calls = 1 AND function NOT GLOB '*[^A-Za-z_]*' AND
                (SELECT count(*) FROM functions WHERE instr(function, f.function)) = 1
            ORDER BY function GLOB '*Fini*' DESC, function LIMIT 10)
        SELECT function, (SELECT first_idx FROM calls WHERE calls.function = once.function) AS idx
        FROM once ORDER BY idx DESC LIMIT 1
    """
    for row in bench.query(trace, sql):
        return row["function"], row["idx"]
    raise Skip("no named function was called just once")


def rare_call(bench: Bench, trace: Trace) -> Rows:
    function, index = last_rare_call(bench, trace)

    def search() -> float:
        with opened(bench, trace) as explorer:
            seconds = explorer.enter(f"/{function}+0")
            if explorer.position()[1] != index:
                raise Failure(f"the search for {function} did not stop at {index}")
            return seconds

    seconds, text = patient_best(bench.rounds, search)
    yield within("Next call of a rare function", seconds, 0.1, f"{text} for {instructions(index)}")


def explorer_rows(bench: Bench) -> Rows:
    trace = bench.trace(PYTHON)
    yield from guarded("First screen", first_screens(bench, trace))
    yield from guarded("Key to frame", views(bench, trace))
    for kind in ("position", "TSC", "thread"):
        yield from guarded(f"Jump to a {kind}", jumps(bench, kind))
    yield from guarded("Next call of a rare function", rare_call(bench, trace))
