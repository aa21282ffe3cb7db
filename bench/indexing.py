"""The speed of indexing against libipt, its gain from a second core, and the size of the index."""

import shutil
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

from figures import Failure, Row, Rows, Skip, Target, duration, guarded, instructions, percent
from figures import ratio, speedup
from inputs import Bench, Trace
from timing import CORES, best, elapsed, output, pinned
from workloads import PROGRAMS, Workload


class Result(NamedTuple):
    name: str
    is_held_out: bool
    speedup: float
    serial_share: float | None
    bytes_per_insn: float


def baseline_seconds(bench: Bench, trace: Trace, insns: int) -> float:
    words = output([bench.baseline or bench.tool("baseline"), trace.stem, "block"]).split()
    if abs(int(words[0]) - insns) > insns / 1000:
        raise Failure(f"the baseline counts {int(words[0]):,} instructions, and we {insns:,}")
    return float(words[2])


def serial_share(bench: Bench, trace: Trace) -> float | None:
    meta = {row["key"]: row["value"] for row in bench.query(trace, "SELECT * FROM meta")}
    if "index_serial_ns" not in meta:
        return None
    return int(meta["index_serial_ns"]) / int(meta["index_cpu_ns"])


def race(bench: Bench, workload: Workload, option: str, results: list[Result]) -> Rows:
    trace = bench.unpacked(bench.trace(workload, option=option))
    with pinned(1):
        ours, theirs = best(
            bench.rounds,
            lambda: elapsed(bench.index_command(trace, workers=1)),
            lambda: baseline_seconds(bench, trace, bench.count(trace)),
        )
    insns = bench.count(trace)
    name = workload.name + (" with CYC" if option else "")
    size = trace.database.stat().st_size / insns
    share = serial_share(bench, trace)
    results.append(Result(name, workload.is_held_out, theirs / ours, share, size))
    yield speedup(
        f"Index {name}" + (" (held out)" if workload.is_held_out else ""),
        theirs / ours,
        4,
        f"{instructions(insns)}: {duration(ours)}, libipt {duration(theirs)}",
    )


def speed_summary(results: list[Result]) -> Rows:
    held_out = [result for result in results if result.is_held_out]
    for label, group in (("all", results), ("held out", held_out)):
        if group:
            mean = statistics.geometric_mean(result.speedup for result in group)
            yield speedup(f"Index, geometric mean of {label}", mean, 10, f"{len(group)} traces")
    least = min(results, key=lambda result: result.speedup)
    yield speedup("Index, the least", least.speedup, 4, least.name)


def size_summary(results: list[Result]) -> Rows:
    size, name = max((result.bytes_per_insn, result.name) for result in results)
    median = statistics.median(result.bytes_per_insn for result in results)
    detail, target = f"{name}; the median is {median:.4f}", Target("≤ 0.05", size <= 0.05)
    yield Row("Index bytes an instruction, the most", f"{size:.4f}", detail, target)


def serial_summary(results: list[Result]) -> Rows:
    shares = [(r.serial_share, r.name) for r in results if r.serial_share is not None]
    if not shares:
        raise Skip("the index has no `index_serial_ns`")
    most, name = max(shares)
    detail = f"{name}; the median is {percent(statistics.median(s for s, _ in shares))}"
    yield Row("Serial share, the most", percent(most), detail, Target("< 5%", most < 0.05))


def one_worker(bench: Bench) -> Rows:
    results: list[Result] = []
    with_cyc = bench.generator and not bench.is_quick
    for workload in PROGRAMS:
        for option in ("", "cyc") if with_cyc else ("",):
            yield from guarded(f"Index {workload.name}", race(bench, workload, option, results))
    if not with_cyc:
        yield Row("Index with CYC", "skipped", "it needs --generator, and a run that is not quick")
    if results:
        yield from speed_summary(results)
        yield from size_summary(results)
        yield from guarded("Serial share", serial_summary(results))


def gain(bench: Bench, workload: Workload) -> Rows:
    trace = bench.trace(workload)
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
        twin = Trace(Path(folder, "twin"))
        shutil.copy2(trace.data, twin.data)

        def alone() -> float:
            with pinned(1):
                return elapsed(bench.index_command(trace, workers=1))

        def on_two_cores(workers: int, *traces: Trace) -> float:
            with pinned(2):
                return elapsed(*(bench.index_command(each, workers) for each in traces))

        one, two, pair = best(
            bench.rounds,
            alone,
            lambda: on_two_cores(2, trace),
            lambda: on_two_cores(1, trace, twin),
        )
    ours, possible = one / two, 2 * one / pair
    yield Row(
        f"Two workers on {workload.name}",
        percent(ours / possible),
        f"they gain {ratio(ours)}, and two independent runs {ratio(possible)}",
        Target("≥ 85%", ours / possible >= 0.85),
    )


def two_workers(bench: Bench) -> Rows:
    if len(CORES) < 2:
        raise Skip("there is only one core")
    for workload in PROGRAMS[: 1 if bench.is_quick else 3]:
        yield from guarded(f"Two workers on {workload.name}", gain(bench, workload))
