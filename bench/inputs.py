"""The folder of traces, each made when it is first needed, and the programs that read them."""

import json
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from figures import Failure, Skip
from timing import Command, elapsed, output
from workloads import Workload

QUICK_SCALE = 0.02


def say(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr, flush=True)


class Trace(NamedTuple):
    stem: Path

    def file(self, suffix: str) -> Path:
        return Path(f"{self.stem}.{suffix}")

    @property
    def data(self) -> Path:
        return self.file("data")

    @property
    def database(self) -> Path:
        return self.file("data.sqlite")


@dataclass
class Bench:
    folder: Path
    build: Path
    generator: str | None
    baseline: str | None
    rounds: int
    is_quick: bool
    ready: set[Trace] = field(default_factory=set)

    @property
    def ptscope(self) -> Path:
        return self.build / "ptscope"

    @property
    def scale(self) -> float:
        return QUICK_SCALE if self.is_quick else 1

    def tool(self, name: str) -> Path:
        return self.build / "bench" / name

    def index_command(self, trace: Trace, workers: int | None = None) -> Command:
        jobs = ["-j", str(workers)] if workers else []
        return [self.ptscope, "index", "--force", *jobs, trace.data]

    def query(self, trace: Trace, sql: str) -> list[dict[str, Any]]:
        return list(json.loads(output([self.ptscope, "sql", "--format=json", trace.data, sql])))

    def totals(self, trace: Trace) -> tuple[int, int]:
        """Its instructions and its errors."""
        sql = "SELECT sum(insn_count) AS insns, sum(error_count) AS errors FROM threads"
        row = self.query(trace, sql)[0]
        return row["insns"], row["errors"]

    def count(self, trace: Trace) -> int:
        """The instructions of a trace that must have no errors."""
        insns, errors = self.totals(trace)
        if errors:
            raise Failure(f"{trace.data} has {errors} errors; if its code has changed, delete it")
        return insns

    def trace(self, workload: Workload, scale: float | None = None, option: str = "") -> Trace:
        """`option` is for the generator: `cyc` or `percpu`."""
        scale = scale or self.scale
        name = "-".join(filter(None, [workload.name, option, f"{scale:g}"]))
        trace = Trace(self.folder / ("generated" if self.generator else "recorded") / name)
        if trace not in self.ready:
            trace.stem.parent.mkdir(exist_ok=True)
            command = workload.command(scale, trace.file("input"))
            self._make(trace, [*self._tracer(trace, option), *command])
            self.ready.add(trace)
        return trace

    def unpacked(self, trace: Trace) -> Trace:
        """The same, once it has its bare packets and its list of mappings."""
        if not trace.file("maps").exists():
            output([self.tool("unpack"), trace.stem])
        return trace

    def _tracer(self, trace: Trace, option: str) -> list[str]:
        if self.generator:
            return [self.generator, f"{trace.stem},{option}=1" if option else str(trace.stem)]
        if option:
            raise Skip(f"`ptscope record` cannot emulate {option}; give --generator")
        return [str(self.ptscope), "record", "--max-size=100G", "-o", str(trace.data), "--"]

    def _make(self, trace: Trace, command: list[str]) -> None:
        """The receipt is written last, so that an interrupted trace is made again."""
        receipt, text = trace.file("made"), json.dumps(command[1:])
        if trace.data.exists() and receipt.exists() and receipt.read_text() == text:
            return
        say(f"making {trace.data}")
        for path in (receipt, trace.data, trace.database, trace.file("maps")):
            path.unlink(missing_ok=True)
        elapsed(command)
        receipt.write_text(text)
