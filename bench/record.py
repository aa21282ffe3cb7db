#!/usr/bin/env python3
"""Time `ptscope record` against Valgrind's own tools, on a billion instructions of sqlite3.

usage: bench/record.py [PTSCOPE] [--rounds N]

Exits with 1 if recording takes more than 1.6 times as long as `valgrind --tool=none`.
"""

import argparse
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

MOST_RATIO = 1.6
WORKLOAD = [
    "sqlite3",
    ":memory:",
    """
    create table t(id integer primary key, bucket, name);
    with recursive n(i) as (values(1) union all select i + 1 from n where i < 85000)
        insert into t select i, i * 7919 % 1000, 'name ' || (i * 104729 % 99991) from n;
    create index by_name on t(name);
    select count(*), max(total) from (select sum(length(name)) total from t group by bucket);
    """,
]


class Cost(NamedTuple):
    wall: float
    cpu: float  # of every process, so the collector's work counts


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(prefix: list[str], folder: str) -> Cost:
    wall, cpu = time.monotonic(), children_cpu()
    subprocess.run(prefix + WORKLOAD, cwd=folder, check=True, capture_output=True)
    return Cost(time.monotonic() - wall, children_cpu() - cpu)


def compare(ptscope: str, rounds: int, folder: str) -> dict[str, Cost]:
    """The fastest of each. The runs take turns, so that a busy spell affects them alike."""
    prefixes: dict[str, list[str]] = {
        "native": [],
        "valgrind --tool=none": ["valgrind", "--tool=none"],
        "callgrind": ["valgrind", "--tool=callgrind", "--callgrind-out-file=callgrind.out"],
        "ptscope record": [ptscope, "record", "-o", "sqlite3.data", "--"],
    }
    costs: dict[str, list[Cost]] = {name: [] for name in prefixes}
    for _ in range(rounds):
        Path(folder, "sqlite3.data").unlink(missing_ok=True)
        for name, prefix in prefixes.items():
            costs[name].append(measure(prefix, folder))
    return {name: min(runs) for name, runs in costs.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("ptscope", nargs="?", default="build/ptscope")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for program in (options.ptscope, "valgrind", "sqlite3"):
        if not shutil.which(program):
            parser.error(f"cannot find {program}")
    ptscope = str(Path(shutil.which(options.ptscope) or "").resolve())

    with tempfile.TemporaryDirectory() as folder:
        best = compare(ptscope, max(options.rounds, 1), folder)
        size = Path(folder, "sqlite3.data").stat().st_size
        profile = Path(folder, "callgrind.out").read_text(errors="replace")
    instructions = int(re.findall(r"^summary: (\d+)", profile, re.MULTILINE)[0])

    ours = best["ptscope record"]
    print(f"{instructions / 1e9:.2f} billion instructions, recorded in {size / 2**20:.0f} MiB\n")
    print(f"{'':22}{'wall s':>8}{'CPU s':>8}   ptscope takes, in wall and CPU time")
    for name, cost in best.items():
        ratios = f"{ours.wall / cost.wall:8.2f}x{ours.cpu / cost.cpu:8.2f}x"
        print(f"{name:22}{cost.wall:8.2f}{cost.cpu:8.2f}{'' if cost is ours else ratios}")
    return int(ours.wall > MOST_RATIO * best["valgrind --tool=none"].wall)


if __name__ == "__main__":
    sys.exit(main())
