"""Emulated recording, against Valgrind's own tools."""

import tempfile
from pathlib import Path

from figures import Row, Rows, Target, duration, megabytes, ratio, speedup
from inputs import Bench
from timing import best, elapsed
from workloads import SQLITE, need

MOST_SLOWDOWN = 1.6


def recorder(bench: Bench) -> Rows:
    valgrind = need("valgrind", "valgrind")
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
        program = SQLITE.command(bench.scale, Path(folder, "input"))
        recording, profile = Path(folder, "run.data"), f"--callgrind-out-file={folder}/profile"

        def record() -> float:
            recording.unlink(missing_ok=True)
            options = ["--backend=emulate", "-o", str(recording), "--"]
            return elapsed([bench.ptscope, "record", *options, *program])

        ours, native, bare, callgrind = best(
            bench.rounds,
            record,
            lambda: elapsed(program),
            lambda: elapsed([valgrind, "--tool=none", *program]),
            lambda: elapsed([valgrind, "--tool=callgrind", profile, *program]),
        )
        size = megabytes(recording.stat().st_size)
    yield Row(
        "Recording, time over `valgrind --tool=none`",
        ratio(ours / bare),
        f"{duration(ours)} for {size}, against {duration(bare)}; native {duration(native)}",
        Target(f"≤ {ratio(MOST_SLOWDOWN)}", ours <= MOST_SLOWDOWN * bare),
    )
    yield speedup("Recording, against callgrind", callgrind / ours, 2.5, duration(callgrind))
