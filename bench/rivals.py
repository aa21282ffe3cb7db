"""A short run in ptscope, perf and LLDB."""

import json
import re
import struct
import time
from collections.abc import Callable
from pathlib import Path

from figures import Failure, Row, Rows, Skip, duration, guarded, instructions, ratio, speedup
from figures import within
from inputs import Bench, Trace
from timing import Command, best, elapsed, output, patient_best
from workloads import SQLITE, STARTUP, need

QUICK_DUMP_SCALE = 0.0005
PT_LOAD = 1


def perf_script(trace: Trace, *options: str) -> Command:
    return [need("perf", "linux-perf"), "script", "-i", trace.data, *options]


def load_address(path: str, address: int, offset: int) -> int | None:
    """Where an ELF file begins, if its bytes at `offset` lie at `address`."""
    with open(path, "rb") as file:
        head = file.read(4096)
    if not head.startswith(b"\x7fELF\x02"):
        return None
    table, entry_size, count = struct.unpack_from("<32xQ14xHH", head)
    entries = [struct.unpack_from("<I4xQQ8xQ", head, table + i * entry_size) for i in range(count)]
    loads = [entry[1:] for entry in entries if entry[0] == PT_LOAD]
    for start, linked_at, size in reversed(loads):
        if start & ~0xFFF <= offset < start + size:
            return int(address - offset + start - linked_at + loads[0][1])
    return None


def write_bundle(trace: Trace) -> Path:
    modules: dict[str, int] = {}
    for line in trace.file("maps").read_text().splitlines():
        address, _, offset, path = line.split(maxsplit=3)
        base = load_address(path, int(address, 16), int(offset, 16))
        if base is not None:
            modules.setdefault(path, base)
    process = {
        "pid": 1,
        "triple": "x86_64-unknown-linux-gnu",
        "threads": [{"tid": 1, "iptTrace": str(trace.file("pt"))}],
        "modules": [{"systemPath": path, "loadAddress": base} for path, base in modules.items()],
    }
    cpu = {"vendor": "GenuineIntel", "family": 6, "model": 143, "stepping": 8}
    bundle = trace.file("json")
    bundle.write_text(json.dumps({"type": "intel-pt", "cpuInfo": cpu, "processes": [process]}))
    return bundle


def lldb_load(bench: Bench, trace: Trace) -> Command:
    """Loading decodes nothing, so it is asked for three instructions, which decodes all."""
    lldb = [need("lldb-22", "lldb-22"), "--no-lldbinit", "--batch"]
    load = f'trace load "{write_bundle(bench.unpacked(trace))}"'
    return [*lldb, "-o", load, "-o", "thread trace dump instructions -c 3"]


def lldb_seconds(command: Command, insns: int) -> float:
    """LLDB numbers events and instructions together, so its last number must reach our count."""
    began = time.monotonic()
    listing = output(command)
    seconds = time.monotonic() - began
    if max(map(int, re.findall(r"^\s*(\d+): ", listing, re.M)), default=0) < insns * 0.99:
        raise Failure(f"LLDB did not decode the whole trace: {listing[-200:]}")
    return seconds


def beside(bench: Bench, label: str, ours: float, trial: Callable[[], float]) -> Rows:
    if bench.is_quick:
        raise Skip("it cannot be quick")
    theirs, text = patient_best(bench.rounds, trial)
    yield Row(label, ratio(theirs / ours), text)


def startup(bench: Bench) -> Rows:
    trace = bench.trace(STARTUP, 1)
    [ours] = best(bench.rounds, lambda: elapsed(bench.index_command(trace)))
    insns = bench.count(trace)
    yield within("Index `python3 -c pass`", ours, 0.5, instructions(insns))
    trials: dict[str, Callable[[], float]] = {
        "`perf script --itrace=e`": lambda: elapsed(perf_script(trace, "--itrace=e")),
        "LLDB's `trace load`": lambda: lldb_seconds(lldb_load(bench, trace), insns),
    }
    for name, trial in trials.items():
        label = f"That, against {name}"
        yield from guarded(label, beside(bench, label, ours, trial))


def dump(bench: Bench) -> Rows:
    trace = bench.trace(SQLITE, QUICK_DUMP_SCALE) if bench.is_quick else bench.trace(STARTUP, 1)
    size = instructions(bench.count(trace))
    theirs, text = patient_best(bench.rounds, lambda: elapsed(perf_script(trace, "--itrace=i0ns")))
    forms: dict[str, list[str]] = {
        "with symbols": ["--fields=tsc,ip,function,object"],
        "with disassembly too": [],
    }
    for form, options in forms.items():
        command = [str(bench.ptscope), "dump", str(trace.data), *options]
        [ours] = best(bench.rounds, lambda: elapsed(command))
        detail = f"{size}: {duration(ours)}, `perf script --itrace=i0ns` {text}"
        yield speedup(f"`dump` {form}", theirs / ours, 10, detail)
